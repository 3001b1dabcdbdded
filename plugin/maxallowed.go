package plugin

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/render"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
)

func (a *app) maxAllowedCommand() *cobra.Command {
	f := &flags{}
	var margin, poolLabel string
	command := &cobra.Command{
		Use: "max-allowed", Short: "Work out the global VPA maximum that keeps pods schedulable", Args: cobra.NoArgs,
		Example: `  # The largest pod of each node pool, the flags that follow, and the VPAs that they cap
  kubectl autoscale-explain max-allowed

  # Keep fixed amounts free on each node
  kubectl autoscale-explain max-allowed --margin cpu=500m,memory=2Gi`,
		RunE: func(command *cobra.Command, _ []string) error {
			kept, err := parseMargin(margin)
			if err != nil {
				return err
			}
			// The maximum is global, so only -n narrows the VPAs that are listed.
			f.allNamespaces = f.allNamespaces || *a.kube.Namespace == ""
			o, err := f.toOptions(a, subject.Selection{VPAs: true})
			if err != nil {
				return err
			}
			return o.maxAllowed(command.Context(), kept, poolLabel)
		},
	}
	command.Flags().StringVar(&margin, "margin", "5%", "What to keep free on a node: a share of its allocatable, or amounts such as cpu=500m,memory=2Gi")
	command.Flags().StringVar(&poolLabel, "pool-label", "", "The node label that names the pool, if it is none of the usual providers'")
	f.addCommon(command)
	return command
}

func (o *options) maxAllowed(ctx context.Context, margin explain.Margin, poolLabel string) error {
	state, err := o.look(ctx, true)
	if err != nil {
		return err
	}
	if o.redactor != nil {
		poolLabel = o.redactor.Name(poolLabel)
	}
	result, err := explain.MaxAllowed(state.snapshot, state.question.VPAs, margin, poolLabel)
	if err != nil {
		return err
	}
	result.Source.PluginVersion = o.version
	saved := o.write(state)
	text := func(options render.Options) string { return render.MaxAllowed(result, options) }
	return cmp.Or(show(o.output, result, func() string { return result.Summary }, text, render.Options{}), saved, o.judge(result.Severity))
}

var marginAmount = regexp.MustCompile(`^(cpu|memory)=(\d{1,15}(?:\.\d{1,9})?(?:[mkMGT]|[KMGT]i)?)$`)

func parseMargin(text string) (explain.Margin, error) {
	invalid := fmt.Errorf("--margin %q: write a share below 100%%, such as 5%%, or amounts such as cpu=500m,memory=2Gi", text)
	if number, isShare := strings.CutSuffix(text, "%"); isShare || text == "0" {
		percent, err := strconv.ParseFloat(number, 64)
		if err != nil || math.IsNaN(percent) || percent < 0 || percent >= 100 {
			return explain.Margin{}, invalid
		}
		return explain.Margin{Share: percent / 100}, nil
	}
	margin := explain.Margin{Fixed: corev1.ResourceList{}}
	for pair := range strings.SplitSeq(text, ",") {
		match := marginAmount.FindStringSubmatch(strings.TrimSpace(pair))
		if match == nil {
			return margin, invalid
		}
		margin.Fixed[corev1.ResourceName(match[1])] = resource.MustParse(match[2])
	}
	return margin, nil
}
