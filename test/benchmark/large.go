package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
)

const largeHPAPods = 5000

// measureLargeHPA has a cluster of its own, so that the fleet keeps its round number of pods.
func (b *bench) measureLargeHPA(ctx context.Context) error {
	cluster, err := b.startCluster(ctx, "large HPA")
	if err != nil {
		return err
	}
	pods := b.scaled(largeHPAPods)
	workloads := []workload{
		{index: 0, pods: pods, nodes: fleetNodes},
		{index: workloadsPerNamespace, pods: pods / 10, nodes: fleetNodes},
	}
	for _, w := range workloads {
		log.Printf("creating an HPA with %d pods in %s", w.pods, w.meta().Namespace)
		if err := createLargeWorkload(ctx, cluster, w); err != nil {
			return err
		}
	}
	if err := writeHPAStatuses(ctx, cluster); err != nil {
		return err
	}
	var commands []*exec.Cmd
	for _, w := range workloads {
		cmd, err := explainCommand(ctx, cluster.User, 1, "hpa", w.meta().Name, "-n", w.meta().Namespace)
		if err != nil {
			return err
		}
		commands = append(commands, cmd)
	}
	used, err := b.measure(ctx, commands...)
	if err != nil {
		return err
	}
	b.results = append(b.results, comparison{
		fmt.Sprintf("one HPA, %d pods", pods), "a tenth of them", used[0], used[1], linear,
	})
	return nil
}
