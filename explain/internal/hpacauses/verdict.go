package hpacauses

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Action words what the pass does, as the verb phrase of a verdict. A what-if is conditional.
func Action(pass *report.Pass, whatIf bool) string {
	verb := func(fact, conditional string) string {
		if whatIf {
			return "would " + conditional
		}
		return fact
	}
	if pass.Route == report.Unknown {
		return "cannot be recomputed"
	}
	if pass.CurrentReplicas == nil {
		return verb("cannot scale", "not scale")
	}
	current := *pass.CurrentReplicas
	replicas := phrase.Count(current, "replica")
	switch desired := pass.DesiredReplicas; {
	case pass.Route == report.Vetoed:
		return verb("cannot", "not") + " scale down from " + replicas
	case desired == nil:
		return verb("is", "be") + " stuck at " + replicas
	case pass.Route == report.Disabled:
		return verb("does", "do") + " nothing"
	case *desired > current && pass.Window != nil && pass.Window.AtLeast && pass.Limit == "":
		return fmt.Sprintf("%s up from %d to at least %d replicas", verb("scales", "scale"), current, *desired)
	case *desired > current:
		return fmt.Sprintf("%s up from %d to %d replicas", verb("scales", "scale"), current, *desired)
	case *desired < current:
		return fmt.Sprintf("%s down from %d to %s", verb("scales", "scale"), current, phrase.Count(*desired, "replica"))
	case whatIf && pass.Window != nil && hpa.Heading(pass) != current:
		return fmt.Sprintf("would go from %d to %s", current, phrase.Count(hpa.Heading(pass), "replica"))
	}
	return verb("holds", "hold") + " at " + replicas
}

// Calm words the cause of a pass that nothing is wrong with.
func Calm(c *hpa.Case, pass *report.Pass) string {
	switch pass.Route {
	case report.Unknown:
		return unknown(c)
	case report.Disabled:
		return c.Target.String() + " is at 0 replicas, and KEDA wakes it when a trigger turns active"
	case report.AboveMaximum:
		return fmt.Sprintf("that is above maxReplicas %d, whatever the metrics say", pass.MaxReplicas)
	case report.BelowMinimum:
		return fmt.Sprintf("that is below minReplicas %d, whatever the metrics say", pass.MinReplicas)
	}
	if pass.ProposedReplicas == nil {
		return "no metric gives a proposal"
	}
	metric := &pass.Metrics[*pass.Deciding]
	return Level(metric) + outcomeOf(metric, pass)
}

func unknown(c *hpa.Case) string {
	cause := "nothing could be read"
	if len(c.Gaps) > 0 {
		gap := c.Gaps[0]
		cause, _, _ = strings.Cut(gap.Message, "): ")
		cause = "could not read " + cause + ")"
	}
	if c.Status.Written() && c.Status.Failure() == nil {
		return cause + fmt.Sprintf("; the controller reports %d", c.Status.DesiredReplicas)
	}
	return cause
}

func outcomeOf(metric *report.Metric, pass *report.Pass) string {
	if metric.InferredMissing > 0 {
		return ", so pods without a sample seem to count too (inferred)"
	}
	var text string
	if adjusted := metric.Adjusted; adjusted != nil && adjusted.Pods > metric.Measured.Pods {
		text = fmt.Sprintf(", or %s counting %s", value(metric, adjusted), phrase.Count(adjusted.Pods-metric.Measured.Pods, "unready or unmeasured pod"))
	}
	switch proposal := *pass.ProposedReplicas; {
	case proposal < pass.MinReplicas:
		return text + fmt.Sprintf(", which asks for %d, and minReplicas is %d", proposal, pass.MinReplicas)
	case metric.Rule == report.WithinTolerance && finalRatio(metric) != 1:
		return text + ", within the " + tolerance(metric) + " tolerance"
	case metric.Rule == report.Scaled && proposal == *pass.CurrentReplicas && metric.Multiplier != proposal && metric.Multiplier > 0:
		return text + fmt.Sprintf(" over %s, which asks for these %d", phrase.Count(metric.Multiplier, "pod"), proposal)
	case metric.Rule == report.Scaled && proposal == *pass.CurrentReplicas:
		return text + fmt.Sprintf(", which rounds up to the same %d", proposal)
	}
	return text
}

// Label names a metric, with its container or its object.
func Label(metric *report.Metric) string {
	if of := cmp.Or(metric.Container, metric.Object); of != "" {
		return metric.Name + " of " + of
	}
	return metric.Name
}

// Level words where a metric stands: "cpu is at 86% (target 80%)".
func Level(metric *report.Metric) string {
	switch {
	case metric.OfLimits:
		return fmt.Sprintf("%s is at %s of limits (target %d%%)", Label(metric), value(metric, metric.Measured), metric.TargetUtilization)
	case slices.ContainsFunc(metric.Pods, func(row report.CountedPod) bool { return row.PodLevel }):
		return fmt.Sprintf("%s is at %s of the pod-level request (target %d%%)", Label(metric), value(metric, metric.Measured), metric.TargetUtilization)
	case metric.TargetType == hpa.Utilization:
		return fmt.Sprintf("%s is at %s (target %d%%)", Label(metric), value(metric, metric.Measured), metric.TargetUtilization)
	case metric.TargetType == hpa.AverageValue && !hpa.PerPod(metric):
		return fmt.Sprintf("%s is %s (target %s per pod)", Label(metric), phrase.Milli(metric.Name, metric.Measured.Usage), phrase.Milli(metric.Name, metric.TargetValue))
	}
	return fmt.Sprintf("%s is %s (target %s)", Label(metric), value(metric, metric.Measured), phrase.Milli(metric.Name, metric.TargetValue))
}

func value(metric *report.Metric, tally *report.Tally) string {
	switch metric.TargetType {
	case hpa.Utilization:
		return fmt.Sprintf("%d%%", tally.Utilization)
	case hpa.AverageValue:
		return phrase.Milli(metric.Name, tally.Average) + " per pod"
	}
	return phrase.Milli(metric.Name, tally.Usage)
}

// finalRatio is the ratio that was tested against the tolerance.
func finalRatio(metric *report.Metric) float64 { return cmp.Or(metric.Adjusted, metric.Measured).Ratio }

func tolerance(metric *report.Metric) string {
	if finalRatio(metric) > 1 {
		return phrase.Percent(metric.ToleranceHigh - 1)
	}
	return phrase.Percent(1 - metric.ToleranceLow)
}

// demand words what the metrics ask for: "cpu at 160% (target 80%) asks for 12".
func (e *examiner) demand() string {
	metric := e.deciding()
	level := strings.TrimPrefix(strings.TrimPrefix(Level(metric), Label(metric)+" is "), "at ")
	return fmt.Sprintf("%s at %s asks for %d", Label(metric), level, *e.pass.ProposedReplicas)
}
