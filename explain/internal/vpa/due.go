package vpa

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/updater/priority"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/annotations"
	resourcehelpers "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/resources"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// candidate is a pod on its way through the updater's loop.
type candidate struct {
	pod    *corev1.Pod
	record *report.PodUpdate
	*assessment
	due bool
}

// assessment is a pod's resources set against the recommendation.
type assessment struct {
	processed *vpav1.RecommendedPodResources
	priority  priority.PodPriority
	// outside words the first request that lies outside its bounds.
	outside string
	err     error
}

// assessor remembers assessments, as the pods of a workload mostly have the same resources.
type assessor struct {
	*Case
	recommendation *vpav1.RecommendedPodResources
	limits         ranges
	last           *corev1.Pod
	lastResult     *assessment
}

func (a *assessor) assess(pod *corev1.Pod) *assessment {
	if a.last != nil && sameResources(a.last, pod) {
		return a.lastResult
	}
	result := &assessment{}
	a.last, a.lastResult = pod, result
	if !a.Updater.Release.Has(release.RequestsFromStatus) {
		pod = &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	}
	if result.processed, result.err = process(a.limits, a.Object.Spec.ResourcePolicy, a.recommendation, pod); result.err != nil {
		return result
	}
	result.priority = priority.NewProcessor().GetUpdatePriority(pod, &a.Object.VerticalPodAutoscaler, result.processed)
	if result.priority.OutsideRecommendedRange {
		result.outside = outside(pod, result.processed)
	}
	return result
}

func sameResources(a, b *corev1.Pod) bool {
	same := func(x, y *corev1.ResourceRequirements) bool {
		return x == y || x != nil && y != nil && Same(x.Requests, y.Requests) && Same(x.Limits, y.Limits)
	}
	seen, wasSeen := a.Annotations[annotations.VpaObservedContainersLabel]
	other, otherWasSeen := b.Annotations[annotations.VpaObservedContainersLabel]
	return seen == other && wasSeen == otherWasSeen &&
		slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, func(x, y corev1.Container) bool { return x.Name == y.Name && same(&x.Resources, &y.Resources) }) &&
		slices.EqualFunc(a.Status.ContainerStatuses, b.Status.ContainerStatuses, func(x, y corev1.ContainerStatus) bool { return x.Name == y.Name && same(x.Resources, y.Resources) })
}

// outside finds the words for what upstream has decided.
func outside(pod *corev1.Pod, processed *vpav1.RecommendedPodResources) string {
	for _, values := range processed.ContainerRecommendations {
		requests, _ := resourcehelpers.ContainerRequestsAndLimits(values.ContainerName, pod)
		for _, name := range Resources {
			if _, controlled := values.Target[name]; !controlled || !observed(pod, values.ContainerName) {
				continue
			}
			request, requested := requests[name]
			has := values.ContainerName + " requests " + phrase.Amount(name, request)
			if lower := values.LowerBound[name]; !requested {
				return fmt.Sprintf("%s has no %s request", values.ContainerName, name)
			} else if request.Cmp(lower) < 0 {
				return has + ", below the lower bound of " + phrase.Quantity(name, lower)
			}
			if upper, ok := values.UpperBound[name]; ok && request.Cmp(upper) > 0 {
				return has + ", above the upper bound of " + phrase.Quantity(name, upper)
			}
		}
	}
	return "a request is outside the bounds"
}

// judge decides whether a pod needs an update, and records the rule.
func (a *assessor) judge(c *candidate) {
	c.assessment = a.assess(c.pod)
	if c.err != nil {
		c.record.Reason = "the updater cannot process it: " + c.err.Error()
		return
	}
	difference, started := c.priority.ResourceDiff, c.pod.Status.StartTime
	c.record.Difference = difference
	away := phrase.Percent(difference) + " from the target"
	switch oom := a.quickOOM(c.pod); {
	case oom != "" && difference == 0:
		c.record.Reason = oom + " was OOM-killed, but a new pod would get no more"
	case c.outside != "":
		c.due, c.record.Reason = true, c.outside
	case oom != "":
		c.due, c.record.Reason = true, oom+" was OOM-killed soon after it started"
	case difference < a.Updater.UpdateThreshold && difference == 0:
		c.record.Reason = "at the target"
	case difference < a.Updater.UpdateThreshold:
		c.record.Reason = fmt.Sprintf("within the bounds, and %s: under %s", away, phrase.Percent(a.Updater.UpdateThreshold))
	case started == nil || a.Now.Before(started.Add(a.Updater.Lifetime)):
		c.record.Reason = fmt.Sprintf("within the bounds, %s, not yet %s old", away, phrase.Duration(a.Updater.Lifetime))
		if started != nil {
			c.record.DueAt = started.Add(a.Updater.Lifetime).UTC()
		}
	default:
		c.due, c.record.Reason = true, fmt.Sprintf("over %s old and %s", phrase.Duration(a.Updater.Lifetime), away)
	}
}

