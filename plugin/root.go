// Package plugin is the command line of kubectl autoscale-explain.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// The exit statuses.
const (
	exitReported = 0
	exitFailed   = 1
	exitFailOn   = 2
)

// completionHelper is the name under which kubectl looks for a plugin's completions.
const completionHelper = "kubectl_complete-autoscale_explain"

// errFailOn is returned after a report that meets --fail-on has been printed.
var errFailOn = errors.New("a finding meets --fail-on")

// Run executes a command line, whose first word is the program's name, and returns the exit status.
func Run(ctx context.Context, commandLine []string, streams genericiooptions.IOStreams, version string) (status int) {
	fail := func(message string) int {
		_, _ = fmt.Fprintln(streams.ErrOut, "error:", untrusted.Message(message))
		return exitFailed
	}
	defer func() {
		if failure := recover(); failure != nil {
			status = fail(fmt.Sprint("internal error, which is worth reporting: ", failure))
		}
	}()
	args := commandLine[1:]
	if strings.TrimSuffix(filepath.Base(commandLine[0]), ".exe") == completionHelper {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := newRoot(streams, version)
	root.SetArgs(splitTypeAndName(args))
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		// kubectl passes a helper's standard error on to the terminal.
		root.SetErr(io.Discard)
		root.SetArgs(args)
	}
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitReported
	case errors.Is(err, errFailOn):
		return exitFailOn
	case ctx.Err() != nil:
		return fail("interrupted")
	default:
		return fail(strings.Join(strings.Fields(err.Error()), " "))
	}
}

// splitTypeAndName lets "hpa/foo" and "deploy/foo" stand where a command belongs.
func splitTypeAndName(args []string) []string {
	for i, arg := range args {
		if afterFlag := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "="); afterFlag || strings.HasPrefix(arg, "-") {
			continue
		}
		typed, _, named := strings.Cut(arg, "/")
		var command string
		switch _, known := (subject.Selection{Type: typed}).Known(); {
		case subject.Means(typed, kinds.HPA.Name):
			command = "hpa"
		case subject.Means(typed, kinds.VPA.Name):
			command = "vpa"
		case known:
			command, named = "workload", true
		default:
			return args
		}
		if named {
			return slices.Insert(slices.Clone(args), i, command)
		}
		return slices.Concat(args[:i], []string{command}, args[i+1:])
	}
	return args
}

// app is what every command shares.
type app struct {
	genericiooptions.IOStreams
	version string
	kube    *genericclioptions.ConfigFlags
}

func newRoot(streams genericiooptions.IOStreams, version string) *cobra.Command {
	a := &app{IOStreams: streams, version: version, kube: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:   "autoscale-explain",
		Short: "Explain why an HPA or a VPA did what it did, or did nothing",
		Long: `Explain why an HPA or a VPA did what it did, or did nothing.

It reads what the controller reads, redoes its arithmetic, and leads with the cause.
It only ever reads.`,
		Example: `  # Why does this HPA hold or move?
  kubectl autoscale-explain hpa web -n shop

  # Which autoscalers are in trouble?
  kubectl autoscale-explain hpa -A

  # What do the HPA and the VPA of a workload do to each other?
  kubectl autoscale-explain workload deploy/web`,
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl autoscale-explain"},
		SilenceUsage: true, SilenceErrors: true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	a.kube.AddFlags(root.PersistentFlags())
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(a.hpaCommand(), a.vpaCommand(), a.workloadCommand(), a.maxAllowedCommand(), a.findingsCommand(), a.versionCommand(), a.completionCommand(), a.optionsCommand(root))
	root.CompletionOptions.DisableDefaultCmd = true
	a.completeConnection(root)
	setHelp(root)
	return root
}
