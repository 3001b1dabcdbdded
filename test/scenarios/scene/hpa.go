package scene

import (
	"cmp"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// HPA is a HorizontalPodAutoscaler, with the values that its metrics read.
type HPA struct {
	// Name defaults to the workload's, and Target, as Kind/name, to the workload.
	Name   string `json:"name"`
	Target string `json:"target"`
	// TargetAPIVersion overrides the right one for the target's kind.
	TargetAPIVersion string `json:"targetAPIVersion"`
	// ScaledObject names the KEDA object that owns the HPA.
	ScaledObject string `json:"scaledObject"`

	Min      int32                                          `json:"min"`
	Max      int32                                          `json:"max"`
	Metrics  []Metric                                       `json:"metrics"`
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`
	// Status goes into dumps only. On a cluster the controller writes its own.
	Status *Status `json:"status"`
}

// Metric has one of Resource, Pods, Object and External, and one kind of target.
type Metric struct {
	Resource  corev1.ResourceName `json:"resource"`
	Container string              `json:"container"`
	Pods      string              `json:"pods"`
	// Object is a metric of the Service that is named like the workload.
	Object   string `json:"object"`
	External string `json:"external"`

	Utilization  *int32             `json:"utilization"`
	AverageValue *resource.Quantity `json:"averageValue"`
	Value        *resource.Quantity `json:"value"`

	// Reads is what the adapter serves, for each Ready pod in the case of Pods. Without it, the
	// adapter has no such metric.
	Reads *resource.Quantity `json:"reads"`
	// Reported is the value in the status, in the terms of the target. Without it, the entry is empty.
	Reported *resource.Quantity `json:"reported"`
}

func (b builder) addHPA() {
	target := reference(cmp.Or(b.HPA.Target, b.Kind+"/"+b.Name))
	target.APIVersion = cmp.Or(b.HPA.TargetAPIVersion, target.APIVersion)
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   typeOf("HorizontalPodAutoscaler"),
		ObjectMeta: b.meta("HorizontalPodAutoscaler", cmp.Or(b.HPA.Name, b.Name)),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
			MinReplicas:    new(cmp.Or(b.HPA.Min, 1)),
			MaxReplicas:    b.HPA.Max,
			Behavior:       b.HPA.Behavior,
		},
	}
	hpa.CreationTimestamp = b.ago(longAgo - time.Hour)
	if b.HPA.ScaledObject != "" {
		hpa.OwnerReferences = ownedBy("ScaledObject/" + b.HPA.ScaledObject)
	}
	for _, metric := range b.HPA.Metrics {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, b.metricSpec(metric))
		b.addWholeMetric(metric)
	}
	if b.HPA.Status != nil {
		hpa.Status = b.hpaStatus(hpa.Spec.Metrics)
	}
	b.add(hpa)
}

// externalLabels are those by which KEDA's HPAs select their metrics.
func (h HPA) externalLabels() labels.Set {
	if h.ScaledObject == "" {
		return nil
	}
	return labels.Set{"scaledobject.keda.sh/name": h.ScaledObject}
}

func (m Metric) target() autoscalingv2.MetricTarget {
	switch {
	case m.Utilization != nil:
		return autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: m.Utilization}
	case m.AverageValue != nil:
		return autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: m.AverageValue}
	}
	return autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: m.Value}
}

func (b builder) metricSpec(m Metric) (spec autoscalingv2.MetricSpec) {
	switch {
	case m.Container != "":
		spec.Type = autoscalingv2.ContainerResourceMetricSourceType
		spec.ContainerResource = &autoscalingv2.ContainerResourceMetricSource{Name: m.Resource, Container: m.Container, Target: m.target()}
	case m.Resource != "":
		spec.Type = autoscalingv2.ResourceMetricSourceType
		spec.Resource = &autoscalingv2.ResourceMetricSource{Name: m.Resource, Target: m.target()}
	case m.Pods != "":
		spec.Type = autoscalingv2.PodsMetricSourceType
		spec.Pods = &autoscalingv2.PodsMetricSource{Metric: autoscalingv2.MetricIdentifier{Name: m.Pods}, Target: m.target()}
	case m.Object != "":
		spec.Type = autoscalingv2.ObjectMetricSourceType
		spec.Object = &autoscalingv2.ObjectMetricSource{
			DescribedObject: autoscalingv2.CrossVersionObjectReference{APIVersion: "v1", Kind: "Service", Name: b.Name},
			Metric:          autoscalingv2.MetricIdentifier{Name: m.Object}, Target: m.target(),
		}
	default:
		spec.Type = autoscalingv2.ExternalMetricSourceType
		spec.External = &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: m.External, Selector: metav1.SetAsLabelSelector(b.HPA.externalLabels())},
			Target: m.target(),
		}
	}
	return spec
}

// addWholeMetric serves a metric that has one value for the whole workload.
func (b builder) addWholeMetric(m Metric) {
	switch {
	case m.Reads == nil:
	case m.Object != "":
		b.world.Custom = append(b.world.Custom, testcluster.CustomValue{
			Namespace: b.Namespace, Resource: "services", Name: b.Name, Metric: m.Object, Value: *m.Reads,
		})
	case m.External != "":
		b.world.External = append(b.world.External, testcluster.ExternalValue{
			Namespace: b.Namespace, Metric: m.External, Labels: b.HPA.externalLabels(), Value: *m.Reads,
		})
	}
}

func (b builder) addPodsMetrics(pod *corev1.Pod) {
	for _, m := range b.HPA.Metrics {
		if m.Pods != "" && m.Reads != nil {
			b.world.Custom = append(b.world.Custom, testcluster.CustomValue{
				Namespace: b.Namespace, Resource: "pods", Name: pod.Name, ObjectLabels: pod.Labels, Metric: m.Pods, Value: *m.Reads,
			})
		}
	}
}
