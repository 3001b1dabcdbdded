package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/scenarios/scene"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

func createScenes(t *testing.T, cluster *testcluster.Cluster, scenes []*placedScene) {
	must(t, cluster.InstallVPA())
	must(t, cluster.InstallCRDs(scalableCRD("argoproj.io", "Rollout"), scalableCRD("keda.sh", "ScaledObject")))
	var groups [][]client.Object
	for _, placed := range scenes {
		world, err := placed.Expand(placed.namespace, time.Now())
		must(t, err)
		groups = append(groups, withoutHistory(world.Objects))
		cluster.Metrics.SetPods(world.Samples...)
		cluster.Metrics.SetCustom(world.Custom...)
		cluster.Metrics.SetExternal(world.External...)
	}
	must(t, cluster.CreateGroups(t.Context(), groups))

	// The API server keeps times in whole seconds, and other writers must come after the HPAs.
	time.Sleep(3 * time.Second)
	for _, placed := range scenes {
		for _, workload := range placed.Scene {
			if workload.ScaledBy != "" {
				writeReplicas(t, cluster, placed.namespace, workload)
			}
		}
	}
}

// withoutHistory leaves to the API server and the controller what they write themselves.
func withoutHistory(objects []client.Object) (kept []client.Object) {
	for _, object := range objects {
		object.SetManagedFields(nil)
		switch typed := object.(type) {
		case *corev1.Event:
			continue
		case *autoscalingv2.HorizontalPodAutoscaler:
			typed.Status = hpaStatus{}
		}
		kept = append(kept, object)
	}
	return kept
}

// writeReplicas goes by way of another count, as only a change makes a manager the field's owner.
func writeReplicas(t *testing.T, cluster *testcluster.Cluster, namespace string, workload scene.Workload) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: workload.Name}}
	for _, replicas := range []int32{workload.DeclaredReplicas() + 1, workload.DeclaredReplicas()} {
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
		must(t, cluster.Client.Patch(t.Context(), deployment, patch, client.FieldOwner(workload.ScaledBy)))
	}
}

// scalableCRD stands in for another project's definition, and accepts any fields.
func scalableCRD(group, kind string) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1alpha1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
				Subresources: &apiextensionsv1.CustomResourceSubresources{
					Status: &apiextensionsv1.CustomResourceSubresourceStatus{},
					Scale: &apiextensionsv1.CustomResourceSubresourceScale{
						SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas", LabelSelectorPath: new(".status.selector"),
					},
				},
			}},
		},
	}
}
