package live

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// on hands the requests whose path ends so to a hook, and passes on the rest.
func on(suffix string, hook testcluster.Hook) testcluster.Hook {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if strings.HasSuffix(r.URL.Path, suffix) {
			hook(w, r, upstream)
			return
		}
		upstream.ServeHTTP(w, r)
	}
}

func stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// refuse answers as the API server does for this error.
func refuse(err *apierrors.StatusError) testcluster.Hook {
	status := err.Status()
	status.Kind, status.APIVersion = "Status", "v1"
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if apierrors.IsTooManyRequests(err) {
			w.Header().Set("Retry-After", "0")
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status) // A client that has left needs no answer.
	}
}

var throttle = refuse(apierrors.NewTooManyRequests("too many requests, please try again later", 0))

func TestThrottledRequestsAreRetried(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	const line = "workload deploy/checkout -n bazaar"
	calm := explain(t, proxy.User, line)
	var seen sync.Map
	proxy.SetHook(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if _, again := seen.LoadOrStore(r.URL.String(), true); again {
			upstream.ServeHTTP(w, r)
			return
		}
		throttle(w, r, upstream)
	})
	same(t, "the report", calm, explain(t, proxy.User, line), clockAside)
}

func TestLastingThrottlingIsNotTheControllersFault(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	proxy.SetHook(on("/v1beta1/namespaces/harbour/pods", throttle))
	entry := explainHPA(t, proxy.User, "lighthouse -n harbour")
	same(t, "replicas", counts{3, 3, 3}, countsOf(entry))
	same(t, "severity", report.OK, entry.Severity)
	contains(t, gapsOf(t, entry.Entry, "unanswered"), "429")

	proxy.SetHook(throttle)
	contains(t, refusal(t, proxy.User, "hpa lighthouse -n harbour"), "429")
}

func TestAnExpiredContinueTokenRestartsTheList(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	const line = "vpa -n fleet-large"
	whole := explain(t, proxy.User, line)
	for _, path := range []string{largeFleetPods, "/api/v1/pods", "/apis/autoscaling.k8s.io/v1/namespaces/fleet-large/verticalpodautoscalers"} {
		var expired atomic.Int32
		proxy.SetHook(shortPages(path, "15", func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			if r.URL.Query().Has("continue") {
				expired.Add(1)
				refuse(apierrors.NewResourceExpired("the provided continue parameter is too old"))(w, r, upstream)
				return
			}
			upstream.ServeHTTP(w, r)
		}))
		same(t, "the report after a restart of "+path, whole, explain(t, proxy.User, line), clockAside)
		same(t, "expired tokens", 1, expired.Load())
	}
}

func TestAStalledSideReadLeavesAGap(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	proxy.SetHook(on("/events", stall))
	entry := explainHPA(t, proxy.User, "basket -n bazaar")
	same(t, "replicas", counts{6, 6, 6}, countsOf(entry))
	contains(t, gapsOf(t, entry.Entry, "timed-out"), "events", "--request-timeout")
}

func TestRequestTimeoutEndsAStalledServer(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	// The answer would come, long before the default timeout.
	proxy.SetDelay(hangGuard / 10)
	contains(t, refusal(t, proxy.User, "hpa basket -n bazaar --request-timeout 200ms"), "did not answer in time", "--request-timeout")
}

func TestCtrlCEndsAStalledRun(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	for _, stalled := range []string{"/horizontalpodautoscalers", "/bazaar/pods"} {
		waiting := make(chan struct{})
		arrive := sync.OnceFunc(func() { close(waiting) })
		proxy.SetHook(on(stalled, func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
			arrive()
			stall(w, r, upstream)
		}))
		saved := filepath.Join(t.TempDir(), "saved.yaml")
		running := start(t, proxy.User, "hpa basket -n bazaar --request-timeout 10m", "--save", saved)
		select {
		case <-waiting:
		case <-guarded(t).Done():
			t.Fatal("no request for", stalled)
		}
		same(t, "the end", testcluster.Result{Stderr: "error: interrupted\n", ExitCode: 1}, running.interrupt())
		if _, err := os.Stat(saved); err == nil {
			t.Error("half a reading was saved")
		}
	}
}

func TestAnUnknownNameSuggestsTheNearOnes(t *testing.T) {
	cluster := sharedCluster(t)
	for _, line := range []string{"hpa chekout", "vpa chekout", "workload deploy/chekout"} {
		contains(t, refusal(t, cluster.User, line+" -n bazaar"), `"chekout"`, "bazaar", "did you mean checkout?")
	}
}

func TestWithoutAKubeconfig(t *testing.T) {
	cluster := sharedCluster(t)
	empty := editedKubeconfig(t, cluster.User, func(config *clientcmdapi.Config) { *config = *clientcmdapi.NewConfig() })
	contains(t, refusal(t, cluster.User, "hpa", empty), "no kubeconfig", "-f")
	contains(t, refusal(t, cluster.User, "hpa --kubeconfig", filepath.Join(t.TempDir(), "absent")), "cannot load the kubeconfig", "absent")
}

// awayKubeconfig points at a loopback port that has just been closed, and returns that port too.
func awayKubeconfig(t *testing.T, user testcluster.User) (flag, port string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	_, port, err = net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return editedKubeconfig(t, user, func(config *clientcmdapi.Config) {
		config.Clusters[testcluster.ContextName].Server = "https://" + listener.Addr().String()
	}), port
}

func TestAServerThatIsNotListening(t *testing.T) {
	cluster := sharedCluster(t)
	away, port := awayKubeconfig(t, cluster.User)
	for _, line := range []string{"hpa web", "vpa -A -o json", "workload deploy/web", "max-allowed", "hpa --watch"} {
		message := refusal(t, cluster.User, line, away)
		contains(t, message, "connection refused")
		lacks(t, line, message, "127.0.0.1", port)
	}
}

var formats = []string{"", "wide", "markdown", "jira", "json", "yaml", "jsonpath={.hpas[*].summary}"}

func TestExitStatusesAreAlikeInEveryFormat(t *testing.T) {
	cluster := sharedCluster(t)
	for _, format := range formats {
		for line, want := range map[string]int{
			"hpa basket -n bazaar --fail-on error":   0,
			"hpa basket -n bazaar --fail-on warning": 2,
			"hpa -n bazaar --fail-on error":          2,
			"hpa absent -n bazaar --fail-on error":   1,
		} {
			result := run(t, cluster.User, line, "--output="+format)
			// There is either a report or an error.
			if failed := want == 1; result.ExitCode != want || failed != (result.Stdout == "") || failed == (result.Stderr == "") {
				t.Errorf("%s -o %s: want exit status %d, got %+v", line, format, want, result)
			}
		}
	}
	same(t, "an error without --fail-on", 0, run(t, cluster.User, "hpa ledger -n bazaar").ExitCode)
	for line, want := range map[string]int{"hpa courier": 0, "vpa checkout": 2, "workload deploy/checkout": 2, "workload rollout/courier": 0} {
		same(t, line, want, run(t, cluster.User, line+" -n bazaar --fail-on warning").ExitCode)
	}
}
