package main

import (
	"context"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

const (
	fleetWorkloads = 1000
	fleetNodes     = 500
	roundTrip      = 50 * time.Millisecond
)

// fleet is a cluster that grows from a tenth of its workloads to all of them.
type fleet struct {
	*bench
	cluster          *testcluster.Cluster
	workloads, nodes int
}

func (b *bench) measureFleet(ctx context.Context) error {
	cluster, err := b.startCluster(ctx, "fleet")
	if err != nil {
		return err
	}
	f := &fleet{bench: b, cluster: cluster, nodes: b.scaled(fleetNodes)}
	if err := cluster.InstallVPA(); err != nil {
		return err
	}
	if err := createNodes(ctx, cluster, f.nodes); err != nil {
		return err
	}
	if err := f.growTo(ctx, b.scaled(fleetWorkloads)/10); err != nil {
		return err
	}
	hpas, err := explainCommand(ctx, cluster.User, f.workloads, "hpa", "-A")
	if err != nil {
		return err
	}
	tenth, err := b.measure(ctx, hpas)
	if err != nil {
		return err
	}
	if err := f.growTo(ctx, b.scaled(fleetWorkloads)); err != nil {
		return err
	}
	if err := f.measureOneHPA(ctx); err != nil {
		return err
	}
	return f.measureWhole(ctx, tenth[0])
}

func (f *fleet) growTo(ctx context.Context, workloads int) error {
	log.Printf("growing the fleet to %d workloads", workloads)
	if err := createWorkloads(ctx, f.cluster, f.workloads, workloads, f.nodes); err != nil {
		return err
	}
	f.workloads = workloads
	if err := writeHPAStatuses(ctx, f.cluster); err != nil {
		return err
	}
	return writeVPAStatuses(ctx, f.cluster)
}

// explainCommand returns a plugin command that has been seen to recompute this many autoscalers.
func explainCommand(ctx context.Context, as testcluster.User, autoscalers int, args ...string) (*exec.Cmd, error) {
	cmd, err := as.ExplainCommand(ctx, args...)
	if err != nil {
		return nil, err
	}
	return cmd, checkWork(cmd, autoscalers)
}

func (f *fleet) measureOneHPA(ctx context.Context) error {
	log.Print("timing one HPA")
	proxy, err := f.cluster.StartProxy(f.cluster.User)
	if err != nil {
		return err
	}
	proxy.SetDelay(roundTrip)
	if f.keep {
		log.Printf("fleet, %s away: KUBECONFIG=%s", roundTrip, proxy.Kubeconfig)
	}
	hpa := workload{}.meta()
	explain, err := explainCommand(ctx, proxy.User, 1, "hpa", hpa.Name, "-n", hpa.Namespace)
	if err != nil {
		return err
	}
	commands := []*exec.Cmd{explain, proxy.KubectlCommand(ctx, "describe", "hpa", hpa.Name, "-n", hpa.Namespace)}
	used, err := f.measure(ctx, commands...)
	if err != nil {
		return err
	}
	requests := make([]int, len(commands))
	for i, command := range commands {
		proxy.TakeRequests()
		if _, err := measureOnce(ctx, command); err != nil {
			return err
		}
		requests[i] = len(proxy.TakeRequests())
	}
	f.results = append(f.results, comparison{
		work: fmt.Sprintf("one HPA, %s away, %d requests", roundTrip, requests[0]), used: used[0],
		baseline: fmt.Sprintf("kubectl describe, %d requests", requests[1]), base: used[1],
		limits: limits{timeRatio: 1.5},
	})
	return nil
}

func (f *fleet) measureWhole(ctx context.Context, tenth usage) error {
	log.Print("timing the whole fleet")
	hpas, err := explainCommand(ctx, f.cluster.User, f.workloads, "hpa", "-A")
	if err != nil {
		return err
	}
	vpas, err := explainCommand(ctx, f.cluster.User, f.workloads, "vpa", "-A")
	if err != nil {
		return err
	}
	curl, err := f.downloadCommand()
	if err != nil {
		return err
	}
	used, err := f.measure(ctx, hpas, vpas, curl)
	if err != nil {
		return err
	}
	// This is only there for scale, and too slow to repeat.
	listing, err := measureOnce(ctx, f.cluster.KubectlCommand(ctx, "get", "pods", "-A", "-o", "name"))
	if err != nil {
		return err
	}
	// curl needs less memory than the stopwatch that it starts from, so its peak cannot be seen.
	download, downloading := usage{Elapsed: used[2].Elapsed}, "those pods with curl"
	allHPAs := fmt.Sprintf("%d HPAs, %d pods", f.workloads, f.workloads*podsPerWorkload)
	allVPAs := fmt.Sprintf("%d VPAs, those pods, %d nodes", f.workloads, f.nodes)
	f.results = append(f.results,
		comparison{allHPAs, downloading, used[0], download, limits{timeRatio: 2, peakMiB: 200}},
		comparison{allHPAs, "kubectl get pods -A, once", used[0], listing, limits{}},
		comparison{allHPAs, "a tenth of them", used[0], tenth, limits{timeRatio: linear.timeRatio}},
		comparison{allVPAs, downloading, used[1], download, limits{timeRatio: 3, peakMiB: 250}},
	)
	return nil
}

// downloadCommand fetches every pod as protobuf and throws it away: the least that any tool must do.
func (f *fleet) downloadCommand() (*exec.Cmd, error) {
	dir, err := f.tempDir()
	if err != nil {
		return nil, err
	}
	config := f.cluster.Config
	pods, err := url.JoinPath(config.Host, "api/v1/pods")
	if err != nil {
		return nil, err
	}
	args := []string{
		"--disable", "--silent", "--show-error", "--fail",
		"--header", "Accept: application/vnd.kubernetes.protobuf", pods,
	}
	for option, pem := range map[string][]byte{"cacert": config.CAData, "cert": config.CertData, "key": config.KeyData} {
		file := filepath.Join(dir, option)
		if err := os.WriteFile(file, pem, 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--"+option, file)
	}
	curl := exec.Command("curl", args...)
	curl.Env = []string{} // No proxy.
	return curl, curl.Err
}
