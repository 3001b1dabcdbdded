package kinds

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresources "k8s.io/component-helpers/resource"
)

// DefaultRequests fills in what the API server would for a pod: a limit without a request
// is also the request, and the pod's own request is its containers' sum, else its limit.
func DefaultRequests(spec *corev1.PodSpec) {
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			FillIn(&containers[i].Resources.Requests, containers[i].Resources.Limits)
		}
	}
	if spec.Resources != nil && len(spec.Resources.Limits) > 0 {
		sum := podresources.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, podresources.PodResourcesOptions{})
		maps.DeleteFunc(sum, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return !podresources.IsSupportedPodLevelResource(name)
		})
		FillIn(&spec.Resources.Requests, sum)
		FillIn(&spec.Resources.Requests, spec.Resources.Limits)
	}
}

// FillIn copies the defaults that a list lacks.
func FillIn(list *corev1.ResourceList, defaults corev1.ResourceList) {
	for name, value := range defaults {
		if _, set := (*list)[name]; !set {
			Set(list, name, value)
		}
	}
}

// Set stores a value in a list that may be nil.
func Set(list *corev1.ResourceList, name corev1.ResourceName, value resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = value
}
