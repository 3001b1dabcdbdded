package conformance

import (
	"io"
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
// webhook's Lease, so refusing all later reads keeps the updater to one loop.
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
	port, err := testcluster.FreePort()
	must(t, err)
	address := "127.0.0.1:" + port
	// The updater idles for one interval first, but a short one will not do: it is also the loop's
	// deadline, which a busy machine would run into.
	flags := append(run.args("--", run.updater...),
		"--kubeconfig="+proxy.Kubeconfig, "--address="+address, "--updater-interval=1m")
	updater, err := cluster.StartUpdater(flags...)
	must(t, err)
	defer updater.Stop()
	must(t, updater.Await(t.Context(), "the end of the updater's loop", func() (bool, error) {
		return log.begun() && loopHasEnded(address), nil
	}))
	if strings.Contains(updater.Log(), "rate limiter wait failed") {
		t.Fatal("the machine is too busy: the updater's loop ran into its deadline")
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	return maps.Clone(log.byNamespace)
}

// loopHasEnded asks the updater's own metrics, which time each loop as it ends.
func loopHasEnded(address string) bool {
	answer, err := http.Get("http://" + address + "/metrics")
	if err != nil {
		return false
	}
	defer func() { _ = answer.Body.Close() }()
	text, err := io.ReadAll(answer.Body)
	return err == nil && strings.Contains(string(text), `vpa_updater_execution_latency_seconds_count{step="total"}`)
}

func (l *updaterLog) begun() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.loops > 0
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
