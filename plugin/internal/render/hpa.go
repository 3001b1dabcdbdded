package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fatih/color"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (p *printer) hpa(today *report.HPA) {
	shown := cmp.Or(today.WhatIf, today)
	p.verdict(&shown.Entry, &today.Entry)
	target, samples := shown.Target, ""
	if shown.CurrentReplicas != nil {
		target += ", " + phrase.Count(*shown.CurrentReplicas, "replica")
	}
	if shown.SampleAgeSeconds != nil {
		samples = "samples " + phrase.Seconds(*shown.SampleAgeSeconds) + " old"
	}
	p.text(0, fmt.Sprintf("%s (min %d, max %d)", target, shown.MinReplicas, shown.MaxReplicas))
	p.text(0, stamp(p.source, samples), color.Faint)
	for i := range shown.Metrics {
		if metric := &shown.Metrics[i]; metric.Measured != nil || metric.Failure != nil {
			p.metric(metric, shown, i == ptr.Deref(shown.Deciding, 0))
		}
	}
	p.decision(shown)
	p.findings(&shown.Entry)
	p.timeline(shown.Timeline)
	p.caveats(&shown.Entry)
}

func (p *printer) decision(entry *report.HPA) {
	p.gap()
	p.text(0, "Decision", color.Bold)
	p.text(2, route(&entry.Pass))
	if entry.Change == nil {
		p.text(2, comparison(entry))
	}
	for i := range entry.Metrics {
		if text := thresholds(&entry.Metrics[i], len(entry.Metrics) > 1); text != "" && (p.detail < leadOnly || i == ptr.Deref(entry.Deciding, 0)) {
			p.text(2, text)
		}
	}
}

func route(pass *report.Pass) string {
	switch pass.Route {
	case report.NoTarget, report.NoSelector, report.Ambiguous:
		return "the pass stops before it reads any metric"
	case report.Disabled:
		return "at 0 replicas no metric is read"
	case report.AboveMaximum, report.BelowMinimum:
		return fmt.Sprintf("the count is outside the bounds, so it is set to %s, %d, and no metric is read", pass.Limit, *pass.DesiredReplicas)
	case report.MetricsFailed:
		return "no metric gives a proposal, so the pass stops"
	case report.Vetoed:
		return "a metric fails and the others ask for fewer replicas, so the pass stops"
	case report.Unknown:
		return "not known: what it depends on could not be read"
	}
	steps := []string{fmt.Sprintf("metrics ask for %d", *pass.ProposedReplicas)}
	if len(pass.Metrics) > 1 {
		steps[0] += " (the largest: " + pass.Metrics[*pass.Deciding].Name + ")"
	}
	if window := pass.Window; window != nil {
		held := strconv.Itoa(int(window.Replicas))
		if window.AtLeast {
			held += " or more"
		}
		steps = append(steps, fmt.Sprintf("the %s scale-%s window makes that %s (%s)", phrase.Seconds(window.Seconds), window.Direction, held, window.Evidence))
	}
	if pass.Rate != nil {
		steps = append(steps, rate(pass.Rate, *pass.CurrentReplicas))
	} else if pass.Limit != "" {
		steps = append(steps, fmt.Sprintf("%s makes that %d", pass.Limit, *pass.DesiredReplicas))
	}
	if len(steps) == 1 {
		steps = append(steps, "no window, rate policy or bound changes that")
	}
	return strings.Join(steps, "; ")
}

func rate(rate *report.Rate, current int32) string {
	if rate.Select == "" {
		return fmt.Sprintf("one pass allows max(2 x %d, 4) = %d", current, rate.Allows)
	}
	if len(rate.Policies) == 0 {
		return fmt.Sprintf("selectPolicy %s keeps %d", rate.Select, rate.Allows)
	}
	sign := either(rate.Direction == "up", "+", "-")
	var policies []string
	for _, policy := range rate.Policies {
		step := phrase.PolicyStep(policy.Type, policy.Value)
		policies = append(policies, fmt.Sprintf("%d (%s ago) %s %s = %d", policy.Base, phrase.Seconds(policy.PeriodSeconds), sign, step, policy.Allows))
	}
	if len(policies) == 1 {
		return "the policy allows " + policies[0]
	}
	return fmt.Sprintf("the policies allow %s, and selectPolicy %s takes %d", phrase.And(policies), rate.Select, rate.Allows)
}

func comparison(entry *report.HPA) string {
	at := func(replicas, utilization *int32) string {
		if utilization == nil {
			return number(replicas)
		}
		return fmt.Sprintf("%s at %d%%", number(replicas), *utilization)
	}
	reported := entry.Reported
	ours, theirs := "recomputed a failing pass", "the controller reports "+at(reported.DesiredReplicas, reported.Utilization)
	if entry.DesiredReplicas != nil {
		var utilization *int32
		if entry.Deciding != nil {
			utilization = entry.Metrics[*entry.Deciding].Utilization
		}
		if ours = "recomputed " + at(entry.DesiredReplicas, utilization); entry.Inferred {
			ours = "inferred " + at(entry.DesiredReplicas, utilization)
		}
	}
	if reported.Failure != "" {
		theirs = "the controller reports " + reported.Failure
	}
	text := ours + ", " + theirs
	switch {
	case reported.Agreement == report.Unreported && entry.Route == report.Unknown:
		return "the HPA has no status yet"
	case reported.Agreement == report.Unreported:
		return ours + " as a first pass: the HPA has no status yet"
	case entry.Route == report.Unknown:
		return theirs
	case reported.Agreement == report.Differs:
		return text + ": they differ. Likely reason: " + reported.Reason
	case reported.Agreement == report.Borrowed:
		text += ": not an independent check, as the status is an input"
	case reported.Reason != "":
		text += ": the counts agree"
	default:
		text += ": they agree"
	}
	return strings.TrimSuffix(text+"; "+reported.Reason, "; ")
}

func thresholds(metric *report.Metric, named bool) string {
	var parts []string
	of := " of usage"
	if named || len(metric.Pods) == 0 {
		of = " of " + metric.Name
	}
	word := func(lead string, threshold *report.Threshold) {
		if threshold == nil {
			return
		}
		text := lead
		// Without the pods there are no requests to turn a percentage into an amount.
		if threshold.Utilization != nil && metric.FromStatus {
			parts = append(parts, fmt.Sprintf("%s about %d%% of %s", lead, *threshold.Utilization, metric.Name))
			return
		}
		if text += " " + phrase.Milli(metric.Name, threshold.Usage) + of; threshold.Utilization != nil {
			text += fmt.Sprintf(" (%d%%)", *threshold.Utilization)
		} else if len(metric.Pods) > 0 {
			text += " in all"
		}
		parts, of = append(parts, text), ""
	}
	if down := metric.DownBelow; down != nil && down.Utilization == nil && metric.Name != string(corev1.ResourceCPU) {
		// "90 or less" reads better than "below 90.001".
		word("down at or below", &report.Threshold{Usage: down.Usage - 1})
	} else {
		word("down below", down)
	}
	word("up from", metric.UpFrom)
	if len(parts) == 0 {
		return ""
	}
	return "it scales " + strings.Join(parts, ", and ")
}
