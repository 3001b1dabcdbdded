package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/redact"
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

// options is what a run needs, checked and complete.
type options struct {
	*app
	selection subject.Selection
	source    source
	output    output
	given     snapshot.Settings
	whatIf    []string
	edits     *snapshot.Snapshot
	save      string
	failOn    report.Severity
	// redactor is nil unless names are to be replaced.
	redactor *redact.Redactor
}

func (f *flags) toOptions(a *app, selection subject.Selection) (*options, error) {
	o := &options{app: a, whatIf: f.whatIf, save: f.save, failOn: report.Severity(f.failOn)}
	var err error
	if o.given, err = f.given(); err != nil {
		return nil, err
	}
	if o.output, err = newOutput(f.output, f.colour, a.Out); err != nil {
		return nil, err
	}
	if err = cmp.Or(f.check(selection), explain.CheckWhatIf(f.whatIf, selection.HPAs, selection.VPAs)); err != nil {
		return nil, err
	}
	if f.selector != "" {
		if selection.Labels, err = labels.Parse(f.selector); err != nil {
			return nil, fmt.Errorf("-l: %w", err)
		}
	}
	if f.redact {
		o.redactor = redact.New()
	}
	if o.source, selection.Namespace, err = a.newSource(f.files, f.allNamespaces); err != nil {
		return nil, err
	}
	o.selection = selection
	if len(f.whatIfFiles) > 0 {
		o.edits, err = o.readEdits(f.whatIfFiles)
	}
	return o, err
}

func (f *flags) check(selection subject.Selection) error {
	switch {
	case f.failOn != "" && f.failOn != string(report.Warning) && f.failOn != string(report.Error):
		return fmt.Errorf("--fail-on %q: it must be warning or error", f.failOn)
	case f.watch && len(f.files) > 0:
		return errors.New("--watch needs a cluster; leave out -f")
	case f.watch && f.output != "" && f.output != "json" && f.output != "wide":
		return errors.New("--watch prints lines of text, or JSON Lines with -o json; it has no other format")
	case f.interval < 0:
		return errors.New("--watch-interval cannot be negative")
	case f.allNamespaces && !selection.Many() && len(f.files) == 0:
		return errors.New("a name belongs to one namespace; use -n, or leave the name out with -A")
	case f.selector != "" && !selection.Many():
		return errors.New("give either a name or -l, not both")
	case f.save != "" && slices.ContainsFunc(slices.Concat(f.files, f.whatIfFiles), func(file string) bool { return sameFile(file, f.save) }):
		return fmt.Errorf("--save would overwrite the input %s; choose another name", f.save)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return err == nil && other == nil && os.SameFile(first, second)
}
