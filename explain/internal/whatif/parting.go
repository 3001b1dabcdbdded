package whatif

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// PartHPA names the first step at which two passes part, and says whether the answer differs.
func PartHPA(today, changed *report.Pass) (step string, differs bool) {
	differs = !ptr.Equal(today.ProposedReplicas, changed.ProposedReplicas) || !ptr.Equal(today.DesiredReplicas, changed.DesiredReplicas)
	consulted := func(pass *report.Pass) bool {
		return slices.ContainsFunc(pass.Metrics, func(m report.Metric) bool { return m.Measured != nil || m.Failure != nil })
	}
	switch {
	case !ptr.Equal(today.CurrentReplicas, changed.CurrentReplicas):
		return parts("the current count", replicas(today.CurrentReplicas), replicas(changed.CurrentReplicas)), differs
	case consulted(today) != consulted(changed):
		return parts("the route of the pass", string(today.Route), string(changed.Route)), differs
	case len(today.Metrics) != len(changed.Metrics):
		return parts("the number of metrics", strconv.Itoa(len(today.Metrics)), strconv.Itoa(len(changed.Metrics))), differs
	}
	for i := range today.Metrics {
		before, after := stepsOf(&today.Metrics[i]), stepsOf(&changed.Metrics[i])
		differs = differs || !ptr.Equal(today.Metrics[i].Utilization, changed.Metrics[i].Utilization) || (today.Metrics[i].Failure == nil) != (changed.Metrics[i].Failure == nil)
		for s := range min(len(before), len(after)) {
			if step == "" && before[s] != after[s] {
				step = parts(before[s].name+" of "+today.Metrics[i].Name, before[s].value, after[s].value)
			}
		}
	}
	if step == "" && !ptr.Equal(today.DesiredReplicas, changed.DesiredReplicas) {
		name := "the window"
		if limit := cmp.Or(today.Limit, changed.Limit); limit == report.LimitRate {
			name = "the rate policy"
		} else if limit != "" {
			name = string(limit)
		}
		step = parts("the count after "+name, replicas(today.DesiredReplicas), replicas(changed.DesiredReplicas))
	}
	return step, differs
}

func parts(step, today, changed string) string {
	return fmt.Sprintf("%s: %s today, %s then", step, today, changed)
}

func replicas(count *int32) string {
	if count == nil {
		return "none"
	}
	return strconv.Itoa(int(*count))
}

type step struct{ name, value string }

// stepsOf words a metric's record in the order of the computation.
func stepsOf(metric *report.Metric) []step {
	counted := len(objects.Filter(metric.Pods, func(row report.CountedPod) bool { return row.Group != report.Ignored }))
	steps := []step{{"the name", metric.Name}, {"the pods", fmt.Sprintf("%d counted", counted)}, {"the computation", "it works"}}
	if metric.Failure != nil {
		steps[2].value = "it fails (" + metric.Failure.Message + ")"
	}
	if metric.Measured == nil {
		return steps
	}
	amount := func(value report.Milli) string { return phrase.Milli(metric.Name, value) }
	target := amount(metric.TargetValue)
	if metric.TargetType == hpa.Utilization {
		target = fmt.Sprintf("%d%%", metric.TargetUtilization)
	}
	return append(steps,
		step{"the usage", amount(metric.Measured.Usage)},
		step{"the denominator", amount(metric.Measured.Request)},
		step{"the target", target},
		step{"the stand-ins", "a total of " + amount(cmp.Or(metric.Adjusted, metric.Measured).Usage)},
		step{"the tolerance test", string(metric.Rule)},
		step{"the proposal", replicas(metric.ProposedReplicas)})
}

// PartVPA names the first step at which two results part, and says whether the answer differs.
func PartVPA(today, changed *vpa.Result) (step string, differs bool) {
	for i := range changed.Containers {
		after := &changed.Containers[i]
		before := ptr.Deref(today.Container(after.Name), report.Container{})
		oldPod, newPod := ptr.Deref(before.NewPod, report.Resources{}), ptr.Deref(after.NewPod, report.Resources{})
		if vpa.Same(before.Target, after.Target) && vpa.Same(oldPod.Requests, newPod.Requests) && vpa.Same(oldPod.Limits, newPod.Limits) {
			continue
		}
		if step = partLadders(before.Steps, after.Steps); step != "" {
			return after.Name + ", " + step, true
		}
		if !vpa.Same(oldPod.Requests, newPod.Requests) {
			return parts("the requests of "+after.Name, phrase.Resources(oldPod.Requests), phrase.Resources(newPod.Requests)), true
		}
		return parts("the limits of "+after.Name, phrase.Resources(oldPod.Limits), phrase.Resources(newPod.Limits)), true
	}
	if len(today.Refusals) != len(changed.Refusals) {
		return parts("the API server's checks", phrase.Count(len(today.Refusals), "refusal"), phrase.Count(len(changed.Refusals), "refusal")), true
	}
	for i := range min(len(today.Pods), len(changed.Pods)) {
		if before, after := today.Pods[i], changed.Pods[i]; before.Update != after.Update {
			return parts("the update of "+after.Name, string(before.Update), string(after.Update)), true
		}
	}
	return "", false
}

// partLadders walks two ladders stage by stage. A stage that one lacks leaves its value as it is.
func partLadders(today, changed []report.Step) string {
	var before, after corev1.ResourceList
	for _, stage := range vpa.Stages {
		var label string
		for _, side := range []struct {
			steps []report.Step
			value *corev1.ResourceList
		}{{today, &before}, {changed, &after}} {
			if at := slices.IndexFunc(side.steps, func(s report.Step) bool { return s.Stage == stage }); at >= 0 {
				*side.value, label = side.steps[at].After, side.steps[at].Label
			}
		}
		if !vpa.Same(before, after) {
			return parts(label, phrase.Resources(before), phrase.Resources(after))
		}
	}
	return ""
}
