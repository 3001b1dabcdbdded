// Package hpa redoes one reconcile pass of the HorizontalPodAutoscaler controller.
//
// The arithmetic keeps the controller's types and order of operations, since integer
// truncation and float error both reach the result.
package hpa

import (
	"maps"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// Input is all that a pass depends on. A counterfactual is a copy with one thing changed.
type Input struct {
	Spec       autoscalingv2.HorizontalPodAutoscalerSpec
	Controller Controller
	Now        time.Time

	// Scale is nil if the controller cannot get it, or if Hidden.
	Scale *objects.Scale
	// Hidden is set when we cannot see the target, and the status does not help.
	Hidden      bool
	BadSelector bool
	// Rivals are the other HPAs that select some of the pods.
	Rivals       []string
	ScaledToZero bool

	Pods        []*corev1.Pod
	PodsUnknown bool
	// Readings go with Spec.Metrics.
	Readings []Reading
	Memory   Memory

	// OfLimits and IgnoreSucceeded are what-ifs on the controller's own rules.
	OfLimits        bool
	IgnoreSucceeded bool
}

// Reading is what a metrics API answers for one metric.
type Reading struct {
	// Samples are by pod name. Total is the value of an Object or External metric.
	Samples map[string]Sample
	Total   int64
	// Reported stands in for a value that could not be read.
	Reported *Reported
	Failure  *report.Failure
}

// Sample is one pod's value. That of a Pods metric has a single container without a name.
type Sample struct {
	Containers []ContainerSample
	Taken      time.Time
	Window     time.Duration
}

// ContainerSample is one container's usage in milli-units.
type ContainerSample struct {
	Name  string
	Value int64
	// Lacks is set when the container is listed without this resource.
	Lacks bool
}

// Reported is a metric's value in the status, and the replica count that it was taken at.
type Reported struct {
	autoscalingv2.MetricValueStatus
	Replicas int32
	// Unmeasured is how many of the live pods must have lacked a sample, going by what the controller made of the value.
	Unmeasured int32
}

// Without returns the input less some pods and their samples.
func (in Input) Without(gone []*corev1.Pod) Input {
	names := sets.New(objects.Names(gone)...)
	in.Pods = objects.Filter(in.Pods, func(pod *corev1.Pod) bool { return !names.Has(pod.Name) })
	return in.EditSamples(func(_ int, samples map[string]Sample) {
		for name := range names {
			delete(samples, name)
		}
	})
}

// EditSamples returns the input with each per-pod metric's samples copied and edited.
func (in Input) EditSamples(edit func(metric int, samples map[string]Sample)) Input {
	in.Readings = slices.Clone(in.Readings)
	for i := range in.Readings {
		if reading := &in.Readings[i]; reading.Samples != nil {
			reading.Samples = maps.Clone(reading.Samples)
			edit(i, reading.Samples)
		}
	}
	return in
}

// WithScale returns the input with other replica counts.
func (in Input) WithScale(replicas, statusReplicas int32) Input {
	if in.Scale != nil {
		in.Scale = &objects.Scale{Replicas: replicas, StatusReplicas: statusReplicas, Selector: in.Scale.Selector}
	}
	return in
}

// WithSpec returns the input with a copy of the spec passed through edit.
func (in Input) WithSpec(edit func(*autoscalingv2.HorizontalPodAutoscalerSpec)) Input {
	in.Spec = *in.Spec.DeepCopy()
	edit(&in.Spec)
	return in
}

// Times returns the sample with every value multiplied.
func (s Sample) Times(factor float64) Sample {
	s.Containers = slices.Clone(s.Containers)
	for i := range s.Containers {
		s.Containers[i].Value = int64(math.Round(float64(s.Containers[i].Value) * factor))
	}
	return s
}

func (in Input) minReplicas() int32 { return ptr.Deref(in.Spec.MinReplicas, 1) }

func (in Input) has(rule release.Rule) bool { return in.Controller.Release.Has(rule) }
