package hpa

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
)

// Status is an HPA's status, read for what it reveals of the controller's last pass.
type Status struct {
	autoscalingv2.HorizontalPodAutoscalerStatus
}

// Condition returns a condition, which is empty if the status has none of that type.
func (s Status) Condition(kind autoscalingv2.HorizontalPodAutoscalerConditionType) autoscalingv2.HorizontalPodAutoscalerCondition {
	for _, condition := range s.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return autoscalingv2.HorizontalPodAutoscalerCondition{}
}

// Written reports whether a controller has ever passed over the HPA.
func (s Status) Written() bool {
	return len(s.Conditions) > 0 || len(s.CurrentMetrics) > 0 || s.DesiredReplicas > 0
}

// Failure returns the condition at which the last pass stopped, or nil if it went through.
func (s Status) Failure() *autoscalingv2.HorizontalPodAutoscalerCondition {
	able, active := s.Condition(autoscalingv2.AbleToScale), s.Condition(autoscalingv2.ScalingActive)
	switch {
	case able.Status == corev1.ConditionFalse:
		return &able
	case able.Reason == "SucceededRescale":
		// A bound correction does not touch ScalingActive, which may be old.
		return nil
	case active.Status == corev1.ConditionFalse && active.Reason != "ScalingDisabled":
		return &active
	}
	return nil
}

// Metric returns the status's value for a metric of the spec. Entries go by position,
// but an edit or an old API server can shift them, so the name has to match too.
func (s Status) Metric(index int, spec autoscalingv2.MetricSpec) (value autoscalingv2.MetricValueStatus, filled bool) {
	source, ok := metricapi.SourceOf(spec)
	if !ok {
		return value, false
	}
	entries := s.CurrentMetrics
	if index < len(entries) {
		if entries[index].Type == "" {
			return value, false
		}
		entries = append([]autoscalingv2.MetricStatus{entries[index]}, entries...)
	}
	for _, entry := range entries {
		if name, container, current := ReadEntry(entry); entry.Type == spec.Type && name == source.Name && container == source.Container {
			return current, true
		}
	}
	return value, false
}

// ReadEntry returns the parts that the five types of status entry share.
func ReadEntry(entry autoscalingv2.MetricStatus) (name, container string, current autoscalingv2.MetricValueStatus) {
	switch {
	case entry.Resource != nil:
		return string(entry.Resource.Name), "", entry.Resource.Current
	case entry.ContainerResource != nil:
		return string(entry.ContainerResource.Name), entry.ContainerResource.Container, entry.ContainerResource.Current
	case entry.Pods != nil:
		return entry.Pods.Metric.Name, "", entry.Pods.Current
	case entry.Object != nil:
		return entry.Object.Metric.Name, "", entry.Object.Current
	case entry.External != nil:
		return entry.External.Metric.Name, "", entry.External.Current
	}
	return "", "", current
}

// Rescaled is one SuccessfulRescale event. Identical ones merge, keeping only the first
// time and the last.
type Rescaled struct {
	First, Last time.Time
	Count       int32
	Replicas    int32
	Reason      string
}

var rescaleMessage = regexp.MustCompile(`New size: (\d+); reason: ?(.*)`)

// Rescales reads an HPA's rescale events, oldest first.
func Rescales(events []*corev1.Event) []Rescaled {
	var rescales []Rescaled
	for _, event := range events {
		match := rescaleMessage.FindStringSubmatch(event.Message)
		if event.Reason != "SuccessfulRescale" || match == nil {
			continue
		}
		size, _ := strconv.ParseInt(match[1], 10, 32) // The pattern admits only digits, and an overflow saturates.
		last := objects.EventTime(event)
		rescale := Rescaled{First: last, Last: last, Count: 1, Replicas: int32(size), Reason: match[2]}
		// A combined event counts other messages too, so only its last one is known.
		if event.Count > 1 && !strings.HasPrefix(event.Message, "(combined") {
			rescale.First, rescale.Count = cmp.Or(event.FirstTimestamp.Time, last), event.Count
		}
		rescales = append(rescales, rescale)
	}
	slices.SortStableFunc(rescales, func(a, b Rescaled) int { return a.Last.Compare(b.Last) })
	return rescales
}
