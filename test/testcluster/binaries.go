package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// DefaultVersion is the newest Kubernetes release for which conda-forge has binaries.
const DefaultVersion = "1.34.3"

const (
	binariesVariable = "AUTOSCALE_EXPLAIN_TEST_BINARIES"
	pluginVariable   = "AUTOSCALE_EXPLAIN_TEST_PLUGIN"
	requireVariable  = "AUTOSCALE_EXPLAIN_REQUIRE_CLUSTER"
)

// ErrUnavailable means that this machine lacks the binaries of a cluster and cannot get them.
var ErrUnavailable = errors.New("no test cluster")

// prefix is one conda environment. Each release needs its own, as the programs share their names.
type prefix struct {
	dir      string
	packages []string
	programs []string
}

type binaries struct{ server, tools prefix }

func findBinaries(ctx context.Context, version string) (binaries, error) {
	root := os.Getenv(binariesVariable)
	if root == "" {
		var err error
		if root, err = cacheDir(); err != nil {
			return binaries{}, fmt.Errorf("%w: set %s: %w", ErrUnavailable, binariesVariable, err)
		}
	}
	found := binaries{
		server: prefix{
			dir:      filepath.Join(root, "kubernetes-"+version),
			packages: []string{"kubernetes-server=" + version},
			programs: []string{"kube-apiserver", "kube-controller-manager"},
		},
		tools: prefix{
			dir:      filepath.Join(root, "tools"),
			packages: []string{"kubernetes-client=" + DefaultVersion, "etcd"},
			programs: []string{"etcd", "kubectl"},
		},
	}
	if err := found.server.ensure(ctx); err != nil {
		return binaries{}, err
	}
	return found, found.tools.ensure(ctx)
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "autoscale-explain"), err
}

func (p prefix) path(program string) string { return filepath.Join(p.dir, "bin", program) }

func (p prefix) complete() bool {
	for _, program := range p.programs {
		if _, err := os.Stat(p.path(program)); err != nil {
			return false
		}
	}
	return true
}

func (p prefix) ensure(ctx context.Context) error {
	// The lock comes before the look, because a prefix that another test binary is still filling can
	// seem complete. A directory that cannot be locked may still be a complete, read-only one.
	unlock, lockErr := lock(filepath.Join(filepath.Dir(p.dir), "install.lock"))
	if lockErr == nil {
		defer unlock()
	}
	if p.complete() {
		return nil
	}
	micromamba, err := exec.LookPath("micromamba")
	if err != nil || runtime.GOOS != "linux" {
		return fmt.Errorf("%w: %s lacks %s; put them there, point %s at another directory, "+
			"or, on Linux, put micromamba on PATH to have them installed",
			ErrUnavailable, p.path(""), strings.Join(p.programs, " or "), binariesVariable)
	}
	if lockErr != nil {
		return lockErr
	}
	args := append([]string{"create", "--yes", "--quiet", "--prefix", p.dir, "-c", "conda-forge"}, p.packages...)
	if output, err := exec.CommandContext(ctx, micromamba, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: micromamba %s: %w\n%s", ErrUnavailable, strings.Join(args, " "), err, output)
	}
	return nil
}

func lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return lockedfile.MutexAt(path).Lock()
}
