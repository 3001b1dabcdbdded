package plugin

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// completionTimeout keeps the shell responsive when the cluster is away.
const completionTimeout = 1500 * time.Millisecond

func starting(prefix string, words []string) []string {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, prefix) || word != untrusted.ASCII(word) })
}

// completeFlag registers a flag's candidates. A candidate that ends in "=" or "." is only a start.
func completeFlag(command *cobra.Command, flag string, candidates func(context.Context) []string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, func(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		words, directive := starting(prefix, candidates(command.Context())), cobra.ShellCompDirectiveNoFileComp
		if len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !strings.HasSuffix(word, "=") && !strings.HasSuffix(word, ".") }) {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return words, directive
	}))
}

func completeWords(command *cobra.Command, flag string, words ...string) {
	completeFlag(command, flag, func(context.Context) []string { return words })
}

// whatIfStems cuts each key's form down to what can be typed as it stands.
func whatIfStems(forms []string) []string {
	var stems []string
	for _, form := range forms {
		key, value, _ := strings.Cut(form, "=")
		switch stem, argument, _ := strings.Cut(key, "."); {
		case argument != "":
			stems = append(stems, stem+".cpu=", stem+".memory=")
		case value == strings.ToLower(value):
			stems = append(stems, form)
		default:
			stems = append(stems, key+"=")
		}
	}
	return stems
}

// liveNames lists a kind in the namespace of the command line so far. Any failure gives no names.
func (a *app) liveNames(ctx context.Context, f *flags, kind kinds.Kind) []string {
	if len(f.files) > 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	from, namespace, err := a.newSource(nil, kind == kinds.Namespace)
	if err != nil {
		return nil
	}
	return from.client.ListNames(ctx, kind, namespace)
}

func (a *app) completeConnection(root *cobra.Command) {
	completeFlag(root, "namespace", func(ctx context.Context) []string { return a.liveNames(ctx, &flags{}, kinds.Namespace) })
	for _, flag := range []string{"context", "cluster", "user"} {
		completeFlag(root, flag, func(context.Context) []string {
			config, _ := a.kube.ToRawKubeConfigLoader().RawConfig() // A broken kubeconfig has no names.
			return slices.Sorted(map[string]iter.Seq[string]{"context": maps.Keys(config.Contexts), "cluster": maps.Keys(config.Clusters), "user": maps.Keys(config.AuthInfos)}[flag])
		})
	}
}

// completeWorkload offers the types, and then the names of the one that is typed.
func (a *app) completeWorkload(f *flags) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		typed, _, joined := strings.Cut(prefix, "/")
		if len(args) == 0 && !joined {
			var stems []string
			for _, kind := range append([]kinds.Kind{kinds.Rollout}, kinds.Workloads...) {
				stems = append(stems, strings.ToLower(kind.Name)+"/")
			}
			return starting(prefix, stems), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}
		lead := typed + "/"
		if len(args) > 0 {
			typed, lead = args[0], ""
		}
		var names []string
		if kind, known := (subject.Selection{Type: typed}).Known(); known && len(args) < 2 {
			for _, name := range a.liveNames(command.Context(), f, kind) {
				names = append(names, lead+name)
			}
		}
		return starting(prefix, names), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completionCommand() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use: "completion " + strings.Join(shells, "|"), Short: "Print a completion script for direct calls of kubectl-autoscale_explain", ValidArgs: shells,
		Long: `Print a completion script for direct calls of kubectl-autoscale_explain.

Completion through kubectl needs no script, but a helper on PATH: link the binary under the
name ` + completionHelper + `.`,
		Example: `  # Complete "kubectl autoscale-explain"
  ln -s "$(command -v kubectl-autoscale_explain)" ~/.local/bin/` + completionHelper + `

  # Complete "kubectl-autoscale_explain" in this bash
  source <(kubectl autoscale-explain completion bash)`,
		RunE: func(_ *cobra.Command, args []string) error {
			// A script names the program that the shell completes, and does nothing but call it.
			program := &cobra.Command{Use: "kubectl-autoscale_explain"}
			switch strings.Join(args, " ") {
			case "bash":
				return program.GenBashCompletionV2(a.Out, true)
			case "zsh":
				return program.GenZshCompletion(a.Out)
			case "fish":
				return program.GenFishCompletion(a.Out, true)
			case "powershell":
				return program.GenPowerShellCompletionWithDesc(a.Out)
			}
			return errors.New("name one shell: " + strings.Join(shells, ", "))
		},
	}
}
