package testcluster

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// Metrics stands in for metrics-server and for a custom and external metrics adapter. The API
// server aggregates it like the real ones. It serves the values that it was given, and no others.
type Metrics struct {
	cluster *Cluster
	port    int32

	mu       sync.RWMutex
	states   map[MetricsAPI]MetricsState
	pods     table[metricsv1beta1.PodMetrics]
	custom   table[CustomValue]
	external table[ExternalValue]
}

// CustomValue is one series of the custom metrics API.
type CustomValue struct {
	Namespace string
	// Resource is as in the request's path: "pods", "services", "ingresses.networking.k8s.io". For
	// the namespace's own metrics it is "namespaces", and Name is that of the namespace.
	Resource string
	Name     string
	// ObjectLabels are what a request's labelSelector is matched against.
	ObjectLabels labels.Set
	Metric       string
	// MetricLabels are what its metricLabelSelector is matched against.
	MetricLabels labels.Set
	Value        resource.Quantity
}

// ExternalValue is one series of the external metrics API.
type ExternalValue struct {
	Namespace string
	Metric    string
	Labels    labels.Set
	Value     resource.Quantity
}

// Sample returns a resource sample in which each of the pod's regular containers has this usage.
func Sample(pod *corev1.Pod, usage corev1.ResourceList) metricsv1beta1.PodMetrics {
	sample := metricsv1beta1.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Window:     metav1.Duration{Duration: 15 * time.Second},
	}
	for _, container := range pod.Spec.Containers {
		sample.Containers = append(sample.Containers, metricsv1beta1.ContainerMetrics{Name: container.Name, Usage: usage})
	}
	return sample
}

// SetPods adds or replaces resource samples. Selectors match a sample's own labels. A sample without
// a timestamp is always served as fresh.
func (m *Metrics) SetPods(samples ...metricsv1beta1.PodMetrics) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, sample := range samples {
		m.pods.set(sample.Namespace, sample.Name, sample)
	}
}

// DeletePod removes a pod's resource sample.
func (m *Metrics) DeletePod(namespace, name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.pods[namespace], name)
}

// SetCustom adds or replaces series of the custom metrics API.
func (m *Metrics) SetCustom(values ...CustomValue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range values {
		m.custom.set(v.Namespace, v.Resource+"/"+v.Name+"/"+v.Metric+"/"+v.MetricLabels.String(), v)
	}
}

// SetExternal adds or replaces series of the external metrics API.
func (m *Metrics) SetExternal(values ...ExternalValue) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range values {
		m.external.set(v.Namespace, v.Metric+"/"+v.Labels.String(), v)
	}
}

// table holds rows by namespace and key.
type table[Row any] map[string]map[string]Row

func (t table[Row]) set(namespace, key string, row Row) {
	if t[namespace] == nil {
		t[namespace] = map[string]Row{}
	}
	t[namespace][key] = row
}

// find returns the matching rows of one namespace, or of all for "", in a stable order.
func (t table[Row]) find(namespace string, matches func(Row) bool) []Row {
	type place struct{ namespace, key string }
	var places []place
	for name, rows := range t {
		if namespace != "" && name != namespace {
			continue
		}
		for key, row := range rows {
			if matches(row) {
				places = append(places, place{name, key})
			}
		}
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.key, b.key))
	})
	found := make([]Row, len(places))
	for i, at := range places {
		found[i] = t[at.namespace][at.key]
	}
	return found
}
