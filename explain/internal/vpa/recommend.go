package vpa

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Recommend runs the recommender's stages. Where the status has a container, its uncapped
// target is the ground: a checkpoint lacks the current memory peak.
func (c *Case) Recommend() *Result {
	checkpoints := histories{}
	for _, checkpoint := range c.Namespace.Checkpoints(c.Object.Name) {
		checkpoints[checkpoint.Spec.ContainerName] = &checkpoint.Status
	}
	// A recommender that starts from checkpoints gives any other running container the pod
	// minimum. Without a single checkpoint, its first samples decide, and nothing is predicted.
	if len(checkpoints) > 0 && c.Stored.Status.Recommendation == nil {
		for _, pod := range c.measured {
			for _, container := range pod.Spec.Containers {
				checkpoints[container.Name] = cmp.Or(checkpoints[container.Name], &vpav1.VerticalPodAutoscalerCheckpointStatus{Version: checkpointVersion})
			}
		}
	}
	return c.recommendFrom(checkpoints, c.Stored.Status.Recommendation)
}

func (c *Case) recommendFrom(checkpoints histories, status *vpav1.RecommendedPodResources) *Result {
	r := &Result{Recommendation: &vpav1.RecommendedPodResources{}}
	known := sets.KeySet(checkpoints)
	for _, reported := range ptr.Deref(status, vpav1.RecommendedPodResources{}).ContainerRecommendations {
		known.Insert(reported.ContainerName)
	}
	count := len(objects.Filter(known.UnsortedList(), func(name string) bool { return !c.switchedOff(name) }))
	maps.DeleteFunc(checkpoints, func(name string, _ *vpav1.VerticalPodAutoscalerCheckpointStatus) bool { return c.switchedOff(name) })
	var estimates map[string]*estimate
	if len(checkpoints) > 0 {
		estimates, r.Notes = c.estimate(checkpoints, count)
	}
	r.Floor = c.floor(count)

	var names []string
	if c.Template != nil {
		for _, container := range c.Template.Spec.Containers {
			names = append(names, container.Name)
		}
	}
	r.Containers = []report.Container{}
	for _, name := range append(names, sets.List(known.Delete(names...))...) {
		container := report.Container{Name: name}
		switch reported := vpautil.GetRecommendationForContainer(name, status); {
		case c.switchedOff(name):
			container.Unscaled = "its policy has mode Off"
		case reported == nil && estimates[name] == nil:
			container.Unscaled = "it has no recommendation yet"
		default:
			values := c.ground(r, &container, reported, estimates[name])
			values = c.bound(&container, c.applyRatio(r, &container, values, reported != nil))
			container.UncappedTarget, container.Target = values.UncappedTarget, values.Target
			container.LowerBound, container.UpperBound = values.LowerBound, values.UpperBound
			r.Recommendation.ContainerRecommendations = append(r.Recommendation.ContainerRecommendations, values)
		}
		r.Containers = append(r.Containers, container)
	}
	return r
}

// ground gives a container's four values before the ratio and the bounds.
func (c *Case) ground(r *Result, container *report.Container, reported *vpav1.RecommendedContainerResources, from *estimate) vpav1.RecommendedContainerResources {
	if from != nil {
		container.Steps, container.History = from.stages.Steps, from.stages.History
	}
	if reported == nil {
		record(container, report.StageRecommender, "recommender (uncapped)", from.values.Target).Note = "predicted: there is no status yet"
		return from.values
	}
	values := *reported.DeepCopy()
	if len(values.UncappedTarget) == 0 {
		values.UncappedTarget = values.Target.DeepCopy()
	}
	for _, list := range []corev1.ResourceList{values.UncappedTarget, values.LowerBound, values.UpperBound} {
		maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool { return !c.Controls(container.Name, name) })
	}
	if from != nil && c.replacesStoredRatio(container.Name) {
		r.Notes = append(r.Notes, "The status of "+container.Name+" already has the stored ratio in it, so this starts from the checkpoint")
		record(container, report.StageRecommender, "recommender (uncapped)", from.values.Target)
		return from.values
	}
	values.Target = values.UncappedTarget.DeepCopy()
	c.uncapBounds(r, &values, from)
	step := record(container, report.StageRecommender, "recommender (uncapped)", values.Target)
	if from == nil {
		step.Note = c.invert(values.Target, r.Floor)
		return values
	}
	// What the ratio raised is explained by the ratio's own step.
	if step.Changed && !Same(raised(from.values.Target, c.StoredRatio(container.Name)), values.Target) {
		step.Note = "from the status; the checkpoint is older, or flags differ"
		if cpu := from.values.Target.Cpu(); cpu.Cmp(*values.Target.Cpu()) == 0 {
			step.Note = "from the status; a checkpoint lacks today's memory peak"
		}
	}

	return values
}

// invert says what usage a recommendation stands for, where there is no checkpoint.
func (c *Case) invert(uncapped, floor corev1.ResourceList) string {
	usage := corev1.ResourceList{}
	var floored []string
	for _, name := range Resources {
		recommended, ok := uncapped[name]
		if ok && recommended.Cmp(floor[name]) == 0 {
			floored = append(floored, string(name))
		} else if implied, found := c.impliedUsage(name, recommended); ok && found {
			usage[name] = implied
		}
	}
	var parts []string
	if len(usage) > 0 {
		parts = append(parts, fmt.Sprintf("usage of %s, plus %s", phrase.Resources(usage), phrase.Percent(c.Recommender.Margin)))
	}
	if len(floored) > 0 {
		parts = append(parts, phrase.And(floored)+" at the pod minimum")
	}
	return cmp.Or(strings.Join(parts, "; "), "from the status")
}

// uncapBounds recovers the bounds of the status that sit on a cap, where a what-if needs
// what lies behind it. Without a checkpoint, all that is known is that they enclose the target.
func (c *Case) uncapBounds(r *Result, values *vpav1.RecommendedContainerResources, from *estimate) {
	container := values.ContainerName
	for _, name := range Resources {
		target, uncertain := values.UncappedTarget[name], false
		uncover := func(bounds corev1.ResourceList, estimated func() corev1.ResourceList, wrongSide int) {
			bound, has := bounds[name]
			if !has || !slices.ContainsFunc(c.hidingCaps(container, name), func(hiding resource.Quantity) bool { return bound.Cmp(hiding) == 0 }) {
				return
			}
			if uncertain = from == nil; !uncertain {
				bound = raised(estimated(), c.StoredRatio(container))[name]
			}
			if bounds[name] = bound; bound.Cmp(target) == wrongSide {
				bounds[name] = target
			}
		}
		uncover(values.LowerBound, func() corev1.ResourceList { return from.values.LowerBound }, 1)
		uncover(values.UpperBound, func() corev1.ResourceList { return from.values.UpperBound }, -1)
		if uncertain {
			r.Notes = append(r.Notes, fmt.Sprintf("The %s bounds of %s are capped in the status, and there is no checkpoint to recover them from: they, and so the updates, are uncertain", name, container))
		}
	}
}
