package intake

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// decodeHPA reads any version of an HPA as autoscaling/v2, which v2beta2 is the same as.
func decodeHPA(apiVersion string, raw []byte) (metav1.Object, error) {
	object := &autoscalingv2.HorizontalPodAutoscaler{}
	err := json.Unmarshal(raw, object)
	if version := path.Base(apiVersion); err == nil && (version == "v1" || version == "v2beta1") {
		err = upgrade(object, raw)
	}
	if err == nil && object.Spec.MaxReplicas < max(ptr.Deref(object.Spec.MinReplicas, 1), 1) {
		err = errors.New("spec.maxReplicas must be at least 1 and at least spec.minReplicas")
	}
	defaultHPA(&object.Spec)
	return object, err
}

func defaultHPA(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
	spec.MinReplicas = cmp.Or(spec.MinReplicas, new(int32(1)))
	if len(spec.Metrics) == 0 {
		spec.Metrics = []autoscalingv2.MetricSpec{upgradeSpec(cpuSpec(new(int32(80))))}
	}
	if spec.Behavior == nil {
		return
	}
	doubling := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	fill := func(rules *autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) *autoscalingv2.HPAScalingRules {
		rules = cmp.Or(rules, &autoscalingv2.HPAScalingRules{})
		if rules.SelectPolicy = cmp.Or(rules.SelectPolicy, new(autoscalingv2.MaxChangePolicySelect)); len(rules.Policies) == 0 {
			rules.Policies = policies
		}
		return rules
	}
	up := fill(spec.Behavior.ScaleUp, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, doubling)
	up.StabilizationWindowSeconds = cmp.Or(up.StabilizationWindowSeconds, new(int32(0)))
	spec.Behavior.ScaleUp, spec.Behavior.ScaleDown = up, fill(spec.Behavior.ScaleDown, doubling)
}

func cpuSpec(percent *int32) autoscalingv1.MetricSpec {
	return autoscalingv1.MetricSpec{
		Type: autoscalingv1.ResourceMetricSourceType, Resource: &autoscalingv1.ResourceMetricSource{Name: corev1.ResourceCPU, TargetAverageUtilization: percent},
	}
}

// upgrade reads the metrics of v2beta1 and v1. The latter has a field for CPU, and keeps
// all else in annotations, in the form of v2beta1.
func upgrade(object *autoscalingv2.HorizontalPodAutoscaler, raw []byte) error {
	var old struct {
		Spec struct {
			TargetCPUUtilizationPercentage *int32
			Metrics                        []autoscalingv1.MetricSpec
		}
		Status struct {
			CurrentCPUUtilizationPercentage *int32
			CurrentMetrics                  []autoscalingv1.MetricStatus
		}
	}
	stored := func(name string) json.RawMessage {
		return json.RawMessage(object.Annotations["autoscaling.alpha.kubernetes.io/"+name])
	}
	if err := cmp.Or(json.Unmarshal(raw, &old), field(stored("metrics"), &old.Spec.Metrics), field(stored("current-metrics"), &old.Status.CurrentMetrics),
		field(stored("behavior"), &object.Spec.Behavior), field(stored("conditions"), &object.Status.Conditions)); err != nil {
		return err
	}
	if percent := old.Spec.TargetCPUUtilizationPercentage; percent != nil {
		old.Spec.Metrics = append(old.Spec.Metrics, cpuSpec(percent))
	}
	if percent := old.Status.CurrentCPUUtilizationPercentage; percent != nil && len(old.Status.CurrentMetrics) == 0 {
		old.Status.CurrentMetrics = []autoscalingv1.MetricStatus{{
			Type: autoscalingv1.ResourceMetricSourceType, Resource: &autoscalingv1.ResourceMetricStatus{Name: corev1.ResourceCPU, CurrentAverageUtilization: percent},
		}}
	}
	object.Spec.Metrics, object.Status.CurrentMetrics = nil, nil
	for _, spec := range old.Spec.Metrics {
		object.Spec.Metrics = append(object.Spec.Metrics, upgradeSpec(spec))
	}
	for _, status := range old.Status.CurrentMetrics {
		// The annotation keeps the order that the spec had before CPU was moved to the end,
		// so an empty entry's position means nothing.
		if status.Type != "" || len(stored("current-metrics")) == 0 {
			object.Status.CurrentMetrics = append(object.Status.CurrentMetrics, upgradeStatus(status))
		}
	}
	return nil
}

