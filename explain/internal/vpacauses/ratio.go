package vpacauses

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) ratio() {
	var applied, broken, invalid []string
	for i := range e.result.Containers {
		container := &e.result.Containers[i]
		ratio := e.RatioFor(container.Name)
		if ratio == nil || e.ghost(container) || !e.Controls(container.Name, corev1.ResourceCPU) && !e.Controls(container.Name, corev1.ResourceMemory) {
			continue
		}
		wanted := phrase.Quantity(corev1.ResourceMemory, *ratio) + " per CPU"
		if why := e.unmeetable(container.Name, *ratio); why != "" {
			invalid = append(invalid, fmt.Sprintf("%s cannot have %s: %s", container.Name, wanted, why))
		}
		at := slices.IndexFunc(container.Steps, func(step report.Step) bool { return step.Stage == report.StageRatio })
		if at < 0 {
			continue
		}
		step := container.Steps[at]
		applied = append(applied, fmt.Sprintf("%s is held to %s: %s", container.Name, wanted, step.Note))
		if !vpa.Same(step.After, container.Target) && !vpa.MeetsRatio(container.Target, *ratio) {
			broken = append(broken, fmt.Sprintf("at %s, %s needs %s, but gets %s (%s)",
				wanted, container.Name, phrase.Resources(step.After), phrase.Resources(container.Target), vpa.RatioOf(container.Target)))
		}
	}
	if len(invalid) > 0 {
		cause := several(catalog.VPARatioInvalid, report.Warning, invalid)
		cause.State = "unable to keep its ratio"
		cause.Effect, cause.Advice = bendsValue+3, "Change the ratio, or "+e.policyField("the bounds and controlledResources")
		e.add(cause)
	}
	if len(broken) > 0 {
		cause := several(catalog.VPARatioBrokenByCap, e.ifActing(report.Warning), broken)
		if cause.State = capped; e.shortfall(report.StageMaxAllowed)+e.shortfall(report.StageGlobalMax) == 0 {
			cause.State = "raised off its ratio"
		}
		cause.Effect, cause.Advice = bendsValue+2, "Set "+e.policyField("the bounds of both resources")+" in the same ratio"
		e.add(cause)
	}
	if len(applied) > 0 {
		cause := several(catalog.VPARatioApplied, report.Note, applied)
		cause.Explain("No released VPA applies such a ratio; it takes a fork")
		cause.Clause, cause.Effect = applied[0], bendsValue
		e.add(cause)
	}
}

func (e *examiner) unmeetable(container string, ratio resource.Quantity) string {
	leastCPU, mostCPU := e.Bounds(container, corev1.ResourceCPU)
	leastMemory, mostMemory := e.Bounds(container, corev1.ResourceMemory)
	cpu, memory := corev1.ResourceCPU, corev1.ResourceMemory
	switch {
	case ratio.Sign() <= 0:
		return "the ratio must be above zero"
	case !e.Controls(container, cpu):
		return "its cpu is not controlled"
	case !e.Controls(container, memory):
		return "its memory is not controlled"
	case !mostMemory.IsZero() && vpa.MemoryFor(leastCPU.MilliValue(), ratio) > mostMemory.Value():
		return fmt.Sprintf("its minimum of %s needs more than its maximum of %s", phrase.Amount(cpu, leastCPU), phrase.Amount(memory, mostMemory))
	case !mostCPU.IsZero() && vpa.MemoryFor(mostCPU.MilliValue(), ratio) < leastMemory.Value():
		return fmt.Sprintf("its minimum of %s needs more than its maximum of %s", phrase.Amount(memory, leastMemory), phrase.Amount(cpu, mostCPU))
	}
	return ""
}
