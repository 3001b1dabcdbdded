//go:build !linux

package testcluster

import "os/exec"

// dieWithParent has no equivalent here. An orphaned command ends when it next writes to its pipe.
func dieWithParent(*exec.Cmd) {}
