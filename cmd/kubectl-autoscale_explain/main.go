// Command kubectl-autoscale_explain is the kubectl plugin "autoscale-explain".
package main

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/klog/v2"

	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin"
)

// version is set by a release build.
var version string

func main() {
	// client-go and the VPA module log to standard error, server addresses included.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	// Most of the heap is the snapshot, which stays. The default would let it double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := plugin.Run(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}, buildVersion())
	stop()
	os.Exit(status)
}

// buildVersion falls back on what the go command has stamped: a module version, or one
// made from the checkout's tag or commit.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}
