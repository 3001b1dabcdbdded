package hpa

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// sharedWithController reports whether the controller would get the same answer as we did.
func sharedWithController(gap *snapshot.Gap) bool {
	return gap.Cause == snapshot.NotServed || gap.Cause == snapshot.NotFound || gap.Cause == snapshot.Unavailable
}

// fromStatus lets the status decide about a metric that we cannot read: a filled entry
// means that it works for the controller, and an empty one that it fails.
func (c *Case) fromStatus(index int, source metricapi.Source, gap *snapshot.Gap) Reading {
	spec := c.Spec.Metrics[index]
	value, filled := c.Status.Metric(index, spec)
	reason := "FailedGet" + string(spec.Type) + "Metric"
	active := c.Status.Condition(autoscalingv2.ScalingActive)
	blamed := c.Status.Failure() != nil && active.Reason == reason && c.concerns(active.Message, source)
	// Older releases keep the last good values through a failing pass.
	if filled && (!blamed || c.has(release.FailedPassClearsMetrics)) && c.usable(value, spec) {
		return Reading{Reported: &Reported{MetricValueStatus: value, Replicas: c.Status.CurrentReplicas}}
	}
	switch empty := !filled && index < len(c.Status.CurrentMetrics) && c.Status.CurrentMetrics[index].Type == ""; {
	case gap.Cause == snapshot.NotServed:
		return Reading{Failure: failureAt(report.NotRegistered, source, "")}
	case gap.Cause == snapshot.NotFound, gap.Cause == snapshot.Unavailable && layerOf(gap.Message) == report.NoSuchMetric:
		return Reading{Failure: failureAt(report.NoSuchMetric, source, phrase.Clip(gap.Message))}
	case gap.Cause == snapshot.Unavailable:
		return Reading{Failure: failureAt(report.APIUnavailable, source, phrase.Clip(gap.Message))}
	case blamed:
		return reportedFailure(source, active.Message)
	case empty:
		var said string
		for _, event := range c.Events {
			if event.Reason == reason && c.concerns(event.Message, source) {
				said = event.Message
			}
		}
		return reportedFailure(source, said)
	}
	return Reading{Failure: &report.Failure{Layer: report.Unreadable, Message: "it could not be read, and the status has no value for it"}}
}

// inferUnmeasured revisits the assumption that every live pod has a sample. If the controller
// kept the count at a value that would then have moved it, some pods must have had none.
func (c *Case) inferUnmeasured() {
	current := c.Scale.Replicas
	able, limited := c.Status.Condition(autoscalingv2.AbleToScale), c.Status.Condition(autoscalingv2.ScalingLimited)
	if able.Reason != "ReadyForNewScale" || limited.Reason != "DesiredWithinRange" || c.Status.DesiredReplicas != current || c.Status.CurrentReplicas != current {
		return
	}
	for i, reading := range c.Readings {
		if reading.Reported == nil {
			continue
		}
		pass := Run(c.Input)
		metric := pass.Metrics[i]
		if !PerPod(&metric) || pass.ProposedReplicas == nil || *pass.ProposedReplicas == current || *metric.ProposedReplicas != *pass.ProposedReplicas {
			continue
		}
		// Stand-ins only ever damp a change, so the fewest that cancel it can be bisected.
		most := int(metric.Measured.Pods)
		fewest := sort.Search(most, func(unmeasured int) bool {
			reading.Reported.Unmeasured = int32(unmeasured)
			return ptr.Deref(Run(c.Input).Metrics[i].ProposedReplicas, -1) == current
		})
		reading.Reported.Unmeasured = 0
		if fewest < most {
			reading.Reported.Unmeasured = int32(fewest)
			c.Notes = append(c.Notes, fmt.Sprintf("Inferred from the status: at least %s had no %s sample, or the tolerance is wider. Otherwise the controller would have asked for %d",
				phrase.Count(fewest, "live pod"), metric.Name, *metric.ProposedReplicas))
		}
	}
}

// distrustUnseenPods gives up where the status's value, with every replica assumed to count,
// falls short of a limit that the same pass ran into: pods that we cannot see made the difference.
func (c *Case) distrustUnseenPods() {
	limited := c.Status.Condition(autoscalingv2.ScalingLimited).Reason
	if !c.PodsUnknown || c.Status.Condition(autoscalingv2.AbleToScale).Reason != "ReadyForNewScale" || limited != "TooManyReplicas" && limited != "ScaleUpLimit" {
		return
	}
	if pass := Run(c.Input); pass.ProposedReplicas != nil && *pass.ProposedReplicas <= c.Status.DesiredReplicas && pass.Metrics[*pass.Deciding].FromStatus {
		c.Readings[*pass.Deciding] = Reading{Failure: &report.Failure{
			Layer: report.Unreadable, Message: fmt.Sprintf("the controller asked for more than %d, which takes more pods than replicas", c.Status.DesiredReplicas),
		}}
	}
}

