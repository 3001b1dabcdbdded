// Command benchmark measures the plugin beside its baselines, on a real API server.
//
//	go run ./test/benchmark                      # everything, at full size
//	go run ./test/benchmark -scale 0.1           # a tenth of every size
//	go run ./test/benchmark -only fleet -keep    # leave the cluster up, for profiling
//
// Commands that are compared take turns, so that a change in the machine's load falls on both. Each
// figure is the median of several runs that follow one to warm the caches.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// bench is one run of the benchmark.
type bench struct {
	scale float64
	runs  int
	keep  bool

	results  []comparison
	cleanups []func()
}

type part struct {
	name    string
	measure func(*bench, context.Context) error
}

// The fleet comes last, so that with -keep it is not in the way of the others.
var parts = []part{
	{"file", (*bench).measureFile},
	{"large", (*bench).measureLargeHPA},
	{"fleet", (*bench).measureFleet},
}

func main() {
	log.SetFlags(log.Ltime)
	if len(os.Args) > 2 && os.Args[1] == stopwatchArg {
		if err := runAsStopwatch(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	var b bench
	flag.Float64Var(&b.scale, "scale", 1, "multiply every size by this `factor`")
	flag.IntVar(&b.runs, "runs", 5, "timed runs of each command")
	flag.BoolVar(&b.keep, "keep", false, "keep the clusters and files until interrupted, and say where they are")
	only := flag.String("only", "", "measure one `part`: file, large or fleet")
	flag.Parse()
	if err := b.run(*only); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(only string) error {
	chosen := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return only != "" && p.name != only })
	if len(chosen) == 0 || b.scale <= 0 || b.runs < 1 {
		return errors.New("-only must be file, large or fleet, and -scale and -runs above zero")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer b.cleanUp()

	plugin, err := testcluster.PluginPath()
	if err != nil {
		return err
	}
	log.Print("measuring ", plugin)
	for _, p := range chosen {
		if err = p.measure(b, ctx); err != nil {
			err = fmt.Errorf("%s: %w", p.name, err)
			break
		}
		if !b.keep {
			b.cleanUp()
		}
	}
	// What was measured before a failure took minutes, and is still worth having.
	err = errors.Join(err, b.print(os.Stdout))
	if b.keep && err == nil {
		log.Print("keeping everything until interrupted")
		<-ctx.Done()
	}
	return err
}

func (b *bench) cleanUp() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
	b.cleanups = nil
}

// scaled rounds to a multiple of ten, so that every size has an exact tenth.
func (b *bench) scaled(size int) int { return 10 * max(1, int(math.Round(float64(size)*b.scale/10))) }

func (b *bench) startCluster(ctx context.Context, purpose string) (*testcluster.Cluster, error) {
	cluster, err := testcluster.Start(ctx, testcluster.Options{})
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, cluster.Stop)
	if b.keep {
		log.Printf("%s: KUBECONFIG=%s", purpose, cluster.Kubeconfig)
	}
	return cluster, nil
}

func (b *bench) tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "autoscale-explain-benchmark-")
	if err == nil {
		b.cleanups = append(b.cleanups, func() { _ = os.RemoveAll(dir) })
	}
	return dir, err
}
