package vpacauses

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

const capped = "capped"

// shortfall is the largest share of a value that a stage takes away.
func (e *examiner) shortfall(stage report.Stage) float64 {
	var largest float64
	e.facts(func(container *report.Container, name corev1.ResourceName) string {
		if before, after, changed := vpa.Change(container, stage, name); changed && before.Sign() > 0 {
			largest = max(largest, 1-after.AsApproximateFloat64()/before.AsApproximateFloat64())
		}
		return ""
	})
	return largest
}

// bent words what a stage did to each value that it changed.
func (e *examiner) bent(stage report.Stage, by string) []string {
	return e.facts(func(container *report.Container, name corev1.ResourceName) string {
		before, after, changed := vpa.Change(container, stage, name)
		if !changed {
			return ""
		}
		difference, verb, way := before.DeepCopy(), "cuts", "short"
		if difference.Sub(after); difference.Sign() < 0 {
			difference.Neg()
			verb, way = "raises", "more"
		}
		return fmt.Sprintf("%s needs %s, and %s %s that to %s (%s %s)",
			container.Name, phrase.Amount(name, before), by, verb, phrase.Quantity(name, after), phrase.Quantity(name, difference), way)
	})
}

func (e *examiner) caps() {
	if facts := e.bent(report.StageMaxAllowed, "maxAllowed"); len(facts) > 0 {
		cause := several(catalog.VPAMaxAllowed, e.ifActing(report.Warning), facts)
		if above := e.limitsAboveCap(); len(above) > 0 {
			cause.Headline += ", yet " + above[0]
		}
		cause.State, cause.Clause = capped, facts[0]
		cause.Effect, cause.Advice = bendsValue+e.shortfall(report.StageMaxAllowed), "If a node can hold it, raise "+e.policyField("maxAllowed")
		e.add(cause)
	}
	if facts := e.bent(report.StageGlobalMax, "the global maximum"); len(facts) > 0 {
		cause := several(catalog.VPAGlobalMaxAllowed, e.ifActing(report.Warning), facts)
		if slices.ContainsFunc(e.result.Settings, func(s report.Setting) bool { return s.Basis == report.Inferred }) {
			cause.Explain("That is inferred from the status: the object has no such maxAllowed")
		}
		setting := "the recommender's --" + controllerflags.GlobalMaxPrefix + "* flags"
		if e.Namespace.Cluster().Gardener {
			setting = "spec.kubernetes.verticalPodAutoscaler.maxAllowed of the Shoot"
		}
		cause.State, cause.Clause, cause.Effect = capped, facts[0], bendsValue+e.shortfall(report.StageGlobalMax)
		cause.Advice = "If a node can hold it, set " + e.policyField("maxAllowed") + ", which overrides it, or change " + setting
		e.add(cause)
	}
	if facts := append(e.bent(report.StageMinAllowed, "minAllowed"), e.raisedAtAdmission()...); len(facts) > 0 {
		cause := several(catalog.VPAMinAllowed, report.Note, facts)
		cause.Clause, cause.Effect = facts[0], bendsValue
		e.add(cause)
	}
}

func (e *examiner) raisedAtAdmission() []string {
	return e.facts(func(container *report.Container, name corev1.ResourceName) string {
		if before, after, changed := vpa.Change(container, report.StagePolicyAgain, name); changed && after.Cmp(before) > 0 {
			return fmt.Sprintf("the webhook applies minAllowed last, so %s gets %s, not %s", container.Name, phrase.Amount(name, after), phrase.Quantity(name, before))
		}
		return ""
	})
}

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
		cause.State = "bounded"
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

func (e *examiner) floor() {
	var floored []string
	for _, container := range e.result.Containers {
		at := only(e.result.Floor, container.UncappedTarget)
		maps.DeleteFunc(at, func(name corev1.ResourceName, least resource.Quantity) bool {
			return least.Cmp(container.UncappedTarget[name]) != 0
		})
		if len(at) > 0 && !e.ghost(&container) {
			floored = append(floored, phrase.Resources(at)+" for "+container.Name)
		}
	}
	if len(floored) > 0 {
		cause := diagnosis.New(catalog.VPAFloor, report.Note, "the recommender's pod minimum, not a measurement, gives "+strings.Join(floored, ", "))
		cause.Clause = floored[0] + " is the recommender's minimum"
		e.add(cause)
	}
}

