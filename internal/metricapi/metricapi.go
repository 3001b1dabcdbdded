// Package metricapi knows which request the HPA controller makes for a metric.
package metricapi

import (
	"fmt"
	"net/url"
	"reflect"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The API groups that serve metrics.
const (
	ResourceGroup = "metrics.k8s.io"
	CustomGroup   = "custom.metrics.k8s.io"
	ExternalGroup = "external.metrics.k8s.io"
)

// Source is the part of a metric's spec that all five types have in one form or another.
type Source struct {
	Group     string
	Name      string
	Container string
	Selector  *metav1.LabelSelector
	Object    *autoscalingv2.CrossVersionObjectReference
	// Target points into the spec.
	Target *autoscalingv2.MetricTarget
}

// SourceOf reads a spec. It reports false for an unknown type, or one whose field is not set.
func SourceOf(spec autoscalingv2.MetricSpec) (Source, bool) {
	switch {
	case spec.Type == autoscalingv2.ResourceMetricSourceType && spec.Resource != nil:
		return Source{Group: ResourceGroup, Name: string(spec.Resource.Name), Target: &spec.Resource.Target}, true
	case spec.Type == autoscalingv2.ContainerResourceMetricSourceType && spec.ContainerResource != nil:
		m := spec.ContainerResource
		return Source{Group: ResourceGroup, Name: string(m.Name), Container: m.Container, Target: &m.Target}, true
	case spec.Type == autoscalingv2.PodsMetricSourceType && spec.Pods != nil:
		m := spec.Pods
		return Source{Group: CustomGroup, Name: m.Metric.Name, Selector: m.Metric.Selector, Target: &m.Target}, true
	case spec.Type == autoscalingv2.ObjectMetricSourceType && spec.Object != nil:
		m := spec.Object
		return Source{Group: CustomGroup, Name: m.Metric.Name, Selector: m.Metric.Selector, Object: &m.DescribedObject, Target: &m.Target}, true
	case spec.Type == autoscalingv2.ExternalMetricSourceType && spec.External != nil:
		m := spec.External
		return Source{Group: ExternalGroup, Name: m.Metric.Name, Selector: m.Metric.Selector, Target: &m.Target}, true
	}
	return Source{}, false
}

// PerPod reports whether the metric has one sample for each pod.
func (s Source) PerPod() bool { return s.Group != ExternalGroup && s.Object == nil }

// OfNamespace reports whether the metric describes the HPA's own namespace.
func (s Source) OfNamespace() bool {
	return s.Object != nil && s.Object.Kind == "Namespace" && !strings.Contains(s.Object.APIVersion, "/")
}

// SameRequest reports whether two metrics differ at most in their target.
func (s Source) SameRequest(other Source) bool {
	s.Target, other.Target = nil, nil
	return reflect.DeepEqual(s, other)
}

// Request is the path and the query of one read.
type Request struct {
	Path  string
	Query url.Values
}

// Request builds the controller's request. The version is that of the custom metrics
// API, and objectResource the plural name, with its group, of an Object metric's kind.
func (s Source) Request(namespace, podSelector, version, objectResource string) Request {
	query := url.Values{}
	set := func(key, value string) {
		if value != "" {
			query.Set(key, value)
		}
	}
	var metricSelector string
	if selector, err := metav1.LabelSelectorAsSelector(s.Selector); err == nil {
		metricSelector = selector.String()
	}
	var rest string
	switch {
	case s.Group == ResourceGroup:
		version, rest = "v1beta1", "pods"
	case s.Group == ExternalGroup:
		// client-go puts the name where a resource belongs, and lower-cases that.
		version, rest = "v1beta1", strings.ToLower(s.Name)
		set("labelSelector", metricSelector)
	case s.Object == nil:
		rest = "pods/*/" + s.Name
	case s.OfNamespace():
		rest = "metrics/" + s.Name
	default:
		rest = objectResource + "/" + s.Object.Name + "/" + s.Name
	}
	if s.PerPod() {
		set("labelSelector", podSelector)
	}
	if s.Group == CustomGroup {
		set("metricLabelSelector", metricSelector)
	}
	return Request{Path: fmt.Sprintf("/apis/%s/%s/namespaces/%s/%s", s.Group, version, namespace, rest), Query: query}
}

// String is the form that "kubectl get --raw" takes.
func (r Request) String() string {
	if len(r.Query) == 0 {
		return r.Path
	}
	return r.Path + "?" + r.Query.Encode()
}
