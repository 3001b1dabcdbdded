package live

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// process is a plugin that is still running. The hang guard kills it, which ends every wait.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr *bufio.Reader
}

func start(t *testing.T, user testcluster.User, line string, more ...string) *process {
	t.Helper()
	cmd, err := user.ExplainCommand(guarded(t), append(strings.Fields(line), more...)...)
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	stderr, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	return &process{t, cmd, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

func startWatch(t *testing.T, user testcluster.User, line string, more ...string) *process {
	t.Helper()
	return start(t, user, line+" --watch --watch-interval 200ms", more...)
}

// next waits for a line on standard output.
func (p *process) next() string {
	p.t.Helper()
	line, err := p.stdout.ReadString('\n')
	if err != nil {
		p.t.Fatalf("no further line, but on standard error: %s", p.rest(p.stderr))
	}
	return line
}

// nextWarning waits for a line on standard error.
func (p *process) nextWarning() string {
	p.t.Helper()
	line, err := p.stderr.ReadString('\n')
	must(p.t, err)
	return line
}

func (p *process) rest(stream io.Reader) string {
	p.t.Helper()
	text, err := io.ReadAll(stream)
	must(p.t, err)
	return string(text)
}

// interrupt presses Ctrl-C, and returns what had not been read yet.
func (p *process) interrupt() testcluster.Result {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(os.Interrupt))
	result := testcluster.Result{Stdout: p.rest(p.stdout), Stderr: p.rest(p.stderr)}
	_ = p.cmd.Wait() // The status tells how it ended.
	result.ExitCode = p.cmd.ProcessState.ExitCode()
	return result
}
