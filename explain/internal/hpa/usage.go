package hpa

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// ScaleUsage returns the input with a metric's value multiplied.
func (in Input) ScaleUsage(index int, factor float64) Input {
	times := func(value int64) int64 { return int64(math.Round(float64(value) * factor)) }
	in = in.EditSamples(func(i int, samples map[string]Sample) {
		for name, sample := range samples {
			if i == index {
				samples[name] = sample.Times(factor)
			}
		}
	})
	reading := &in.Readings[index]
	reading.Total = times(reading.Total)
	if reading.Reported != nil {
		reported := Reported{*reading.Reported.DeepCopy(), reading.Reported.Replicas}
		for _, value := range []*resource.Quantity{reported.Value, reported.AverageValue} {
			if value != nil {
				value.SetMilli(times(value.MilliValue()))
			}
		}
		if percent := reported.AverageUtilization; percent != nil {
			*percent = int32(times(int64(*percent)))
		}
		reading.Reported = &reported
	}
	return in
}

// SetUsage returns the input with a metric at a value: each pod's, or the whole.
func (in Input) SetUsage(index int, value int64) Input {
	if metric := in.describe(in.Spec.Metrics[index]); PerPod(&metric) {
		return in.setSamples(index, &metric, func(*corev1.Pod) int64 { return value })
	}
	in.Readings = slices.Clone(in.Readings)
	in.Readings[index] = Reading{Total: value}
	return in
}

// SetUtilization returns the input with each pod at a percentage of its request. It
// reports false for a metric that has no requests.
func (in Input) SetUtilization(index int, percent float64) (Input, bool) {
	metric := in.describe(in.Spec.Metrics[index])
	if !OfResource(&metric) {
		return in, false
	}
	return in.setSamples(index, &metric, func(pod *corev1.Pod) int64 {
		request, _ := in.Request(&metric, pod) // A missing request fails the pass anyway.
		return int64(math.Ceil(float64(request) * percent / 100))
	}), true
}

// setSamples keeps who has a sample, and how it divides between the containers. If there
// are no samples at all, every live pod gets one.
func (in Input) setSamples(index int, metric *report.Metric, value func(*corev1.Pod) int64) Input {
	if in.PodsUnknown {
		return in
	}
	old := in.Readings[index].Samples
	values, _ := in.podValues(metric, old)
	samples := map[string]Sample{}
	for _, pod := range in.Pods {
		sample, wanted := old[pod.Name], value(pod)
		switch was, sampled := values[pod.Name]; {
		case sampled && was > 0 && metric.Container == "":
			sample = sample.Times(float64(wanted) / float64(was))
			for _, container := range sample.Containers {
				wanted -= container.Value
			}
			sample.Containers[0].Value += wanted
		case sampled || len(values) == 0 && objects.Live(pod):
			name := metric.Container
			if name == "" && OfResource(metric) && len(pod.Spec.Containers) > 0 {
				name = pod.Spec.Containers[0].Name
			}
			sample.Containers, sample.Taken = []ContainerSample{{Name: name, Value: wanted}}, cmp.Or(sample.Taken, in.Now)
		default:
			continue
		}
		samples[pod.Name] = sample
	}
	in.Readings = slices.Clone(in.Readings)
	in.Readings[index] = Reading{Samples: samples}
	return in
}

// EditOwnPods edits the target's live pods, as a rollout would.
func (c *Case) EditOwnPods(edit func(*corev1.Pod)) Input {
	foreign := sets.New(objects.Names(c.Namespace.Foreign(c.Pods, c.Target.Ref))...)
	edited := c.EditPods(func(pod *corev1.Pod) {
		if !foreign.Has(pod.Name) && objects.Live(pod) {
			edit(pod)
		}
	})
	// A utilization from the status moves against the requests.
	before, after := Run(c.Input), Run(edited)
	for i, metric := range before.Metrics {
		if now := after.Metrics[i]; metric.FromStatus && metric.Utilization != nil && now.Utilization != nil {
			edited = edited.ScaleUsage(i, float64(metric.Measured.Request)/float64(now.Measured.Request))
		}
	}
	return edited
}
