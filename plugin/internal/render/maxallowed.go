package render

import (
	"fmt"
	"strconv"

	"github.com/fatih/color"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// MaxAllowed formats the answer of the max-allowed command.
func MaxAllowed(result *report.MaxAllowed, options Options) string {
	p := &printer{page: &page{colour: options.Colour}, detail: usual, source: result.Source}
	p.text(0, result.Summary, styleOf(result.Severity)...)
	p.text(0, stamp(result.Source, "margin "+result.Margin), color.Faint)
	pools := table{header: []string{"POOL", "NODES", "ALLOCATABLE", "DAEMONSETS", "LARGEST POD"}, right: map[int]bool{1: true}}
	for _, pool := range result.Pools {
		largest := phrase.Resources(pool.LargestPod)
		if pool.Tainted {
			largest += " (tainted or cordoned)"
		}
		pools.add(pool.Name, strconv.Itoa(pool.Nodes), phrase.Resources(pool.Allocatable), phrase.Resources(pool.DaemonSets), largest)
	}
	p.gap()
	p.table(0, pools)
	p.gap()
	p.text(0, "On the recommender:", color.Bold)
	for _, flag := range result.Flags {
		p.text(2, flag)
	}
	p.gap()
	p.text(0, "In a Gardener Shoot (in a Seed: spec.settings.verticalPodAutoscaler):", color.Bold)
	for depth, line := range []string{"spec:", "kubernetes:", "verticalPodAutoscaler:", "maxAllowed:"} {
		p.text(2+2*depth, line)
	}
	p.text(10, fmt.Sprintf("cpu: %q", result.MaxAllowed.Cpu().String()))
	p.text(10, "memory: "+result.MaxAllowed.Memory().String())
	if len(result.VPAs) > 0 {
		affected := table{header: []string{"VPA", "EFFECT"}}
		for _, entry := range result.VPAs {
			affected.add(entry.Namespace+"/"+entry.Name, entry.Message)
		}
		p.gap()
		p.table(0, affected)
	}
	p.caveats(&report.Entry{Notes: result.Notes, Gaps: result.Gaps})
	return p.String()
}
