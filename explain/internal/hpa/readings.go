package hpa

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
)

// read finds what the metrics API answers for one metric of the spec.
func (c *Case) read(index int) Reading {
	spec := c.Spec.Metrics[index]
	source, ok := metricapi.SourceOf(spec)
	if !ok {
		return Reading{}
	}
	var reading Reading
	var gap *snapshot.Gap
	var empty bool
	version, objectResource := "v1beta2", ""
	if source.Object != nil {
		objectResource = strings.ToLower(source.Object.Kind) + "s"
	}
	if source.Group == metricapi.ResourceGroup {
		if gap = c.Namespace.Gap(kinds.PodMetrics.Name, ""); gap == nil && c.Target.Selector != nil {
			reading.Samples = resourceSamples(c.Namespace.Samples(c.Pods, c.Target.Selector), corev1.ResourceName(source.Name))
		}
		empty = len(reading.Samples) == 0
	} else {
		read := c.answerTo(source)
		gap, empty = read.Gap, len(read.Values) == 0
		version, objectResource = cmp.Or(read.Version, version), cmp.Or(read.Resource, objectResource)
		reading = customReading(source, read.Values)
		if source.Object != nil && len(read.Values) > 1 {
			reading.Failure = &report.Failure{Layer: report.APIUnavailable, Message: "the custom metrics API gives several values for one object"}
		}
	}
	if _, filled := c.Status.Metric(index, spec); gap == nil && empty && filled && c.Namespace.Cluster().Dump {
		gap = &snapshot.Gap{Cause: snapshot.NotCaptured}
	}
	switch {
	case source.PerPod() && c.PodsUnknown:
		reading = c.fromStatus(index, source, &snapshot.Gap{Cause: snapshot.NotCaptured})
	case gap != nil:
		reading = c.fromStatus(index, source, gap)
		c.noteMetricGap(source, reading, gap)
	case empty:
		reading.Failure = &report.Failure{Layer: report.EmptyAnswer, Message: source.Group + " answers with no values"}
	}
	if failure := reading.Failure; failure != nil {
		failure.Request = source.Request(c.Object.Namespace, c.Scale.Selector, version, objectResource).String()
		c.blameProvider(source, failure)
	}
	return reading
}

func resourceSamples(metrics []*metricsv1.PodMetrics, name corev1.ResourceName) map[string]Sample {
	samples := make(map[string]Sample, len(metrics))
	for _, pod := range metrics {
		sample := Sample{Taken: pod.Timestamp.Time, Window: pod.Window.Duration, Containers: make([]ContainerSample, len(pod.Containers))}
		for i, container := range pod.Containers {
			usage, has := container.Usage[name]
			sample.Containers[i] = ContainerSample{Name: container.Name, Value: usage.MilliValue(), Lacks: !has}
		}
		samples[pod.Name] = sample
	}
	return samples
}

func customReading(source metricapi.Source, values []snapshot.MetricValue) Reading {
	var reading Reading
	if source.PerPod() {
		reading.Samples = make(map[string]Sample, len(values))
	}
	for _, item := range values {
		if source.PerPod() {
			reading.Samples[item.Name] = Sample{Containers: []ContainerSample{{Value: item.Value.MilliValue()}}}
		} else {
			reading.Total += item.Value.MilliValue()
		}
	}
	return reading
}

// answerTo returns the recorded request for a metric. A dump records none, so there its
// values are matched by name.
func (c *Case) answerTo(source metricapi.Source) *snapshot.MetricRead {
	for _, read := range c.Namespace.MetricReads(c.Object.Name) {
		if asked, ok := metricapi.SourceOf(read.Metric); ok && asked.SameRequest(source) {
			return read
		}
	}
	pods := sets.New(objects.Names(c.Pods)...)
	read := &snapshot.MetricRead{Values: objects.Filter(c.Namespace.Cluster().MetricValues, func(value snapshot.MetricValue) bool {
		switch {
		case !strings.EqualFold(value.Metric, source.Name) || value.Namespace != "" && value.Namespace != c.Object.Namespace:
			return false
		case source.Group == metricapi.ExternalGroup:
			return value.Name == "" && !contradicts(value.Labels, source.Selector)
		case source.OfNamespace():
			return value.Kind == source.Object.Kind && value.Name == c.Object.Namespace
		case source.Object != nil:
			return (value.Kind == "" || value.Kind == source.Object.Kind) && value.Name == source.Object.Name
		}
		return (value.Kind == "" || value.Kind == kinds.Pod.Name) && pods.Has(value.Name)
	})}
	if len(read.Values) == 0 {
		read.Gap = &snapshot.Gap{Cause: snapshot.NotCaptured}
	}
	return read
}

// contradicts looks only at the labels that a value has: many adapters return none.
func contradicts(set labels.Set, selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return false
	}
	requirements, _ := parsed.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return set.Has(r.Key()) && !r.Matches(set) })
}

func (c *Case) noteMetricGap(source metricapi.Source, reading Reading, gap *snapshot.Gap) {
	subject := "metric " + source.Name
	if source.Group == metricapi.ResourceGroup {
		subject = "pod metrics"
	}
	switch {
	case reading.Reported != nil:
		c.addGap(c.capturable(objects.Describe(gap, subject, "the controller's own value is used"), gap))
	case reading.Failure.Layer == report.Unreadable:
		c.addGap(c.capturable(objects.Describe(gap, subject, "the status has no value either"), gap))
	case !sharedWithController(gap):
		c.addGap(c.capturable(objects.Describe(gap, subject, "that it fails is known from the status"), gap))
	}
}