func targetOf(utilization *int32, average, value *resource.Quantity) autoscalingv2.MetricTarget {
	switch {
	case average != nil:
		return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: average}
	case value != nil:
		return autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: value}
	}
	return autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: utilization}
}

func upgradeSpec(old autoscalingv1.MetricSpec) autoscalingv2.MetricSpec {
	spec := autoscalingv2.MetricSpec{Type: autoscalingv2.MetricSourceType(old.Type)}
	if m := old.Resource; m != nil {
		spec.Resource = &autoscalingv2.ResourceMetricSource{Name: m.Name, Target: targetOf(m.TargetAverageUtilization, m.TargetAverageValue, nil)}
	}
	if m := old.ContainerResource; m != nil {
		spec.ContainerResource = &autoscalingv2.ContainerResourceMetricSource{Name: m.Name, Container: m.Container, Target: targetOf(m.TargetAverageUtilization, m.TargetAverageValue, nil)}
	}
	if m := old.Pods; m != nil {
		spec.Pods = &autoscalingv2.PodsMetricSource{Metric: autoscalingv2.MetricIdentifier{Name: m.MetricName, Selector: m.Selector}, Target: targetOf(nil, &m.TargetAverageValue, nil)}
	}
	if m := old.Object; m != nil {
		spec.Object = &autoscalingv2.ObjectMetricSource{
			DescribedObject: autoscalingv2.CrossVersionObjectReference(m.Target),
			Metric:          autoscalingv2.MetricIdentifier{Name: m.MetricName, Selector: m.Selector}, Target: targetOf(nil, m.AverageValue, &m.TargetValue),
		}
	}
	if m := old.External; m != nil {
		spec.External = &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: m.MetricName, Selector: m.MetricSelector}, Target: targetOf(nil, m.TargetAverageValue, m.TargetValue),
		}
	}
	return spec
}

func upgradeStatus(old autoscalingv1.MetricStatus) autoscalingv2.MetricStatus {
	type current = autoscalingv2.MetricValueStatus
	status := autoscalingv2.MetricStatus{Type: autoscalingv2.MetricSourceType(old.Type)}
	if m := old.Resource; m != nil {
		status.Resource = &autoscalingv2.ResourceMetricStatus{Name: m.Name, Current: current{AverageUtilization: m.CurrentAverageUtilization, AverageValue: &m.CurrentAverageValue}}
	}
	if m := old.ContainerResource; m != nil {
		status.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{
			Name: m.Name, Container: m.Container, Current: current{AverageUtilization: m.CurrentAverageUtilization, AverageValue: &m.CurrentAverageValue},
		}
	}
	if m := old.Pods; m != nil {
		status.Pods = &autoscalingv2.PodsMetricStatus{Metric: autoscalingv2.MetricIdentifier{Name: m.MetricName}, Current: current{AverageValue: &m.CurrentAverageValue}}
	}
	if m := old.Object; m != nil {
		status.Object = &autoscalingv2.ObjectMetricStatus{Metric: autoscalingv2.MetricIdentifier{Name: m.MetricName}, Current: current{Value: &m.CurrentValue, AverageValue: m.AverageValue}}
	}
	if m := old.External; m != nil {
		status.External = &autoscalingv2.ExternalMetricStatus{Metric: autoscalingv2.MetricIdentifier{Name: m.MetricName}, Current: current{Value: &m.CurrentValue, AverageValue: m.CurrentAverageValue}}
	}
	return status
}
