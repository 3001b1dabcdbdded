package hpa

import (
	"fmt"
	"slices"
	"sort"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

// Memory is what the controller remembers of an HPA. It cannot be read, only bounded
// from conditions, events and lastScaleTime.
type Memory struct {
	// FirstPass is set while there is no status. The memory is then known exactly.
	FirstPass bool
	// Highest and Lowest are the extremes within the two windows. Nil means that
	// nothing shows one beyond the proposal itself.
	Highest, Lowest *Recommendation
	Rescales        []Rescale
	// Incomplete is set when the size of a recent rescale is not known.
	Incomplete bool
	Watched    *snapshot.Watched
}

// Recommendation is a remembered proposal.
type Recommendation struct {
	Replicas int32
	AtLeast  bool
	// Age is the least age that it has at the next pass.
	Age      time.Duration
	Evidence string
}

// Rescale is a change that the HPA made itself.
type Rescale struct {
	At     time.Time
	Change int32
}

// recall bounds the controller's memory.
func (in Input) recall(status Status, events []*corev1.Event) Memory {
	if !status.Written() {
		seed := &Recommendation{Replicas: in.Scale.Replicas, Evidence: "the first pass remembers the current count"}
		return Memory{FirstPass: true, Highest: seed, Lowest: seed}
	}
	var memory Memory
	memory.Highest, memory.Lowest = in.recallWindows(status)
	if in.Spec.Behavior != nil && status.LastScaleTime != nil && in.Now.Sub(status.LastScaleTime.Time) < longestPeriod {
		memory.Rescales, memory.Incomplete = in.recallRescales(status, Rescales(events))
	}
	return memory
}

func (in Input) recallWindows(status Status) (highest, lowest *Recommendation) {
	desired := status.DesiredReplicas
	if failure := status.Failure(); failure != nil {
		// A failing pass records nothing, while what was recorded before keeps ageing.
		last := &Recommendation{Replicas: in.Scale.Replicas, Evidence: "the count from before its passes began to fail"}
		if failure.Reason != "FailedGetScale" && !failure.LastTransitionTime.IsZero() {
			last.Age = max(in.Now.Sub(failure.LastTransitionTime.Time), 0)
		}
		return last, last
	}
	able := status.Condition(autoscalingv2.AbleToScale).Reason
	if able == "SucceededGetScale" {
		return nil, nil
	}
	// The last pass's stabilized count was the desired one, or lay beyond a limit.
	last := &Recommendation{Replicas: desired, Age: in.Controller.SyncPeriod, Evidence: fmt.Sprintf("its last pass chose %d", desired)}
	if able == "ScaleDownStabilized" || able == "ScaleUpStabilized" {
		last.Age, last.Evidence = 0, "its status says "+able
	}
	if able == "SucceededRescale" && len(status.CurrentMetrics) == 0 {
		// A bound correction computes nothing, so the count before it is what was remembered.
		last.Replicas = status.CurrentReplicas
		return last, last
	}
	switch status.Condition(autoscalingv2.ScalingLimited).Reason {
	case "TooManyReplicas", "ScaleUpLimit":
		last.Replicas, last.AtLeast, last.Evidence = desired+1, true, fmt.Sprintf("its last pass wanted more than %d", desired)
		if able != "ScaleUpStabilized" {
			return last, nil
		}
	case "TooFewReplicas", "ScaleDownLimit":
		last.Replicas, last.Evidence = desired-1, fmt.Sprintf("its last pass wanted fewer than %d", desired)
		if able != "ScaleDownStabilized" {
			return nil, last
		}
	}
	return last, last
}

// recallRescales rebuilds the recent rescales. An event gives the new size only, so the
// change comes from the event before it, from the status, or from a spent budget.
func (in Input) recallRescales(status Status, events []Rescaled) (rescales []Rescale, incomplete bool) {
	type sized struct {
		at       time.Time
		replicas int32
	}
	var sizes []sized
	for _, event := range events {
		if event.Count > 1 {
			sizes = append(sizes, sized{event.First, event.Replicas})
		}
		sizes = append(sizes, sized{event.Last, event.Replicas})
	}
	slices.SortStableFunc(sizes, func(a, b sized) int { return a.at.Compare(b.at) })
	lastScale := status.LastScaleTime.Time
	if len(sizes) == 0 || lastScale.Sub(sizes[len(sizes)-1].at) > 2*time.Second {
		sizes = append(sizes, sized{lastScale, status.DesiredReplicas})
	}
	rescales = make([]Rescale, len(sizes))
	for i, size := range sizes {
		rescales[i].At = size.at
		if i > 0 {
			rescales[i].Change = size.replicas - sizes[i-1].replicas
		}
	}
	if status.Condition(autoscalingv2.AbleToScale).Reason == "SucceededRescale" {
		rescales[len(rescales)-1].Change = status.DesiredReplicas - status.CurrentReplicas
	}
	in.fitSpentBudget(status, rescales)
	return rescales, slices.ContainsFunc(rescales, func(r Rescale) bool {
		return r.Change == 0 && in.Now.Sub(r.At) < max(in.longestPolicy(scaleUp), in.longestPolicy(scaleDown))
	})
}

func (in Input) longestPolicy(towards direction) time.Duration {
	var longest int32
	for _, policy := range in.rules(towards).Policies {
		longest = max(longest, policy.PeriodSeconds)
	}
	return time.Duration(longest) * time.Second
}

// fitSpentBudget sizes the least known rescale so that the policies give the limit that
// the last pass ran into.
func (in Input) fitSpentBudget(status Status, rescales []Rescale) {
	towards, sign := scaleUp, int32(1)
	switch status.Condition(autoscalingv2.ScalingLimited).Reason {
	case "ScaleDownLimit":
		towards, sign = scaleDown, -1
	case "ScaleUpLimit":
	default:
		return
	}
	// The last pass is at most one period old, and not older than its rescale.
	at := in.Now.Add(-in.Controller.SyncPeriod)
	if at.Before(status.LastScaleTime.Time) {
		at = status.LastScaleTime.Time
	}
	recent := func(r Rescale) bool { return at.Sub(r.At) < in.longestPolicy(towards) }
	loose := slices.IndexFunc(rescales, func(r Rescale) bool { return recent(r) && r.Change == 0 })
	if loose < 0 {
		loose = slices.IndexFunc(rescales, recent)
	}
	if loose < 0 || status.Failure() != nil {
		return
	}
	in = in.WithScale(status.DesiredReplicas, status.DesiredReplicas)
	in.Memory.Rescales = rescales
	recorded := rescales[loose].Change
	most := int(status.DesiredReplicas)
	if towards == scaleDown {
		most = int(in.Spec.MaxReplicas)
	}
	more := sort.Search(most+1, func(more int) bool {
		rescales[loose].Change = recorded + sign*int32(more)
		return in.rate(towards, at).Allows == status.DesiredReplicas
	})
	if rescales[loose].Change = recorded; more <= most {
		rescales[loose].Change += sign * int32(more)
	}
}
