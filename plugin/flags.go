package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
)

// flags mirrors the command line that the explaining commands share.
type flags struct {
	files         []string
	allNamespaces bool
	selector      string
	save          string
	watch         bool
	interval      time.Duration

	output, colour, failOn string
	redact                 bool

	kubernetesVersion string
	vpaFlags          []string
	whatIf            []string
	whatIfFiles       []string

	set *pflag.FlagSet
}

// hpaSettings are the flags that stand for one of the controller manager's.
var hpaSettings = []struct{ controllerFlag, usage string }{
	{controllerflags.FeatureGates, "The controller manager's feature gates, such as HPAConfigurableTolerance=true"},
	{controllerflags.Tolerance, "The HPA controller's tolerance (usually 0.1)"},
	{controllerflags.DownscaleStabilization, "The HPA controller's scale-down window (usually 5m)"},
	{controllerflags.CPUInitializationPeriod, "The HPA controller's CPU initialization period (usually 5m)"},
	{controllerflags.InitialReadinessDelay, "The HPA controller's initial readiness delay (usually 30s)"},
	{controllerflags.SyncPeriod, "The time between the HPA controller's passes (usually 15s)"},
}

func ownName(controllerFlag string) string {
	return strings.TrimPrefix(controllerFlag, controllerflags.HPAPrefix)
}

// addCommon registers the flags of every command that reads a cluster.
func (f *flags) addCommon(command *cobra.Command) {
	f.set = command.Flags()
	f.set.SortFlags = false
	f.set.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	f.set.StringVarP(&f.selector, "selector", "l", "", "Only autoscalers with these labels")
	f.set.StringVarP(&f.output, "output", "o", "", "One of "+strings.Join(ownFormats, ", ")+", or a printer of kubectl such as jsonpath=... or go-template=...")
	f.set.StringArrayVarP(&f.files, "filename", "f", nil, "Read a file, a directory or - and contact no cluster; repeatable")
	f.set.StringVar(&f.save, "save", "", "Save all that the report used to this file, for -f")
	f.set.BoolVar(&f.redact, "redact", false, "Replace names with aliases, in the report and in a saved file")
	f.set.StringVar(&f.failOn, "fail-on", "", "Exit with status 2 at this severity or above: warning or error")
	f.set.StringVar(&f.colour, "color", "auto", "Colour the text: auto, always or never")
	f.set.StringVar(&f.kubernetesVersion, "kubernetes-version", "", "The controller's release, such as 1.34, if it is not the server's or the input has none")
	f.set.StringArrayVar(&f.vpaFlags, "vpa-flag", nil, "NAME=VALUE: a flag of a VPA component, or version=1.7.1 for its release; repeatable")
	completeWords(command, "output", slices.Concat(ownFormats, []string{"kyaml", "jsonpath=", "go-template="})...)
	completeWords(command, "color", "auto", "always", "never")
	completeWords(command, "fail-on", string(report.Warning), string(report.Error))
	completeFlag(command, "vpa-flag", func(context.Context) []string {
		return strings.Fields(strings.Join(controllerflags.VPANames(), "= ") + "=")
	})
}

// addExplaining registers the flags of the commands that explain autoscalers.
func (f *flags) addExplaining(command *cobra.Command, selection subject.Selection) {
	f.addCommon(command)
	for _, setting := range hpaSettings {
		f.set.String(ownName(setting.controllerFlag), "", setting.usage)
	}
	keys := explain.WhatIfKeys(selection.HPAs, selection.VPAs)
	f.set.StringArrayVar(&f.whatIf, "what-if", nil, "KEY=VALUE: compute again with this changed; repeatable. "+strings.Join(keys, ", "))
	f.set.StringArrayVar(&f.whatIfFiles, "what-if-file", nil, "Compute again with these edited manifests applied; repeatable")
	f.set.BoolVarP(&f.watch, "watch", "w", false, "Print a line each time the decision or its cause changes")
	f.set.DurationVar(&f.interval, "watch-interval", 0, "The time between two looks of --watch (2s, and 15s without a name)")
	completeWords(command, "what-if", whatIfStems(keys)...)
}

// given checks the hidden settings that the user supplied.
func (f *flags) given() (snapshot.Settings, error) {
	settings := snapshot.Settings{KubernetesVersion: f.kubernetesVersion}
	if f.kubernetesVersion != "" && explain.CheckWhatIf([]string{"kubernetes-version=" + f.kubernetesVersion}, true, true) != nil {
		return settings, fmt.Errorf("--kubernetes-version: %q is not a version such as 1.34", f.kubernetesVersion)
	}
	for _, setting := range hpaSettings {
		if own := f.set.Lookup(ownName(setting.controllerFlag)); own != nil && own.Changed {
			flag, err := controllerflags.CheckHPA(setting.controllerFlag, own.Value.String())
			if err != nil {
				return settings, fmt.Errorf("--%s: %w", own.Name, err)
			}
			settings.HPAFlags = append(settings.HPAFlags, flag)
		}
	}
	for _, pair := range f.vpaFlags {
		name, value, hasValue := strings.Cut(strings.TrimLeft(pair, "-"), "=")
		if !hasValue {
			value = "true"
		}
		flag, matters, err := controllerflags.CheckVPA(name, value)
		if near := subject.Near(name, controllerflags.VPANames()); err != nil && !matters && len(near) > 0 {
			err = fmt.Errorf("%w; did you mean %s?", err, strings.Join(near, " or "))
		}
		if err != nil {
			return settings, fmt.Errorf("--vpa-flag %s: %w", name, err)
		}
		if matters {
			settings.VPAFlags = append(settings.VPAFlags, flag)
		}
	}
	return settings, nil
}
