package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// line is one autoscaler in a listing.
type line struct {
	today, whatIf *report.Entry
	// numbers and changed are the cells of today and of the what-if.
	numbers, changed []string
}

func hpaNumbers(entry *report.HPA) []string {
	return []string{number(entry.CurrentReplicas), number(entry.ProposedReplicas), number(entry.DesiredReplicas)}
}

// vpaNumbers shows the first container that a cap bites, else the first with a target.
func vpaNumbers(entry *report.VPA) []string {
	pair := func(list corev1.ResourceList) string {
		if len(list) == 0 {
			return "-"
		}
		p := printer{detail: usual}
		return p.quantity(list, corev1.ResourceCPU) + "/" + p.quantity(list, corev1.ResourceMemory)
	}
	cells := []string{"-", "-", "-"}
	for _, container := range slices.Backward(entry.Containers) {
		capped := corev1.ResourceList{}
		for _, step := range container.Steps {
			for name, after := range step.After {
				if (step.Stage == report.StageMaxAllowed || step.Stage == report.StageGlobalMax) && after.Cmp(step.Before[name]) < 0 {
					capped[name] = after
				}
			}
		}
		if len(container.Target) > 0 && (len(capped) > 0 || cells[2] == "-") {
			cells = []string{pair(ptr.Deref(cmp.Or(container.Current, container.Template), report.Resources{}).Requests), pair(container.Target), pair(capped)}
		}
	}
	return cells
}

// list writes one line for each autoscaler, worst first.
func list(p *page, r *report.Report, wide bool) {
	var lines []line
	header := []string{"NOW", "ASKED", "ALLOWED"}
	for _, entry := range r.HPAs {
		l := line{today: &entry.Entry, numbers: hpaNumbers(entry)}
		if entry.WhatIf != nil {
			l.whatIf, l.changed = &entry.WhatIf.Entry, hpaNumbers(entry.WhatIf)
		}
		lines = append(lines, l)
	}
	for _, entry := range r.VPAs {
		header = []string{"REQUEST", "TARGET", "CAP"}
		l := line{today: &entry.Entry, numbers: vpaNumbers(entry)}
		if entry.WhatIf != nil {
			l.whatIf, l.changed = &entry.WhatIf.Entry, vpaNumbers(entry.WhatIf)
		}
		lines = append(lines, l)
	}
	t := table{header: slices.Concat([]string{"NAME"}, header, []string{"CAUSE"}), right: map[int]bool{1: true, 2: true, 3: true}, oneLine: true, unbounded: wide}
	if lines[0].whatIf != nil {
		lines, t.header[4] = onlyChanged(p, lines), "FIRST PARTS AT"
	}
	shown := func(l line) *report.Entry { return cmp.Or(l.whatIf, l.today) }
	slices.SortStableFunc(lines, func(a, b line) int { return shown(b).Severity.Rank() - shown(a).Severity.Rank() })
	for _, gap := range r.Gaps {
		p.text(0, "Not read: "+gap.Message)
	}
	shared := sharedCauses(p, lines)
	for _, l := range lines {
		entry, cells := shown(l), l.numbers
		cause := entry.Cause
		if entry.Severity != report.OK && len(entry.Findings) > 0 {
			if cause = entry.Findings[0].ID + ": " + cause; shared[entry.Findings[0].Shared] > 1 {
				cause = entry.Findings[0].ID + ": see above"
			}
		}
		if l.whatIf != nil {
			cause = entry.Change.PartsAt
			for i, changed := range l.changed {
				if changed != cells[i] {
					cells[i] += " -> " + changed
				}
			}
		}
		t.add(slices.Concat([]string{entry.Namespace + "/" + entry.Name}, cells, []string{cause})...)
		if t.styles = append(t.styles, nil); entry.Severity != report.OK {
			t.styles[len(t.styles)-1] = styleOf(entry.Severity)[:1]
		}
	}
	if len(lines) > 0 {
		p.table(0, t)
	}
}

func onlyChanged(p *page, lines []line) []line {
	all, inputs := len(lines), lines[0].whatIf.Change.Inputs
	lines = slices.DeleteFunc(lines, func(l line) bool { return !l.whatIf.Change.Differs })
	p.text(0, fmt.Sprintf("With %s, the answer changes for %d of %s.", strings.Join(inputs, ", "), len(lines), phrase.Count(all, "autoscaler")), styleOf(report.OK)...)
	return lines
}

// sharedCauses says once what hits several autoscalers: a cause outside them, or a gap.
func sharedCauses(p *page, lines []line) map[string]int {
	causes, gaps := map[string]int{}, map[string]int{}
	for _, l := range lines {
		if len(l.today.Findings) > 0 && l.today.Findings[0].Shared != "" {
			causes[l.today.Findings[0].Shared]++
		}
		for _, gap := range l.today.Gaps {
			gaps[gap.Subject+" ("+gap.Cause+")"]++
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		if causes[cause] > 1 {
			p.text(0, fmt.Sprintf("%s, which hits %d of these %d.", cause, causes[cause], len(lines)), styleOf(report.Error)...)
		}
	}
	if len(gaps) > 0 {
		p.text(0, "Not read, for some or all: "+phrase.Names(slices.Sorted(maps.Keys(gaps))))
	}
	return causes
}
