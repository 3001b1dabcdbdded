package render

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/fatih/color"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (p *printer) metric(metric *report.Metric, entry *report.HPA, deciding bool) {
	p.gap()
	p.text(0, heading(metric), color.Bold)
	if p.detail < leadOnly || deciding {
		p.pods(metric)
	}
	if failure := metric.Failure; failure != nil {
		p.field(either(failure.Layer == report.Unreadable, "not known", "fails"), failure.Message)
		return
	}
	first, second, last := "measured", "", metric.Measured
	if metric.FromStatus {
		first = "from the status"
	}
	sums := []string{p.sum(metric, metric.Measured)}
	if adjusted := metric.Adjusted; adjusted != nil && adjusted.Pods > metric.Measured.Pods {
		second, last, sums = either(metric.InferredMissing > 0, "inferred", "with stand-ins"), adjusted, append(sums, p.sum(metric, adjusted))
	}
	pad := len(slices.MaxFunc(sums, func(a, b string) int { return len(a) - len(b) }))
	judged := fmt.Sprintf("%-*s   ratio %s, %s the tolerance (%.2f to %.2f)", pad, sums[len(sums)-1], phrase.Ratio(last.Ratio),
		either(metric.Rule == report.WithinTolerance, "within", "outside"), metric.ToleranceLow, metric.ToleranceHigh)
	switch {
	case second != "":
		p.field(first, fmt.Sprintf("%-*s   ratio %s", pad, sums[0], phrase.Ratio(metric.Measured.Ratio)))
		p.field(second, judged)
	case *entry.CurrentReplicas == 0 || last.Pods == 0 && metric.TargetType == string(autoscalingv2.AverageValueMetricType):
		p.field(first, p.amount(metric, last.Usage)+", with no replicas to share it")
	default:
		p.field(first, judged)
	}
	p.field("proposal", p.proposal(metric, last, *entry.CurrentReplicas))
}

func perPod(metric *report.Metric) bool {
	return metric.Type != string(autoscalingv2.ObjectMetricSourceType) && metric.Type != string(autoscalingv2.ExternalMetricSourceType)
}

func heading(metric *report.Metric) string {
	name := metric.Name
	switch {
	case metric.Container != "":
		name += " of container " + metric.Container
	case metric.Object != "":
		name += " of " + metric.Object
	case metric.Type == string(autoscalingv2.ExternalMetricSourceType):
		name += " (external)"
	}
	switch autoscalingv2.MetricTargetType(metric.TargetType) {
	case autoscalingv2.UtilizationMetricType:
		of := either(metric.OfLimits, "limits", "requests")
		if slices.ContainsFunc(metric.Pods, func(pod report.CountedPod) bool { return pod.PodLevel }) {
			of = "pod-level " + of
		}
		return fmt.Sprintf("%s: target %d%% of %s", name, metric.TargetUtilization, of)
	case autoscalingv2.AverageValueMetricType:
		return fmt.Sprintf("%s: target %s per pod", name, phrase.Milli(metric.Name, metric.TargetValue))
	case autoscalingv2.ValueMetricType:
		return fmt.Sprintf("%s: target %s", name, phrase.Milli(metric.Name, metric.TargetValue))
	}
	return name
}

// amount gives memory in exact bytes when everything is shown.
func (p *printer) amount(metric *report.Metric, value report.Milli) string {
	if p.detail == everything && metric.Name == string(corev1.ResourceMemory) {
		return phrase.Milli("", value)
	}
	return phrase.Milli(metric.Name, value)
}

func (p *printer) sum(metric *report.Metric, tally *report.Tally) string {
	usage := p.amount(metric, tally.Usage)
	switch kind := autoscalingv2.MetricTargetType(metric.TargetType); {
	case kind == autoscalingv2.UtilizationMetricType && metric.FromStatus:
		return fmt.Sprintf("%d%%", tally.Utilization)
	case kind == autoscalingv2.UtilizationMetricType:
		return fmt.Sprintf("%s / %s = %d%%", usage, p.amount(metric, tally.Request), tally.Utilization)
	case kind == autoscalingv2.ValueMetricType:
		return usage
	case perPod(metric):
		return fmt.Sprintf("%s / %s = %s", usage, phrase.Count(tally.Pods, "pod"), p.amount(metric, tally.Average))
	}
	return fmt.Sprintf("%s / %s = %s", usage, phrase.Count(tally.Pods, "replica"), p.amount(metric, tally.Average))
}

func (p *printer) proposal(metric *report.Metric, tally *report.Tally, current int32) string {
	average := metric.TargetType == string(autoscalingv2.AverageValueMetricType)
	switch {
	case metric.Rule == report.WithinTolerance && *metric.ProposedReplicas != current:
		return fmt.Sprintf("status.replicas, %d", *metric.ProposedReplicas)
	case metric.Rule == report.WithinTolerance:
		return fmt.Sprintf("stay at %d", current)
	case metric.Rule == report.Reversed:
		return fmt.Sprintf("the stand-ins turn the direction round: stay at %d", current)
	case !perPod(metric) && (average || current == 0):
		return fmt.Sprintf("ceil(%s / %s) = %d", p.amount(metric, tally.Usage), p.amount(metric, metric.TargetValue), metric.Scaled)
	}
	// A rounded ratio could give another count by hand, so the fraction stands in for one that does not end.
	factor := phrase.Ratio(tally.Ratio)
	if shown, _ := strconv.ParseFloat(factor, 64); math.Abs(shown-tally.Ratio) > 1e-12 {
		switch {
		case metric.TargetUtilization > 0:
			factor = fmt.Sprintf("%d/%d", tally.Utilization, metric.TargetUtilization)
		case average:
			factor = p.amount(metric, tally.Average) + "/" + p.amount(metric, metric.TargetValue)
		default:
			factor = p.amount(metric, tally.Usage) + "/" + p.amount(metric, metric.TargetValue)
		}
	}
	text := fmt.Sprintf("ceil(%s x %s) = %d", factor, phrase.Count(metric.Multiplier, either(perPod(metric), "pod", "Ready pod")), metric.Scaled)
	switch {
	case metric.Scaled < 0:
		return text + ": the count overflows int32 on amd64"
	case metric.Rule == report.Guarded && metric.Scaled > current:
		return text + fmt.Sprintf(", which is up while the ratio says down: stay at %d", current)
	case metric.Rule == report.Guarded:
		return text + fmt.Sprintf(", which is down while the ratio says up: stay at %d", current)
	case metric.FloatError:
		return text + ", as in float64 the product is a hair above the whole number"
	}
	return text
}
