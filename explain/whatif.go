package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/whatif"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func kindsOf(hpas, vpas bool) whatif.Kind {
	var set whatif.Kind
	if hpas {
		set |= whatif.HPA
	}
	if vpas {
		set |= whatif.VPA
	}
	return set
}

// WhatIfKeys lists the what-if keys for HPAs, VPAs or both, each with the form of its value.
func WhatIfKeys(hpas, vpas bool) []string { return whatif.Keys(kindsOf(hpas, vpas)) }

// CheckWhatIf reports the first pair that is no what-if for these kinds, without a snapshot.
func CheckWhatIf(pairs []string, hpas, vpas bool) error {
	_, err := parse(pairs, kindsOf(hpas, vpas))
	return err
}

func parse(pairs []string, applicable whatif.Kind) ([]whatif.Change, error) {
	changes := make([]whatif.Change, len(pairs))
	for i, pair := range pairs {
		var err error
		if changes[i], err = whatif.Parse(pair, applicable); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

// change returns the world of the question's what-if, or nil if it has none.
func (w *world) change(q Question) (*world, error) {
	if len(q.WhatIf) == 0 && q.Edits == nil || len(q.HPAs)+len(q.VPAs) == 0 {
		return nil, nil
	}
	changed := *w
	if q.Edits != nil {
		laid, used := whatif.Overlay(w.index.Snapshot, q.Edits)
		if len(used) == 0 || !concerns(q, q.Edits, w) {
			return nil, errors.New("--what-if-file changes nothing here: it needs an HPA, VPA, workload, LimitRange or quota with the name and namespace of one that is explained")
		}
		changed = *newWorld(laid, w.brief)
		changed.inputs = []string{"the edited " + phrase.Names(used)}
	}
	changed.today, changed.applied, changed.inputs = w, sets.New[string](), append(changed.inputs, q.WhatIf...)
	changed.kinds = kindsOf(len(q.HPAs) > 0, len(q.VPAs) > 0)
	var err error
	changed.changes, err = parse(q.WhatIf, changed.kinds)
	return &changed, err
}

// concerns reports whether an edit names an explained autoscaler, its target, another
// autoscaler of that target, or the rules of a VPA's namespace.
func concerns(q Question, edits *snapshot.Snapshot, w *world) bool {
	edited := objects.New(edits)
	touches := func(namespace string, target objects.Ref) bool {
		n := edited.In(namespace)
		if workload := w.index.In(namespace).Workload(target); workload != nil {
			if _, holder := w.index.In(namespace).Template(workload); n.Workload(holder) != nil {
				return true
			}
		}
		return n.Workload(target) != nil || len(n.VPAsOf(target))+len(n.HPAsOf(target)) > 0
	}
	return slices.ContainsFunc(q.HPAs, func(name types.NamespacedName) bool {
		_, named := edited.In(name.Namespace).HPA(name.Name)
		object, ok := w.index.In(name.Namespace).HPA(name.Name)
		return named || ok && touches(name.Namespace, objects.Ref{Kind: object.Spec.ScaleTargetRef.Kind, Name: object.Spec.ScaleTargetRef.Name})
	}) || slices.ContainsFunc(q.VPAs, func(name types.NamespacedName) bool {
		n := edited.In(name.Namespace)
		_, named := n.VPA(name.Name)
		object, ok := w.index.In(name.Namespace).VPA(name.Name)
		return named || len(n.LimitRanges)+len(n.Quotas) > 0 ||
			ok && object.Spec.TargetRef != nil && touches(name.Namespace, objects.Ref{Kind: object.Spec.TargetRef.Kind, Name: object.Spec.TargetRef.Name})
	})
}

// check fails if a what-if applied to nothing, and lists what would have.
func (w *world) check(result *report.Report) error {
	if w == nil {
		return nil
	}
	for _, change := range w.changes {
		if w.applied.Has(change.Text) {
			continue
		}
		metrics, containers := sets.New[string](), sets.New[string]()
		for _, entry := range result.HPAs {
			for _, metric := range entry.Metrics {
				metrics.Insert(metric.Name)
				for _, pod := range metric.Pods {
					for _, container := range pod.Containers {
						containers.Insert(container.Name)
					}
				}
			}
		}
		for _, entry := range result.VPAs {
			for _, container := range entry.Containers {
				containers.Insert(container.Name)
			}
		}
		return fmt.Errorf("--what-if %q does not apply here (metrics: %s; containers: %s); the valid keys are %s", change.Text,
			cmp.Or(strings.Join(sets.List(metrics), ", "), "none"), cmp.Or(strings.Join(sets.List(containers), ", "), "none"), strings.Join(whatif.Keys(w.kinds), ", "))
	}
	if len(result.HPAs) == 1 {
		return w.invalid
	}
	return nil
}
