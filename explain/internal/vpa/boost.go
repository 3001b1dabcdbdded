package vpa

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/annotations"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// boost raises the CPU of a starting pod. Upstream's code for it reads a process-wide
// feature gate, so it is written out here.
func (c *Case) boost(r *Result, incoming, pod *corev1.Pod) {
	if !c.Admission.gateImplied(controllerflags.CPUStartupBoost) {
		return
	}
	for i := range pod.Spec.Containers {
		original, resources := incoming.Spec.Containers[i], &pod.Spec.Containers[i].Resources
		policy := c.Policy(original.Name)
		if c.switchedOff(original.Name) {
			*resources = *original.Resources.DeepCopy()
			continue
		}
		boost := ptr.Deref(cmp.Or(policy.StartupBoost, c.Object.Spec.StartupBoost), vpav1.StartupBoost{}).CPU
		if boost == nil {
			continue
		}
		millicores := resources.Requests.Cpu().MilliValue() * int64(ptr.Deref(boost.Factor, 1))
		if boost.Type == vpav1.QuantityStartupBoostType && boost.Quantity != nil {
			millicores = resources.Requests.Cpu().MilliValue() + boost.Quantity.MilliValue()
		}
		if most := c.Admission.MaxCPUBoost.MilliValue(); most > 0 {
			millicores = min(millicores, most)
		}
		requestsOnly := ptr.Deref(policy.ControlledValues, "") == vpav1.ContainerControlledValuesRequestsOnly
		if limit, ok := original.Resources.Limits[corev1.ResourceCPU]; ok && requestsOnly && millicores > limit.MilliValue() {
			millicores = max(limit.MilliValue()-1, min(limit.MilliValue(), 1))
		}
		request := *resource.NewMilliQuantity(millicores, resource.DecimalSI)
		kinds.Set(&resources.Requests, corev1.ResourceCPU, request)
		limits, _ := vpautil.GetProportionalLimit(original.Resources.Limits, original.Resources.Requests, corev1.ResourceList{corev1.ResourceCPU: request}, nil)
		if limit, ok := limits[corev1.ResourceCPU]; ok && !requestsOnly {
			kinds.Set(&resources.Limits, corev1.ResourceCPU, limit)
		}
		if container := r.Container(original.Name); container != nil && len(container.Steps) > 0 {
			after := container.Steps[len(container.Steps)-1].After.DeepCopy()
			kinds.Set(&after, corev1.ResourceCPU, request)
			record(container, report.StageBoost, "startup boost", after).Note = "until Ready for " + phrase.Duration(c.boostDuration(original.Name))
		}
	}
}

// Settled is the pod that this VPA gives once a startup boost is over.
func (c *Case) Settled(r *Result) *corev1.Pod {
	return c.mutate(&Result{Recommendation: r.Recommendation}, false)
}

// unboost handles a pod that still has its startup boost. A worker of its own resizes it
// once the boost has run out, in every mode, and spends none of the loop's tolerance.
func (c *Case) unboost(next *candidate, group *group) {
	next.record.Reason = "its startup boost has not run out"
	ready := objects.Condition(next.pod, corev1.PodReady)
	if ready == nil || ready.Status != corev1.ConditionTrue || !slices.ContainsFunc(next.pod.Spec.Containers, func(container corev1.Container) bool {
		_, boosted := next.pod.Annotations[annotations.GetStartupCPUBoostAnnotationKey(container.Name)]
		duration := c.boostDuration(container.Name)
		return boosted && (duration == 0 || c.Now.Sub(ready.LastTransitionTime.Time) > duration)
	}) {
		return
	}
	next.record.Update, next.record.Reason = report.Wait, "its startup boost has run out"
	switch state, idle := c.resizeState(next.pod), c.Updater.Idle(c.Object.Namespace); {
	case idle != "":
		next.stop(report.GateUpdater, "the updater "+idle)
	case state.message != "":
		next.pace(report.GateResize, state.message)
	case group.skipped != "":
		next.stop(report.GateMinReplicas, group.skipped)
	case !group.disruptable():
		group.hold(next)
	default:
		if refusal := c.resizeRefusal(next.pod, c.unboosted(next)); refusal != "" {
			next.stop(report.GateResize, refusal)
		} else {
			next.record.Update = report.Resize
		}
	}
}

// unboosted gives a pod its recommendation or, without one, what it came with. The pod's
// own note of that is not kept, and the template stands in for it.
func (c *Case) unboosted(next *candidate) *corev1.Pod {
	processed := next.processed
	if processed == nil || c.Mode() == vpav1.UpdateModeOff {
		processed = &vpav1.RecommendedPodResources{}
	}
	pod := patched(next.pod, c.Object.Spec.ResourcePolicy, processed, c.ranges())
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		_, boosted := pod.Annotations[annotations.GetStartupCPUBoostAnnotationKey(container.Name)]
		if !boosted || c.Template == nil || vpautil.GetRecommendationForContainer(container.Name, processed) != nil {
			continue
		}
		if original := objects.Container(&c.incoming().Spec, container.Name); original != nil {
			kinds.FillIn(&original.Resources.Requests, container.Resources.Requests)
			kinds.FillIn(&original.Resources.Limits, container.Resources.Limits)
			container.Resources = original.Resources
		}
	}
	return pod
}

func (c *Case) boostDuration(container string) time.Duration {
	var seconds int32
	for _, boost := range []*vpav1.StartupBoost{c.Object.Spec.StartupBoost, c.Policy(container).StartupBoost} {
		if boost != nil && boost.CPU != nil {
			seconds = ptr.Deref(boost.CPU.DurationSeconds, seconds)
		}
	}
	return time.Duration(seconds) * time.Second
}
