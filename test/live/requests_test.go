package live

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// requestsOf runs a line and returns the sorted paths that it asked for.
func requestsOf(t *testing.T, proxy *testcluster.Proxy, line string) []string {
	t.Helper()
	proxy.TakeRequests()
	output(t, proxy.User, line)
	var paths []string
	for _, request := range proxy.TakeRequests() {
		paths = append(paths, request.URL.Path)
	}
	slices.Sort(paths)
	return paths
}

// inWaves answers no request before its whole wave has arrived. A client that needs an answer
// from one wave to complete it waits in vain, so that passing proves the depth without a clock.
func inWaves(waves ...[]string) testcluster.Hook {
	var mu sync.Mutex
	arrived := make([]int, len(waves))
	complete := make([]chan struct{}, len(waves))
	for i := range complete {
		complete[i] = make(chan struct{})
	}
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if wave := slices.IndexFunc(waves, func(paths []string) bool { return slices.Contains(paths, r.URL.Path) }); wave >= 0 {
			mu.Lock()
			if arrived[wave]++; arrived[wave] == len(waves[wave]) {
				close(complete[wave])
			}
			mu.Unlock()
			select {
			case <-complete[wave]:
			case <-r.Context().Done():
				return
			}
		}
		upstream.ServeHTTP(w, r)
	}
}

func TestOneHPATakesNineRequestsInThreeRoundTrips(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	waves := [][]string{{
		"/version",
		"/api/v1/namespaces/harbour/events",
		"/api/v1/namespaces/kube-system/pods",
		"/apis/autoscaling.k8s.io/v1/namespaces/harbour/verticalpodautoscalers",
		"/apis/autoscaling/v2/namespaces/harbour/horizontalpodautoscalers",
	}, {
		"/apis/apps/v1/namespaces/harbour/deployments/lighthouse",
	}, {
		"/api/v1/namespaces/harbour/pods",
		"/apis/apps/v1/namespaces/harbour/replicasets",
		"/apis/metrics.k8s.io/v1beta1/namespaces/harbour/pods",
	}}
	proxy.SetHook(inWaves(waves...))
	// With this timeout, a wave that never completes runs into the hang guard.
	got := requestsOf(t, proxy, "hpa lighthouse -n harbour --request-timeout 10m")
	same(t, "requests", slices.Sorted(slices.Values(slices.Concat(waves...))), got)
}

func TestCustomMetricsAndTargetsAddNoRoundTrip(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	const hpas = "/apis/autoscaling/v2/namespaces/bazaar/horizontalpodautoscalers"
	for name, waves := range map[string][][]string{
		"checkout": {{hpas}, {
			"/apis/apps/v1/namespaces/bazaar/deployments",
			"/apis/custom.metrics.k8s.io",
			"/api/v1",
			"/apis/external.metrics.k8s.io/v1beta1/namespaces/bazaar/parcels_waiting",
		}, {
			"/api/v1/namespaces/bazaar/pods",
			"/apis/custom.metrics.k8s.io/v1beta2/namespaces/bazaar/pods/*/purchases",
			"/apis/custom.metrics.k8s.io/v1beta2/namespaces/bazaar/services/checkout/footfall",
		}},
		"courier": {{hpas}, {
			"/apis/apps/v1/namespaces/bazaar/deployments",
			"/apis/argoproj.io/v1alpha1/namespaces/bazaar/rollouts/courier",
			"/apis/argoproj.io/v1alpha1/namespaces/bazaar/rollouts/courier/scale",
		}, {
			"/api/v1/namespaces/bazaar/pods",
			"/apis/metrics.k8s.io/v1beta1/namespaces/bazaar/pods",
		}},
	} {
		proxy.SetHook(inWaves(waves...))
		got := requestsOf(t, proxy, "hpa "+name+" -n bazaar --request-timeout 10m")
		contains(t, strings.Join(got, "\n"), slices.Concat(waves...)...)
	}
}

func TestAFleetsRequestsGrowOnlyWithItsMetrics(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	for _, command := range []string{"hpa", "vpa"} {
		small := len(requestsOf(t, proxy, command+" -n fleet-small"))
		same(t, command+": requests for three times the fleet", small, len(requestsOf(t, proxy, command+" -n fleet-large")))
		same(t, command+": requests with an external metric each", small+fleet["fleet-queues"], len(requestsOf(t, proxy, command+" -n fleet-queues")))
	}
}

