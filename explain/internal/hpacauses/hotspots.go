package hpacauses

import (
	"fmt"
	"maps"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// load sums part of what a metric measured, to compare it with the rest.
type load struct {
	report.Tally
	rows []*report.CountedPod
}

func (l *load) add(row *report.CountedPod) {
	if row.Group == report.Ready && row.Usage != nil {
		l.rows = append(l.rows, row)
		l.count(*row.Usage, ptr.Deref(row.Request, 0))
	}
}

func (l *load) count(usage, request report.Milli) {
	l.Pods++
	l.Usage += usage
	l.Request += request
}

// ratio is NaN where there is nothing to divide by, which fails every comparison.
func (l *load) ratio(metric *report.Metric) float64 {
	onTarget := float64(metric.TargetValue) * float64(l.Pods)
	if metric.TargetType == hpa.Utilization {
		onTarget = float64(l.Request) * float64(metric.TargetUtilization) / 100
	}
	if onTarget == 0 {
		return math.NaN()
	}
	return float64(l.Usage) / onTarget
}

func (l *load) level(metric *report.Metric) string {
	tally := report.Tally{Average: l.Usage / report.Milli(max(l.Pods, 1)), Utilization: int32(l.Usage * 100 / max(l.Request, 1))}
	return value(metric, &tally)
}

func (l *load) names() string {
	all := make([]string, len(l.rows))
	for i, row := range l.rows {
		all[i] = row.Name
	}
	return phrase.Names(all)
}

// calmOnAverage reports whether a metric was measured pod by pod, and is not over its target.
func calmOnAverage(metric *report.Metric) bool {
	return metric.Failure == nil && len(metric.Pods) > 0 && !metric.FromStatus && metric.Measured.Ratio <= metric.ToleranceHigh
}

func (e *examiner) hotContainer() {
	for i := range e.pass.Metrics {
		metric := &e.pass.Metrics[i]
		if !calmOnAverage(metric) || metric.TargetType != hpa.Utilization || metric.Container != "" {
			continue
		}
		name, hot := e.hottestContainer(metric)
		if name == "" {
			continue
		}
		alone := e.WithSpec(func(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
			whole := spec.Metrics[i].Resource
			spec.Metrics[i] = autoscalingv2.MetricSpec{
				Type:              autoscalingv2.ContainerResourceMetricSourceType,
				ContainerResource: &autoscalingv2.ContainerResourceMetricSource{Name: whole.Name, Target: whole.Target, Container: name},
			}
		})
		cause := e.weigh(catalog.HotContainer, fmt.Sprintf("container %s runs at %s of its %s request, but the whole pod reads %d%% (target %d%%)",
			name, hot.level(metric), metric.Name, *metric.Utilization, metric.TargetUtilization), "On "+name+" alone", alone)
		// A small sidecar above its small request is no reason for more replicas.
		if 2*hot.Usage < metric.Measured.Usage {
			cause.Severity, cause.Effect = report.Note, 0
		}
		cause.Advice = fmt.Sprintf("Add a ContainerResource metric for %s to %s, or bring the requests in line with the usage", name, e.field("metrics"))
		e.add(cause)
		return
	}
}

// hottestContainer picks, of the containers over the target and without a metric of their own, the one that uses most.
func (e *examiner) hottestContainer(metric *report.Metric) (name string, hot load) {
	loads := map[string]*load{}
	for _, row := range metric.Pods {
		for _, container := range row.Containers {
			if row.Group == report.Ready && len(row.Containers) > 1 && container.Usage != nil && container.Request != nil {
				if loads[container.Name] == nil {
					loads[container.Name] = &load{}
				}
				loads[container.Name].count(*container.Usage, *container.Request)
			}
		}
	}
	for _, candidate := range slices.Sorted(maps.Keys(loads)) {
		watched := slices.ContainsFunc(e.pass.Metrics, func(m report.Metric) bool { return m.Name == metric.Name && m.Container == candidate })
		if l := loads[candidate]; !watched && l.ratio(metric) > metric.ToleranceHigh && l.Usage > hot.Usage {
			name, hot = candidate, *l
		}
	}
	return name, hot
}

func (e *examiner) hotPods() {
	for i := range e.pass.Metrics {
		metric := &e.pass.Metrics[i]
		if !calmOnAverage(metric) {
			continue
		}
		var hot, rest load
		hotOwners, restOwners := sets.New[objects.Ref](), sets.New[objects.Ref]()
		for at, pod := range e.Pods {
			row := &metric.Pods[at]
			if row.Group != report.Ready || slices.Contains(e.foreign, pod) {
				continue
			}
			var one load
			one.count(*row.Usage, ptr.Deref(row.Request, 0))
			// Pods always scatter around the mean, so being over the target is not enough.
			if one.ratio(metric) > max(metric.ToleranceHigh, 1.25*metric.Measured.Ratio) {
				hot.add(row)
				hotOwners.Insert(objects.Owner(pod))
			} else {
				rest.add(row)
				restOwners.Insert(objects.Owner(pod))
			}
		}
		if hot.Pods == 0 || rest.Pods == 0 {
			continue
		}
		who := hot.names()
		if owner := hotOwners.UnsortedList()[0]; len(hotOwners) == 1 && !restOwners.Has(owner) && owner.Name != "" {
			who = fmt.Sprintf("%s of %s (%s)", phrase.Count(hot.Pods, "pod"), owner, who)
		}
		stark := hot.ratio(metric) >= max(1.25, 2*rest.ratio(metric))
		cause := diagnosis.New(catalog.HotPods, diagnosis.WarningIf(stark), fmt.Sprintf("%s %s at %s and the other %s at %s, so on average %s",
			who, phrase.Pick(hot.Pods, "runs", "run"), hot.level(metric), phrase.Count(rest.Pods, "pod"), rest.level(metric), Level(metric)))
		cause.Aside, cause.Advice = true, "Even out the load. The HPA sees only the mean, and more replicas do not relieve these pods"
		e.add(cause)
		return
	}
}
