package conformance

import (
	"fmt"
	"maps"
	"runtime"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

func (c *hpaCase) addMetrics() {
	if c.chance(2) {
		return // The API server fills in 80% of CPU.
	}
	count := oneOf(c.dice, 1, 1, 1, 1, 2, 2, 3)
	for range count {
		makeMetric := oneOf(c.dice, c.resourceMetric, c.resourceMetric, c.resourceMetric, c.resourceMetric,
			c.containerMetric, c.podsMetric, c.objectMetric, c.externalMetric)
		if c.target.replicas == 0 && c.chance(60) {
			makeMetric = oneOf(c.dice, c.objectMetric, c.externalMetric)
		}
		c.hpa.Spec.Metrics = append(c.hpa.Spec.Metrics, makeMetric())
	}
}

func (c *hpaCase) hasWorkloadWideMetric() bool {
	return slices.ContainsFunc(c.hpa.Spec.Metrics, func(metric autoscalingv2.MetricSpec) bool {
		return metric.Object != nil || metric.External != nil
	})
}

func (c *hpaCase) note(source autoscalingv2.MetricSourceType, target autoscalingv2.MetricTarget, aimed load) {
	c.corners[corner(fmt.Sprintf("%s %s", source, target.Type))] = true
	if aimed.atEdge {
		c.corners["edge of the tolerance"] = true
	}
}

// resourceTarget is the one against which these containers show the case's load.
func (c *hpaCase) resourceTarget(name corev1.ResourceName, containers ...string) autoscalingv2.MetricTarget {
	percent := c.loads[name].targetPercent
	if c.chance(75) {
		return autoscalingv2.MetricTarget{
			Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(percent)),
		}
	}
	var requested int64
	for _, each := range containers {
		requested += unitsOf(name, c.nominal[each][name])
	}
	return autoscalingv2.MetricTarget{
		Type: autoscalingv2.AverageValueMetricType, AverageValue: new(amount(name, max(1, requested*percent/100))),
	}
}

func (c *hpaCase) resourceMetric() autoscalingv2.MetricSpec {
	name := oneOf(c.dice, cpu, cpu, cpu, memory)
	source := &autoscalingv2.ResourceMetricSource{
		Name: name, Target: c.resourceTarget(name, slices.Collect(maps.Keys(c.nominal))...),
	}
	c.note(autoscalingv2.ResourceMetricSourceType, source.Target, c.loads[name])
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: source}
}

func (c *hpaCase) containerMetric() autoscalingv2.MetricSpec {
	name, of := oneOf(c.dice, cpu, cpu, memory), oneOf(c.dice, slices.Sorted(maps.Keys(c.nominal))...)
	if c.chance(6) {
		of = oneOf(c.dice, "setup", "absent")
	}
	source := &autoscalingv2.ContainerResourceMetricSource{Name: name, Container: of, Target: c.resourceTarget(name, of)}
	c.note(autoscalingv2.ContainerResourceMetricSourceType, source.Target, c.loads[name])
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ContainerResourceMetricSourceType, ContainerResource: source}
}

// series is a custom or external metric. One with a selector has a decoy beside it, which only that
// selector keeps out.
type series struct {
	id            autoscalingv2.MetricIdentifier
	wanted, decoy labels.Set
	served        bool
}

func (c *hpaCase) chooseSeries(stem string) series {
	s := series{served: !c.chance(18)}
	s.id.Name = fmt.Sprintf("%s_%s_%d", stem, c.target.name, len(c.hpa.Spec.Metrics))
	if c.chance(50) {
		// Neighbours in the namespace share this name.
		s.id.Name = stem
		s.wanted = labels.Set{"series": fmt.Sprintf("%s-%d", c.target.name, len(c.hpa.Spec.Metrics))}
		s.decoy = labels.Set{"series": "decoy"}
		s.id.Selector = &metav1.LabelSelector{MatchLabels: s.wanted}
		c.corners["metric selector"] = true
	}
	return s
}

func (c *hpaCase) addCustom(s series, value testcluster.CustomValue, milli int64) {
	value.Namespace, value.Metric = c.target.namespace, s.id.Name
	if s.served {
		value.MetricLabels, value.Value = s.wanted, *milliQuantity(milli)
		c.custom = append(c.custom, value)
	}
	if s.decoy != nil {
		value.MetricLabels, value.Value = s.decoy, resource.MustParse("1M")
		c.custom = append(c.custom, value)
	}
}

