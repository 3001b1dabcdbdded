package hpa

import (
	"math"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// whole computes an Object or External metric, which has one value for the workload.
func (in Input) whole(metric *report.Metric, reading Reading, band deadBand) (outcome, curve, *report.Failure) {
	if reading.Failure != nil {
		return outcome{}, nil, reading.Failure
	}
	total := reading.Total
	if reading.Reported != nil {
		total = in.reportedTotal(metric, reading.Reported)
	}
	if metric.TargetType == AverageValue {
		at := in.averageValue(metric, band)
		return at(total), at, nil
	}
	at := in.value(metric, band)
	now := at(total)
	if now.rule == report.Scaled && in.Scale.Replicas > 0 && len(in.Pods) == 0 && !in.PodsUnknown {
		return outcome{}, nil, in.noPods()
	}
	return now, at, nil
}

// value multiplies the ratio by the Ready pods, terminating ones included.
func (in Input) value(metric *report.Metric, band deadBand) curve {
	current := in.Scale.Replicas
	ready := int32(len(objects.Filter(in.Pods, objects.Ready)))
	if current == 0 {
		ready = 1
	} else if in.PodsUnknown {
		ready = current
	}
	return func(total int64) outcome {
		ratio := float64(total) / float64(metric.TargetValue)
		o := outcome{measured: report.Tally{Pods: ready, Usage: report.Milli(total), Ratio: ratio}, multiplier: ready}
		if current != 0 && band.holds(ratio) {
			o.rule, o.proposal = report.WithinTolerance, current
			return o
		}
		o.scaled = in.roundUp(ratio*float64(ready), release.ValueSaturates)
		o.rule, o.proposal = report.Scaled, o.scaled
		return o
	}
}

// averageValue never looks at pods: its base is status.replicas, surge included.
func (in Input) averageValue(metric *report.Metric, band deadBand) curve {
	base := in.Scale.StatusReplicas
	saturates := release.EverythingSaturates
	if metric.Object == "" {
		saturates = release.ExternalAverageSaturates
	}
	return func(total int64) outcome {
		o := outcome{measured: report.Tally{Pods: base, Usage: report.Milli(total)}, multiplier: base}
		if base != 0 {
			o.measured.Ratio = float64(total) / (float64(metric.TargetValue) * float64(base))
			o.measured.Average = report.Milli(math.Ceil(float64(total) / float64(base)))
			if band.holds(o.measured.Ratio) {
				o.rule, o.proposal = report.WithinTolerance, base
				return o
			}
		}
		o.scaled = in.roundUp(float64(total)/float64(metric.TargetValue), saturates)
		o.rule, o.proposal = report.Scaled, o.scaled
		return o
	}
}

// reportedTotal undoes the status's division. That was rounded up, so of the totals
// that fit, a whole number is the likeliest.
func (in Input) reportedTotal(metric *report.Metric, reported *Reported) int64 {
	if metric.TargetType == Value {
		return reported.Value.MilliValue()
	}
	base := int64(in.Scale.StatusReplicas)
	if reported.Replicas != in.Scale.Replicas {
		base = int64(reported.Replicas)
	}
	most := reported.AverageValue.MilliValue() * base
	if whole := most / 1000 * 1000; most-whole < base {
		return whole
	}
	return most
}
