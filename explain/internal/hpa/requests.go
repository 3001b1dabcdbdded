package hpa

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// addRequests gives each pod's row its request. Every selected pod is asked, even an
// ignored one, and a single failure fails the metric.
func (in Input) addRequests(metric *report.Metric) *report.Failure {
	var first *report.Failure
	for i, pod := range in.Pods {
		row := &metric.Pods[i]
		request, failure := in.Request(metric, pod)
		if failure != nil {
			first = cmp.Or(first, failure)
			continue
		}
		row.Request, row.PodLevel = new(report.Milli(request)), in.usesPodLevel(metric, pod)
	}
	return first
}

func (in Input) usesPodLevel(metric *report.Metric, pod *corev1.Pod) bool {
	if in.OfLimits {
		return in.Controller.PodLevel && metric.Container == "" && podresources.IsPodLevelLimitsSet(pod)
	}
	return in.Controller.PodLevel && metric.Container == "" && podresources.IsPodLevelRequestsSet(pod)
}

// Request is what a Utilization target divides one pod's usage by.
func (in Input) Request(metric *report.Metric, pod *corev1.Pod) (int64, *report.Failure) {
	name := corev1.ResourceName(metric.Name)
	fail := func(layer report.Layer, container, message string) (int64, *report.Failure) {
		return 0, &report.Failure{Layer: layer, Pod: pod.Name, Container: container, Message: message}
	}
	if in.usesPodLevel(metric, pod) {
		sum := podresources.PodRequests
		if in.OfLimits {
			sum = podresources.PodLimits
		}
		whole, ok := sum(pod, podresources.PodResourcesOptions{ExcludeOverhead: in.has(release.PodLevelExcludesOverhead)})[name]
		if !ok {
			return fail(report.MissingRequest, "", fmt.Sprintf("pod %s has no %s %s at any level", pod.Name, name, Denominator(metric)))
		}
		return whole.MilliValue(), nil
	}
	var sum int64
	containers := in.counted(metric, pod)
	for _, container := range containers {
		request, ok := in.denominators(container)[name]
		if !ok {
			return fail(report.MissingRequest, container.Name,
				fmt.Sprintf("container %s of pod %s has no %s %s", container.Name, pod.Name, name, Denominator(metric)))
		}
		sum += request.MilliValue()
	}
	if len(containers) == 0 && metric.Container != "" && in.has(release.ContainerMustExist) {
		return fail(report.MissingContainer, metric.Container, fmt.Sprintf("pod %s has no container %s", pod.Name, metric.Container))
	}
	return sum, nil
}

// Denominator is the word for what a metric divides by.
func Denominator(metric *report.Metric) string {
	if metric.OfLimits {
		return "limit"
	}
	return "request"
}

func (in Input) denominators(container *corev1.Container) corev1.ResourceList {
	if in.OfLimits {
		return container.Resources.Limits
	}
	return container.Resources.Requests
}

// counted lists the containers whose requests add up for this metric.
func (in Input) counted(metric *report.Metric, pod *corev1.Pod) []*corev1.Container {
	containers := make([]*corev1.Container, 0, len(pod.Spec.Containers))
	keep := func(container *corev1.Container) {
		if metric.Container == "" || container.Name == metric.Container {
			containers = append(containers, container)
		}
	}
	for i := range pod.Spec.Containers {
		keep(&pod.Spec.Containers[i])
	}
	for i := range pod.Spec.InitContainers {
		if container := &pod.Spec.InitContainers[i]; objects.Sidecar(container) && in.has(release.SidecarsCount) {
			keep(container)
		}
	}
	return containers
}

// breakDown lists a pod's containers: those whose requests count, then those that only the sample has.
func (in Input) breakDown(metric *report.Metric, pod *corev1.Pod, sample Sample) []report.CountedContainer {
	var rows []report.CountedContainer
	for _, container := range in.counted(metric, pod) {
		row := report.CountedContainer{Name: container.Name}
		if request, ok := in.denominators(container)[corev1.ResourceName(metric.Name)]; ok {
			row.Request = new(report.Milli(request.MilliValue()))
		}
		rows = append(rows, row)
	}
	for _, used := range sample.Containers {
		if used.Lacks || metric.Container != "" && used.Name != metric.Container {
			continue
		}
		at := slices.IndexFunc(rows, func(row report.CountedContainer) bool { return row.Name == used.Name })
		if at < 0 {
			at, rows = len(rows), append(rows, report.CountedContainer{Name: used.Name})
		}
		rows[at].Usage = new(report.Milli(used.Value))
	}
	return rows
}