func (e *examiner) ghosts() {
	var names []string
	for i, container := range e.result.Containers {
		if e.ghost(&e.result.Containers[i]) && container.Unscaled == "" {
			names = append(names, container.Name)
		}
	}
	if len(names) > 0 {
		cause := diagnosis.New(catalog.VPAGhostContainer, report.Note, fmt.Sprintf("the pods have no container %s, whose recommendation still takes a share of the pod minimum", phrase.Names(names)))
		cause.Advice = "Set " + e.policyField("mode Off") + " for that name"
		e.add(cause)
	}
}

func (e *examiner) lowConfidence() {
	for i := range e.result.Containers {
		container := &e.result.Containers[i]
		if len(container.Target) == 0 || e.ghost(container) {
			continue
		}
		// Without a checkpoint, only bounds that are wide for every resource point to the history.
		narrowest := math.Inf(1)
		for name, target := range container.UncappedTarget {
			upper := container.UpperBound[name]
			narrowest = min(narrowest, upper.AsApproximateFloat64()/target.AsApproximateFloat64())
		}
		var history string
		switch {
		case container.History != nil && container.History.Confidence < 1:
			history = fmt.Sprintf("has only %s over %s", phrase.Count(container.History.Samples, "sample"), phrase.Seconds(container.History.SpanSeconds))
		case container.History == nil && narrowest >= 3:
			history = "seems to have little history"
		default:
			continue
		}
		cause := diagnosis.New(catalog.VPALowConfidence, report.Note, fmt.Sprintf("%s %s, so its bounds are wide: from %s up to %s",
			container.Name, history, phrase.Resources(container.LowerBound), phrase.Resources(container.UpperBound)))
		cause.Clause, cause.Advice = "the bounds are wide, as it "+history, "They narrow over the first days"
		e.add(cause)
		return
	}
}

func (e *examiner) oom() {
	for i := range e.result.Containers {
		container := &e.result.Containers[i]
		killed := objects.Filter(e.Pods, func(pod *corev1.Pod) bool { return e.oomKilled(pod, container.Name) })
		if _, sized := container.Target[corev1.ResourceMemory]; len(killed) == 0 || !sized {
			continue
		}
		fact := fmt.Sprintf("%s was OOM-killed in %s", container.Name, phrase.Names(objects.Names(killed)))
		cause := diagnosis.New(catalog.VPAOOM, report.Note, fmt.Sprintf("%s; each kill adds a sample above its request, which lifts the target (now %s)",
			fact, phrase.Amount(corev1.ResourceMemory, container.Target[corev1.ResourceMemory])))
		for _, step := range container.Steps {
			bounding := step.Stage != report.StageRecommender && step.Stage != report.StageRounding
			if before, after := step.Before.Memory(), step.After.Memory(); bounding && after.Cmp(*before) < 0 {
				cause = diagnosis.New(catalog.VPAOOM, e.ifActing(report.Warning), fmt.Sprintf("%s, and %s keeps it at %s of the %s that it needs",
					fact, step.Label, phrase.Quantity(corev1.ResourceMemory, *after), phrase.Quantity(corev1.ResourceMemory, *before)))
				cause.State, cause.Effect, cause.Advice = capped, breaksPods, "Raise that bound, or the kills go on"
			}
		}
		e.add(cause)
		return
	}
}

// oomKilled looks back as far as the recommender's own eight days.
func (e *examiner) oomKilled(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
		return status.Name == container && ended != nil && ended.Reason == "OOMKilled" &&
			(ended.FinishedAt.IsZero() || e.Now.Sub(ended.FinishedAt.Time) < 8*24*time.Hour)
	})
}
