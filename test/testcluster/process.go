package testcluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/util/wait"
)

// tetherScript becomes the program, leaving behind a watcher that kills it once its parent is gone.
// Cleanup functions do not run when a test times out or is killed, and envtest offers no way to ask
// the kernel for the same.
const tetherScript = `#!/bin/sh
echo $$ >"$0.pid"
while kill -0 $$; do kill -0 $PPID || kill -9 $$; sleep 1; done >/dev/null 2>&1 &
exec %s "$@"
`

// tether returns a script that runs program and keeps it from outliving this process.
func (c *Cluster) tether(program string) (string, error) {
	script := filepath.Join(c.dir, filepath.Base(program))
	text := fmt.Sprintf(tetherScript, shellescape.Quote(program))
	// A child forked while the script is open for writing would make it "busy" to execute.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return script, os.WriteFile(script, []byte(text), 0o755)
}

// killTethered ends the program that script last started. A graceful stop of the API server takes
// seconds, or a minute while a watch is open.
func killTethered(script string) {
	text, _ := os.ReadFile(script + ".pid")
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return // It never started.
	}
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill() // It may have ended by itself.
	}
	_ = os.Remove(script + ".pid")
}

// Process is a running controller. It is stopped with its cluster at the latest.
type Process struct {
	name    string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

func (c *Cluster) startProcess(program string, args ...string) (*Process, error) {
	script, err := c.tether(program)
	if err != nil {
		return nil, err
	}
	name := filepath.Base(program)
	log, err := os.CreateTemp(c.dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // The child has its own descriptor.
	p := &Process{name: name, cmd: exec.Command(script, args...), logPath: log.Name(), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // Await reports an early exit, with the log.
		close(p.exited)
	}()
	c.onStop(p.Stop)
	return p, nil
}

// Stop kills the process and waits for it to end. It may be called more than once.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Log returns all that the process has printed so far.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// Await is like the function [Await], but gives up as soon as the process exits, and adds the end of
// its log to the error.
func (p *Process) Await(ctx context.Context, what string, done func() (bool, error)) error {
	err := Await(ctx, what, func() (bool, error) {
		select {
		case <-p.exited:
			return false, fmt.Errorf("%s exited", p.name)
		default:
			return done()
		}
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, tail(p.logPath))
	}
	return nil
}

// patience only keeps a broken test from hanging, so it is far beyond what a busy machine needs.
const patience = 3 * time.Minute

// Await polls until done returns true or an error. The error says what was being waited for.
func Await(ctx context.Context, what string, done func() (bool, error)) error {
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true,
		func(context.Context) (bool, error) { return done() })
	if err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func tail(path string) string {
	text, _ := os.ReadFile(path)
	return string(text[max(0, len(text)-3000):])
}

// FreePort returns a loopback port on which nothing listens at the moment.
func FreePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