func milliQuantity(milli int64) *resource.Quantity {
	return resource.NewMilliQuantity(milli, resource.DecimalSI)
}

func (c *hpaCase) podsMetric() autoscalingv2.MetricSpec {
	s, aimed, perPod := c.chooseSeries("requests"), c.chooseLoad(), oneOf[int64](c.dice, 500, 10_000, 2_000_000)
	for _, pod := range c.pods {
		if pod.Status.Phase == corev1.PodRunning && c.chance(90) || c.chance(20) {
			value := testcluster.CustomValue{Resource: "pods", Name: pod.Name, ObjectLabels: pod.Labels}
			c.addCustom(s, value, aimed.apply(c.dice, perPod))
		}
	}
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: milliQuantity(perPod)}
	c.note(autoscalingv2.PodsMetricSourceType, target, aimed)
	return autoscalingv2.MetricSpec{
		Type: autoscalingv2.PodsMetricSourceType, Pods: &autoscalingv2.PodsMetricSource{Metric: s.id, Target: target},
	}
}

// workloadWideTarget returns a target of an Object or External metric, and the metric's value.
func (c *hpaCase) workloadWideTarget(source autoscalingv2.MetricSourceType) (autoscalingv2.MetricTarget, int64) {
	aimed, milli := c.chooseLoad(), oneOf[int64](c.dice, 500, 30_000, 1_000_000)
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: milliQuantity(milli)}
	if c.chance(50) {
		target = autoscalingv2.MetricTarget{
			Type: autoscalingv2.AverageValueMetricType, AverageValue: milliQuantity(milli),
		}
		milli *= int64(max(1, c.target.statusReplicas))
	}
	// What a count beyond 32 bits wraps to depends on the processor, and the plugin follows amd64.
	if runtime.GOARCH == "amd64" && c.chance(3) {
		c.corners["count beyond 32 bits"] = true
		return target, milli * 1e10
	}
	c.note(source, target, aimed)
	return target, aimed.apply(c.dice, milli)
}

func (c *hpaCase) objectMetric() autoscalingv2.MetricSpec {
	type kind struct{ apiVersion, name, resource string }
	described := oneOf(c.dice,
		kind{"v1", "Service", "services"},
		kind{"networking.k8s.io/v1", "Ingress", "ingresses.networking.k8s.io"},
		kind{"example.com/v1", "Widget", "widgets.example.com"},
		kind{"v1", "Namespace", "namespaces"},
	)
	value := testcluster.CustomValue{Resource: described.resource, Name: c.target.name}
	if described.name == "Namespace" {
		value.Name = c.target.namespace // The controller ignores the name in the reference.
	}
	s := c.chooseSeries("hits")
	target, milli := c.workloadWideTarget(autoscalingv2.ObjectMetricSourceType)
	c.addCustom(s, value, milli)
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ObjectMetricSourceType, Object: &autoscalingv2.ObjectMetricSource{
		DescribedObject: autoscalingv2.CrossVersionObjectReference{
			APIVersion: described.apiVersion, Kind: described.name, Name: c.target.name,
		},
		Metric: s.id,
		Target: target,
	}}
}

func (c *hpaCase) externalMetric() autoscalingv2.MetricSpec {
	s := c.chooseSeries(oneOf(c.dice, "queue", "QueueDepth"))
	target, milli := c.workloadWideTarget(autoscalingv2.ExternalMetricSourceType)
	add := func(seriesLabels labels.Set, milli int64) {
		c.external = append(c.external, testcluster.ExternalValue{
			Namespace: c.target.namespace, Metric: s.id.Name, Labels: seriesLabels, Value: *milliQuantity(milli),
		})
	}
	if s.served {
		share := c.Int64N(milli + 1)
		add(labels.Merge(s.wanted, labels.Set{"shard": "a"}), share)
		add(labels.Merge(s.wanted, labels.Set{"shard": "b"}), milli-share)
	}
	if s.decoy != nil {
		add(s.decoy, 1e9)
	}
	return autoscalingv2.MetricSpec{
		Type:     autoscalingv2.ExternalMetricSourceType,
		External: &autoscalingv2.ExternalMetricSource{Metric: s.id, Target: target},
	}
}
