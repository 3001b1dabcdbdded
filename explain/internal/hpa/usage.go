package hpa

import (
	"cmp"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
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
		reported := *reading.Reported
		reported.MetricValueStatus = *reported.DeepCopy()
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

// SetUsage returns the input with a metric at a value: each pod's, or the whole. It
// reports false for a utilization whose requests are not known.
func (in Input) SetUsage(index int, value int64) (Input, bool) {
	switch metric := in.describe(in.Spec.Metrics[index]); {
	case !PerPod(&metric):
		return in.withReading(index, Reading{Total: value}), true
	case !in.PodsUnknown:
		return in.setSamples(index, &metric, func(*corev1.Pod) int64 { return value }), true
	case metric.TargetType == AverageValue:
		return in.asReported(index, autoscalingv2.MetricValueStatus{AverageValue: resource.NewMilliQuantity(value, resource.DecimalSI)}), true
	}
	return in, false
}

func (in Input) withReading(index int, reading Reading) Input {
	in.Readings = slices.Clone(in.Readings)
	in.Readings[index] = reading
	return in
}

func (in Input) asReported(index int, value autoscalingv2.MetricValueStatus) Input {
	return in.withReading(index, Reading{Reported: &Reported{MetricValueStatus: value, Replicas: in.Scale.Replicas}})
}

// SetUtilization returns the input with each pod at a percentage of its request. It
// reports false for a metric that has no requests.
func (in Input) SetUtilization(index int, percent float64) (Input, bool) {
	metric := in.describe(in.Spec.Metrics[index])
	if in.PodsUnknown && metric.TargetType == Utilization {
		return in.asReported(index, autoscalingv2.MetricValueStatus{AverageUtilization: new(int32(percent))}), true
	}
	if in.PodsUnknown || !OfResource(&metric) {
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
	return in.withReading(index, Reading{Samples: samples})
}

// EditOwnPods returns an input with copies of the target's live pods edited, as a rollout would.
func (c *Case) EditOwnPods(in Input, edit func(*corev1.Pod)) Input {
	foreign := sets.New(objects.Names(c.Namespace.Foreign(in.Pods, c.Target.Ref))...)
	edited := in
	edited.Pods = slices.Clone(in.Pods)
	for i, pod := range in.Pods {
		if !foreign.Has(pod.Name) && objects.Live(pod) {
			changed := *pod
			changed.Spec = *pod.Spec.DeepCopy()
			edit(&changed)
			edited.Pods[i] = &changed
		}
	}
	if !slices.ContainsFunc(in.Readings, func(reading Reading) bool { return reading.Reported != nil }) {
		return edited
	}
	// A utilization from the status moves against the requests.
	before, after := Run(in), Run(edited)
	for i, metric := range before.Metrics {
		if now := after.Metrics[i]; metric.FromStatus && metric.Utilization != nil && now.Utilization != nil {
			edited = edited.ScaleUsage(i, float64(metric.Measured.Request)/float64(now.Measured.Request))
		}
	}
	return edited
}
