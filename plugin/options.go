package plugin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/redact"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
)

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
