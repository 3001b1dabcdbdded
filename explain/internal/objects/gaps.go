package objects

import (
	"cmp"
	"fmt"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Gap says why objects of a kind, or the one of that name, could not be read here.
// It returns nil if what the snapshot holds is all there is.
func (n *Namespace) Gap(kind, name string) *snapshot.Gap {
	for _, scope := range []*Namespace{n, n.index.In("")} {
		for i, gap := range scope.gaps {
			if gap.Kind == kind && (gap.Name == "" || gap.Name == name) {
				return &scope.gaps[i]
			}
		}
	}
	if n.index.Dump && n.lacks(kind) {
		return &snapshot.Gap{Kind: kind, Namespace: n.Name, Cause: snapshot.NotCaptured}
	}
	return nil
}

// lacks covers the kinds without which a dump cannot be taken at its word. An absent
// optional kind, such as LimitRange, is assumed to have no objects.
func (n *Namespace) lacks(kind string) bool {
	switch kind {
	case kinds.Pod.Name:
		return len(n.pods) == 0
	case kinds.PodMetrics.Name:
		return len(n.samples) == 0
	case kinds.Node.Name:
		return len(n.index.Nodes) == 0
	}
	return false
}

// Lesser words the gaps around a target that cost detail, and never a number.
func (n *Namespace) Lesser(t Target) []report.Gap {
	var found []report.Gap
	if gap := n.Gap(t.Kind, t.Name); gap != nil && t.Workload == nil && t.Scale != nil {
		found = append(found, Describe(gap, t.String(), "its scale is used; its template, conditions and other writers are not known"))
	}
	if gap := n.Gap(kinds.Scale.Name, t.String()); gap != nil && t.Guessed {
		found = append(found, Describe(gap, "the scale of "+t.String(), "its usual fields are used"))
	}
	if gap := n.Gap(kinds.ReplicaSet.Name, ""); gap != nil && (t.Kind == kinds.Deployment.Name || t.Kind == kinds.Rollout.Name) {
		found = append(found, Describe(gap, "ReplicaSets", "the pods' owners are told by their names"))
	}
	return found
}

// Malformed lists the objects here that could not be decoded, worded for a report.
func (n *Namespace) Malformed() []report.Gap {
	var found []report.Gap
	for _, gap := range n.gaps {
		if gap.Cause == snapshot.Malformed && gap.Name != "" {
			found = append(found, Describe(&gap, gap.Kind+" "+gap.Name, "it is left out, which may change this answer"))
		}
	}
	return found
}

// Describe words a gap: what was not read, why, what that costs, and what would fill it.
func Describe(gap *snapshot.Gap, subject, cost string) report.Gap {
	var why string
	switch gap.Cause {
	case snapshot.Forbidden:
		verb := "list"
		if gap.Name != "" {
			verb = "get"
		}
		why = fmt.Sprintf("forbidden to you; needs %s on %s", verb, gap.Resource)
		if gap.Namespace != "" {
			why += " in " + gap.Namespace
		}
	case snapshot.NotCaptured:
		why = "not in the input"
	case snapshot.NotServed:
		why = "the cluster does not serve " + gap.Resource
	case snapshot.TimedOut:
		why = "no answer in time; try a longer --request-timeout"
	default:
		why = cmp.Or(phrase.Clip(gap.Message), string(gap.Cause))
	}
	return report.Gap{Subject: subject, Cause: string(gap.Cause), Message: fmt.Sprintf("%s (%s): %s", subject, why, cost)}
}
