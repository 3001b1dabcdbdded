package live

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/scenarios/scene"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// secretMark starts every value that must never be shown or saved.
const secretMark = "hush-"

var shared struct {
	once              sync.Once
	cluster           *testcluster.Cluster
	startErr, fillErr error
}

func TestMain(m *testing.M) {
	m.Run()
	if shared.cluster != nil {
		shared.cluster.Stop()
	}
}

// sharedCluster returns the cluster that tests only read, and lets the test run beside the others.
func sharedCluster(t *testing.T) *testcluster.Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a cluster")
	}
	t.Parallel()
	shared.once.Do(func() {
		if shared.cluster, shared.startErr = testcluster.Start(context.Background(), testcluster.Options{}); shared.startErr == nil {
			shared.fillErr = fill(context.Background(), shared.cluster)
		}
	})
	testcluster.Require(t, shared.startErr)
	must(t, shared.fillErr)
	return shared.cluster
}

func fill(ctx context.Context, cluster *testcluster.Cluster) error {
	if err := installKinds(cluster); err != nil {
		return err
	}
	bazaar, err := os.ReadFile("testdata/bazaar.yaml")
	if err != nil {
		return err
	}
	if err := stage(ctx, cluster, "bazaar", string(bazaar)); err != nil {
		return err
	}
	if err := writeStatuses(ctx, cluster); err != nil {
		return err
	}
	return stageFleet(ctx, cluster)
}

func installKinds(cluster *testcluster.Cluster) error {
	text, err := os.ReadFile("testdata/rollouts.yaml")
	if err != nil {
		return err
	}
	rollouts := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict(text, rollouts); err != nil {
		return err
	}
	if err := cluster.InstallCRDs(rollouts); err != nil {
		return err
	}
	return cluster.InstallVPA()
}

// stage creates a scene, with secrets wherever real objects have them.
func stage(ctx context.Context, cluster *testcluster.Cluster, namespace, text string) error {
	parsed, err := scene.Parse([]byte(text))
	if err != nil {
		return err
	}
	world, err := parsed.Expand(namespace, time.Now())
	if err != nil {
		return err
	}
	for _, object := range world.Objects {
		plantSecrets(object)
	}
	for i := range world.Samples {
		world.Samples[i].Timestamp = metav1.Time{} // Such a sample stays fresh.
	}
	cluster.Metrics.SetPods(world.Samples...)
	cluster.Metrics.SetCustom(world.Custom...)
	cluster.Metrics.SetExternal(world.External...)
	return cluster.Create(ctx, world.Objects...)
}

func plantSecrets(object client.Object) {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: `{"note":"` + secretMark + `manifest"}`}))
	var containers []corev1.Container
	switch typed := object.(type) {
	case *corev1.Pod:
		containers = typed.Spec.Containers
	case *appsv1.Deployment:
		containers = typed.Spec.Template.Spec.Containers
	case *appsv1.ReplicaSet:
		containers = typed.Spec.Template.Spec.Containers
	case *appsv1.DaemonSet:
		containers = typed.Spec.Template.Spec.Containers
	}
	for i := range containers {
		// Neither looks like a credential, so masking alone would not hide them.
		containers[i].Env = []corev1.EnvVar{{Name: "GREETING", Value: secretMark + "environment"}}
		containers[i].Args = append(containers[i].Args, "--greeting="+secretMark+"argument")
	}
}

// writeStatuses runs the real controller, with the flag that its pod in the scene shows, until it
// has passed over every HPA.
func writeStatuses(ctx context.Context, cluster *testcluster.Cluster) error {
	controller, err := cluster.StartControllerManager("--horizontal-pod-autoscaler-tolerance=0.15")
	if err != nil {
		return err
	}
	defer controller.Stop()
	return awaitStatuses(ctx, cluster, controller)
}

func awaitStatuses(ctx context.Context, cluster *testcluster.Cluster, controller *testcluster.Process) error {
	return controller.Await(ctx, "a status for every HPA", func() (bool, error) {
		var list autoscalingv2.HorizontalPodAutoscalerList
		err := cluster.Client.List(ctx, &list)
		return !slices.ContainsFunc(list.Items, func(hpa autoscalingv2.HorizontalPodAutoscaler) bool { return len(hpa.Status.CurrentMetrics) == 0 }), err
	})
}

// fleet maps a namespace to its number of workloads, each with an HPA and a VPA. In fleet-queues
// each HPA has an external metric too.
var fleet = map[string]int{"fleet-small": 6, "fleet-large": 18, "fleet-queues": 6}

func stageFleet(ctx context.Context, cluster *testcluster.Cluster) error {
	for namespace, size := range fleet {
		metrics := "{resource: cpu, utilization: 50}"
		if namespace == "fleet-queues" {
			metrics += ", {external: jobs, averageValue: 1, reads: 1}"
		}
		workloads := make([]string, size)
		for i := range workloads {
			workloads[i] = fmt.Sprintf(`
name: unit%d
containers: [{name: app, cpu: "1"}]
pods: [{cpu: 500m}]
hpa: {max: 5, metrics: [%s]}
vpa: {mode: "Off", recommends: [{name: app, cpu: 500m}]}
`, i, metrics)
		}
		if err := stage(ctx, cluster, namespace, strings.Join(workloads, "---")); err != nil {
			return err
		}
	}
	return nil
}

func startProxy(t *testing.T, cluster *testcluster.Cluster) *testcluster.Proxy {
	t.Helper()
	proxy, err := cluster.StartProxy(cluster.User)
	must(t, err)
	return proxy
}