// concerns reports whether an error of the controller is about this metric and not a sibling.
func (c *Case) concerns(message string, source metricapi.Source) bool {
	return len(c.Spec.Metrics) == 1 || strings.Contains(message, source.Name) ||
		!slices.ContainsFunc(c.Spec.Metrics, func(spec autoscalingv2.MetricSpec) bool {
			other, ok := metricapi.SourceOf(spec)
			return ok && other.Group == source.Group && other.Name != source.Name && strings.Contains(message, other.Name)
		})
}

// usable reports whether the status has the field that this target needs. With no
// replicas the controller divides by zero and stores garbage.
func (c *Case) usable(value autoscalingv2.MetricValueStatus, spec autoscalingv2.MetricSpec) bool {
	switch c.describe(spec).TargetType {
	case Utilization:
		return value.AverageUtilization != nil
	case AverageValue:
		return value.AverageValue != nil && value.AverageValue.Sign() >= 0 && c.Status.CurrentReplicas > 0
	}
	return value.Value != nil
}

// layerOf reads the layer out of the controller's error, whose wrapping varies by release.
func layerOf(message string) report.Layer {
	has := func(fragments ...string) bool {
		return slices.ContainsFunc(fragments, func(fragment string) bool { return strings.Contains(message, fragment) })
	}
	switch {
	case has("missing request for", "missing pod-level request"):
		return report.MissingRequest
	case has("no metrics returned from"):
		return report.EmptyAnswer
	case has("could not find the requested resource", "no custom metrics API", "no known available metric versions"):
		return report.NotRegistered
	case has("currently unable to handle", "deadline exceeded", "connection refused", "timeout"):
		return report.APIUnavailable
	case has("no such metric", "could not find the metric", "not found", "no matching metrics"):
		return report.NoSuchMetric
	}
	return report.ReportedFailing
}

func reportedFailure(source metricapi.Source, message string) Reading {
	failure := failureAt(layerOf(message), source, controllerSaid(message))
	failure.FromStatus = true
	return Reading{Failure: failure}
}

func failureAt(layer report.Layer, source metricapi.Source, detail string) *report.Failure {
	failure := &report.Failure{Layer: layer, Detail: detail, Message: "the controller's status has no value for it"}
	switch layer {
	case report.NotRegistered:
		failure.Message = source.Group + " is not registered"
	case report.APIUnavailable:
		failure.Message = source.Group + " is unavailable"
	case report.NoSuchMetric:
		failure.Message = source.Group + " has no such metric"
	case report.EmptyAnswer:
		failure.Message = source.Group + " answers with no values"
	case report.ReportedFailing:
		if strings.Contains(detail, "did not receive metrics for") {
			failure.Message = "the controller has no sample of a Ready pod"
		}
	case report.MissingRequest:
		failure.Message = "the controller reports a " + detail[max(strings.LastIndex(detail, "missing "), 0):]
	}
	return failure
}

// blameProvider recognises the fight over the external metrics API, which only one
// adapter can serve: KEDA, or another.
func (c *Case) blameProvider(source metricapi.Source, failure *report.Failure) {
	if source.Group != metricapi.ExternalGroup || failure.Layer == report.Unreadable || failure.Layer == report.NotRegistered {
		return
	}
	wantsKEDA := objects.Owner(c.Object).Kind == kinds.ScaledObject.Name ||
		source.Selector != nil && source.Selector.MatchLabels["scaledobject.keda.sh/name"] != ""
	if !wantsKEDA && strings.Contains(failure.Detail, "scaledObject name is not specified") {
		failure.Layer, failure.Message = report.OtherProvider, source.Group+" is served by KEDA, which answers only for its own HPAs"
	}
	for _, provider := range c.Namespace.Cluster().Providers {
		service := provider.Namespace + "/" + provider.Service
		if provider.Group != source.Group || wantsKEDA == strings.Contains(service, "keda") {
			continue
		}
		failure.Layer, failure.Message = report.OtherProvider, source.Group+" is served by "+service+", not by KEDA"
		if !wantsKEDA {
			failure.Message = source.Group + " is served by KEDA (" + service + "), which answers only for its own HPAs"
		}
	}
}
