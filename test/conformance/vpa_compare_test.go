package conformance

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// resources compares by value, since 1Gi and 1073741824 are the same.
func (d *differences) resources(what string, predicted, actual corev1.ResourceList) {
	if !equality.Semantic.DeepEqual(predicted, actual) {
		d.addf("%s is %s, really %s", what, showResources(predicted), showResources(actual))
	}
}

func showResources(list corev1.ResourceList) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(list)) {
		parts = append(parts, fmt.Sprintf("%s=%d", name, unitsOf(name, list[name])))
	}
	return fmt.Sprint(parts)
}

func (e vpaEntry) container(name string) containerEntry {
	for _, each := range e.Containers {
		if each.Name == name {
			return each
		}
	}
	return containerEntry{}
}

// recommendation also catches a prediction for a container that the recommender left out.
func (d *differences) recommendation(source string, predicted vpaEntry, c *vpaCase) {
	names := map[string]bool{}
	for _, each := range predicted.Containers {
		names[each.Name] = true
	}
	for _, each := range c.vpa.Status.Recommendation.ContainerRecommendations {
		names[each.ContainerName] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		got, want := predicted.container(name), c.recommended(name)
		if want == nil {
			want = &vpav1.RecommendedContainerResources{}
		}
		what := fmt.Sprintf("from %s, %s's ", source, name)
		d.resources(what+"uncappedTarget", got.UncappedTarget, want.UncappedTarget)
		d.resources(what+"target", got.Target, want.Target)
		d.resources(what+"lowerBound", got.LowerBound, want.LowerBound)
		d.resources(what+"upperBound", got.UpperBound, want.UpperBound)
	}
}

// admission is the API server's answer to a new pod.
type admission struct {
	pod     *corev1.Pod
	refusal error
}

func (d *differences) newPod(predicted vpaEntry, actual admission) {
	if refused := predicted.has("vpa-pod-rejected"); refused != (actual.refusal != nil) {
		d.addf("vpa-pod-rejected is %t, the API server's error is: %v", refused, actual.refusal)
	}
	if actual.refusal != nil {
		return
	}
	for _, each := range actual.pod.Spec.Containers {
		got := predicted.container(each.Name).NewPod
		d.resources(each.Name+"'s newPod.requests", got.Requests, each.Resources.Requests)
		d.resources(each.Name+"'s newPod.limits", got.Limits, each.Resources.Limits)
	}
}

// updates compares counts and not names, because the updater picks at random among equal pods.
func (d *differences) updates(predicted vpaEntry, actual updates) {
	var evicted, resized int
	for _, pod := range predicted.Pods {
		switch pod.Update {
		case "evict":
			evicted++
		case "resize":
			resized++
		}
	}
	if evicted != actual.evicted || resized != actual.resized {
		d.addf("pods are %v, the updater had %+v", predicted.Pods, actual)
	}
}

// noteOutcome adds the corners that only the real components' answers can show.
func (c *vpaCase) noteOutcome(admitted admission, updated updates) {
	mark := func(name corner, holds bool) {
		if holds {
			c.corners[name] = true
		}
	}
	for _, each := range c.vpa.Status.Recommendation.ContainerRecommendations {
		for name, target := range each.Target {
			change := target.Cmp(each.UncappedTarget[name])
			mark("raised to minAllowed", change > 0)
			mark("capped by maxAllowed", change < 0 && c.isMaxAllowed(name, target))
			mark("capped by the global maximum", change < 0 && !c.isMaxAllowed(name, target))
		}
	}
	mark("new pod refused", admitted.refusal != nil)
	mark("new pod changed", admitted.refusal == nil && admitted.pod.Annotations["vpaUpdates"] != "")
	mark(corner("evicted in mode "+c.mode()), updated.evicted > 0)
	mark(corner("resized in mode "+c.mode()), updated.resized > 0)
	mark("eviction refused", updated.evictionsRefused > 0)
	mark("resize refused", updated.resizesRefused > 0)
	mark("no pod touched", updated == updates{})
}

func (c *vpaCase) isMaxAllowed(name corev1.ResourceName, value resource.Quantity) bool {
	policy := c.vpa.Spec.ResourcePolicy
	return policy != nil && slices.ContainsFunc(policy.ContainerPolicies, func(each vpav1.ContainerResourcePolicy) bool {
		return value.Equal(each.MaxAllowed[name])
	})
}
