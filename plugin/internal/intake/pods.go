package intake

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// identity is the metadata that every object keeps.
func identity(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), CreationTimestamp: seconds(object.GetCreationTimestamp())}
}

// seconds cuts a time to what a saved file holds, so that a replay sees the same.
func seconds(t metav1.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second).UTC()) }

// controller keeps the one owner reference that chains are made of.
func controller(object metav1.Object) []metav1.OwnerReference {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return nil
	}
	return []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, UID: owner.UID, Controller: owner.Controller}}
}

// annotationsWith keeps the annotations whose key has one of the prefixes.
func annotationsWith(object metav1.Object, prefixes ...string) map[string]string {
	var kept map[string]string
	for key, value := range object.GetAnnotations() {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = untrusted.Printable(value)
		}
	}
	return kept
}

// trimPod shares with the previous pod whatever is equal: for the replicas of a workload
// that is nearly everything, and most of a large cluster's memory.
func trimPod(pod, previous *corev1.Pod) *corev1.Pod {
	trimmed := &corev1.Pod{TypeMeta: kinds.Pod.TypeMeta(), ObjectMeta: identity(pod), Spec: trimPodSpec(&pod.Spec, &previous.Spec)}
	trimmed.Labels, trimmed.OwnerReferences, trimmed.DeletionTimestamp = pod.Labels, controller(pod), pod.DeletionTimestamp
	if maps.Equal(pod.Labels, previous.Labels) {
		trimmed.Labels = previous.Labels
	}
	trimmed.Annotations = annotationsWith(pod, "vpaObservedContainers", "vpaUpdates", "vpaInPlaceUpdated", "vpaCpuStartupBoost/")
	for key := range trimmed.Annotations {
		// Only their presence counts.
		if key != "vpaObservedContainers" {
			trimmed.Annotations[key] = "true"
		}
	}
	if maps.Equal(trimmed.Annotations, previous.Annotations) {
		trimmed.Annotations = previous.Annotations
	}
	// The scheduler has had its say, and only a pod without a node is tested against them.
	if pod.Spec.NodeName != "" && isBuiltIn(trimmed.OwnerReferences) {
		trimmed.Spec.Affinity, trimmed.Spec.Tolerations, trimmed.Spec.NodeSelector = nil, nil, nil
	}
	trimmed.Status = corev1.PodStatus{
		Phase: cmp.Or(pod.Status.Phase, corev1.PodPending), StartTime: pod.Status.StartTime,
		ContainerStatuses: trimStatuses(pod.Status.ContainerStatuses, trimmed.Spec.Containers),
	}
	for _, status := range trimStatuses(pod.Status.InitContainerStatuses, nil) {
		if status.State.Waiting != nil {
			trimmed.Status.InitContainerStatuses = append(trimmed.Status.InitContainerStatuses, corev1.ContainerStatus{Name: status.Name, State: status.State})
		}
	}
	for _, condition := range pod.Status.Conditions {
		kept := corev1.PodCondition{Type: condition.Type, Status: condition.Status, LastTransitionTime: seconds(condition.LastTransitionTime)}
		switch {
		case condition.Type == corev1.PodResizePending || condition.Type == corev1.PodResizeInProgress,
			condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse:
			kept.Reason, kept.Message = untrusted.Printable(condition.Reason), untrusted.Message(condition.Message)
		case condition.Type != corev1.PodReady:
			continue
		}
		trimmed.Status.Conditions = append(trimmed.Status.Conditions, kept)
	}
	return trimmed
}

// isBuiltIn reports whether the owner is of a kind that has a template to stand for its pods.
func isBuiltIn(owners []metav1.OwnerReference) bool {
	if len(owners) == 0 {
		return false
	}
	_, builtIn := kinds.Named(owners[0].Kind)
	return builtIn
}

func trimPodSpec(spec, previous *corev1.PodSpec) corev1.PodSpec {
	trimmed := corev1.PodSpec{
		Containers: trimContainers(spec.Containers, previous.Containers), InitContainers: trimContainers(spec.InitContainers, previous.InitContainers),
		Resources: spec.Resources, Overhead: spec.Overhead, NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations,
		PriorityClassName: spec.PriorityClassName, ActiveDeadlineSeconds: spec.ActiveDeadlineSeconds,
	}
	for _, container := range spec.EphemeralContainers {
		trimmed.EphemeralContainers = append(trimmed.EphemeralContainers, corev1.EphemeralContainer{EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: container.Name}})
	}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil && spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		trimmed.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		}}
	}
	return trimmed
}

func trimContainers(containers, previous []corev1.Container) []corev1.Container {
	if slices.EqualFunc(containers, previous, func(a, b corev1.Container) bool {
		return a.Name == b.Name && sameResources(&a.Resources, &b.Resources) && ptr.Equal(a.RestartPolicy, b.RestartPolicy) && slices.Equal(a.ResizePolicy, b.ResizePolicy)
	}) {
		return previous
	}
	trimmed := make([]corev1.Container, len(containers))
	for i, container := range containers {
		trimmed[i] = corev1.Container{
			Name: container.Name, RestartPolicy: container.RestartPolicy, ResizePolicy: container.ResizePolicy,
			Resources: corev1.ResourceRequirements{Requests: container.Resources.Requests, Limits: container.Resources.Limits},
		}
	}
	return trimmed
}

func sameResources(a, b *corev1.ResourceRequirements) bool {
	// The format counts too: sharing must not change how a value is printed.
	same := func(x, y resource.Quantity) bool { return x.Format == y.Format && x.Cmp(y) == 0 }
	return maps.EqualFunc(a.Requests, b.Requests, same) && maps.EqualFunc(a.Limits, b.Limits, same)
}

func trimStatuses(statuses []corev1.ContainerStatus, containers []corev1.Container) []corev1.ContainerStatus {
	if len(statuses) == 0 {
		return nil
	}
	trimmed := make([]corev1.ContainerStatus, len(statuses))
	for i, status := range statuses {
		trimmed[i] = corev1.ContainerStatus{Name: status.Name, State: trimState(status.State), LastTerminationState: trimState(status.LastTerminationState)}
		if status.Resources == nil {
			continue
		}
		trimmed[i].Resources = &corev1.ResourceRequirements{Requests: status.Resources.Requests, Limits: status.Resources.Limits}
		for at := range containers {
			if sameResources(&containers[at].Resources, status.Resources) {
				trimmed[i].Resources = &containers[at].Resources
			}
		}
	}
	return trimmed
}

var stillRunning = &corev1.ContainerStateRunning{}

// trimState drops the messages, which can hold a container's last output.
func trimState(state corev1.ContainerState) corev1.ContainerState {
	switch ended := state.Terminated; {
	case state.Waiting != nil:
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: untrusted.Printable(state.Waiting.Reason)}}
	case ended != nil:
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: ended.ExitCode, Reason: untrusted.Printable(ended.Reason), StartedAt: ended.StartedAt, FinishedAt: ended.FinishedAt,
		}}
	case state.Running != nil:
		return corev1.ContainerState{Running: stillRunning}
	}
	return state
}

func trimSample(sample, previous *metricsv1.PodMetrics) *metricsv1.PodMetrics {
	trimmed := &metricsv1.PodMetrics{TypeMeta: kinds.PodMetrics.TypeMeta(), Timestamp: seconds(sample.Timestamp), Window: sample.Window, Containers: sample.Containers}
	trimmed.Namespace, trimmed.Name, trimmed.Labels = sample.Namespace, sample.Name, sample.Labels
	if maps.Equal(sample.Labels, previous.Labels) {
		trimmed.Labels = previous.Labels
	}
	return trimmed
}
