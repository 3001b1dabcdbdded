package hpa

import (
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Timeline lists the rescales and the conditions' last turns. It quotes what the
// controller said then, since today's metrics cannot explain an old decision.
func (c *Case) Timeline() []report.Moment {
	var moments []report.Moment
	rescales := Rescales(c.Events)
	for _, rescale := range rescales {
		what := fmt.Sprintf("scaled to %d", rescale.Replicas)
		if reason, _, _ := strings.Cut(rescale.Reason, "("); reason != "" {
			if reason != rescale.Reason {
				reason = strings.TrimSpace(reason) + rescale.Reason[strings.LastIndex(rescale.Reason, ")")+1:]
			}
			what += ": " + reason
		}
		if rescale.Count > 1 {
			what += fmt.Sprintf(" (%d times since %s)", rescale.Count, phrase.Clock(rescale.First, c.Now))
		}
		moments = append(moments, report.Moment{Time: rescale.Last.UTC(), What: what})
	}
	if last := c.Status.LastScaleTime; last != nil && (len(rescales) == 0 || last.Sub(rescales[len(rescales)-1].Last) > 2*time.Second) {
		moments = append(moments, report.Moment{Time: last.UTC(), What: "last rescale; no event of it is left"})
	}
	for _, condition := range c.Status.Conditions {
		troubled := (condition.Status == corev1.ConditionTrue) == (condition.Type == autoscalingv2.ScalingLimited)
		if troubled && condition.Type != "ScaledToZero" && !condition.LastTransitionTime.IsZero() {
			moments = append(moments, report.Moment{
				Time: condition.LastTransitionTime.UTC(),
				What: fmt.Sprintf("%s turned %s (now %s)", condition.Type, condition.Status, condition.Reason),
			})
		}
	}
	slices.SortStableFunc(moments, func(a, b report.Moment) int { return a.Time.Compare(b.Time) })
	return moments
}
