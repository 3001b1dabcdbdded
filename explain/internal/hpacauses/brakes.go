package hpacauses

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) bounds() {
	proposal := e.pass.ProposedReplicas
	switch {
	case proposal == nil:
	case *proposal > e.pass.MaxReplicas:
		cause := diagnosis.New(catalog.MaxReplicasCap, report.Warning, fmt.Sprintf("maxReplicas is %d, but %s", e.pass.MaxReplicas, e.demand()))
		cause.ReplicasWithout = proposal
		// While something else stops the count short of the maximum, lifting that changes nothing.
		if *e.pass.DesiredReplicas == e.pass.MaxReplicas {
			cause.Effect = distance(*proposal, e.pass.MaxReplicas)
		}
		cause.Advice = fmt.Sprintf("If the load is real and the nodes can take it, raise %s to %d or more", e.field("maxReplicas"), *proposal)
		e.add(cause)
	case *proposal < e.pass.MinReplicas:
		cause := diagnosis.New(catalog.MinReplicasFloor, report.Note, fmt.Sprintf("the metrics ask for %d, and %s is %d", *proposal, e.field("minReplicas"), e.pass.MinReplicas))
		cause.Effect = distance(*proposal, e.pass.MinReplicas)
		e.add(cause)
	}
}

func (e *examiner) stabilized() {
	window := e.pass.Window
	if window == nil {
		return
	}
	forgetful := e.Input
	forgetful.Memory.Highest, forgetful.Memory.Lowest = nil, nil
	free := hpa.Run(forgetful)
	if *free.DesiredReplicas == *e.pass.DesiredReplicas {
		return
	}
	holds := fmt.Sprintf("the %s scale-%s window waits", phrase.Seconds(window.Seconds), window.Direction)
	if *e.pass.DesiredReplicas != e.current {
		holds = fmt.Sprintf("the %s scale-%s window still holds a proposal of %d", phrase.Seconds(window.Seconds), window.Direction, window.Replicas)
		if window.AtLeast {
			holds += " or more"
		}
	}
	if !window.Until.IsZero() {
		holds += " until " + phrase.Clock(window.Until, e.Now) + " at the latest"
	}
	cause := diagnosis.New(catalog.Stabilized, report.Warning, holds+"; "+e.demand())
	cause.ReplicasWithout, cause.Effect = e.pass.ProposedReplicas, distance(*free.DesiredReplicas, *e.pass.DesiredReplicas)
	cause.Advice = "Wait, or shorten " + e.field(behaviorOf(window.Direction)+".stabilizationWindowSeconds")
	e.add(cause)
}

func behaviorOf(direction string) string {
	if direction == "up" {
		return "behavior.scaleUp"
	}
	return "behavior.scaleDown"
}

func (e *examiner) rateLimited() {
	rate := e.pass.Rate
	if rate == nil {
		return
	}
	brake := "one pass may only double the count"
	if rate.Allows != 2*e.current {
		brake = fmt.Sprintf("one pass may only reach %d", rate.Allows)
	}
	if rate.Select == string(autoscalingv2.DisabledPolicySelect) {
		brake = "scaling " + rate.Direction + " is Disabled"
	} else if len(rate.Policies) > 0 {
		policy := slices.MinFunc(rate.Policies, func(a, b report.Policy) int {
			return cmp.Compare(distance(a.Allows, rate.Allows), distance(b.Allows, rate.Allows))
		})
		step := phrase.PolicyStep(policy.Type, policy.Value)
		brake = fmt.Sprintf("a policy allows %s per %s", step, phrase.Seconds(policy.PeriodSeconds))
	}
	cause := diagnosis.New(catalog.RateLimited, report.Warning, brake+", but "+e.demand())
	cause.ReplicasWithout, cause.Effect = e.pass.ProposedReplicas, distance(e.heading, *e.pass.DesiredReplicas)
	if steps := e.Steps(e.pass); len(steps) > 0 {
		cause.Explain("At this load: " + stepsText(steps))
		// A scale-up that the very next pass completes is held back by nothing worth a warning.
		if last := steps[len(steps)-1]; last.Replicas == e.heading && last.After <= e.Controller.SyncPeriod && steps[0].After == 0 {
			cause.Severity, cause.Clause = report.Note, fmt.Sprintf("%s, so %d follows in %s", brake, last.Replicas, phrase.Duration(last.After))
		}
	}
	cause.Advice = "To move faster, change " + e.field(behaviorOf(rate.Direction))
	e.add(cause)
}

func stepsText(steps []hpa.Step) string {
	var parts []string
	for i, step := range steps {
		switch {
		case i == 3 && len(steps) > 4:
			parts = append(parts, "...")
		case i > 3 && i < len(steps)-1:
		case step.After == 0:
			parts = append(parts, fmt.Sprintf("%d now", step.Replicas))
		default:
			parts = append(parts, fmt.Sprintf("%d in %s", step.Replicas, phrase.Duration(step.After)))
		}
	}
	return strings.Join(parts, ", ")
}

// steadyRatio covers the two ways in which a ratio other than 1 keeps the count.
func (e *examiner) steadyRatio() {
	metric := e.deciding()
	if e.pass.ProposedReplicas == nil || *e.pass.ProposedReplicas != e.current || e.current == 0 || metric.InferredMissing > 0 {
		return
	}
	var cause diagnosis.Cause
	switch ratio := finalRatio(metric); {
	case metric.Rule == report.WithinTolerance && ratio != 1:
		cause = diagnosis.New(catalog.WithinTolerance, report.Note, fmt.Sprintf("the ratio of %s, %s, is within the %s tolerance", Label(metric), phrase.Ratio(ratio), tolerance(metric)))
		exact := e.Input
		exact.Controller.Tolerance, exact.Controller.PerHPATolerance = 0, false
		if other := hpa.Run(exact); other.ProposedReplicas != nil && *other.ProposedReplicas != e.current {
			cause.ReplicasWithout = other.ProposedReplicas
			cause.Explain(fmt.Sprintf("Without it: %d", *other.ProposedReplicas))
		}
	case metric.Rule == report.Scaled && ratio < 1 && metric.Multiplier == e.current:
		cause = diagnosis.New(catalog.RoundingHolds, report.Note, fmt.Sprintf("the ratio of %s, %s, times %s is %s, which rounds up to %d",
			Label(metric), phrase.Ratio(ratio), phrase.Count(metric.Multiplier, "pod"), phrase.Ratio(ratio*float64(metric.Multiplier)), e.current))
	default:
		return
	}
	// Among notes, this is the one that decides.
	cause.Effect = 1
	e.add(cause)
}