// quickOOM names a container that was killed soon after it started.
func (c *Case) quickOOM(pod *corev1.Pod) string {
	threshold := c.Updater.QuickOOM
	if policy := c.Object.Spec.UpdatePolicy; policy != nil && policy.EvictAfterOOMSeconds != nil && c.Updater.gateImplied(controllerflags.PerVPAConfig) {
		threshold = time.Duration(*policy.EvictAfterOOMSeconds) * time.Second
	}
	for _, status := range pod.Status.ContainerStatuses {
		killed := status.LastTerminationState.Terminated
		if killed == nil || killed.Reason != "OOMKilled" || !observed(pod, status.Name) || c.switchedOff(status.Name) {
			continue
		}
		recent := c.Now.Sub(killed.FinishedAt.Time) < threshold || !c.Updater.Release.Has(release.QuickOOMMustBeRecent)
		if recent && killed.FinishedAt.Sub(killed.StartedAt.Time) < threshold {
			return status.Name
		}
	}
	return ""
}

// meetsRequirements asks upstream whether the evictionRequirements let the pod go.
func (c *Case) meetsRequirements(pod *corev1.Pod, processed *vpav1.RecommendedPodResources) bool {
	admission := priority.NewScalingDirectionPodEvictionAdmission()
	admission.LoopInit(nil, map[*vpav1.VerticalPodAutoscaler][]*corev1.Pod{&c.Object.VerticalPodAutoscaler: {pod}})
	var admitted bool
	return guard(func() error {
		admitted = admission.Admit(pod, processed)
		return nil
	}) == nil && admitted
}

// findUnadmitted lists the pods that were created under this VPA and bear no mark of its webhook.
func (c *Case) findUnadmitted(r *Result, assessor *assessor) {
	since := c.Stored.CreationTimestamp.Time
	if vpautil.GetUpdateMode(&c.Stored.VerticalPodAutoscaler) == vpav1.UpdateModeOff || since.IsZero() || c.Stored.Status.Recommendation == nil {
		return
	}
	// The webhook leaves no mark under mode Off, which is how most VPAs start out.
	for _, edit := range c.Stored.ManagedFields {
		if c.Stored.Generation > 1 && edit.Time != nil && edit.Time.After(since) {
			since = edit.Time.Time
		}
	}
	r.MayHaveBeenOff = c.Stored.Generation > 1 && len(c.Stored.ManagedFields) == 0
	r.Unadmitted = objects.Filter(c.Pods, func(pod *corev1.Pod) bool {
		_, seen := pod.Annotations[annotations.VpaObservedContainersLabel]
		_, changed := pod.Annotations["vpaUpdates"]
		return !seen && !changed && pod.CreationTimestamp.After(since) && assessor.assess(pod).priority.ResourceDiff > 0
	})
}

// findLoop tests the replacement of an evicted pod as the updater would.
func (c *Case) findLoop(r *Result, assessor *assessor) {
	if r.NewPod == nil || len(r.Refusals) > 0 && !r.QuotaOnly {
		return
	}
	replacement := r.NewPod
	switch {
	case slices.Contains(r.Unadmitted, c.Newest()) && !r.MayHaveBeenOff:
		replacement = c.incoming()
	case r.NewPod == r.Applied:
		replacement = c.Settled(r)
	}
	if again := assessor.assess(replacement); again.outside != "" && c.meetsRequirements(replacement, again.processed) {
		r.Loop = again.outside
	}
}
