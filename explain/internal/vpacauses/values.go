package vpacauses

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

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
