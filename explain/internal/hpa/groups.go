package hpa

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// group sorts the pods as the controller does, and adds a row for each sample without a pod.
func (in Input) group(metric *report.Metric, reading Reading) ([]report.CountedPod, *report.Failure) {
	values, failure := in.podValues(metric, reading.Samples)
	testsReadiness := OfResource(metric) && metric.Name == string(corev1.ResourceCPU)
	rows := make([]report.CountedPod, len(in.Pods))
	for i, pod := range in.Pods {
		row := &rows[i]
		row.Name, row.State, row.Group = pod.Name, state(pod), report.Ready
		sample := reading.Samples[pod.Name]
		value, sampled := values[pod.Name]
		if sampled {
			row.Usage = new(value)
			delete(values, pod.Name)
		} else if reading.Reported != nil {
			// The status does not say who had a sample. Finished pods have none.
			sampled, sample.Taken = objects.Live(pod), in.Now
		}
		switch phase := pod.Status.Phase; {
		case pod.DeletionTimestamp != nil || phase == corev1.PodFailed,
			phase == corev1.PodSucceeded && (in.IgnoreSucceeded || in.has(release.IgnoresSucceeded)):
			row.Group = report.Ignored
		case phase == corev1.PodPending:
			row.Group, row.Reason = report.Unready, "it is Pending"
		case !sampled:
			row.Group, row.Reason = report.Missing, "it has no sample"
		case testsReadiness:
			if row.Reason = in.unreadyReason(pod, sample); row.Reason != "" {
				row.Group = report.Unready
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, report.CountedPod{Name: name, State: "Gone", Group: report.Orphan, Reason: "its sample outlived it", Usage: new(values[name])})
	}
	return rows, failure
}

// podValues reduces each sample to one value, leaving out the pods that thereby have none.
func (in Input) podValues(metric *report.Metric, samples map[string]Sample) (map[string]report.Milli, *report.Failure) {
	values := make(map[string]report.Milli, len(samples))
	var failure *report.Failure
	for name, sample := range samples {
		var sum int64
		var found, lacks bool
		for _, container := range sample.Containers {
			if metric.Container == "" || container.Name == metric.Container {
				sum, found, lacks = sum+container.Value, true, lacks || container.Lacks
			}
		}
		switch {
		case found && !lacks:
			values[name] = report.Milli(sum)
		case !found && metric.Container != "" && !in.has(release.AbsentContainerIsMissing) && (failure == nil || name < failure.Pod):
			failure = &report.Failure{
				Layer: report.MissingContainer, Pod: name, Container: metric.Container,
				Message: fmt.Sprintf("the sample of pod %s has no container %s", name, metric.Container),
			}
		}
	}
	return values, failure
}

// Young reports whether the pod is still within the CPU initialization period.
func (in Input) Young(pod *corev1.Pod) bool {
	return pod.Status.StartTime != nil && pod.Status.StartTime.Add(in.Controller.CPUInitializationPeriod).After(in.Now)
}

// unreadyReason is the CPU test, which keeps start-up spikes out. An older pod that
// lost its readiness later still counts.
func (in Input) unreadyReason(pod *corev1.Pod, sample Sample) string {
	ready := objects.Condition(pod, corev1.PodReady)
	if ready == nil || pod.Status.StartTime == nil {
		return "it has no readiness yet"
	}
	notReady, changed := ready.Status == corev1.ConditionFalse, ready.LastTransitionTime.Time
	switch young := in.Young(pod); {
	case young && notReady:
		return "it is starting"
	case young && sample.Taken.Before(changed.Add(sample.Window)):
		return "it was sampled while starting"
	case !young && notReady && pod.Status.StartTime.Add(in.Controller.InitialReadinessDelay).After(changed):
		return "it has never been Ready"
	}
	return ""
}

func state(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "Terminating"
	case pod.Status.Phase == corev1.PodRunning && !objects.Ready(pod):
		return "NotReady"
	}
	return cmp.Or(string(pod.Status.Phase), "Unknown")
}
