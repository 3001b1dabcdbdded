package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
)

func (a *app) hpaCommand() *cobra.Command {
	return a.explainCommand(subject.Selection{HPAs: true}, kinds.HPA, &cobra.Command{
		Use: "hpa [NAME...]", Aliases: []string{"hpas", "horizontalpodautoscaler", kinds.HPA.Plural},
		Short: "Explain why HorizontalPodAutoscalers decide as they do",
		Example: `  # Why does this HPA hold or move?
  kubectl autoscale-explain hpa web -n shop

  # One line for each HPA of the cluster, worst first
  kubectl autoscale-explain hpa -A

  # What would an upgrade change?
  kubectl autoscale-explain hpa -A --what-if kubernetes-version=1.35

  # Keep the evidence and write the ticket, then look again later
  kubectl autoscale-explain hpa web --save web.yaml -o markdown
  kubectl autoscale-explain hpa -f web.yaml --what-if max-replicas=20`,
	})
}

func (a *app) vpaCommand() *cobra.Command {
	return a.explainCommand(subject.Selection{VPAs: true}, kinds.VPA, &cobra.Command{
		Use: "vpa [NAME...]", Aliases: []string{"vpas", "verticalpodautoscaler", kinds.VPA.Plural},
		Short: "Explain what VerticalPodAutoscalers recommend, and what pods get",
		Example: `  # Where does the number come from, and will the pods be replaced?
  kubectl autoscale-explain vpa web -n shop

  # The same with the histograms and every pod
  kubectl autoscale-explain vpa web -o wide

  # What would a cap do?
  kubectl autoscale-explain vpa web --what-if max-allowed.memory=4Gi`,
	})
}

func (a *app) explainCommand(selection subject.Selection, kind kinds.Kind, command *cobra.Command) *cobra.Command {
	f := &flags{}
	f.addExplaining(command, selection)
	command.ValidArgsFunction = func(command *cobra.Command, typed []string, prefix string) ([]string, cobra.ShellCompDirective) {
		names := slices.DeleteFunc(a.liveNames(command.Context(), f, kind), func(name string) bool { return slices.Contains(typed, name) })
		return starting(prefix, names), cobra.ShellCompDirectiveNoFileComp
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		for _, name := range args {
			if typed, rest, found := strings.Cut(name, "/"); found && subject.Means(typed, kind.Name) {
				name = rest
			} else if found {
				return fmt.Errorf("%q names no %s; for the autoscalers of a workload, use: workload %s", name, selection.Noun(), name)
			}
			if name == "" {
				return errors.New("a name cannot be empty; leave it out to list them all")
			}
			selection.Names = append(selection.Names, name)
		}
		return a.run(command.Context(), f, selection)
	}
	return command
}

func (a *app) workloadCommand() *cobra.Command {
	f, selection := &flags{}, subject.Selection{HPAs: true, VPAs: true}
	command := &cobra.Command{
		Use: "workload TYPE/NAME", Aliases: []string{"workloads"},
		Short: "Explain every autoscaler of a workload, and what they do to each other",
		Example: `  # Which HPA, VPA and ScaledObject act on this Deployment, and where do they take it?
  kubectl autoscale-explain workload deploy/web -n shop`,
		ValidArgsFunction: a.completeWorkload(f),
		RunE: func(command *cobra.Command, args []string) error {
			selection.Type, selection.Workload, _ = strings.Cut(strings.Join(args, "/"), "/")
			if selection.Type == "" || selection.Workload == "" || strings.Contains(selection.Workload, "/") {
				return errors.New("name one workload as TYPE/NAME, such as deploy/web")
			}
			return a.run(command.Context(), f, selection)
		},
	}
	f.addExplaining(command, selection)
	return command
}
