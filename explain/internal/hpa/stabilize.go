package hpa

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

type direction string

const (
	scaleUp   direction = "up"
	scaleDown direction = "down"
)

// rules returns one direction of the behavior. It is empty if there is no behavior.
func (in Input) rules(towards direction) autoscalingv2.HPAScalingRules {
	if in.Spec.Behavior == nil {
		return autoscalingv2.HPAScalingRules{}
	}
	rules := in.Spec.Behavior.ScaleDown
	if towards == scaleUp {
		rules = in.Spec.Behavior.ScaleUp
	}
	return ptr.Deref(rules, autoscalingv2.HPAScalingRules{})
}

func (in Input) window(towards direction) time.Duration {
	if seconds := in.rules(towards).StabilizationWindowSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	switch {
	case towards == scaleUp:
		return 0
	case in.Spec.Behavior != nil:
		return in.Controller.DownscaleStabilization.Truncate(time.Second)
	}
	return in.Controller.DownscaleStabilization
}

// stabilize lets remembered recommendations hold the proposal back. Without a behavior
// the highest one wins outright, even above the current count.
func (in Input) stabilize(pass *report.Pass) int32 {
	current, proposal := in.Scale.Replicas, *pass.ProposedReplicas
	towards, remembered := scaleDown, in.Memory.Highest
	if in.Spec.Behavior != nil && proposal > current {
		towards, remembered = scaleUp, in.Memory.Lowest
	}
	window := in.window(towards)
	if remembered == nil || window <= remembered.Age {
		return proposal
	}
	held := max(proposal, remembered.Replicas)
	if towards == scaleUp {
		held = max(current, min(proposal, remembered.Replicas))
	} else if in.Spec.Behavior != nil {
		held = min(current, held)
	}
	if held != proposal {
		pass.Inferred = pass.Inferred || !in.Memory.FirstPass
		pass.Window = &report.Window{
			Direction: string(towards), Seconds: int64(window / time.Second), Replicas: held, Evidence: remembered.Evidence,
			AtLeast: remembered.AtLeast && in.Spec.Behavior == nil, Until: in.letsGo(towards, held, window),
		}
	}
	return held
}

// letsGo bounds the end of a hold. The status does not show the age of the holding
// recommendation, so it may be brand new unless a watch has seen otherwise.
func (in Input) letsGo(towards direction, held int32, window time.Duration) time.Time {
	if in.Now.IsZero() {
		return time.Time{}
	}
	wait := window + in.Controller.SyncPeriod
	if watched := in.Memory.Watched; watched != nil {
		last := watched.Since.Time
		for _, seen := range watched.Proposals {
			holds := towards == scaleDown && seen.Replicas >= held || towards == scaleUp && seen.Replicas <= held
			if holds && seen.Until.After(last) {
				last = seen.Until.Time
			}
		}
		// A hold that outlasts this was renewed by something unseen, such as a restart.
		if until := last.Add(wait); until.Add(in.Controller.SyncPeriod).After(in.Now) {
			return until.UTC()
		}
	}
	return in.Now.Add(wait).UTC()
}
