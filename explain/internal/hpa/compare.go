package hpa

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Compare sets the status beside a recomputed pass, and never forces a match.
func (c *Case) Compare(pass *report.Pass) report.ReportedHPA {
	if !c.Status.Written() {
		return report.ReportedHPA{Agreement: report.Unreported}
	}
	var reported report.ReportedHPA
	failure := c.Status.Failure()
	if failure != nil {
		reported.Failure = failure.Reason
	} else {
		reported.DesiredReplicas = new(c.Status.DesiredReplicas)
	}
	if pass.Deciding != nil {
		value, _ := c.Status.Metric(*pass.Deciding, c.Spec.Metrics[*pass.Deciding])
		reported.Utilization = value.AverageUtilization
	}
	borrowed := pass.Inferred || c.CountFromStatus || pass.Route == report.Unknown ||
		slices.ContainsFunc(pass.Metrics, func(m report.Metric) bool { return m.FromStatus || m.Failure != nil && m.Failure.FromStatus })
	sameCount := ptr.Equal(reported.DesiredReplicas, pass.DesiredReplicas)
	switch moved := c.movedMetric(pass); {
	case pass.Route == report.Unknown:
		reported.Agreement = report.Borrowed
	case !sameCount:
		reported.Agreement, reported.Reason = report.Differs, c.likelyReason(pass, moved)
	case borrowed:
		reported.Agreement, reported.Reason = report.Borrowed, moved
	default:
		reported.Agreement, reported.Reason = report.Agrees, moved
	}
	return reported
}

// movedMetric names the first metric whose value is not the one in the status.
func (c *Case) movedMetric(pass *report.Pass) string {
	for i, metric := range pass.Metrics {
		value, filled := c.Status.Metric(i, c.Spec.Metrics[i])
		if !filled || metric.Measured == nil || metric.FromStatus {
			continue
		}
		ours, theirs := metric.Measured.Average, value.AverageValue
		if metric.TargetType == Value {
			ours, theirs = metric.Measured.Usage, value.Value
		}
		const differs = "%s reads %s here and %s in the status, most likely from another sample"
		switch {
		case metric.Utilization != nil && value.AverageUtilization != nil:
			if *metric.Utilization != *value.AverageUtilization {
				return fmt.Sprintf(differs, metric.Name, fmt.Sprint(*metric.Utilization, "%"), fmt.Sprint(*value.AverageUtilization, "%"))
			}
		case theirs != nil && metric.Measured.Pods > 0 && theirs.MilliValue() != int64(ours):
			return fmt.Sprintf(differs, metric.Name, phrase.Milli(metric.Name, ours), phrase.Milli(metric.Name, theirs.MilliValue()))
		}
	}
	return ""
}

func (c *Case) likelyReason(pass *report.Pass, moved string) string {
	failure := c.Status.Failure()
	switch observed := c.Status.ObservedGeneration; {
	case observed != nil && *observed < c.Object.Generation:
		return "the status is from before the last edit of the HPA"
	case failure != nil:
		return "the controller's last pass failed where ours does not: " + controllerSaid(failure.Message)
	case pass.DesiredReplicas == nil:
		return "the failure is newer than the controller's last pass, or the controller is not running"
	case c.Status.CurrentReplicas != *pass.CurrentReplicas:
		return fmt.Sprintf("the status is from a pass that began at %s", phrase.Count(c.Status.CurrentReplicas, "replica"))
	case moved != "":
		return moved
	case c.Controller.fallback.Basis == report.Assumed:
		return "a hidden flag (--tolerance, --downscale-stabilization), a change since its last pass, or a stopped controller"
	}
	return "something changed since its last pass, or the controller is not running"
}

// SampleAge is the age of the oldest sample of a pod that is measured.
func (c *Case) SampleAge(pass *report.Pass) *int64 {
	var oldest time.Time
	for i, metric := range pass.Metrics {
		for _, row := range metric.Pods {
			if taken := c.Readings[i].Samples[row.Name].Taken; row.Group == report.Ready && !taken.IsZero() && (oldest.IsZero() || taken.Before(oldest)) {
				oldest = taken
			}
		}
	}
	if oldest.IsZero() {
		return nil
	}
	return new(int64(max(c.Now.Sub(oldest), 0) / time.Second))
}
