package objects

import (
	"cmp"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Target is the workload that an autoscaler points at.
type Target struct {
	Ref
	// Workload is nil if only the scale could be read.
	Workload *snapshot.Workload
	// Scale is nil if there is a Problem or a Gap.
	Scale *Scale
	// Selector is nil if the scale has none that parses.
	Selector labels.Selector
	// Problem says why the controller cannot use the target, and Gap why we cannot tell.
	Problem string
	Gap     *snapshot.Gap
	// Guessed is set when a custom resource's scale was taken from its usual fields.
	Guessed bool
}

// Scale is a target's scale subresource.
type Scale struct {
	Replicas, StatusReplicas int32
	Selector                 string
}

// Target resolves a reference as the HPA controller does: by group and kind, whatever the version.
func (n *Namespace) Target(ref autoscalingv2.CrossVersionObjectReference) Target {
	t := Target{Ref: Ref{ref.Kind, ref.Name}}
	known, builtIn := kinds.BuiltIn(ref.APIVersion, ref.Kind)
	if kinds.Misspelt(ref.APIVersion, ref.Kind) {
		t.Problem = fmt.Sprintf("apiVersion %q serves no %s; it must be %s", ref.APIVersion, ref.Kind, known.APIVersion())
		return t
	}
	for _, candidate := range n.workloads[t.Ref] {
		if kinds.GroupOf(candidate.APIVersion) == kinds.GroupOf(ref.APIVersion) {
			t.Workload = candidate
		}
	}
	scaleGap := n.Gap(kinds.Scale.Name, t.String())
	switch scale := n.scale(t); {
	case builtIn && !known.Scalable() && t.Workload != nil:
		t.Problem = "a " + ref.Kind + " has no scale subresource"
	case scale != nil:
		t.Scale = &Scale{scale.Spec.Replicas, scale.Status.Replicas, scale.Status.Selector}
	case t.Workload != nil && scaleGap != nil && scaleGap.Cause == snapshot.NotFound:
		t.Problem = t.String() + " has no scale subresource"
	case t.Workload != nil && (builtIn || t.Workload.Spec.Replicas != nil):
		t.Scale = &Scale{ptr.Deref(t.Workload.Spec.Replicas, 1), t.Workload.Status.Replicas, kinds.Selector(t.Workload)}
		t.Guessed = !builtIn
	default:
		t.Gap = cmp.Or(n.Gap(ref.Kind, ref.Name), scaleGap)
		t.explainAbsence(n.index.Dump, ref.APIVersion)
	}
	if t.Scale != nil && t.Scale.Selector != "" {
		t.Selector, _ = labels.Parse(t.Scale.Selector)
	}
	return t
}

func (t *Target) explainAbsence(dump bool, apiVersion string) {
	switch {
	case t.Gap == nil && dump:
		t.Gap = &snapshot.Gap{Kind: t.Kind, Name: t.Name, Cause: snapshot.NotCaptured}
	case t.Gap == nil || t.Gap.Cause == snapshot.NotFound:
		t.Gap, t.Problem = nil, t.String()+" does not exist"
	case t.Gap.Cause == snapshot.NotServed:
		t.Gap, t.Problem = nil, fmt.Sprintf("the cluster serves no %s in apiVersion %q", t.Kind, apiVersion)
	}
}

func (n *Namespace) scale(t Target) *autoscalingv1.Scale {
	for _, scale := range n.scales[t.Name] {
		switch {
		case len(scale.OwnerReferences) > 0:
			if scale.OwnerReferences[0].Kind == t.Kind {
				return scale
			}
		case t.Workload == nil || t.Workload.UID == "" || scale.UID == "" || t.Workload.UID == scale.UID:
			return scale
		}
	}
	return nil
}
