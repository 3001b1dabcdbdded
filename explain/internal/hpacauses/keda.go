package hpacauses

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) kedaManaged() {
	owner := objects.Owner(e.Object)
	at := slices.IndexFunc(e.Namespace.ScaledObjects, func(s *snapshot.ScaledObject) bool {
		return owner == objects.Ref{Kind: s.Kind, Name: s.Name} || s.Status.HPAName == e.Object.Name
	})
	if at < 0 && owner.Kind != kinds.ScaledObject.Name {
		return
	}
	if at < 0 {
		if gap := e.Namespace.Gap(owner.Kind, owner.Name); gap != nil {
			e.Gaps = append(e.Gaps, objects.Describe(gap, owner.String(), "its triggers, and whether it is paused, are not known"))
		}
		e.add(diagnosis.New(catalog.KEDAManaged, report.Note, "KEDA's "+owner.String()+" owns this HPA, and undoes any edit of it"))
		return
	}
	e.add(ScaledObject(e.Namespace.ScaledObjects[at]))
}

// ScaledObject words the state of a KEDA object.
func ScaledObject(object *snapshot.ScaledObject) diagnosis.Cause {
	var triggers []string
	for _, trigger := range object.Spec.Triggers {
		triggers = append(triggers, strings.TrimSpace(trigger.Type+" "+trigger.Name))
	}
	holds := func(kind string) bool {
		return slices.ContainsFunc(object.Status.Conditions, func(c snapshot.Condition) bool { return c.Type == kind && c.Status == string(corev1.ConditionTrue) })
	}
	annotation := func(name string) string { return object.Annotations["autoscaling.keda.sh/"+name] }
	var state string
	switch {
	case annotation("paused-replicas") != "":
		state = "is paused at " + annotation("paused-replicas") + " replicas"
	case annotation("paused") == "true" || holds("Paused") && annotation("paused-scale-in")+annotation("paused-scale-out") == "":
		state = "is paused"
	case annotation("paused-scale-in") == "true":
		state = "has scale-in paused"
	case annotation("paused-scale-out") == "true":
		state = "has scale-out paused"
	case holds("Fallback") && object.Spec.Fallback != nil:
		state = fmt.Sprintf("is in fallback: a trigger fails, and its value is made up to give %d replicas", object.Spec.Fallback.Replicas)
	case holds("Fallback"):
		state = "is in fallback: a trigger fails, and its value is made up"
	default:
		for _, condition := range object.Status.Conditions {
			if condition.Type == "Ready" && condition.Status == string(corev1.ConditionFalse) {
				state = "is not Ready (" + cmp.Or(condition.Reason, "no reason given") + "), so it can neither wake the workload nor serve its triggers"
			}
		}
	}
	cause := diagnosis.New(catalog.KEDAManaged, diagnosis.WarningIf(state != ""), fmt.Sprintf("KEDA's ScaledObject/%s %s", object.Name, cmp.Or(state, "owns the HPA")))
	cause.Explain("Its triggers: " + cmp.Or(phrase.And(triggers), "none"))
	cause.Advice = "Edit ScaledObject/" + object.Name + ": KEDA undoes any edit of the HPA"
	if state != "" {
		// The HPA's numbers are KEDA's doing then, whatever else holds.
		cause.Aside, cause.Effect = true, math.MaxInt32
	}
	return cause
}
