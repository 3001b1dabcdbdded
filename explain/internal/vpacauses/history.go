package vpacauses

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) floor() {
	var floored []string
	for _, container := range e.result.Containers {
		at := only(e.result.Floor, container.UncappedTarget)
		maps.DeleteFunc(at, func(name corev1.ResourceName, least resource.Quantity) bool {
			return least.Cmp(container.UncappedTarget[name]) != 0
		})
		if len(at) > 0 && !e.ghost(&container) {
			floored = append(floored, phrase.Resources(at)+" for "+container.Name)
		}
	}
	if len(floored) > 0 {
		cause := diagnosis.New(catalog.VPAFloor, report.Note, "the recommender's pod minimum, not a measurement, gives "+strings.Join(floored, ", "))
		cause.Clause = floored[0] + " is the recommender's minimum"
		e.add(cause)
	}
}

func (e *examiner) ghosts() {
	var names []string
	for i, container := range e.result.Containers {
		if e.ghost(&e.result.Containers[i]) && container.Unscaled == "" {
			names = append(names, container.Name)
		}
	}
	if len(names) > 0 {
		cause := diagnosis.New(catalog.VPAGhostContainer, report.Note, fmt.Sprintf("the pods have no container %s, whose recommendation still takes a share of the pod minimum", phrase.Names(names)))
		cause.Advice = "Set " + e.policyField("mode Off") + " for that name"
		e.add(cause)
	}
}

func (e *examiner) lowConfidence() {
	for i := range e.result.Containers {
		container := &e.result.Containers[i]
		if len(container.Target) == 0 || e.ghost(container) {
			continue
		}
		// Without a checkpoint, only bounds that are wide for every resource point to the history.
		narrowest := math.Inf(1)
		for name, target := range container.UncappedTarget {
			upper := container.UpperBound[name]
			narrowest = min(narrowest, upper.AsApproximateFloat64()/target.AsApproximateFloat64())
		}
		var history string
		switch {
		case container.History != nil && container.History.Confidence < 1:
			history = fmt.Sprintf("has only %s over %s", phrase.Count(container.History.Samples, "sample"), phrase.Seconds(container.History.SpanSeconds))
		case container.History == nil && narrowest >= 3:
			history = "seems to have little history"
		default:
			continue
		}
		cause := diagnosis.New(catalog.VPALowConfidence, report.Note, fmt.Sprintf("%s %s, so its bounds are wide: from %s up to %s",
			container.Name, history, phrase.Resources(container.LowerBound), phrase.Resources(container.UpperBound)))
		cause.Clause, cause.Advice = "the bounds are wide, as it "+history, "They narrow over the first days"
		e.add(cause)
		return
	}
}

func (e *examiner) oom() {
	for i := range e.result.Containers {
		container := &e.result.Containers[i]
		killed := objects.Filter(e.Pods, func(pod *corev1.Pod) bool { return e.oomKilled(pod, container.Name) })
		if _, sized := container.Target[corev1.ResourceMemory]; len(killed) == 0 || !sized {
			continue
		}
		fact := fmt.Sprintf("%s was OOM-killed in %s", container.Name, phrase.Names(objects.Names(killed)))
		cause := diagnosis.New(catalog.VPAOOM, report.Note, fmt.Sprintf("%s; each kill adds a sample above its request, which lifts the target (now %s)",
			fact, phrase.Amount(corev1.ResourceMemory, container.Target[corev1.ResourceMemory])))
		for _, step := range container.Steps {
			bounding := step.Stage != report.StageRecommender && step.Stage != report.StageRounding
			if before, after := step.Before.Memory(), step.After.Memory(); bounding && after.Cmp(*before) < 0 {
				cause = diagnosis.New(catalog.VPAOOM, e.ifActing(report.Warning), fmt.Sprintf("%s, and %s keeps it at %s of the %s that it needs",
					fact, step.Label, phrase.Quantity(corev1.ResourceMemory, *after), phrase.Quantity(corev1.ResourceMemory, *before)))
				cause.State, cause.Effect, cause.Advice = capped, breaksPods, "Raise that bound, or the kills go on"
			}
		}
		e.add(cause)
		return
	}
}

// oomKilled looks back as far as the recommender's own eight days.
func (e *examiner) oomKilled(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		return status.Name == container && ended != nil && ended.Reason == "OOMKilled" &&
			(ended.FinishedAt.IsZero() || e.Now.Sub(ended.FinishedAt.Time) < 8*24*time.Hour)
	})
}
