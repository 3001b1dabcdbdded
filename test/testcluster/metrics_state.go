package testcluster

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MetricsAPI is the group of one of the metrics APIs.
type MetricsAPI string

// The three metrics APIs.
const (
	ResourceMetrics MetricsAPI = "metrics.k8s.io"
	CustomMetrics   MetricsAPI = "custom.metrics.k8s.io"
	ExternalMetrics MetricsAPI = "external.metrics.k8s.io"
)

// MetricsState is how well a metrics API works.
type MetricsState int

const (
	// Serving answers with the values that were set.
	Serving MetricsState = iota
	// Unregistered has no APIService, so the API server answers 404.
	Unregistered
	// Down has an APIService that is not Available, so the API server answers 503.
	Down
	// Empty answers with empty lists.
	Empty
	// Stalled answers discovery, and holds every other request until the state changes.
	Stalled
)

const metricsService = "test-metrics"

func (c *Cluster) startMetrics(ctx context.Context) (*Metrics, error) {
	m := &Metrics{
		cluster:  c,
		states:   map[MetricsAPI]MetricsState{},
		pods:     table[metricsv1beta1.PodMetrics]{},
		custom:   table[CustomValue]{},
		external: table[ExternalValue]{},
	}
	server := httptest.NewUnstartedServer(m.routes())
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	c.onStop(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.port = int32(server.Listener.Addr().(*net.TCPAddr).Port)

	// Endpoints may not hold a loopback address, but an external name may resolve to one.
	err := c.Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: metricsService},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	})
	if err != nil {
		return nil, err
	}
	for _, api := range []MetricsAPI{ResourceMetrics, CustomMetrics, ExternalMetrics} {
		if err := m.SetState(ctx, api, Serving); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// SetState changes how an API behaves, and waits until the API server has noticed.
func (m *Metrics) SetState(ctx context.Context, api MetricsAPI, state MetricsState) error {
	m.mu.Lock()
	m.states[api] = state
	m.mu.Unlock()

	var err error
	if state == Unregistered {
		err = client.IgnoreNotFound(m.cluster.Client.Delete(ctx, m.apiService(api)))
	} else {
		err = m.cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(m.apiService(api)),
			client.FieldOwner(metricsService))
	}
	if err != nil {
		return fmt.Errorf("registering %s: %w", api, err)
	}
	return Await(ctx, "the API server to notice the state of "+string(api), func() (bool, error) {
		return m.noticed(ctx, api, state), nil
	})
}

func (m *Metrics) noticed(ctx context.Context, api MetricsAPI, state MetricsState) bool {
	_, err := m.cluster.Get(ctx, "/apis/"+m.groupVersion(api))
	switch state {
	case Unregistered:
		return apierrors.IsNotFound(err)
	case Down:
		service, err := m.cluster.Get(ctx, "/apis/apiregistration.k8s.io/v1/apiservices/"+m.apiService(api).GetName())
		return err == nil && strings.Contains(string(service), "FailedDiscoveryCheck")
	default:
		return err == nil
	}
}

func (m *Metrics) state(api MetricsAPI) MetricsState {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.states[api]
}

func (m *Metrics) version(api MetricsAPI) string {
	if api == CustomMetrics {
		return m.cluster.options.CustomMetricsVersion
	}
	return "v1beta1"
}

func (m *Metrics) groupVersion(api MetricsAPI) string { return string(api) + "/" + m.version(api) }

// apiService is unstructured because its type would bring in the aggregator's whole module.
func (m *Metrics) apiService(api MetricsAPI) *unstructured.Unstructured {
	service := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiregistration.k8s.io/v1",
		"kind":       "APIService",
		"spec": map[string]any{
			"group":                 string(api),
			"version":               m.version(api),
			"groupPriorityMinimum":  int64(100),
			"versionPriority":       int64(100),
			"insecureSkipTLSVerify": true,
			"service": map[string]any{
				"namespace": metav1.NamespaceSystem,
				"name":      metricsService,
				"port":      int64(m.port),
			},
		},
	}}
	service.SetName(m.version(api) + "." + string(api))
	// Any change makes the API server probe the service now, not at its next half minute.
	service.SetAnnotations(map[string]string{"changed": strconv.FormatInt(time.Now().UnixNano(), 10)})
	return service
}
