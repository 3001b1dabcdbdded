package hpa

import "github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"

// RunWithThresholds is Run, and also finds for each metric the usage at which the HPA
// would next move, by running that metric's arithmetic on other totals.
func RunWithThresholds(in Input) report.Pass {
	pass, curves := run(in)
	if pass.Route != report.ByMetrics && pass.Route != report.Vetoed {
		return pass
	}
	current := in.Scale.Replicas
	for i, at := range curves {
		if at == nil {
			continue
		}
		metric := &pass.Metrics[i]
		othersLetFall, othersRaise := true, false
		for j, other := range pass.Metrics {
			if j != i {
				othersLetFall = othersLetFall && other.Failure == nil && *other.ProposedReplicas < current
				othersRaise = othersRaise || other.Failure == nil && *other.ProposedReplicas > current
			}
		}
		usage := int64(metric.Measured.Usage)
		// The proposal does not rise steadily with usage when pods and replicas differ, so
		// the search walks from today's value in steps that are fine enough to miss no band.
		step := func(from int64) int64 { return max(from/100, onTarget(metric)/200, 1) }
		if falls := func(u int64) bool { return at(u).proposal < current }; othersLetFall && current > pass.MinReplicas && !falls(usage) {
			if edge, ok := walk(usage, func(u int64) int64 { return max(u-step(u), min(u, 0)) }, falls); ok {
				metric.DownBelow = threshold(metric, at, edge+1)
			}
		}
		if rises := func(u int64) bool { return at(u).proposal > current }; !othersRaise && current < pass.MaxReplicas && !rises(usage) {
			if edge, ok := walk(usage, func(u int64) int64 { return u + step(u) }, rises); ok {
				metric.UpFrom = threshold(metric, at, edge)
			}
		}
	}
	return pass
}

// onTarget is roughly the total usage at which the ratio is 1.
func onTarget(metric *report.Metric) int64 {
	if metric.TargetType == Utilization {
		return int64(metric.Measured.Request) / 100 * int64(metric.TargetUtilization)
	}
	return int64(metric.TargetValue)
}

// walk steps away from a usage until the HPA moves, then bisects for the nearest usage that moves it.
func walk(stays int64, next func(int64) int64, moves func(int64) bool) (int64, bool) {
	for range 3000 {
		further := next(stays)
		if !moves(further) {
			if further == stays {
				break
			}
			stays = further
			continue
		}
		for middle := stays + (further-stays)/2; middle != stays; middle = stays + (further-stays)/2 {
			if moves(middle) {
				further = middle
			} else {
				stays = middle
			}
		}
		return further, true
	}
	return 0, false
}

func threshold(metric *report.Metric, at curve, usage int64) *report.Threshold {
	found := &report.Threshold{Usage: report.Milli(usage)}
	if metric.TargetType == Utilization {
		found.Utilization = new(at(usage).measured.Utilization)
	}
	return found
}
