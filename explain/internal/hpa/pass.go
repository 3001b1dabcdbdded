package hpa

import (
	"cmp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
)

// Run computes the controller's next pass.
func Run(in Input) report.Pass {
	pass, _ := run(in)
	return pass
}

// curve gives a metric's result for another total usage, all else being equal.
type curve func(usage int64) outcome

func run(in Input) (report.Pass, []curve) {
	pass := report.Pass{MinReplicas: in.minReplicas(), MaxReplicas: in.Spec.MaxReplicas, Route: in.route()}
	pass.Metrics = make([]report.Metric, len(in.Spec.Metrics))
	for i, spec := range in.Spec.Metrics {
		pass.Metrics[i] = in.describe(spec)
	}
	if in.Scale != nil {
		pass.CurrentReplicas = new(in.Scale.Replicas)
	}
	var curves []curve
	switch pass.Route {
	case report.Disabled:
		pass.DesiredReplicas = new(int32(0))
	case report.AboveMaximum:
		pass.DesiredReplicas, pass.Limit = new(pass.MaxReplicas), report.LimitMaximum
	case report.BelowMinimum:
		pass.DesiredReplicas, pass.Limit = new(pass.MinReplicas), report.LimitMinimum
	case report.ByMetrics:
		for i := range pass.Metrics {
			curves = append(curves, in.compute(&pass.Metrics[i], in.Readings[i]))
			pass.Inferred = pass.Inferred || pass.Metrics[i].InferredMissing > 0
		}
		in.merge(&pass)
		if pass.ProposedReplicas != nil {
			in.limit(&pass, in.stabilize(&pass))
		}
	}
	return pass, curves
}

// route applies the rules that come before any metric, in the controller's order.
func (in Input) route() report.Route {
	switch {
	case in.Hidden:
		return report.Unknown
	case in.Scale == nil:
		return report.NoTarget
	case in.Scale.Replicas == 0 && !in.mayWake():
		return report.Disabled
	case in.Scale.Replicas > in.Spec.MaxReplicas:
		return report.AboveMaximum
	case in.Scale.Replicas < in.minReplicas() && in.Scale.Replicas != 0:
		return report.BelowMinimum
	case in.BadSelector:
		return report.NoSelector
	case len(in.Rivals) > 0 && in.has(release.RefusesAmbiguousSelector):
		return report.Ambiguous
	}
	return report.ByMetrics
}

func (in Input) mayWake() bool {
	if !in.has(release.WakingNeedsCondition) {
		return in.minReplicas() == 0
	}
	worksAtZero := slices.ContainsFunc(in.Spec.Metrics, func(spec autoscalingv2.MetricSpec) bool {
		source, ok := metricapi.SourceOf(spec)
		return ok && !source.PerPod()
	})
	return in.Controller.ScaleToZero && in.ScaledToZero && (in.minReplicas() > 0 || worksAtZero)
}

// merge takes the largest proposal. A failing metric might have asked for more, so it
// vetoes a scale-down.
func (in Input) merge(pass *report.Pass) {
	var best int32
	var failed, unreadable bool
	for i, metric := range pass.Metrics {
		switch {
		case metric.Failure != nil && metric.Failure.Layer == report.Unreadable:
			unreadable = true
		case metric.Failure != nil:
			failed = true
		case best == 0 || *metric.ProposedReplicas > best:
			best, pass.Deciding = *metric.ProposedReplicas, new(i)
		}
	}
	switch {
	case unreadable:
		pass.Route = report.Unknown
	case pass.Deciding == nil:
		pass.Route = report.MetricsFailed
	case failed && best < in.Scale.Replicas:
		pass.Route = report.Vetoed
	default:
		pass.ProposedReplicas = new(max(best, 0))
	}
}

// Heading is where a pass leads once windows and policies have let go. A pass that
// fails leaves the count as it is.
func Heading(pass *report.Pass) int32 {
	if pass.ProposedReplicas != nil {
		return min(max(*pass.ProposedReplicas, pass.MinReplicas), pass.MaxReplicas)
	}
	return ptr.Deref(cmp.Or(pass.DesiredReplicas, pass.CurrentReplicas), 0)
}
