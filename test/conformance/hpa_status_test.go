package conformance

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
)

// pass is the status that the real controller wrote for an HPA.
type pass struct {
	autoscalingv2.HorizontalPodAutoscalerStatus
}

func (p pass) reasons() []string {
	var reasons []string
	for _, condition := range p.Conditions {
		reasons = append(reasons, condition.Reason)
	}
	return reasons
}

func (p pass) says(reason string) bool { return slices.Contains(p.reasons(), reason) }

func (p pass) failed() bool {
	return slices.ContainsFunc(p.Conditions, func(condition autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		vital := condition.Type == autoscalingv2.AbleToScale || condition.Type == autoscalingv2.ScalingActive
		return vital && condition.Status == corev1.ConditionFalse && condition.Reason != "ScalingDisabled"
	})
}

// desired is nil for a failed pass, which leaves the field as it was.
func (p pass) desired() *int32 {
	if p.failed() {
		return nil
	}
	return &p.DesiredReplicas
}

func (p pass) utilization(metric int) *int32 {
	if metric >= len(p.CurrentMetrics) {
		return nil
	}
	switch status := p.CurrentMetrics[metric]; {
	case status.Resource != nil:
		return status.Resource.Current.AverageUtilization
	case status.ContainerResource != nil:
		return status.ContainerResource.Current.AverageUtilization
	default:
		return nil
	}
}

// corners are those that the status itself proves.
func (p pass) corners() corners {
	reached := corners{}
	mark := func(name corner, holds bool) {
		if holds {
			reached[name] = true
		}
	}
	for _, reason := range p.reasons() {
		reached[corner(reason)] = true
	}
	working := 0
	for _, status := range p.CurrentMetrics {
		if status.Type != "" {
			working++
		}
	}
	measured := p.says("ValidMetricFound")
	mark("pass failed", p.failed())
	mark("scaled up", measured && p.DesiredReplicas > p.CurrentReplicas)
	mark("scaled down", measured && p.DesiredReplicas < p.CurrentReplicas)
	mark("woke from zero", measured && p.CurrentReplicas == 0 && p.DesiredReplicas > 0)
	mark("scaled despite a failing metric", measured && working < len(p.CurrentMetrics))
	mark("scale-down vetoed", p.failed() && working > 0)
	mark("outside its bounds", !measured && p.says("SucceededRescale"))
	return reached
}
