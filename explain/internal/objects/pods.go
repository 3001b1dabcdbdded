package objects

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/utils/ptr"
)

// Pods returns the pods that a selector matches, in any phase, in the snapshot's order.
func (n *Namespace) Pods(selector labels.Selector) []*corev1.Pod {
	candidates := n.pods
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		values := requirement.ValuesUnsorted()
		if op := requirement.Operator(); len(values) == 1 && (op == selection.Equals || op == selection.DoubleEquals || op == selection.In) {
			if with := n.podsByLabel[label{requirement.Key(), values[0]}]; len(with) < len(candidates) {
				candidates = with
			}
		}
	}
	return Filter(candidates, func(pod *corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) })
}

// Samples returns what the resource metrics API would answer for the selector of these
// pods: their samples, and those of pods that have gone since.
func (n *Namespace) Samples(pods []*corev1.Pod, selector labels.Selector) []*metricsv1.PodMetrics {
	samples := Filter(n.orphans, func(sample *metricsv1.PodMetrics) bool {
		return len(sample.Labels) > 0 && selector.Matches(labels.Set(sample.Labels))
	})
	for _, pod := range pods {
		if sample := n.samples[pod.Name]; sample != nil {
			samples = append(samples, sample)
		}
	}
	return samples
}

// SelectedBy returns the HPAs whose target selects the pod.
func (n *Namespace) SelectedBy(pod *corev1.Pod) []*autoscalingv2.HorizontalPodAutoscaler {
	if n.selectedBy == nil {
		n.selectedBy = map[*corev1.Pod][]*autoscalingv2.HorizontalPodAutoscaler{}
		for _, autoscaler := range n.HPAs {
			if selector := n.Target(autoscaler.Spec.ScaleTargetRef).Selector; selector != nil {
				for _, selected := range n.Pods(selector) {
					add(&n.selectedBy, selected, autoscaler)
				}
			}
		}
	}
	return n.selectedBy[pod]
}

// Filter returns a new slice of the items that pass.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Names returns the objects' names.
func Names[T metav1.Object](all []T) []string {
	names := make([]string, len(all))
	for i, object := range all {
		names[i] = object.GetName()
	}
	return names
}

// Condition returns a pod's condition, or nil.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

// Ready reports whether the pod is Running and Ready, be it terminating or not.
func Ready(pod *corev1.Pod) bool {
	ready := Condition(pod, corev1.PodReady)
	return pod.Status.Phase == corev1.PodRunning && ready != nil && ready.Status == corev1.ConditionTrue
}

// Live reports whether the pod has neither finished nor been deleted.
func Live(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// Unschedulable returns the scheduler's refusal of a pod, or nil.
func Unschedulable(pod *corev1.Pod) *corev1.PodCondition {
	if scheduled := Condition(pod, corev1.PodScheduled); scheduled != nil && scheduled.Status == corev1.ConditionFalse {
		return scheduled
	}
	return nil
}

// Sidecar reports whether an init container runs for the pod's whole life.
func Sidecar(container *corev1.Container) bool {
	return ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// Container finds a container or an init container by name.
func Container(spec *corev1.PodSpec, name string) *corev1.Container {
	for _, list := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range list {
			if list[i].Name == name {
				return &list[i]
			}
		}
	}
	return nil
}
