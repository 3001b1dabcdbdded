// Package explain says why the autoscalers of a snapshot decide as they do. It makes no
// request and opens no file: its results depend on its arguments alone, the clock included.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/fit"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/whatif"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Question says what to explain.
type Question struct {
	HPAs, VPAs []types.NamespacedName
	// Workload asks for one story of all the autoscalers that are named.
	Workload *Workload
	// WhatIf holds KEY=VALUE pairs, and Edits manifests to lay over the snapshot.
	WhatIf []string
	Edits  *snapshot.Snapshot
	// Brief leaves out what a one-line summary does not show.
	Brief bool
}

// Workload names a workload.
type Workload struct{ Namespace, Kind, Name string }

// Explain answers a question. It fails only for a what-if that does not parse or apply,
// or a name that the snapshot lacks.
func Explain(s *snapshot.Snapshot, q Question) (*report.Report, error) {
	today := newWorld(s, q.Brief)
	changed, err := today.change(q)
	if err != nil {
		return nil, err
	}
	result := &report.Report{APIVersion: report.APIVersion, Kind: report.Kind, Source: today.source(), HPAs: []*report.HPA{}, VPAs: []*report.VPA{}}
	for _, name := range q.HPAs {
		entry, err := today.hpaEntry(name, changed)
		if err != nil {
			return nil, err
		}
		result.HPAs = append(result.HPAs, entry)
	}
	for _, name := range q.VPAs {
		entry, err := today.vpaEntry(name, changed)
		if err != nil {
			return nil, err
		}
		result.VPAs = append(result.VPAs, entry)
	}
	result.Gaps = slices.Concat(unlisted(s, kinds.HPA, q.HPAs), unlisted(s, kinds.VPA, q.VPAs))
	if q.Workload != nil {
		result.Workload = today.story(*q.Workload, result)
	}
	return result, changed.check(result)
}

// unlisted names the namespaces that a listing had to leave out, so that it does not pass for the whole cluster's.
func unlisted(s *snapshot.Snapshot, kind kinds.Kind, listed []types.NamespacedName) []report.Gap {
	namespaces := sets.New[string]()
	var first *snapshot.Gap
	for _, gap := range s.Gaps {
		if gap.Kind == kind.Name && gap.Name == "" && gap.Namespace != "" && len(listed) > 0 &&
			!slices.ContainsFunc(listed, func(name types.NamespacedName) bool { return name.Namespace == gap.Namespace }) {
			namespaces.Insert(gap.Namespace)
			gap.Namespace, first = "", cmp.Or(first, &gap)
		}
	}
	if first == nil {
		return nil
	}
	return []report.Gap{objects.Describe(first, kind.Plural+" in "+phrase.Names(sets.List(namespaces)), "they are missing from this list")}
}

// world is a snapshot ready to be asked, as it is or as a what-if has changed it.
type world struct {
	index        *objects.Index
	controller   hpa.Controller
	installation func() *vpa.Installation
	nodes        *fit.Nodes
	brief        bool

	// The rest is set only in a what-if's world.
	today   *world
	kinds   whatif.Kind
	changes []whatif.Change
	applied sets.Set[string]
	inputs  []string
	invalid error
}

func newWorld(s *snapshot.Snapshot, brief bool) *world {
	index := objects.New(s)
	return &world{
		index: index, controller: hpa.NewController(s), nodes: fit.New(index), brief: brief,
		installation: sync.OnceValue(func() *vpa.Installation { return vpa.NewInstallation(s) }),
	}
}

func (w *world) source() report.Source {
	source := report.Source{Context: w.index.Context, KubernetesVersion: cmp.Or(w.index.Given.KubernetesVersion, w.index.ServerVersion)}
	if !w.index.Now.IsZero() {
		source.Time = w.index.Now.UTC()
	}
	return source
}

// isolate keeps one object that breaks the computation from spoiling a report on many.
func isolate(entry *report.Entry, kind string, name types.NamespacedName) {
	if failure := recover(); failure != nil {
		cause := fmt.Sprintf("an internal error, which is worth reporting with a --save --redact file: %v", failure)
		*entry = report.Entry{Namespace: name.Namespace, Name: name.Name}
		diagnosis.Conclude(entry, kind, "could not be explained", cause, nil)
		entry.Severity, entry.Gaps = report.Error, []report.Gap{{Subject: kind + " " + name.Name, Cause: report.InternalError, Message: cause}}
	}
}
