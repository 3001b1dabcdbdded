package snapshot

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
)

// Cause says why something could not be read.
type Cause string

// The causes of a Gap.
const (
	Forbidden   Cause = "forbidden"
	NotServed   Cause = "not-served"
	NotFound    Cause = "not-found"
	Unavailable Cause = "unavailable"
	TimedOut    Cause = "timed-out"
	// Unanswered is a fault between us and the server, such as throttling or a lost connection.
	Unanswered  Cause = "unanswered"
	NotCaptured Cause = "not-captured"
	Malformed   Cause = "malformed"
)

// Gap is a read that failed. An empty Namespace or Name stands for all.
type Gap struct {
	Kind string `json:"kind"`
	// Resource is the name that an RBAC rule would grant, such as "pods.metrics.k8s.io".
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Cause     Cause  `json:"cause"`
	Message   string `json:"message,omitempty"`
}

// MetricRead is one request to the custom or the external metrics API, and its answer.
type MetricRead struct {
	Namespace string                   `json:"namespace"`
	HPA       string                   `json:"hpa"`
	Metric    autoscalingv2.MetricSpec `json:"metric"`
	// Version is that of the custom metrics API, and Resource that of an Object metric's kind.
	Version  string        `json:"version,omitempty"`
	Resource string        `json:"resource,omitempty"`
	Values   []MetricValue `json:"values,omitempty"`
	Gap      *Gap          `json:"gap,omitempty"`
}

// MetricValue is one item of a custom or external metric. External items describe no object.
type MetricValue struct {
	Metric    string            `json:"metric,omitempty"`
	Kind      string            `json:"kind,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name,omitempty"`
	Labels    labels.Set        `json:"labels,omitempty"`
	Value     resource.Quantity `json:"value"`
}

// Provider is the Service that an APIService sends a metrics API to.
type Provider struct {
	Group     string `json:"group"`
	Namespace string `json:"namespace"`
	Service   string `json:"service"`
}
