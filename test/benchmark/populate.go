package main

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// createWorkloads makes each workload as it goes, so that a whole fleet is never in memory.
func createWorkloads(ctx context.Context, cluster *testcluster.Cluster, first, end, nodes int) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(16)
	for i := first; i < end; i++ {
		workers.Go(func() error {
			w := workload{index: i, pods: podsPerWorkload, nodes: nodes}
			objects, samples := w.build()
			cluster.Metrics.SetPods(samples...)
			return cluster.Create(ctx, slices.Concat(objects, w.vpa(), []client.Object{w.hpa()})...)
		})
	}
	return workers.Wait()
}

// createLargeWorkload creates the pods side by side, once their owner has its UID.
func createLargeWorkload(ctx context.Context, cluster *testcluster.Cluster, w workload) error {
	deployment, replicaSet := w.controllers()
	if err := cluster.Create(ctx, deployment, replicaSet, w.hpa()); err != nil {
		return err
	}
	var pods [][]client.Object
	for i := range w.pods {
		pod := w.pod(replicaSet, i)
		pod.OwnerReferences[0].UID = replicaSet.UID
		cluster.Metrics.SetPods(w.sample(pod.DeepCopy()))
		pods = append(pods, []client.Object{pod})
	}
	return cluster.CreateGroups(ctx, pods)
}

func createNodes(ctx context.Context, cluster *testcluster.Cluster, count int) error {
	var nodes [][]client.Object
	for i := range count {
		nodes = append(nodes, []client.Object{node(i)})
	}
	return cluster.CreateGroups(ctx, nodes)
}

// writeHPAStatuses runs the real controller for as long as that takes. It would compete for the
// processor if it were left running.
func writeHPAStatuses(ctx context.Context, cluster *testcluster.Cluster) error {
	controller, err := cluster.StartControllerManager("--horizontal-pod-autoscaler-sync-period=3s")
	if err != nil {
		return err
	}
	defer controller.Stop()
	return controller.Await(ctx, "a status on every HPA", func() (bool, error) {
		time.Sleep(time.Second) // The list is long.
		var hpas autoscalingv2.HorizontalPodAutoscalerList
		err := cluster.Client.List(ctx, &hpas)
		return !slices.ContainsFunc(hpas.Items, func(hpa autoscalingv2.HorizontalPodAutoscaler) bool {
			return len(hpa.Status.Conditions) == 0
		}), err
	})
}

// writeVPAStatuses does the same with the real recommender.
func writeVPAStatuses(ctx context.Context, cluster *testcluster.Cluster) error {
	recommender, err := cluster.StartRecommender()
	if err != nil {
		return err
	}
	defer recommender.Stop()
	return recommender.Await(ctx, "a status on every VPA", func() (bool, error) {
		time.Sleep(time.Second) // The list is long.
		var vpas vpav1.VerticalPodAutoscalerList
		err := cluster.Client.List(ctx, &vpas)
		return !slices.ContainsFunc(vpas.Items, func(vpa vpav1.VerticalPodAutoscaler) bool {
			return vpa.Status.Recommendation == nil
		}), err
	})
}
