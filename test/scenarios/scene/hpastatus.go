package scene

import (
	"cmp"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Status is what the controller wrote on its last pass, in which it left the replicas alone.
type Status struct {
	// Able, Active and Limited are the reasons of the three conditions. They default to all being well.
	Able    string `json:"able"`
	Active  string `json:"active"`
	Limited string `json:"limited"`
	// Error is the message of the condition that shows a failure.
	Error string `json:"error"`
	// Since is the age of the conditions that are not at their default.
	Since metav1.Duration `json:"since"`
	// Rescaled is the age of the last rescale.
	Rescaled *metav1.Duration `json:"rescaled"`
}

func (b builder) hpaStatus(specs []autoscalingv2.MetricSpec) autoscalingv2.HorizontalPodAutoscalerStatus {
	declared := b.HPA.Status
	status := autoscalingv2.HorizontalPodAutoscalerStatus{
		CurrentReplicas: b.DeclaredReplicas(), DesiredReplicas: b.DeclaredReplicas(),
		Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{
			b.condition(autoscalingv2.AbleToScale, declared.Able, "ReadyForNewScale", !strings.HasPrefix(declared.Able, "Failed")),
			b.condition(autoscalingv2.ScalingActive, declared.Active, "ValidMetricFound", declared.Active == ""),
			b.condition(autoscalingv2.ScalingLimited, declared.Limited, "DesiredWithinRange", declared.Limited != ""),
		},
	}
	if declared.Rescaled != nil {
		status.LastScaleTime = new(b.ago(declared.Rescaled.Duration))
	}
	for i, metric := range b.HPA.Metrics {
		status.CurrentMetrics = append(status.CurrentMetrics, metric.status(specs[i]))
	}
	return status
}

func (b builder) condition(
	kind autoscalingv2.HorizontalPodAutoscalerConditionType, reason, usual string, holds bool,
) autoscalingv2.HorizontalPodAutoscalerCondition {
	condition := autoscalingv2.HorizontalPodAutoscalerCondition{
		Type: kind, Status: corev1.ConditionFalse, Reason: cmp.Or(reason, usual), LastTransitionTime: b.ago(24 * time.Hour),
	}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	if reason != "" {
		condition.LastTransitionTime = b.ago(cmp.Or(b.HPA.Status.Since.Duration, time.Hour))
	}
	if strings.HasPrefix(reason, "Failed") {
		condition.Message = b.HPA.Status.Error
	}
	return condition
}

func (m Metric) status(spec autoscalingv2.MetricSpec) (status autoscalingv2.MetricStatus) {
	var current autoscalingv2.MetricValueStatus
	switch {
	case m.Reported == nil:
		return status
	case m.Utilization != nil:
		current.AverageUtilization = new(int32(m.Reported.Value()))
	case m.AverageValue != nil:
		current.AverageValue = m.Reported
	default:
		current.Value = m.Reported
	}
	switch status.Type = spec.Type; spec.Type {
	case autoscalingv2.ResourceMetricSourceType:
		status.Resource = &autoscalingv2.ResourceMetricStatus{Name: m.Resource, Current: current}
	case autoscalingv2.ContainerResourceMetricSourceType:
		status.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{Name: m.Resource, Container: m.Container, Current: current}
	case autoscalingv2.PodsMetricSourceType:
		status.Pods = &autoscalingv2.PodsMetricStatus{Metric: spec.Pods.Metric, Current: current}
	case autoscalingv2.ObjectMetricSourceType:
		status.Object = &autoscalingv2.ObjectMetricStatus{Metric: spec.Object.Metric, DescribedObject: spec.Object.DescribedObject, Current: current}
	case autoscalingv2.ExternalMetricSourceType:
		status.External = &autoscalingv2.ExternalMetricStatus{Metric: spec.External.Metric, Current: current}
	}
	return status
}
