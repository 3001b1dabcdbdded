package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// fileWorkloads have 150,000 pods, which is the most that Kubernetes supports in one cluster.
const fileWorkloads = 15000

func (b *bench) measureFile(ctx context.Context) error {
	plugin, err := testcluster.PluginPath()
	if err != nil {
		return err
	}
	dir, err := b.tempDir()
	if err != nil {
		return err
	}
	whole := b.scaled(fileWorkloads)
	var commands []*exec.Cmd
	var sizes []int64
	for _, workloads := range []int{whole, whole / 10} {
		path := filepath.Join(dir, fmt.Sprintf("%d-pods.json", workloads*podsPerWorkload))
		log.Print("writing ", path)
		size, err := writeDump(path, workloads)
		if err != nil {
			return err
		}
		cmd := exec.Command(plugin, "hpa", "-A", "-f", path)
		if err := checkWork(cmd, workloads); err != nil {
			return err
		}
		commands, sizes = append(commands, cmd), append(sizes, size)
	}
	used, err := b.measure(ctx, commands...)
	if err != nil {
		return err
	}
	work := fmt.Sprintf("a file of %d pods, %d MiB", whole*podsPerWorkload, sizes[0]/mebibyte)
	b.results = append(b.results, comparison{work, "a tenth of it", used[0], used[1], linear})
	return nil
}

// writeDump writes one List, as `kubectl get -o json` would. It leaves out the indentation, which
// would take the file past the 1 GiB that the plugin is willing to read.
func writeDump(path string, workloads int) (size int64, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	// The buffer keeps its first error for Flush.
	out := bufio.NewWriter(file)
	_, _ = out.WriteString(`{"apiVersion":"v1","items":[`)
	for i := range workloads {
		items, err := json.Marshal(dumpedObjects(workload{index: i, pods: podsPerWorkload, nodes: fleetNodes}))
		if err != nil {
			return 0, err
		}
		if i > 0 {
			_, _ = out.WriteString(",\n")
		}
		_, _ = out.Write(items[1 : len(items)-1])
	}
	_, _ = out.WriteString(`],"kind":"List"}`)
	if err := out.Flush(); err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekCurrent)
}

func dumpedObjects(w workload) []client.Object {
	objects, samples := w.build()
	for _, sample := range samples {
		sample.TypeMeta = metav1.TypeMeta{APIVersion: "metrics.k8s.io/v1beta1", Kind: "PodMetrics"}
		sample.Timestamp = metav1.Now()
		objects = append(objects, &sample)
	}
	return append(objects, w.hpa())
}
