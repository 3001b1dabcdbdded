package hpa

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// podSums are the totals over a metric's pods, from which its arithmetic follows.
type podSums struct {
	// measured pods enter the ratio. For utilization an orphaned sample does not, having
	// no request, yet it counts among the samples.
	measured, missing, unready podSum
	ready, samples             int32
	// standIns is what the missing pods count as when the ratio is below 1.
	standIns int64
}

type podSum struct {
	pods           int32
	usage, request int64
}

func (s *podSum) add(row *report.CountedPod) {
	s.pods++
	s.request += int64(ptr.Deref(row.Request, 0))
}

// perPod computes a Resource, ContainerResource or Pods metric.
func (in Input) perPod(metric *report.Metric, reading Reading, band deadBand) (outcome, curve, *report.Failure) {
	sums, failure := in.sumPods(metric, reading)
	if failure != nil {
		return outcome{}, nil, failure
	}
	at := func(usage int64) outcome { return in.propose(metric, sums, usage, band) }
	now := at(sums.measured.usage)
	for i := range metric.Pods {
		row := &metric.Pods[i]
		if !now.secondPass || row.Group != report.Missing && row.Group != report.Unready {
			continue
		}
		switch ratio := now.measured.Ratio; {
		case row.Group == report.Missing && ratio < 1:
			row.StandIn = new(report.Milli(in.fullUse(metric, row)))
		case ratio > 1, row.Group == report.Missing && in.missingIsIdleAtOne(metric):
			row.StandIn = new(report.Milli(0))
		}
	}
	return now, at, nil
}

func (in Input) sumPods(metric *report.Metric, reading Reading) (podSums, *report.Failure) {
	if in.PodsUnknown && reading.Reported != nil {
		return in.reportedSums(metric, podSums{}, reading.Reported, reading.Reported.Replicas), nil
	}
	var sampleFailure, requestFailure *report.Failure
	metric.Pods, sampleFailure = in.group(metric, reading)
	if metric.TargetType == Utilization {
		requestFailure = in.addRequests(metric)
	}
	if OfResource(metric) {
		for i, pod := range in.Pods {
			metric.Pods[i].Containers = in.breakDown(metric, pod, reading.Samples[pod.Name])
		}
	}
	sums := in.addUp(metric)
	switch {
	case reading.Failure != nil && requestFailure != nil && (reading.Failure.Layer == report.Unreadable || reading.Failure.Layer == report.ReportedFailing):
		// Whatever the samples are, this fails the metric.
		return sums, requestFailure
	case len(in.Pods) == 0 && !in.PodsUnknown:
		return sums, in.noPods()
	case reading.Failure != nil || sampleFailure != nil:
		return sums, cmp.Or(reading.Failure, sampleFailure)
	case requestFailure != nil && (sums.samples > 0 || !in.has(release.SamplesTestedBeforeRequests)):
		return sums, requestFailure
	case sums.measured.pods == 0:
		return sums, &report.Failure{Layer: report.NoUsableSamples, Message: "no pod has a sample that counts"}
	case metric.TargetType == Utilization && sums.measured.request == 0:
		return sums, &report.Failure{Layer: report.MissingRequest, Container: metric.Container,
			Message: fmt.Sprintf("the measured pods' %s %ss add up to zero", metric.Name, Denominator(metric))}
	case reading.Reported != nil && reading.Reported.Replicas != in.Scale.Replicas:
		// The status is from before a rescale: its average was taken over the old pods.
		return in.reportedSums(metric, podSums{}, reading.Reported, reading.Reported.Replicas), nil
	case reading.Reported != nil:
		return in.reportedSums(metric, sums, reading.Reported, sums.ready), nil
	}
	return sums, nil
}

func (in Input) noPods() *report.Failure {
	return &report.Failure{Layer: report.NoPods, Message: "no pod matches the selector " + in.Scale.Selector}
}

func (in Input) addUp(metric *report.Metric) podSums {
	var sums podSums
	for i := range metric.Pods {
		switch row := &metric.Pods[i]; row.Group {
		case report.Missing:
			sums.missing.add(row)
			sums.standIns += in.fullUse(metric, row)
		case report.Unready:
			sums.unready.add(row)
		case report.Ready, report.Orphan:
			sums.samples++
			if row.Group == report.Ready {
				sums.ready++
			} else if metric.TargetType == Utilization {
				continue
			}
			sums.measured.add(row)
			sums.measured.usage += int64(ptr.Deref(row.Usage, 0))
		}
	}
	return sums
}

