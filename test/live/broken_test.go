package live

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

const brokenScene = `
name: web
containers: [{name: app, cpu: "1"}]
pods: [{count: 4, cpu: 500m}]
hpa: {max: 20, metrics: [{resource: cpu, utilization: 50}]}
---
name: front
containers: [{name: app}]
pods: [{count: 2}]
hpa: {max: 20, metrics: [{pods: hits, averageValue: 10, reads: 10}]}
---
name: worker
containers: [{name: app}]
pods: [{count: 2}]
hpa: {max: 20, metrics: [{external: jobs, averageValue: 5, reads: 10}]}
`

// TestABrokenCluster has a cluster of its own, which has no VPA and whose metrics APIs it breaks.
func TestABrokenCluster(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Options{})
	must(t, stage(t.Context(), cluster, "shop", brokenScene))
	must(t, writeStatuses(t.Context(), cluster))

	t.Run("no VPA CRD", func(t *testing.T) {
		contains(t, refusal(t, cluster.User, "vpa -A"), "the VPA is not installed")
		result := explain(t, cluster.User, "workload deploy/web -n shop")
		same(t, "replicas", counts{4, 4, 4}, countsOf(only(t, result.HPAs)))
		same(t, "gaps", nil, append(result.Workload.Gaps, result.HPAs[0].Gaps...))
	})
	t.Run("failed discovery of an unrelated group", func(t *testing.T) {
		healthy := explainHPA(t, cluster.User, "web -n shop")
		setStates(t, cluster, testcluster.Down, testcluster.CustomMetrics)
		same(t, "the report", healthy, explainHPA(t, cluster.User, "web -n shop"), clockAside)
	})
	t.Run("a stalled metrics API", func(t *testing.T) {
		setStates(t, cluster, testcluster.Stalled, allMetricsAPIs...)
		entries := explain(t, cluster.User, "hpa -n shop").HPAs
		same(t, "entries", 3, len(entries))
		for _, entry := range entries {
			contains(t, gapsOf(t, entry.Entry, "timed-out"), "--request-timeout")
			same(t, entry.Name+" goes on with the controller's value", true, entry.Metrics[0].FromStatus)
			same(t, entry.Name+"'s severity", report.OK, entry.Severity)
		}
	})
	t.Run("a failing metrics API", func(t *testing.T) { testFailingAPIs(t, cluster) })
	t.Run("a pod vanishes between two reads", func(t *testing.T) { testVanishingPod(t, cluster) })
}

var allMetricsAPIs = []testcluster.MetricsAPI{testcluster.ResourceMetrics, testcluster.CustomMetrics, testcluster.ExternalMetrics}

func setStates(t *testing.T, cluster *testcluster.Cluster, state testcluster.MetricsState, apis ...testcluster.MetricsAPI) {
	t.Helper()
	for _, api := range apis {
		must(t, cluster.Metrics.SetState(guarded(t), api, state))
	}
}

func testFailingAPIs(t *testing.T, cluster *testcluster.Cluster) {
	// Without a status, nothing but the plugin's own requests can show what is wrong.
	must(t, stage(t.Context(), cluster, "new", brokenScene))
	for state, layer := range map[testcluster.MetricsState]report.Layer{
		testcluster.Unregistered: report.NotRegistered, testcluster.Down: report.APIUnavailable, testcluster.Empty: report.EmptyAnswer,
	} {
		t.Run(string(layer), func(t *testing.T) {
			setStates(t, cluster, state, allMetricsAPIs...)
			entries := explain(t, cluster.User, "hpa -n new").HPAs
			same(t, "entries", 3, len(entries))
			for _, entry := range entries {
				if failure := entry.Metrics[0].Failure; failure == nil || failure.Layer != layer {
					t.Errorf("%s: want a failure at %s, got %+v", entry.Name, layer, failure)
				}
				same(t, entry.Name+"'s next count", null, countsOf(entry).Desired)
				same(t, entry.Name+"'s severity", report.Error, entry.Severity)
			}
		})
	}
}

func testVanishingPod(t *testing.T, cluster *testcluster.Cluster) {
	setStates(t, cluster, testcluster.Serving, testcluster.ResourceMetrics)
	proxy := startProxy(t, cluster)
	// between lets one request be answered, then makes a change, and only then passes on the other.
	between := func(first, second string, change func()) {
		changed := make(chan struct{})
		done := sync.OnceFunc(func() { change(); close(changed) })
		proxy.SetHook(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if r.URL.Path == second {
				select {
				case <-changed:
				case <-r.Context().Done():
				}
			}
			if upstream.ServeHTTP(w, r); r.URL.Path == first {
				done()
			}
		})
	}
	remove := func(name string) func() {
		return func() {
			cluster.Metrics.DeletePod("shop", name)
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name}}
			if err := cluster.Client.Delete(t.Context(), pod, client.GracePeriodSeconds(0)); err != nil {
				t.Error(err)
			}
		}
	}
	groups := func() string {
		entry := explainHPA(t, proxy.User, "web -n shop --request-timeout 1m")
		same(t, "replicas", counts{4, 4, 4}, countsOf(entry))
		var groups []string
		for _, pod := range entry.Metrics[0].Pods {
			groups = append(groups, pod.Name+" "+string(pod.Group))
		}
		return strings.Join(groups, ", ")
	}
	const pods, samples = "/api/v1/namespaces/shop/pods", "/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods"
	between(pods, samples, remove("web-a-3"))
	contains(t, groups(), "web-a-2 ready", "web-a-3 missing")
	between(samples, pods, remove("web-a-2"))
	contains(t, groups(), "web-a-1 ready", "web-a-2 orphan")
}
