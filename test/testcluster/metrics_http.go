package testcluster

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	customv1beta1 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta1"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// query is a request for values, taken apart. What its path lacks is empty.
type query struct {
	namespace, resource, name, metric string
	selector, metricSelector          labels.Selector
}

func (m *Metrics) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(api MetricsAPI, path string, answer func(query) runtime.Object) {
		mux.HandleFunc("GET /apis/"+m.groupVersion(api)+path, func(w http.ResponseWriter, r *http.Request) {
			respond(w, r, m.answer(api, r, answer))
		})
	}
	route(ResourceMetrics, "/pods", m.listPods)
	route(ResourceMetrics, "/namespaces/{namespace}/pods", m.listPods)
	route(ResourceMetrics, "/namespaces/{namespace}/pods/{name}", m.getPod)
	route(CustomMetrics, "/namespaces/{namespace}/{resource}/{name}/{metric}", m.listCustom)
	route(CustomMetrics, "/namespaces/{namespace}/metrics/{metric}", func(q query) runtime.Object {
		q.resource, q.name = "namespaces", q.namespace
		return m.listCustom(q)
	})
	route(ExternalMetrics, "/namespaces/{namespace}/{metric}", m.listExternal)

	// Clients take a group without resources for a broken one.
	discover := func(api MetricsAPI, name, kind string, verbs ...string) {
		mux.HandleFunc("GET /apis/"+m.groupVersion(api), func(w http.ResponseWriter, r *http.Request) {
			if m.state(api) == Down {
				respond(w, r, unavailable())
				return
			}
			respond(w, r, &metav1.APIResourceList{
				TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
				GroupVersion: m.groupVersion(api),
				APIResources: []metav1.APIResource{{Name: name, Kind: kind, Namespaced: true, Verbs: verbs}},
			})
		})
	}
	discover(ResourceMetrics, "pods", "PodMetrics", "get", "list")
	discover(CustomMetrics, "pods/example", "MetricValueList", "get")
	discover(ExternalMetrics, "example", "ExternalMetricValueList", "get")
	return mux
}

func (m *Metrics) answer(api MetricsAPI, r *http.Request, answer func(query) runtime.Object) runtime.Object {
	for m.state(api) == Stalled && r.Context().Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
	q := query{
		namespace: r.PathValue("namespace"), resource: r.PathValue("resource"),
		name: r.PathValue("name"), metric: r.PathValue("metric"),
	}
	var err error
	if q.selector, err = labels.Parse(r.FormValue("labelSelector")); err != nil {
		return failure(apierrors.NewBadRequest(err.Error()))
	}
	if q.metricSelector, err = labels.Parse(r.FormValue("metricLabelSelector")); err != nil {
		return failure(apierrors.NewBadRequest(err.Error()))
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	switch m.states[api] {
	case Down:
		return unavailable()
	case Empty:
		q.selector = labels.Nothing()
	}
	return answer(q)
}

func (m *Metrics) findPods(q query) []metricsv1beta1.PodMetrics {
	samples := m.pods.find(q.namespace, func(sample metricsv1beta1.PodMetrics) bool {
		return (q.name == "" || q.name == sample.Name) && q.selector.Matches(labels.Set(sample.Labels))
	})
	for i := range samples {
		if samples[i].Timestamp.IsZero() {
			samples[i].Timestamp = metav1.Now()
		}
	}
	return samples
}

func (m *Metrics) listPods(q query) runtime.Object {
	return &metricsv1beta1.PodMetricsList{TypeMeta: m.typeMeta(ResourceMetrics, "PodMetricsList"), Items: m.findPods(q)}
}

func (m *Metrics) getPod(q query) runtime.Object {
	samples := m.findPods(q)
	if len(samples) == 0 {
		return notFound(ResourceMetrics, "pods", q.name)
	}
	samples[0].TypeMeta = m.typeMeta(ResourceMetrics, "PodMetrics")
	return &samples[0]
}

// listCustom answers 404 for a metric that it has never heard of, as adapters do, and with an empty
// list for one whose series are all filtered out.
func (m *Metrics) listCustom(q query) runtime.Object {
	known := false
	values := m.custom.find(q.namespace, func(v CustomValue) bool {
		if v.Resource != q.resource || v.Metric != q.metric {
			return false
		}
		known = true
		return (q.name == "*" || q.name == v.Name) &&
			q.selector.Matches(v.ObjectLabels) && q.metricSelector.Matches(v.MetricLabels)
	})
	if !known && m.states[CustomMetrics] != Empty {
		return notFound(CustomMetrics, q.resource, q.metric)
	}
	kind := m.typeMeta(CustomMetrics, "MetricValueList")
	older := &customv1beta1.MetricValueList{TypeMeta: kind, Items: []customv1beta1.MetricValue{}}
	newer := &customv1beta2.MetricValueList{TypeMeta: kind, Items: []customv1beta2.MetricValue{}}
	for _, v := range values {
		object := corev1.ObjectReference{Namespace: v.Namespace, Name: v.Name}
		if v.Resource == "pods" {
			object.APIVersion, object.Kind = "/v1", "Pod"
		}
		older.Items = append(older.Items, customv1beta1.MetricValue{
			DescribedObject: object, MetricName: v.Metric, Timestamp: metav1.Now(), Value: v.Value,
		})
		newer.Items = append(newer.Items, customv1beta2.MetricValue{
			DescribedObject: object, Metric: customv1beta2.MetricIdentifier{Name: v.Metric},
			Timestamp: metav1.Now(), Value: v.Value,
		})
	}
	if m.version(CustomMetrics) == "v1beta1" {
		return older
	}
	return newer
}

func (m *Metrics) listExternal(q query) runtime.Object {
	known := false
	values := m.external.find(q.namespace, func(v ExternalValue) bool {
		// The controller's client lower-cases the name, so that is all an adapter ever sees.
		if strings.ToLower(v.Metric) != q.metric {
			return false
		}
		known = true
		return q.selector.Matches(v.Labels)
	})
	if !known && m.states[ExternalMetrics] != Empty {
		return notFound(ExternalMetrics, "metrics", q.metric)
	}
	list := &externalv1beta1.ExternalMetricValueList{
		TypeMeta: m.typeMeta(ExternalMetrics, "ExternalMetricValueList"),
		Items:    []externalv1beta1.ExternalMetricValue{},
	}
	for _, v := range values {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{
			MetricName: v.Metric, MetricLabels: v.Labels, Timestamp: metav1.Now(), Value: v.Value,
		})
	}
	return list
}

func (m *Metrics) typeMeta(api MetricsAPI, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: m.groupVersion(api), Kind: kind}
}

func notFound(api MetricsAPI, resource, name string) runtime.Object {
	return failure(apierrors.NewNotFound(schema.GroupResource{Group: string(api), Resource: resource}, name))
}

func unavailable() runtime.Object {
	return failure(apierrors.NewServiceUnavailable("the metrics server is down"))
}

func failure(err *apierrors.StatusError) runtime.Object {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return &status
}

// respond uses protobuf where metrics-server would. Adapters are only relied on for JSON. Write
// errors mean that the client has left.
func respond(w http.ResponseWriter, r *http.Request, answer runtime.Object) {
	_, isSamples := answer.(*metricsv1beta1.PodMetricsList)
	if isSamples && strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
		_ = protobuf.NewSerializer(nil, nil).Encode(answer, w)
		return
	}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if status, failed := answer.(*metav1.Status); failed {
		w.WriteHeader(int(status.Code))
	}
	_ = json.NewEncoder(w).Encode(answer)
}