func TestAllNamespacesListsEachKindOnce(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	for _, line := range []string{"hpa -A", "vpa -A", "max-allowed"} {
		paths := requestsOf(t, proxy, line)
		for i, path := range paths {
			if strings.Contains(path, "/namespaces/fleet-") && !strings.HasPrefix(path, "/apis/external.metrics.k8s.io/") {
				t.Errorf("%s goes into a namespace for %s", line, path)
			}
			// Events are listed by several field selectors, and each HPA asks for its own metric.
			if i > 0 && path == paths[i-1] && path != "/api/v1/events" && !strings.HasSuffix(path, "/jobs") {
				t.Errorf("%s asks twice for %s", line, path)
			}
		}
	}
}

// shortPages makes the API server page a list that would fit in one answer.
func shortPages(path, limit string, next testcluster.Hook) testcluster.Hook {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if query := r.URL.Query(); r.URL.Path == path && query.Has("limit") {
			query.Set("limit", limit)
			r.URL.RawQuery = query.Encode()
		}
		next(w, r, upstream)
	}
}

func passOn(w http.ResponseWriter, r *http.Request, upstream http.Handler) { upstream.ServeHTTP(w, r) }

const largeFleetPods = "/api/v1/namespaces/fleet-large/pods"

func TestEachPageCostsOneRequest(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	const line = "hpa -n fleet-large"
	whole, unpaged := explain(t, proxy.User, line), len(requestsOf(t, proxy, line))
	proxy.SetHook(shortPages(largeFleetPods, "5", passOn))
	// 18 pods and a bystander fill four pages.
	same(t, "requests", unpaged+3, len(requestsOf(t, proxy, line)))
	same(t, "the report", whole, explain(t, proxy.User, line), clockAside)
}

func TestEveryCommandSendsNothingButGET(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	check := func(what string) {
		requests := proxy.TakeRequests()
		if len(requests) == 0 {
			t.Errorf("%s sent nothing", what)
		}
		for _, request := range requests {
			if request.Method != http.MethodGet {
				t.Errorf("%s sent %s %s", what, request.Method, request.URL.Path)
			}
		}
	}
	for _, line := range []string{
		"hpa -A", "vpa -A", "max-allowed", "hpa courier warehouse -n bazaar --what-if replicas=9",
		"vpa checkout -n bazaar --what-if max-allowed.memory=4Gi", "workload deploy/checkout -n bazaar",
	} {
		output(t, proxy.User, line, "--save", filepath.Join(t.TempDir(), "saved.yaml"))
		check(line)
	}
	complete(t, proxy.User, "hpa", "")
	check("completion")
	watch := startWatch(t, proxy.User, "workload deploy/checkout -n bazaar")
	watch.next()
	watch.interrupt()
	check("--watch")

	for _, line := range []string{"findings", "version", "completion bash", "--help"} {
		output(t, proxy.User, line)
		same(t, "the requests of "+line, 0, len(proxy.TakeRequests()))
	}
}

func TestFlagsAreReadFromTheControllers(t *testing.T) {
	cluster := sharedCluster(t)
	hpa := explainHPA(t, cluster.User, "lighthouse -n harbour")
	same(t, "the tolerance", "0.15 observed", settingOf(hpa.Entry, "tolerance"))
	// 57% of a 50% target is within 0.15, and 58% of 3000m is not.
	same(t, "where it scales up", report.Milli(1740), hpa.Metrics[0].UpFrom.Usage)
	hpa = explainHPA(t, cluster.User, "lighthouse -n harbour --tolerance 0.3")
	same(t, "a given tolerance", "0.3 given", settingOf(hpa.Entry, "tolerance"))

	vpa := explainVPA(t, cluster.User, "checkout -n bazaar")
	same(t, "the recommender's margin", "0.25 observed", settingOf(vpa.Entry, "recommendation-margin-fraction"))
	same(t, "the updater's minimum", "5 observed", settingOf(vpa.Entry, "min-replicas"))
	contains(t, strings.Join(findingsOf(vpa.Entry), "\n"), "vpa-too-few-replicas")
}

func TestNoPodIsCountedTwiceOnItsNode(t *testing.T) {
	cluster := sharedCluster(t)
	// The two nodes have 8 CPUs each. Both hold 200m of daemons, and one 1800m of checkout beside the
	// pod that is replaced, which leaves room for 7 and 5 pods of 1100m.
	for _, line := range []string{"vpa checkout -n bazaar", "vpa -A", "workload deploy/checkout -n bazaar"} {
		vpas := explain(t, cluster.User, line).VPAs
		fit := vpas[slices.IndexFunc(vpas, func(entry *report.VPA) bool { return entry.Name == "checkout" })].Fit
		same(t, line, new(int64(12)), fit.RoomFor)
	}
	pool := only(t, decode[report.MaxAllowed](t, output(t, cluster.User, "max-allowed -n bazaar -o json")).Pools)
	same(t, "the daemons' CPU", "200m", pool.DaemonSets.Cpu().String())
}
