package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/render"
)

// watcher is what a watch carries from one look to the next. Its size depends on the
// autoscalers that exist, not on how long it has run.
type watcher struct {
	*options
	decisions map[string]string
	watched   []snapshot.Watched
	severity  report.Severity
	// patchy is set if the last look had a read that went unanswered.
	patchy bool
}

// watch polls. Metrics cannot be watched through the API, and a poll needs nothing
// special to survive a restart of the server.
func (o *options) watch(ctx context.Context, interval time.Duration) error {
	if interval == 0 {
		if interval = 2 * time.Second; o.selection.Many() {
			interval = 15 * time.Second
		}
	}
	w := &watcher{options: o}
	var trouble string
	for first := true; ; first = false {
		result, state, err := w.observe(ctx, first)
		switch {
		case ctx.Err() != nil:
			return o.judge(w.severity)
		case err != nil && first:
			return err
		case err != nil:
			// What was proposed meanwhile is not known.
			if w.watched = nil; err.Error() != trouble {
				trouble = err.Error()
				o.notify("warning: " + trouble + "; still watching")
			}
		default:
			trouble = ""
			if err := w.announce(result, state); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return o.judge(w.severity)
		case <-time.After(interval):
		}
	}
}

func (w *watcher) observe(ctx context.Context, first bool) (*report.Report, *state, error) {
	s, err := w.look(ctx, false)
	if err != nil {
		w.patchy = false
		return nil, nil, err
	}
	// A server that goes away in the middle of a look leaves gaps that are no news of the
	// autoscaler. Gaps that last are put up with, or one bad read would blind the watch.
	gap, lasting := unanswered(s.snapshot), w.patchy || first
	if w.patchy = gap != nil; w.patchy && !lasting {
		return nil, nil, errors.New("cannot read from the API server: " + gap.Message)
	}
	// The last proposal may have stood until this moment.
	for _, watched := range w.watched {
		if last := len(watched.Proposals) - 1; last >= 0 {
			watched.Proposals[last].Until = s.snapshot.Now
		}
	}
	s.snapshot.Watched = w.watched
	result, err := w.explain(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	w.remember(result, s.snapshot.Now)
	return result, s, nil
}

func unanswered(s *snapshot.Snapshot) *snapshot.Gap {
	for _, gap := range s.Gaps {
		if gap.Cause == snapshot.Unanswered {
			return &gap
		}
	}
	for _, read := range s.MetricReads {
		if read.Gap != nil && read.Gap.Cause == snapshot.Unanswered {
			return read.Gap
		}
	}
	return nil
}

// longestWindow is the most that the API allows a stabilization window.
const longestWindow = time.Hour

// remember keeps the last time of each count that was proposed, the current one at the end.
func (w *watcher) remember(result *report.Report, now metav1.Time) {
	before := map[types.NamespacedName]snapshot.Watched{}
	for _, watched := range w.watched {
		before[types.NamespacedName{Namespace: watched.Namespace, Name: watched.Name}] = watched
	}
	w.watched = nil
	for _, entry := range result.HPAs {
		if entry.ProposedReplicas == nil {
			continue
		}
		watched, known := before[types.NamespacedName{Namespace: entry.Namespace, Name: entry.Name}]
		if !known {
			watched = snapshot.Watched{Namespace: entry.Namespace, Name: entry.Name, Since: now}
		}
		watched.Proposals = append(slices.DeleteFunc(slices.Clone(watched.Proposals), func(old snapshot.Proposal) bool {
			return old.Replicas == *entry.ProposedReplicas || now.Sub(old.Until.Time) > longestWindow
		}), snapshot.Proposal{Replicas: *entry.ProposedReplicas, Until: now})
		w.watched = append(w.watched, watched)
	}
}

// announce prints the entries whose decision or cause has changed, after saving the state that shows it.
func (w *watcher) announce(result *report.Report, s *state) error {
	decisions := map[string]string{}
	unchanged := func(kind string, entry *report.Entry, decision string) bool {
		if entry.Severity != report.OK && len(entry.Findings) > 0 {
			decision += " " + entry.Findings[0].ID
		}
		key := path.Join(kind, entry.Namespace, entry.Name)
		decisions[key] = decision
		return w.decisions[key] == decision
	}
	w.severity = severityOf(result)
	result.HPAs = slices.DeleteFunc(result.HPAs, func(today *report.HPA) bool {
		entry := cmp.Or(today.WhatIf, today)
		return unchanged("hpa", &entry.Entry, fmt.Sprint(entry.Route, ptr.Deref(entry.CurrentReplicas, -1), ptr.Deref(entry.ProposedReplicas, -1), ptr.Deref(entry.DesiredReplicas, -1)))
	})
	result.VPAs = slices.DeleteFunc(result.VPAs, func(today *report.VPA) bool {
		entry := cmp.Or(today.WhatIf, today)
		decision := []string{entry.Mode}
		for _, container := range entry.Containers {
			decision = append(decision, phrase.Resources(container.Target))
		}
		for _, pod := range entry.Pods {
			decision = append(decision, string(pod.Update))
		}
		slices.Sort(decision)
		return unchanged("vpa", &entry.Entry, strings.Join(decision, " "))
	})
	if w.decisions == nil && len(decisions) == 0 {
		w.notify(w.selection.Empty() + " Still watching.")
	}
	if w.decisions = decisions; len(render.Entries(result)) == 0 {
		return nil
	}
	if err := w.write(s); err != nil {
		return err
	}
	if w.output.format == "json" {
		line, err := render.JSON(result, true)
		return cmp.Or(err, w.print(string(line)))
	}
	var lines string
	for _, entry := range render.Entries(result) {
		lines += render.WatchLine(result.Source.Time, entry, w.output.colour)
	}
	return w.print(lines)
}
