package controllerflags

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

// The flags of the VPA components that a report refers to by name.
const (
	// GlobalMaxPrefix is followed by the resource.
	GlobalMaxPrefix = "container-recommendation-max-allowed-"
	Margin          = "recommendation-margin-fraction"
	PodMinCPU       = "pod-recommendation-min-cpu-millicores"
	PodMinMemory    = "pod-recommendation-min-memory-mb"
	MinReplicas     = "min-replicas"
	EvictionShare   = "eviction-tolerance"
	UpdateThreshold = "pod-update-threshold"
	Lifetime        = "in-recommendation-bounds-eviction-lifetime-threshold"
	// VPAVersion is no flag of the VPA: it lets the user give the release.
	VPAVersion = "version"

	evictionRateLimit = "eviction-rate-limit"
)

// Estimate is how the recommender reads one resource's histogram.
type Estimate struct {
	Target, Lower, Upper float64
	ConfidenceInterval   time.Duration
	// PodMinimum is in millicores or MiB, and Round in millicores or bytes.
	PodMinimum float64
	Round      int
	GlobalMax  resource.QuantityValue
}

// VPA is the configuration of one VPA component. Each uses its own part.
type VPA struct {
	Version                      string
	Gates                        Gates
	Namespace, IgnoredNamespaces string

	RecommenderName            string
	CPU, Memory                Estimate
	Margin                     float64
	HumanizeMemory, IntegerCPU bool

	MinReplicas                        int
	EvictionTolerance, UpdateThreshold float64
	EvictionRateLimit                  float64
	Lifetime, QuickOOM                 time.Duration
	InPlaceSkipsBudget, UsesLease      bool
	LeaseName, LeaseNamespace          string
	LeaseTimeout                       time.Duration

	MaxCPUBoost resource.QuantityValue
}

// NewVPA lays flags over upstream's defaults. The last of a name wins.
func NewVPA(flags []snapshot.Flag) VPA {
	var config VPA
	apply(config.flagSet(), flags)
	return config
}

// inertVPAFlags exist upstream, and change nothing that can be computed from the objects.
var inertVPAFlags = regexp.MustCompile(`^(v|vmodule|address|port|profiling|password|username|kubeconfig|storage|one-output|` +
	`(also)?logtostderr(threshold)?|stderrthreshold|legacy-stderr-threshold-behavior|add-dir-header|reload-cert|client-ca-file|min-tls-version|` +
	`(log|skip|kube-api|checkpoints|history|prometheus|external-metrics|webhook|register|tls|status-lease|oom|memory-aggregation)-.+|` +
	`leader-elect.*|.+-label(s|-prefix)?|.+-decay-half-life|(recommender|updater)-interval|memory-saver|min-checkpoints|` +
	`use-external-metrics|update-worker-count|eviction-rate-burst|concurrent-cpu-startup-boost-syncs)$`)

// CheckVPA validates a flag that the user gave. It reports false for one that has no
// bearing on an explanation, so that a whole command line can be passed on.
func CheckVPA(name, value string) (flag snapshot.Flag, matters bool, err error) {
	set := new(VPA).flagSet()
	if set.Lookup(name) != nil {
		flag, err = check(set, name, value)
		return flag, true, err
	}
	if inertVPAFlags.MatchString(strings.ReplaceAll(name, "_", "-")) {
		return flag, false, nil
	}
	return flag, false, errors.New("no VPA component has such a flag")
}

// VPANames lists the flags that matter.
func VPANames() []string {
	var names []string
	new(VPA).flagSet().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

func (c *VPA) flagSet() *pflag.FlagSet {
	set := newFlagSet()
	set.StringVar(&c.Version, VPAVersion, "", "")
	c.Gates = Gates{}
	set.Var(c.Gates, FeatureGates, "")
	set.StringVar(&c.Namespace, "vpa-object-namespace", "", "")
	set.StringVar(&c.IgnoredNamespaces, "ignored-vpa-object-namespaces", "", "")

	set.StringVar(&c.RecommenderName, "recommender-name", "default", "")
	for name, estimate := range map[string]*Estimate{"cpu": &c.CPU, "memory": &c.Memory} {
		set.Float64Var(&estimate.Target, "target-"+name+"-percentile", 0.9, "")
		set.Float64Var(&estimate.Lower, "recommendation-lower-bound-"+name+"-percentile", 0.5, "")
		set.Float64Var(&estimate.Upper, "recommendation-upper-bound-"+name+"-percentile", 0.95, "")
		set.DurationVar(&estimate.ConfidenceInterval, "confidence-interval-"+name, 24*time.Hour, "")
		set.Var(&estimate.GlobalMax, GlobalMaxPrefix+name, "")
	}
	set.Float64Var(&c.Margin, Margin, 0.15, "")
	set.Float64Var(&c.CPU.PodMinimum, PodMinCPU, 25, "")
	set.Float64Var(&c.Memory.PodMinimum, PodMinMemory, 250, "")
	set.IntVar(&c.CPU.Round, "round-cpu-millicores", 1, "")
	set.IntVar(&c.Memory.Round, "round-memory-bytes", 1, "")
	set.BoolVar(&c.HumanizeMemory, "humanize-memory", false, "")
	set.BoolVar(&c.IntegerCPU, "cpu-integer-post-processor-enabled", false, "")

	set.IntVar(&c.MinReplicas, MinReplicas, 2, "")
	set.Float64Var(&c.EvictionTolerance, EvictionShare, 0.5, "")
	set.Float64Var(&c.UpdateThreshold, UpdateThreshold, 0.1, "")
	set.Float64Var(&c.EvictionRateLimit, evictionRateLimit, -1, "")
	set.DurationVar(&c.Lifetime, Lifetime, 12*time.Hour, "")
	set.DurationVar(&c.QuickOOM, "evict-after-oom-threshold", 10*time.Minute, "")
	set.BoolVar(&c.InPlaceSkipsBudget, "in-place-skip-disruption-budget", false, "")
	set.BoolVar(&c.UsesLease, "use-admission-controller-status", true, "")
	set.StringVar(&c.LeaseName, "admission-controller-status-lease-name", "vpa-admission-controller", "")
	set.StringVar(&c.LeaseNamespace, "admission-controller-status-lease-namespace", "", "")
	set.DurationVar(&c.LeaseTimeout, "admission-controller-status-lease-timeout", time.Minute, "")

	set.Var(&c.MaxCPUBoost, "max-allowed-cpu-boost", "")
	return set
}

// Serves reports whether the component looks at the VPAs of a namespace.
func (c *VPA) Serves(namespace string) bool {
	return (c.Namespace == "" || c.Namespace == namespace) && !slices.Contains(strings.Split(c.IgnoredNamespaces, ","), namespace)
}

// For returns the settings of one resource.
func (c *VPA) For(name corev1.ResourceName) *Estimate {
	if name == corev1.ResourceCPU {
		return &c.CPU
	}
	return &c.Memory
}
