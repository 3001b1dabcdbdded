package hpa

import (
	"cmp"
	"math"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
)

// The kinds of target, as report.Metric names them.
const (
	Utilization  = string(autoscalingv2.UtilizationMetricType)
	AverageValue = string(autoscalingv2.AverageValueMetricType)
	Value        = string(autoscalingv2.ValueMetricType)
)

// outcome is what a metric's arithmetic gives for one total usage.
type outcome struct {
	measured, adjusted report.Tally
	secondPass         bool
	multiplier, scaled int32
	rule               report.Rule
	proposal           int32
}

// describe names a metric and picks its target. Only an Object metric reads target.type.
func (in Input) describe(spec autoscalingv2.MetricSpec) report.Metric {
	metric := report.Metric{Name: string(spec.Type), Type: string(spec.Type)}
	source, ok := metricapi.SourceOf(spec)
	if !ok {
		return metric
	}
	metric.Name, metric.Container = source.Name, source.Container
	target := *source.Target
	if source.Object != nil {
		metric.Object = source.Object.Kind + "/" + source.Object.Name
		if target.Type != autoscalingv2.AverageValueMetricType {
			target.AverageValue = nil
		}
		if target.Type != autoscalingv2.ValueMetricType {
			target.Value = nil
		}
	}
	switch {
	case target.AverageValue != nil:
		metric.TargetType, metric.TargetValue = AverageValue, report.Milli(target.AverageValue.MilliValue())
	case target.AverageUtilization != nil && source.Group == metricapi.ResourceGroup:
		metric.TargetType, metric.TargetUtilization, metric.OfLimits = Utilization, *target.AverageUtilization, in.OfLimits
	case target.Value != nil && !source.PerPod():
		metric.TargetType, metric.TargetValue = Value, report.Milli(target.Value.MilliValue())
	}
	return metric
}

// PerPod reports whether a metric is averaged over pods.
func PerPod(metric *report.Metric) bool {
	return metric.Type != string(autoscalingv2.ObjectMetricSourceType) && metric.Type != string(autoscalingv2.ExternalMetricSourceType)
}

// OfResource reports whether a metric comes from the resource metrics API.
func OfResource(metric *report.Metric) bool {
	return PerPod(metric) && metric.Type != string(autoscalingv2.PodsMetricSourceType)
}

// compute fills in a metric's record. The curve is nil if the metric fails.
func (in Input) compute(metric *report.Metric, reading Reading) curve {
	if metric.TargetUtilization <= 0 && metric.TargetValue <= 0 {
		metric.Failure = &report.Failure{Layer: report.InvalidSpec, Message: "its type or target is not one that this controller can use"}
		return nil
	}

	band := in.deadBand()
	var at curve
	var now outcome
	if PerPod(metric) {
		now, at, metric.Failure = in.perPod(metric, reading, band)
	} else {
		now, at, metric.Failure = in.whole(metric, reading, band)
	}
	metric.FromStatus = reading.Reported != nil
	if metric.Failure != nil {
		return nil
	}
	metric.ToleranceLow, metric.ToleranceHigh = 1-band.down, 1+band.up
	metric.Measured, metric.Multiplier, metric.Scaled = &now.measured, now.multiplier, now.scaled
	metric.Rule, metric.ProposedReplicas = now.rule, &now.proposal
	if now.secondPass {
		metric.Adjusted = &now.adjusted
	}
	product := cmp.Or(metric.Adjusted, metric.Measured).Ratio * float64(now.multiplier)
	metric.FloatError = now.scaled > 0 && product > float64(now.scaled-1) && product-float64(now.scaled-1) < 1e-12*product
	if metric.TargetType == Utilization {
		metric.Utilization = &now.measured.Utilization
	}
	return at
}

// deadBand is the range of ratios in which nothing scales.
type deadBand struct {
	down, up float64
	interval bool
}

func (in Input) deadBand() deadBand {
	band := deadBand{down: in.Controller.Tolerance, up: in.Controller.Tolerance, interval: in.has(release.ToleranceIsInterval)}
	if down, up := storedTolerances(in.Spec.Behavior); in.Controller.PerHPATolerance {
		if down != nil {
			band.down = down.AsApproximateFloat64()
		}
		if up != nil {
			band.up = up.AsApproximateFloat64()
		}
	}
	return band
}

func storedTolerances(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) (down, up *resource.Quantity) {
	if behavior != nil && behavior.ScaleDown != nil {
		down = behavior.ScaleDown.Tolerance
	}
	if behavior != nil && behavior.ScaleUp != nil {
		up = behavior.ScaleUp.Tolerance
	}
	return down, up
}

// holds has two forms that differ at the edge: in float64, |1 - 1.1| is above 0.1.
func (b deadBand) holds(ratio float64) bool {
	if b.interval {
		return 1-b.down <= ratio && ratio <= 1+b.up
	}
	return math.Abs(1-ratio) <= b.up
}

// roundUp converts as the controller does. Where it does not saturate, a count beyond
// int32 wraps to the lowest one, as it does on amd64.
func (in Input) roundUp(count float64, saturates release.Rule) int32 {
	count = math.Ceil(count)
	switch {
	case count > math.MaxInt32 && in.has(saturates):
		return math.MaxInt32
	case count > math.MaxInt32 || count < math.MinInt32:
		return math.MinInt32
	}
	return int32(count)
}
