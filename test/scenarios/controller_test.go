package scenarios

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

type (
	hpaStatus   = autoscalingv2.HorizontalPodAutoscalerStatus
	hpaStatuses = map[types.NamespacedName]hpaStatus
)

const markerNamespace = "markers"

// runController lets the real controller work until it changes nothing more, and stops it. It returns
// the first status of each HPA that rescaled its target, and the last status of every HPA.
func runController(t *testing.T, cluster *testcluster.Cluster) (firstRescale, atRest hpaStatuses) {
	var before autoscalingv2.HorizontalPodAutoscalerList
	must(t, cluster.Client.List(t.Context(), &before))
	// With one worker, passes end in the order in which they were queued.
	flags := append(controllerFlags("--horizontal-pod-autoscaler-"), "--concurrent-horizontal-pod-autoscaler-syncs=1")
	controller, err := cluster.StartControllerManager(flags...)
	must(t, err)
	defer controller.Stop()
	changes, err := cluster.Client.Watch(t.Context(), &autoscalingv2.HorizontalPodAutoscalerList{},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
	must(t, err)
	defer changes.Stop()

	firstRescale, atRest = hpaStatuses{}, hpaStatuses{}
	for settled := false; !settled; {
		marker := awaitRound(t, cluster, controller)
		settled = len(atRest) == len(before.Items)
		for reached := false; !reached; {
			hpa, ok := (<-changes.ResultChan()).Object.(*autoscalingv2.HorizontalPodAutoscaler)
			if !ok {
				t.Fatal("the watch on HPAs broke off")
			}
			if hpa.Namespace == markerNamespace {
				reached = hpa.Name == marker && len(hpa.Status.Conditions) > 0
				continue
			}
			key := client.ObjectKeyFromObject(hpa)
			last, seen := atRest[key]
			if !seen && hpa.Status.LastScaleTime != nil {
				firstRescale[key] = hpa.Status
			}
			atRest[key] = hpa.Status
			// Messages are left out, as one of them lists HPAs in a new order on every pass.
			settled = settled && last.CurrentReplicas == hpa.Status.CurrentReplicas && cmp.Equal(decisionIn(last), decisionIn(hpa.Status))
		}
	}
	return firstRescale, atRest
}

// awaitRound waits until every HPA has had another pass. An unchanged status is not written, so it
// queues a marker behind them: an HPA without a target, whose event also follows all of theirs.
func awaitRound(t *testing.T, cluster *testcluster.Cluster, controller *testcluster.Process) (markerName string) {
	marker := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: markerNamespace, GenerateName: "round-"},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "none"},
			MaxReplicas:    1,
		},
	}
	must(t, cluster.Create(t.Context(), marker))
	must(t, controller.Await(t.Context(), "a round of passes", func() (bool, error) {
		var events corev1.EventList
		err := cluster.Client.List(t.Context(), &events, client.InNamespace(markerNamespace))
		return slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.InvolvedObject.Name == marker.Name }), err
	}))
	return marker.Name
}
