package vpa

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Timeline lists the evictions and resizes that events still show, and the conditions' last turns.
func (c *Case) Timeline() []report.Moment {
	var moments []report.Moment
	for _, event := range c.Namespace.Events(objects.Ref{Kind: kinds.VPA.Name, Name: c.Object.Name}) {
		if _, rest, found := strings.Cut(event.Message, "evicted Pod "); found && event.Reason == "EvictedPod" {
			pod, _, _ := strings.Cut(rest, " ")
			moments = append(moments, report.Moment{Time: objects.EventTime(event).UTC(), What: "evicted pod " + pod})
		}
	}
	for _, pod := range c.Pods {
		for _, event := range c.Namespace.Events(objects.Ref{Kind: kinds.Pod.Name, Name: pod.Name}) {
			what := map[string]string{"InPlaceResizedByVPA": "resized pod ", "EvictedByVPA": "evicted pod "}[event.Reason]
			if what != "" && !slices.ContainsFunc(moments, func(m report.Moment) bool { return m.What == what+pod.Name }) {
				moments = append(moments, report.Moment{Time: objects.EventTime(event).UTC(), What: what + pod.Name})
			}
		}
	}
	for _, condition := range c.Object.Status.Conditions {
		if usual := (condition.Type == vpav1.RecommendationProvided) == (condition.Status == corev1.ConditionTrue); !usual && !condition.LastTransitionTime.IsZero() {
			moments = append(moments, report.Moment{Time: condition.LastTransitionTime.UTC(), What: fmt.Sprintf("%s turned %s", condition.Type, condition.Status)})
		}
	}
	slices.SortStableFunc(moments, func(a, b report.Moment) int { return a.Time.Compare(b.Time) })
	return moments
}
