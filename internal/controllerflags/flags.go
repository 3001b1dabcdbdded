// Package controllerflags knows those flags of the HPA and VPA controllers that
// shape their decisions. Any other argument may be a secret, and is dropped.
package controllerflags

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

// Known picks the flags of a controller's command line that matter for its role.
func Known(role snapshot.Role, commandLine []string) []snapshot.Flag {
	set := new(VPA).flagSet()
	if role == snapshot.ControllerManager {
		set = new(HPA).flagSet()
	}
	set.ParseErrorsAllowlist.UnknownFlags = true
	var known []snapshot.Flag
	// Splitting again reaches into a "sh -c" script. A parse error can only concern the last word.
	_ = set.ParseAll(strings.Fields(strings.Join(commandLine, " ")), func(flag *pflag.Flag, value string) error {
		if flag.Value.Set(strings.Trim(value, `"'`)) == nil && flag.Value.String() != "" {
			known = append(known, snapshot.Flag{Name: flag.Name, Value: flag.Value.String()})
		}
		return nil
	})
	return known
}

func newFlagSet() *pflag.FlagSet {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	return set
}

// apply sets flags in order. They were checked when they were read, so only an
// edited file can hold a bad one, and the default then stands.
func apply(set *pflag.FlagSet, flags []snapshot.Flag) {
	for _, flag := range flags {
		if _, err := check(set, flag.Name, flag.Value); err != nil && set.Lookup(flag.Name) != nil {
			_ = set.Set(flag.Name, set.Lookup(flag.Name).DefValue)
		}
	}
}

// check sets one flag and returns it in its canonical spelling.
func check(set *pflag.FlagSet, name, value string) (snapshot.Flag, error) {
	flag := set.Lookup(name)
	if flag == nil {
		return snapshot.Flag{}, fmt.Errorf("unknown flag %q", name)
	}
	if err := flag.Value.Set(value); err != nil {
		return snapshot.Flag{}, fmt.Errorf("%q is not a valid %s", value, flag.Value.Type())
	}
	canonical := flag.Value.String()
	negative := strings.HasPrefix(canonical, "-") && flag.Name != evictionRateLimit
	if negative || canonical == "NaN" || canonical == "+Inf" {
		return snapshot.Flag{}, fmt.Errorf("%q must be a number of zero or more", value)
	}
	return snapshot.Flag{Name: flag.Name, Value: canonical}, nil
}

// Gate is a feature gate that an autoscaler reads.
type Gate string

// The gates of the HPA controller, then those of the VPA.
const (
	ConfigurableTolerance Gate = "HPAConfigurableTolerance"
	ContainerMetrics      Gate = "HPAContainerMetrics"
	ScaleToZero           Gate = "HPAScaleToZero"
	PodLevelResources     Gate = "PodLevelResources"

	InPlaceOrRecreate Gate = "InPlaceOrRecreate"
	InPlace           Gate = "InPlace"
	CPUStartupBoost   Gate = "CPUStartupBoost"
	PerVPAConfig      Gate = "PerVPAConfig"
)

// The switches that turn every gate of a stage on or off.
const (
	AllAlpha Gate = "AllAlpha"
	AllBeta  Gate = "AllBeta"
)

var knownGates = []Gate{
	ConfigurableTolerance, ContainerMetrics, ScaleToZero, PodLevelResources,
	InPlaceOrRecreate, InPlace, CPUStartupBoost, PerVPAConfig, AllAlpha, AllBeta,
}

// FeatureGates is the name of the flag that sets Gates.
const FeatureGates = "feature-gates"

// Gates holds the gates that were set explicitly.
type Gates map[Gate]bool

// Set reads a --feature-gates value, passing over gates that no autoscaler reads.
func (g Gates) Set(list string) error {
	for pair := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if name = strings.TrimPrefix(strings.TrimSpace(name), "kube:"); name == "" {
			continue
		}
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return err
		}
		if slices.Contains(knownGates, Gate(name)) {
			g[Gate(name)] = on
		}
	}
	return nil
}

func (g Gates) String() string {
	var pairs []string
	for _, gate := range slices.Sorted(maps.Keys(g)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", gate, g[gate]))
	}
	return strings.Join(pairs, ",")
}

// Type names the value in errors.
func (Gates) Type() string { return "list of NAME=true|false" }
