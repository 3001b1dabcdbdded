package testcluster_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

const samplesPath = "/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods"

func TestMissingBinariesSayHowToGetThem(t *testing.T) {
	t.Setenv("AUTOSCALE_EXPLAIN_TEST_BINARIES", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	_, err := testcluster.Start(t.Context(), testcluster.Options{})
	if !errors.Is(err, testcluster.ErrUnavailable) || !strings.Contains(err.Error(), "micromamba") {
		t.Errorf("got %v, want ErrUnavailable with advice", err)
	}
}

func TestCluster(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Options{})
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "web-0", Labels: map[string]string{"app": "web"},
			DeletionTimestamp: new(metav1.Now()),
		},
		Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
	must(t, cluster.Create(t.Context(), pod))
	cluster.Metrics.SetPods(testcluster.Sample(pod, corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m")}))

	t.Run("objects keep their status across a restart", func(t *testing.T) {
		must(t, cluster.RestartAPIServer(t.Context()))
		var stored corev1.Pod
		must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), &stored))
		if stored.Status.Phase != corev1.PodRunning || stored.DeletionTimestamp == nil {
			t.Errorf("got phase %s and deletion time %v, want a terminating Running pod",
				stored.Status.Phase, stored.DeletionTimestamp)
		}
	})
	t.Run("metrics states", func(t *testing.T) { testMetricsStates(t, cluster) })
	t.Run("selectors filter samples", func(t *testing.T) {
		for selector, want := range map[string]bool{"app=web": true, "app=db": false} {
			result, err := cluster.Kubectl(t.Context(), "get", "podmetrics", "-n", "shop", "-l", selector, "-o", "name")
			must(t, err)
			if result.ExitCode != 0 || strings.Contains(result.Stdout, "web-0") != want {
				t.Errorf("%s gave %+v", selector, result)
			}
		}
	})
	t.Run("a proxy has its user's rights", func(t *testing.T) { testProxy(t, cluster) })
}

func testMetricsStates(t *testing.T, cluster *testcluster.Cluster) {
	for _, step := range []struct {
		state testcluster.MetricsState
		holds func(body string, err error) bool
	}{
		{testcluster.Down, func(_ string, err error) bool { return apierrors.IsServiceUnavailable(err) }},
		{testcluster.Unregistered, func(_ string, err error) bool { return apierrors.IsNotFound(err) }},
		{testcluster.Empty, func(body string, _ error) bool { return strings.Contains(body, `"items":[]`) }},
		{testcluster.Stalled, func(_ string, err error) bool { return errors.Is(err, context.DeadlineExceeded) }},
		{testcluster.Serving, func(body string, _ error) bool { return strings.Contains(body, "250m") }},
	} {
		must(t, cluster.Metrics.SetState(t.Context(), testcluster.ResourceMetrics, step.state))
		wait := time.Minute
		if step.state == testcluster.Stalled {
			wait = 300 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		body, err := cluster.Get(ctx, samplesPath)
		cancel()
		if !step.holds(string(body), err) {
			t.Errorf("state %d gave %q, %v", step.state, body, err)
		}
	}
}

func testProxy(t *testing.T, cluster *testcluster.Cluster) {
	stranger, err := cluster.AddUser("stranger")
	must(t, err)
	proxy, err := cluster.StartProxy(stranger)
	must(t, err)
	if _, err := proxy.Get(t.Context(), samplesPath); !apierrors.IsForbidden(err) {
		t.Errorf("got %v, want forbidden", err)
	}
	proxy.SetHook(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusTooManyRequests)
	})
	if _, err := proxy.Get(t.Context(), samplesPath); !apierrors.IsTooManyRequests(err) {
		t.Errorf("got %v, want the hook's answer", err)
	}
	if requests := proxy.TakeRequests(); len(requests) != 2 || requests[0].URL.Path != samplesPath {
		t.Errorf("logged %+v, want the two requests", requests)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
