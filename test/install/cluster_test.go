package install

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// createBusyHPA makes shop/web, whose one pod uses 240% of its request. The default target is 80%,
// so it needs 3 replicas.
func createBusyHPA(t *testing.T, cluster *testcluster.Cluster) {
	t.Helper()
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "web", Labels: map[string]string{"app": "web"}}
	cpu := func(amount string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
	}
	started := metav1.NewTime(time.Now().Add(-time.Hour))
	pod := &corev1.Pod{
		ObjectMeta: meta,
		Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "app", Image: "app", Resources: corev1.ResourceRequirements{Requests: cpu("100m")}},
		}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &started, Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: started},
		}},
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: meta.Labels}, Spec: pod.Spec},
		},
		Status: appsv1.DeploymentStatus{Replicas: 1},
	}
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: meta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"},
			MaxReplicas:    10,
		},
	}
	must(t, cluster.Create(t.Context(), deployment, pod, hpa))
	cluster.Metrics.SetPods(testcluster.Sample(pod, cpu("240m")))
}

// kubectl runs outside the checkout with only these directories on PATH, so that no other copy of
// the plugin can answer.
func kubectl(t *testing.T, cluster *testcluster.Cluster, path []string, args ...string) string {
	t.Helper()
	cmd := cluster.KubectlCommand(t.Context(), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Env, "PATH="+strings.Join(path, string(os.PathListSeparator)))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func wantCompletion(t *testing.T, cluster *testcluster.Cluster, path ...string) {
	t.Helper()
	// The plugin gives up on a cluster that is slow to answer, as it may be on a busy machine.
	var output string
	err := testcluster.Await(t.Context(), "the HPA's name", func() (bool, error) {
		output = kubectl(t, cluster, path, "__complete", "autoscale-explain", "hpa", "-n", "shop", "")
		return slices.Contains(strings.Split(output, "\n"), "web"), nil
	})
	if err != nil {
		t.Errorf("%v; kubectl offered:\n%s", err, output)
	}
}
