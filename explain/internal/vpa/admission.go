package vpa

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/admission-controller/resource/pod/recommendation"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// ranges is a namespace's LimitRanges as the webhook combines them. It is upstream's
// LimitRangeCalculator, whose own implementation needs an informer.
type ranges struct{ container, pod *corev1.LimitRangeItem }

func (r ranges) GetContainerLimitRangeItem(string) (*corev1.LimitRangeItem, error) {
	return r.container, nil
}

func (r ranges) GetPodLimitRangeItem(string) (*corev1.LimitRangeItem, error) { return r.pod, nil }

// combine takes the lowest maximum, the highest minimum and the last default.
func combine(all []*corev1.LimitRange, kind corev1.LimitType) *corev1.LimitRangeItem {
	combined := corev1.LimitRangeItem{Type: kind}
	tighten := func(into *corev1.ResourceList, from corev1.ResourceList, tighter int) {
		for name, value := range from {
			if old, ok := (*into)[name]; !ok || value.Cmp(old) == tighter {
				kinds.Set(into, name, value)
			}
		}
	}
	for _, limitRange := range all {
		for _, item := range limitRange.Spec.Limits {
			if item.Type != kind {
				continue
			}
			tighten(&combined.Max, item.Max, -1)
			tighten(&combined.Min, item.Min, 1)
			if item.Default != nil {
				combined.Default = item.Default
			}
		}
	}
	if combined.Max == nil && combined.Min == nil && combined.Default == nil {
		return nil
	}
	return &combined
}

func (c *Case) ranges() ranges {
	return ranges{combine(c.Namespace.LimitRanges, corev1.LimitTypeContainer), combine(c.Namespace.LimitRanges, corev1.LimitTypePod)}
}

// incoming is the template as the webhook receives it: with the API's and the LimitRanges' defaults.
func (c *Case) incoming() *corev1.Pod {
	pod := c.Template.DeepCopy()
	kinds.DefaultRequests(&pod.Spec)
	for _, limitRange := range c.Namespace.LimitRanges {
		for _, item := range slices.Backward(limitRange.Spec.Limits) {
			for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
				for i := range containers {
					if item.Type == corev1.LimitTypeContainer {
						kinds.FillIn(&containers[i].Resources.Limits, item.Default)
						kinds.FillIn(&containers[i].Resources.Requests, item.DefaultRequest)
					}
				}
			}
		}
	}
	return pod
}

// admit works out the pod that would be created now.
func (c *Case) admit(r *Result) {
	incoming := c.incoming()
	r.Applied, r.NewPod = c.mutate(r, true), incoming
	if len(c.Namespace.LimitRanges) > 0 {
		free := *c
		free.Namespace = &objects.Namespace{}
		r.Unbounded = free.mutate(&Result{Recommendation: r.Recommendation}, true)
	}
	switch r.AdmittedBy = c.Rival(Admits); {
	case c.Problem != "" || c.Admission.Idle(c.Object.Namespace) != "":
	case r.AdmittedBy != nil:
		winner := Gather(c.Namespace.Cluster(), c.installation, c.Nodes, c.Kubernetes, r.AdmittedBy)
		winner.Template = c.Template
		r.NewPod = winner.mutate(winner.Recommend(), true)
	case c.Mode() == vpav1.UpdateModeOff:
		r.NewPod = c.incoming()
		c.boost(&Result{}, incoming, r.NewPod)
	default:
		r.NewPod = r.Applied
	}
	for i := range r.NewPod.Spec.Containers {
		container := r.Container(r.NewPod.Spec.Containers[i].Name)
		container.Template, container.NewPod = resourcesOf(&incoming.Spec.Containers[i]), resourcesOf(&r.NewPod.Spec.Containers[i])
	}
}

// mutate is the webhook's work on the template, with each stage recorded.
func (c *Case) mutate(r *Result, boosted bool) *corev1.Pod {
	incoming, limits := c.incoming(), c.ranges()
	if len(r.Recommendation.ContainerRecommendations) == 0 {
		limits = ranges{}
	}
	processed := r.Recommendation
	stage := func(stage report.Stage, label string, only ranges, policy *vpav1.PodResourcePolicy, always bool) error {
		next, err := process(only, policy, processed, incoming)
		if err != nil {
			return err
		}
		processed = next
		for _, values := range next.ContainerRecommendations {
			container := r.Container(values.ContainerName)
			if container != nil && len(container.Steps) > 0 && (always || !Same(container.Steps[len(container.Steps)-1].After, values.Target)) {
				c.noteBound(record(container, stage, label, values.Target), container.Name)
			}
		}
		return nil
	}
	var failure error
	if limits.pod != nil {
		failure = stage(report.StagePodLimitRange, "pod LimitRange", ranges{pod: limits.pod}, nil, true)
	}
	if limits.container != nil {
		failure = cmp.Or(failure, stage(report.StageLimitRange, "container LimitRange", ranges{container: limits.container}, nil, true))
	}
	policy := c.Object.Spec.ResourcePolicy
	failure = cmp.Or(failure,
		stage(report.StagePolicyAgain, "policy, at admission", ranges{}, boundsOnly(policy), false),
		stage(report.StageContainerLimit, "limit (RequestsOnly)", ranges{}, policy, false))
	if failure != nil {
		// The webhook fails open.
		r.Crashes = true
		return incoming
	}
	pod := patched(incoming, policy, processed, limits)
	if boosted {
		c.boost(r, incoming, pod)
	}
	return pod
}

// process is upstream's adjustment of a recommendation to one pod.
func process(limits ranges, policy *vpav1.PodResourcePolicy, from *vpav1.RecommendedPodResources, pod *corev1.Pod) (processed *vpav1.RecommendedPodResources, err error) {
	object := &vpav1.VerticalPodAutoscaler{
		Spec: vpav1.VerticalPodAutoscalerSpec{ResourcePolicy: policy}, Status: vpav1.VerticalPodAutoscalerStatus{Recommendation: from},
	}
	err = guard(func() (err error) {
		processed, _, err = vpautil.NewCappingRecommendationProcessor(limits).Apply(object, pod)
		return err
	})
	return processed, err
}

func boundsOnly(policy *vpav1.PodResourcePolicy) *vpav1.PodResourcePolicy {
	if policy = policy.DeepCopy(); policy != nil {
		for i := range policy.ContainerPolicies {
			policy.ContainerPolicies[i].ControlledValues = nil
		}
	}
	return policy
}

// patched returns a copy of the pod with the processed requests, and limits in proportion.
func patched(pod *corev1.Pod, policy *vpav1.PodResourcePolicy, processed *vpav1.RecommendedPodResources, limits ranges) *corev1.Pod {
	changes := recommendation.GetContainersResources(pod, policy, *processed, limits.container, false, vpautil.ContainerToAnnotationsMap{})
	pod = pod.DeepCopy()
	for i, change := range changes {
		resources := &pod.Spec.Containers[i].Resources
		for name, request := range change.Requests {
			kinds.Set(&resources.Requests, name, request)
		}
		for name, limit := range change.Limits {
			kinds.Set(&resources.Limits, name, limit)
		}
	}
	return pod
}
