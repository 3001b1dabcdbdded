package hpa

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// limit cuts the stabilized count to the rate and the bounds.
func (in Input) limit(pass *report.Pass, stabilized int32) {
	current, desired := in.Scale.Replicas, stabilized
	if stabilized > current {
		rate := in.rate(scaleUp, in.Now)
		ceiling, limit := pass.MaxReplicas, report.LimitMaximum
		if ceiling > rate.Allows {
			ceiling, limit = rate.Allows, report.LimitRate
		}
		if stabilized > ceiling {
			desired, pass.Limit, pass.Rate = ceiling, limit, &rate
		}
	} else if stabilized < current {
		rate := in.rate(scaleDown, in.Now)
		floor, limit := pass.MinReplicas, report.LimitMinimum
		if floor < rate.Allows {
			floor, limit = rate.Allows, report.LimitRate
		}
		if stabilized < floor {
			desired, pass.Limit, pass.Rate = floor, limit, &rate
		}
	}
	// Only a workload that wakes from zero can still be below the minimum here.
	if desired < pass.MinReplicas {
		desired, pass.Limit = pass.MinReplicas, report.LimitMinimum
	}
	pass.DesiredReplicas = &desired
	if pass.Limit != report.LimitRate {
		pass.Rate = nil
		return
	}
	for _, policy := range pass.Rate.Policies {
		pass.Inferred = pass.Inferred || policy.Base != current
	}
}

// rate gives the furthest count that a pass at that time may reach.
func (in Input) rate(towards direction, at time.Time) report.Rate {
	current := in.Scale.Replicas
	rate := report.Rate{Direction: string(towards), Allows: current}
	if in.Spec.Behavior == nil {
		if rate.Allows = 0; towards == scaleUp {
			rate.Allows = int32(min(max(2*int64(current), 4), math.MaxInt32))
		}
		return rate
	}
	rules := in.rules(towards)
	selected := ptr.Deref(rules.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if rate.Select = string(selected); selected == autoscalingv2.DisabledPolicySelect {
		return rate
	}
	takesLargest := (towards == scaleUp) != (selected == autoscalingv2.MinChangePolicySelect)
	for i, policy := range rules.Policies {
		base := in.periodStart(towards, at, time.Duration(policy.PeriodSeconds)*time.Second)
		allows := in.policyAllows(towards, policy, base)
		rate.Policies = append(rate.Policies, report.Policy{
			Type: string(policy.Type), Value: policy.Value, PeriodSeconds: policy.PeriodSeconds, Base: base, Allows: allows,
		})
		if i == 0 || takesLargest == (allows > rate.Allows) {
			rate.Allows = allows
		}
	}
	// A spent budget stops the change. It never turns it round.
	if towards == scaleUp {
		rate.Allows = max(rate.Allows, current)
	} else {
		rate.Allows = min(rate.Allows, current)
	}
	return rate
}

func (in Input) policyAllows(towards direction, policy autoscalingv2.HPAScalingPolicy, base int32) int32 {
	byPods := policy.Type == autoscalingv2.PodsScalingPolicy
	switch {
	case towards == scaleUp && byPods:
		return base + policy.Value
	case towards == scaleUp:
		return in.roundUp(float64(base)*(1+float64(policy.Value)/100), release.EverythingSaturates)
	case byPods:
		return base - policy.Value
	}
	return int32(float64(base) * (1 - float64(policy.Value)/100))
}

// periodStart undoes the HPA's own rescales within a period.
func (in Input) periodStart(towards direction, at time.Time, period time.Duration) int32 {
	base := in.Scale.Replicas
	for _, rescale := range in.Memory.Rescales {
		sameDirection := (rescale.Change > 0) == (towards == scaleUp)
		if rescale.At.After(at.Add(-period)) && (sameDirection || in.has(release.PeriodNetsBothDirections)) {
			base -= rescale.Change
		}
	}
	return base
}

// Step is a rescale to come.
type Step struct {
	After    time.Duration
	Replicas int32
}

// Steps plays a rate limit forward under a steady proposal, for a day at most. The pass
// that is already computed is the first step, if it moves.
func (in Input) Steps(pass *report.Pass) []Step {
	goal := Heading(pass)
	if pass.Window != nil {
		goal = min(max(pass.Window.Replicas, pass.MinReplicas), pass.MaxReplicas)
	}
	period := max(in.Controller.SyncPeriod, time.Second)
	start, desired := in.Now, *pass.DesiredReplicas
	in.Memory.Rescales = slices.Clone(in.Memory.Rescales)
	var steps []Step
	for range min(24*time.Hour/period, 6000) {
		if change := desired - in.Scale.Replicas; change != 0 {
			steps = append(steps, Step{in.Now.Sub(start), desired})
			in.Memory.Rescales = slices.DeleteFunc(in.Memory.Rescales, func(r Rescale) bool { return in.Now.Sub(r.At) > longestPeriod })
			in.Memory.Rescales = append(in.Memory.Rescales, Rescale{in.Now, change})
			in = in.WithScale(desired, desired)
		}
		if desired == goal || pass.Rate.Select == string(autoscalingv2.DisabledPolicySelect) {
			break
		}
		in.Now = in.Now.Add(period)
		next := report.Pass{MinReplicas: pass.MinReplicas, MaxReplicas: pass.MaxReplicas}
		in.limit(&next, goal)
		desired = *next.DesiredReplicas
	}
	return steps
}

// longestPeriod is the most that the API allows for a policy.
const longestPeriod = 30 * time.Minute
