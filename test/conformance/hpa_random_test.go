package conformance

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

func TestRandomHPAs(t *testing.T) {
	t.Parallel()
	for _, run := range hpaRuns {
		t.Run(run.name, func(t *testing.T) {
			t.Parallel()
			cluster := testcluster.New(t, run.cluster)
			cases := createHPACases(t, cluster, run)
			predictions := byName(t, explain(t, cluster, run.pluginArgs()...).HPAs, len(cases))
			stored := firstPasses(t, cluster, run)

			agreed, reached := 0, tally{}
			for _, c := range cases {
				hpa, predicted := stored[c.hpa.Name], predictions[c.hpa.Name]
				actual := pass{hpa.Status}
				if found := compareFirstPass(run, predicted, hpa); len(found) > 0 {
					t.Errorf("%s/%s: %s\nplugin: %s\ncontroller: %v\ncase: %v", hpa.Namespace, hpa.Name,
						strings.Join(found, "; "), predicted.Summary, actual.reasons(), c.corners)
				} else {
					agreed++
				}
				reached.add(actual.corners())
				// What a case was built to try counts only if the controller got as far as the arithmetic.
				if actual.says("ValidMetricFound") {
					reached.add(c.corners)
				}
			}
			t.Logf("%d of %d agree", agreed, len(cases))
			reached.require(t, run.wantedCorners()...)
		})
	}
}

func createHPACases(t *testing.T, cluster *testcluster.Cluster, run hpaRun) []*hpaCase {
	t.Helper()
	must(t, cluster.InstallCRDs(widgetCRD()))
	must(t, cluster.Create(t.Context(), sandbox()))
	var cases []*hpaCase
	var objects [][]client.Object
	for i := range run.cases {
		// Cases share namespaces, so that each must pick its own pods and series from among others.
		name := fmt.Sprintf("case%03d", i)
		c := newHPACase(newDice(t, name), run, fmt.Sprintf("team-%02d", i/10), name)
		cluster.Metrics.SetPods(c.samples...)
		cluster.Metrics.SetCustom(c.custom...)
		cluster.Metrics.SetExternal(c.external...)
		cases, objects = append(cases, c), append(objects, c.objects)
	}
	must(t, cluster.CreateGroups(t.Context(), objects))
	return cases
}

// firstPasses starts the controller and returns each HPA as its first pass left it. It takes a
// watch to see that, because later passes start from the count that the first one set.
func firstPasses(t *testing.T, cluster *testcluster.Cluster, run hpaRun) map[string]*autoscalingv2.HorizontalPodAutoscaler {
	t.Helper()
	changes := watchHPAs(t, cluster)
	defer changes.Stop()
	controller, err := cluster.StartControllerManager(run.controllerArgs()...)
	must(t, err)
	defer controller.Stop()

	first := map[string]*autoscalingv2.HorizontalPodAutoscaler{}
	var seen atomic.Int64
	go func() {
		for change := range changes.ResultChan() {
			hpa, ok := change.Object.(*autoscalingv2.HorizontalPodAutoscaler)
			if ok && len(hpa.Status.Conditions) > 0 && first[hpa.Name] == nil {
				first[hpa.Name] = hpa
				seen.Add(1)
			}
		}
	}()
	// Waiting for each in turn asks for progress, not for a time in which all must be done.
	for count := range int64(run.cases) {
		what := fmt.Sprintf("the status of HPA %d of %d", count+1, run.cases)
		must(t, controller.Await(t.Context(), what, func() (bool, error) { return seen.Load() > count, nil }))
	}
	return first
}

// watchHPAs resumes where it left off, since the API server drops a watcher that falls behind.
func watchHPAs(t *testing.T, cluster *testcluster.Cluster) watch.Interface {
	t.Helper()
	var hpas autoscalingv2.HorizontalPodAutoscalerList
	must(t, cluster.Client.List(t.Context(), &hpas))
	changes, err := watchtools.NewRetryWatcherWithContext(t.Context(), hpas.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return cluster.Client.Watch(ctx, &hpas, &client.ListOptions{Raw: &options})
		},
	})
	must(t, err)
	return changes
}

func compareFirstPass(run hpaRun, predicted hpaEntry, hpa *autoscalingv2.HorizontalPodAutoscaler) differences {
	var found differences
	compare := func(field string, plugin, controller *int32) {
		if show(plugin) != show(controller) {
			found.addf("%s is %s, the controller has %s", field, show(plugin), show(controller))
		}
	}
	actual := pass{hpa.Status}
	compare("desiredReplicas", predicted.DesiredReplicas, actual.desired())
	if actual.says("FailedGetScale") {
		return found
	}
	compare("currentReplicas", predicted.CurrentReplicas, &actual.CurrentReplicas)
	// The proposal is never published, but these reasons say that nothing changed it.
	if actual.says("ReadyForNewScale") && actual.says("DesiredWithinRange") {
		compare("proposedReplicas", predicted.ProposedReplicas, &actual.DesiredReplicas)
	}
	// Before 1.29 a failed pass publishes none of the metrics that it did read.
	if actual.failed() && run.minor() < 29 {
		return found
	}
	if actual.says("ValidMetricFound") && len(predicted.Metrics) != len(hpa.Spec.Metrics) {
		found.addf("%d metrics, the spec has %d", len(predicted.Metrics), len(hpa.Spec.Metrics))
	}
	for i := range hpa.Spec.Metrics {
		var utilization *int32
		if i < len(predicted.Metrics) {
			utilization = predicted.Metrics[i].Utilization
		}
		compare(fmt.Sprintf("metrics[%d].utilization", i), utilization, actual.utilization(i))
	}
	return found
}
