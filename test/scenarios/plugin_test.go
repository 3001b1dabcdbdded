package scenarios

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// launcher prepares a run of the plugin.
type launcher func(ctx context.Context, args ...string) (*exec.Cmd, error)

// offline runs the plugin with an empty environment, so that it cannot find anyone's cluster.
func offline(ctx context.Context, args ...string) (*exec.Cmd, error) {
	plugin, err := testcluster.PluginPath()
	cmd := exec.CommandContext(ctx, plugin, args...)
	cmd.Env = []string{}
	return cmd, err
}

// run takes a non-zero exit status for a result, not for an error.
func (launch launcher) run(ctx context.Context, dir string, args ...string) (testcluster.Result, error) {
	cmd, err := launch(ctx, args...)
	if err != nil {
		return testcluster.Result{}, err
	}
	var stdout, stderr strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	err = cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		return testcluster.Result{}, err
	}
	return testcluster.Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, nil
}

// output is for a run that must produce a report.
func (launch launcher) output(ctx context.Context, dir string, args ...string) (string, error) {
	result, err := launch.run(ctx, dir, args...)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("%s: exit status %d: %s", strings.Join(args, " "), result.ExitCode, result.Stderr)
	}
	return result.Stdout, err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
