package vpa

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	resourcehelpers "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/resources"
	podresources "k8s.io/component-helpers/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// resizeState is a resize that the kubelet has not finished.
type resizeState struct {
	// message is empty if there is none.
	message string
	// givenUp is set when the updater stops waiting for it, and running while nothing is wrong.
	givenUp, running, infeasible bool
}

// resizeState reads the pod's conditions. The updater times a resize from when it first saw
// it, for which the condition's own time is the best estimate.
func (c *Case) resizeState(pod *corev1.Pod) resizeState {
	for _, kind := range []corev1.PodConditionType{corev1.PodResizePending, corev1.PodResizeInProgress} {
		condition := objects.Condition(pod, kind)
		if condition == nil || condition.Status != corev1.ConditionTrue {
			continue
		}
		var waited time.Duration
		if !condition.LastTransitionTime.IsZero() {
			waited = c.Now.Sub(condition.LastTransitionTime.Time)
		}
		switch {
		case kind == corev1.PodResizePending && condition.Reason == corev1.PodReasonDeferred:
			return resizeState{message: "its resize is deferred: the node has no room now", givenUp: waited > 5*time.Minute}
		case kind == corev1.PodResizePending && condition.Reason == corev1.PodReasonInfeasible:
			return resizeState{message: "its resize is infeasible on its node", givenUp: true, infeasible: true}
		case kind == corev1.PodResizeInProgress && condition.Reason == "" && condition.Message == "":
			return resizeState{message: "its resize is still in progress", givenUp: waited > time.Hour, running: waited <= time.Hour}
		}
		return resizeState{message: "its resize failed (" + cmp.Or(condition.Reason, phrase.Clip(condition.Message)) + ")", givenUp: true}
	}
	return resizeState{}
}

// ResizeTrouble says what is wrong with a pod's resize. It is empty if nothing is.
func (c *Case) ResizeTrouble(pod *corev1.Pod) string {
	if state := c.resizeState(pod); !state.running {
		return state.message
	}
	return ""
}

// resize tries a pod in place, and reports whether it falls back to eviction.
func (c *Case) resize(next *candidate, group *group) (fallBack bool) {
	mayEvict := c.Mode() == vpav1.UpdateModeInPlaceOrRecreate
	state := c.resizeState(next.pod)
	switch {
	case next.pod.Status.Phase == corev1.PodPending && mayEvict:
		next.pace(report.GateResize, "it is Pending")
		return false
	case !mayEvict && state.message != "" && c.patchedAgain(next, state):
	case state.running:
		next.pace(report.GateResize, state.message)
		return false
	case state.message != "":
		next.stop(report.GateResize, state.message)
		return mayEvict && state.givenUp
	case mayEvict && !group.disruptable() && (!c.Updater.InPlaceSkipsBudget || restartsOnResize(next.pod)):
		// Mode InPlace patches a pod that has to wait all the same, so nothing paces it.
		group.hold(next)
		return false
	}
	if refusal := c.resizeRefusal(next.pod, c.resized(next)); refusal != "" {
		next.stop(report.GateResize, refusal)
		return mayEvict
	}
	group.done++
	next.record.Update = report.Resize
	return false
}

func (c *Case) resized(next *candidate) *corev1.Pod {
	return patched(next.pod, c.Object.Spec.ResourcePolicy, next.processed, c.ranges())
}

// patchedAgain reports whether mode InPlace changes the spec of a pod whose resize is still
// open. An infeasible attempt of its own is remembered, and only a lower one follows it.
func (c *Case) patchedAgain(next *candidate, state resizeState) bool {
	resized := c.resized(next)
	if _, tried := next.pod.Annotations["vpaInPlaceUpdated"]; !state.infeasible || !tried {
		return !sameResources(next.pod, resized)
	}
	for i, container := range next.pod.Spec.Containers {
		if resourcehelpers.HasLowerResource(container.Resources.Requests, resized.Spec.Containers[i].Resources.Requests) {
			return true
		}
	}
	return false
}

func restartsOnResize(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(container corev1.Container) bool { return restartsFor(container, "") })
}

// restartsFor reports whether a resize of the resource, or of any, restarts the container.
func restartsFor(container corev1.Container, name corev1.ResourceName) bool {
	return slices.ContainsFunc(container.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
		return policy.RestartPolicy == corev1.RestartContainer && (name == "" || policy.ResourceName == name)
	})
}

// resizeRefusal says why the API server would reject the patch.
func (c *Case) resizeRefusal(pod, resized *corev1.Pod) string {
	running := slices.IndexFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.State.Running != nil })
	switch {
	case !c.Kubernetes.Has(release.ResizesPods):
		return fmt.Sprintf("Kubernetes %s does not resize pods by default", c.Kubernetes)
	case running >= 0 && pod.Status.ContainerStatuses[running].Resources == nil:
		return "its kubelet does not support resizing"
	case podresources.IsPodLevelResourcesSet(pod) && !c.Kubernetes.Has(release.ResizesPodLevel):
		return "a pod with pod-level resources cannot be resized"
	case qosOf(resized) != qosOf(pod):
		return fmt.Sprintf("a resize would change its QoS class from %s to %s", qosOf(pod), qosOf(resized))
	}
	for i, container := range pod.Spec.Containers {
		lowered := resized.Spec.Containers[i].Resources.Limits.Memory().Cmp(*container.Resources.Limits.Memory()) < 0
		if lowered && !restartsFor(container, corev1.ResourceMemory) && !c.Kubernetes.Has(release.ResizeLowersMemoryLimit) {
			return fmt.Sprintf("Kubernetes %s cannot lower a memory limit in place", c.Kubernetes)
		}
	}
	if refusals := append(c.invalid(resized), c.overQuota(resized, pod)...); len(refusals) > 0 {
		return "its resize would be refused: " + refusals[0]
	}
	return ""
}
