package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/render"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
)

func (a *app) run(ctx context.Context, f *flags, selection subject.Selection) error {
	o, err := f.toOptions(a, selection)
	if err != nil {
		return err
	}
	if f.watch {
		return o.watch(ctx, f.interval)
	}
	state, err := o.look(ctx, false)
	if err != nil {
		return err
	}
	result, err := o.explain(ctx, state)
	if err != nil {
		return err
	}
	// A program that reads only the entries would miss these.
	if o.output.forPrograms() {
		for _, gap := range result.Gaps {
			a.notify("warning: not read: " + gap.Message)
		}
	}
	// The report is worth having even if the file cannot be written.
	saved := o.write(state)
	if len(result.HPAs)+len(result.VPAs) == 0 && result.Workload == nil {
		if a.notify(o.selection.Empty()); !o.output.forPrograms() {
			return saved
		}
	}
	options := render.Options{List: o.selection.Many()}
	text := func(options render.Options) string { return render.Text(result, options) }
	if err := show(o.output, result, func() string { return render.Headline(result) }, text, options); err != nil {
		return err
	}
	return cmp.Or(saved, o.judge(severityOf(result)))
}

func (o *options) explain(ctx context.Context, s *state) (*report.Report, error) {
	s.question.Brief = o.brief()
	result, err := interruptible(ctx, func() (*report.Report, error) { return explain.Explain(s.snapshot, s.question) })
	if err != nil {
		return nil, err
	}
	result.Source.PluginVersion = o.version
	if all := render.Entries(result); len(all) == 1 && len(all[0].Gaps) > 0 && all[0].Gaps[0].Cause == report.InternalError {
		return nil, errors.New(all[0].Summary)
	}
	return result, nil
}

// brief reports whether each autoscaler gets only one line.
func (o *options) brief() bool { return o.selection.Many() && !o.output.forPrograms() }

func severityOf(result *report.Report) report.Severity {
	worst := report.OK
	if result.Workload != nil {
		worst = result.Workload.Severity
	}
	for _, entry := range render.Entries(result) {
		if entry.Severity.Rank() > worst.Rank() {
			worst = entry.Severity
		}
	}
	return worst
}

func (o *options) judge(severity report.Severity) error {
	if o.failOn != "" && severity.Rank() >= o.failOn.Rank() {
		return errFailOn
	}
	return nil
}

// interruptible lets Ctrl-C end work that takes no context, such as a read from standard input.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		defer func() {
			if failure := recover(); failure != nil {
				done <- fmt.Errorf("internal error, which is worth reporting: %v", failure)
			}
		}()
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
