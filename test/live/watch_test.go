package live

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// queueScene asks for one replica for every 10 jobs.
const queueScene = `
name: worker
containers: [{name: app}]
pods: [{count: 4}]
hpa: {max: 20, metrics: [{external: jobs, averageValue: 10, reads: 40}]}
`

func setJobs(cluster *testcluster.Cluster, namespace string, jobs int64) {
	cluster.Metrics.SetExternal(testcluster.ExternalValue{Namespace: namespace, Metric: "jobs", Value: *resource.NewQuantity(jobs, resource.DecimalSI)})
}

// awaitLooks waits until a watch has made two whole looks, which the start of a third shows.
func awaitLooks(t *testing.T, proxy *testcluster.Proxy) {
	t.Helper()
	looks := 3
	proxy.TakeRequests()
	must(t, testcluster.Await(guarded(t), "more looks", func() (bool, error) {
		for _, request := range proxy.TakeRequests() {
			if strings.HasSuffix(request.URL.Path, "/horizontalpodautoscalers") {
				looks--
			}
		}
		return looks <= 0, nil
	}))
}

func TestWatch(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Options{})
	for name, test := range map[string]func(*testing.T, *testcluster.Cluster, string){"lines": testLines, "saving": testSaving, "gaps": testPassingGaps} {
		t.Run(name, func(t *testing.T) {
			must(t, stage(t.Context(), cluster, name, queueScene))
			test(t, cluster, name)
		})
	}
	t.Run("window", func(t *testing.T) { testWindow(t, cluster) })
	t.Run("restart", func(t *testing.T) { testRestart(t, cluster) })
}

func testLines(t *testing.T, cluster *testcluster.Cluster, namespace string) {
	proxy := startProxy(t, cluster)
	watch := startWatch(t, proxy.User, "hpa worker -n "+namespace)
	stamp, verdict, _ := strings.Cut(watch.next(), " ")
	_, err := time.Parse(time.RFC3339, stamp)
	must(t, err)
	contains(t, verdict, "HPA lines/worker holds at 4")

	// Within the tolerance, this changes no decision.
	setJobs(cluster, namespace, 41)
	awaitLooks(t, proxy)
	setJobs(cluster, namespace, 60)
	contains(t, watch.next(), "from 4 to 6")
	awaitLooks(t, proxy)
	same(t, "the end", testcluster.Result{}, watch.interrupt())
}

func (p *process) nextEntry() *report.HPA {
	p.t.Helper()
	return only(p.t, decode[report.Report](p.t, p.next()).HPAs)
}

func testSaving(t *testing.T, cluster *testcluster.Cluster, namespace string) {
	proxy, saved := startProxy(t, cluster), filepath.Join(t.TempDir(), "latest.yaml")
	watch := startWatch(t, proxy.User, "hpa worker -o json -n "+namespace, "--save", saved)
	same(t, "the first line", counts{4, 4, 4}, countsOf(watch.nextEntry()))
	setJobs(cluster, namespace, 60)
	changed := watch.nextEntry()
	same(t, "the second line", counts{4, 6, 6}, countsOf(changed))

	// This still asks for 6, so the file must keep the 60.
	setJobs(cluster, namespace, 59)
	awaitLooks(t, proxy)
	same(t, "the end", testcluster.Result{}, watch.interrupt())
	same(t, "the replay", changed, explainHPA(t, cluster.User, "-f", saved))
}

// testPassingGaps shows that our own trouble is not announced as news of the autoscaler, and
// that when it lasts it hides none.
func testPassingGaps(t *testing.T, cluster *testcluster.Cluster, namespace string) {
	proxy := startProxy(t, cluster)
	watch := startWatch(t, proxy.User, "hpa worker -n "+namespace)
	watch.next()
	proxy.SetHook(on("/jobs", func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		proxy.SetHook(nil)
		hangUp(w, r, upstream)
	}))
	contains(t, watch.nextWarning(), "still watching")
	awaitLooks(t, proxy)

	proxy.SetHook(on("/events", hangUp))
	setJobs(cluster, namespace, 60)
	contains(t, watch.next(), "from 4 to 6")
	same(t, "further lines", "", watch.interrupt().Stdout)
}

func testWindow(t *testing.T, cluster *testcluster.Cluster) {
	const window = 12 * time.Second
	must(t, stage(t.Context(), cluster, "window", queueScene))
	controller, err := cluster.StartControllerManager("--horizontal-pod-autoscaler-downscale-stabilization=" + window.String())
	must(t, err)
	defer controller.Stop()
	must(t, awaitStatuses(guarded(t), cluster, controller))
	const line = "hpa worker -n window --sync-period 1s --downscale-stabilization 12s"
	watch, text := startWatch(t, cluster.User, line+" -o json"), startWatch(t, cluster.User, line)
	same(t, "at rest", counts{4, 4, 4}, countsOf(watch.nextEntry()))
	text.next()

	setJobs(cluster, "window", 30)
	first := watch.nextEntry()
	if countsOf(first) != (counts{4, 3, 4}) || first.Window == nil {
		t.Fatalf("want 4 held against a proposal of 3, got %+v", first.Pass)
	}
	contains(t, text.next(), "until")
	// A proposal halfway through the window must not move its end: only the watch remembers since
	// when 4 has not been asked for.
	time.Sleep(window / 2)
	setJobs(cluster, "window", 20)
	held := watch.nextEntry()
	for countsOf(held).Proposed != 2 {
		held = watch.nextEntry()
	}
	if held.Window == nil {
		t.Skip("this machine was too slow to look within the window")
	}
	same(t, "the end of the window", first.Window.Until, held.Window.Until)

	var rescales corev1.EventList
	must(t, controller.Await(guarded(t), "a rescale", func() (bool, error) {
		err := cluster.Client.List(t.Context(), &rescales, client.InNamespace("window"), client.MatchingFields{"reason": "SuccessfulRescale"})
		return len(rescales.Items) > 0, err
	}))
	// Both are whole seconds of the server's clock. A watch without memory would be out by more
	// than half the window.
	announced, actual := held.Window.Until, rescales.Items[0].FirstTimestamp.Time
	if announced.Sub(actual).Abs() >= window/2 {
		t.Errorf("the window was to let go at %s, and the controller rescaled at %s", announced, actual)
	}
	t.Logf("the announced end less the real one: %s", announced.Sub(actual))
	same(t, "exit statuses", []int{0, 0}, []int{watch.interrupt().ExitCode, text.interrupt().ExitCode})
}

func testRestart(t *testing.T, cluster *testcluster.Cluster) {
	must(t, stage(t.Context(), cluster, "restart", queueScene))
	watch := startWatch(t, cluster.User, "hpa worker -n restart -o json")
	watch.nextEntry()
	cluster.StopAPIServer()
	warning := watch.nextWarning()
	contains(t, warning, "still watching")
	setJobs(cluster, "restart", 80)
	must(t, cluster.RestartAPIServer(guarded(t)))
	// For a moment the new server may really lack its metrics APIs, which is worth a line.
	for countsOf(watch.nextEntry()) != (counts{4, 8, 8}) {
		t.Log("a line before the server was whole again")
	}
	end := watch.interrupt()
	same(t, "exit status", 0, end.ExitCode)
	lacks(t, "a warning", warning+end.Stderr, addressOf(t, cluster.User)...)
}
