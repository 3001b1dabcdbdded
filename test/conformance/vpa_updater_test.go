package conformance

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// updates counts what the API server answered to the updater in one namespace.
type updates struct {
	evicted, resized                 int
	evictionsRefused, resizesRefused int
}

// updaterLog sits between the updater and the API server. Every loop begins by reading the
// webhook's Lease, so refusing the second read both ends the updater's work and says that it has.
type updaterLog struct {
	mu          sync.Mutex
	loops       int
	byNamespace map[string]updates
}

// firstUpdaterLoop runs the real updater for one loop, and returns what it did in each namespace.
func firstUpdaterLoop(t *testing.T, cluster *testcluster.Cluster, run vpaRun) map[string]updates {
	t.Helper()
	log := &updaterLog{byNamespace: map[string]updates{}}
	proxy, err := cluster.StartProxy(cluster.User)
	must(t, err)
	proxy.SetHook(log.record)
	// The interval is also the loop's deadline, and several times what a loop needs.
	flags := append(run.args("--", run.updater...), "--kubeconfig="+proxy.Kubeconfig, "--updater-interval=15s")
	updater, err := cluster.StartUpdater(flags...)
	must(t, err)
	defer updater.Stop()
	must(t, updater.Await(t.Context(), "the updater's second loop", func() (bool, error) {
		log.mu.Lock()
		defer log.mu.Unlock()
		return log.loops > 1, nil
	}))
	if strings.Contains(updater.Log(), "rate limiter wait failed") {
		t.Fatal("the machine is too busy: the updater's loop ran into its deadline")
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	return maps.Clone(log.byNamespace)
}

func (l *updaterLog) record(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
	switch action := path.Base(r.URL.Path); {
	case strings.Contains(r.URL.Path, "/leases/") && l.beginLoop() > 1:
		http.Error(w, "one loop is enough", http.StatusForbidden)
	case action == "eviction" || action == "resize":
		answer := httptest.NewRecorder()
		upstream.ServeHTTP(answer, r)
		l.count(namespaceOf(r), action, answer.Code < http.StatusMultipleChoices)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // The updater may have been stopped.
	default:
		upstream.ServeHTTP(w, r)
	}
}

func (l *updaterLog) beginLoop() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loops++
	return l.loops
}

func (l *updaterLog) count(namespace, action string, accepted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	counts := l.byNamespace[namespace]
	switch {
	case action == "eviction" && accepted:
		counts.evicted++
	case action == "eviction":
		counts.evictionsRefused++
	case accepted:
		counts.resized++
	default:
		counts.resizesRefused++
	}
	l.byNamespace[namespace] = counts
}
