package plugin

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/render"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// setHelp leads with the examples and a command's own flags. kubectl's connection flags,
// which would bury those, have a command to themselves, as in kubectl.
func setHelp(root *cobra.Command) {
	root.SetUsageFunc(func(command *cobra.Command) error {
		var help strings.Builder
		section := func(title, body string) {
			if body != "" {
				fmt.Fprintf(&help, "%s:\n%s\n\n", title, strings.TrimRight(body, "\n"))
			}
		}
		section("Examples", command.Example)
		var commands string
		for _, child := range command.Commands() {
			if child.IsAvailableCommand() {
				commands += fmt.Sprintf("  %-12s %s\n", child.Name(), child.Short)
			}
		}
		section("Commands", commands)
		if command.HasParent() {
			section("Usage", "  "+command.UseLine())
			section("Flags", command.LocalNonPersistentFlags().FlagUsagesWrapped(100))
		} else {
			section("Usage", "  "+command.CommandPath()+" COMMAND [flags]")
		}
		if command.Flags().Lookup("filename") != nil || !command.HasParent() {
			section("Connection flags", fmt.Sprintf("  -n, --context, --kubeconfig, --as, --request-timeout and the rest, as in kubectl.\n  %q lists them.", root.CommandPath()+" options"))
		}
		_, err := fmt.Fprintln(command.OutOrStdout(), strings.TrimRight(help.String(), "\n"))
		return err
	})
}

func (a *app) optionsCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use: "options", Short: "List kubectl's connection flags, which every command takes", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.print(root.PersistentFlags().FlagUsagesWrapped(100)) },
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the plugin's version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.print("autoscale-explain " + a.version + "\n") },
	}
}

func findingIDs() []string {
	var ids []string
	for _, entry := range catalog.All() {
		ids = append(ids, string(entry.ID))
	}
	return ids
}

func (a *app) findingsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "findings [ID]", Short: "List the findings, or print the long help of one", Args: cobra.MaximumNArgs(1), ValidArgs: findingIDs(),
		Example: `  # What does this finding mean, and what can be done?
  kubectl autoscale-explain findings succeeded-pods-counted`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.print(render.Findings())
			}
			if at := slices.Index(findingIDs(), args[0]); at >= 0 {
				return a.print(render.Finding(catalog.All()[at]))
			}
			if near := subject.Near(args[0], findingIDs()); len(near) > 0 {
				return fmt.Errorf("no finding %q; did you mean %s?", args[0], strings.Join(near, " or "))
			}
			return fmt.Errorf("no finding %q; leave the id out to list them", args[0])
		},
	}
}

func (a *app) print(text string) error {
	_, err := io.WriteString(a.Out, text)
	return err
}

// notify writes to standard error, where a failure has nowhere left to be reported.
func (a *app) notify(text string) { _, _ = fmt.Fprintln(a.ErrOut, untrusted.Message(text)) }
