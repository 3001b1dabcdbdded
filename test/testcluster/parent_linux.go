package testcluster

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers commands that never end by themselves, such as a watch. They are not
// tethered, because a shell in between would show in the benchmark's times.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