// reportedSums sets the usage that gives the status's own value. Where the requests are
// not known or are too small to hit a whole percent, the value is taken over 100 units a pod.
func (in Input) reportedSums(metric *report.Metric, sums podSums, reported *Reported, pods int32) podSums {
	if pods = max(pods, 1); metric.TargetType == Utilization && sums.measured.request < 100 {
		sums.measured.request = 100 * int64(pods)
	}
	average := report.CountedPod{Request: new(report.Milli(sums.measured.request / int64(pods)))}
	for range min(reported.Unmeasured, pods-1) {
		sums.missing.add(&average)
		sums.standIns += in.fullUse(metric, &average)
		sums.measured.request -= int64(*average.Request)
		pods--
		metric.InferredMissing++
	}
	sums.measured.pods, sums.ready, sums.samples = pods, pods, pods
	if metric.TargetType != Utilization {
		sums.measured.usage = reported.AverageValue.MilliValue() * int64(pods)
		return sums
	}

	sums.measured.usage = (int64(*reported.AverageUtilization)*sums.measured.request + 99) / 100
	return sums
}

// fullUse is the stand-in that keeps a pod without a sample from causing a scale-down.
func (in Input) fullUse(metric *report.Metric, row *report.CountedPod) int64 {
	if metric.TargetType != Utilization {
		return int64(metric.TargetValue)
	}
	request := int64(ptr.Deref(row.Request, 0))
	if !in.has(release.StandInReachesTarget) {
		return request
	}
	return request * int64(max(100, metric.TargetUtilization)) / 100
}

func (in Input) missingIsIdleAtOne(metric *report.Metric) bool {
	return metric.TargetType != Utilization && !in.has(release.ExactAverageLeavesMissingOut)
}

// propose is the arithmetic itself: a first ratio over the measured pods and, if some
// pods are unaccounted for, a second with stand-ins that can only damp the change.
func (in Input) propose(metric *report.Metric, sums podSums, usage int64, band deadBand) outcome {
	current, all := in.Scale.Replicas, sums.measured
	all.usage = usage
	o := outcome{measured: tally(metric, all), multiplier: sums.ready, proposal: current}
	first, ratio := o.measured.Ratio, o.measured.Ratio
	if o.secondPass = sums.missing.pods > 0 || sums.unready.pods > 0 && first > 1; o.secondPass {
		o.multiplier = sums.samples
		standIn := func(group podSum, usage int64) {
			all = podSum{all.pods + group.pods, all.usage + usage, all.request + group.request}
			o.multiplier += group.pods
		}
		switch {
		case first < 1:
			standIn(sums.missing, sums.standIns)
		case first > 1:
			standIn(sums.missing, 0)
			standIn(sums.unready, 0)
		case in.missingIsIdleAtOne(metric):
			standIn(sums.missing, 0)
		}
		o.adjusted = tally(metric, all)
		ratio = o.adjusted.Ratio
	}
	switch {
	case band.holds(ratio):
		o.rule = report.WithinTolerance
	case first < 1 && ratio > 1 || first > 1 && ratio < 1:
		o.rule = report.Reversed
	default:
		o.scaled = in.roundUp(ratio*float64(o.multiplier), release.EverythingSaturates)
		if o.secondPass && (ratio < 1 && o.scaled > current || ratio > 1 && o.scaled < current) {
			o.rule = report.Guarded
		} else {
			o.rule, o.proposal = report.Scaled, o.scaled
		}
	}
	return o
}

func tally(metric *report.Metric, sum podSum) report.Tally {
	t := report.Tally{Pods: sum.pods, Usage: report.Milli(sum.usage), Request: report.Milli(sum.request)}
	t.Average = t.Usage / report.Milli(sum.pods)
	if metric.TargetType != Utilization {
		t.Ratio = float64(t.Average) / float64(metric.TargetValue)
	} else if sum.request != 0 {
		t.Utilization = int32(sum.usage * 100 / sum.request)
		t.Ratio = float64(t.Utilization) / float64(metric.TargetUtilization)
	}
	return t
}
