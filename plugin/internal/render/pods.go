package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// podGroup is the pods that a metric treats alike.
type podGroup struct {
	report.CountedPod
	count     int
	countedAs string
}

func (p *printer) pods(metric *report.Metric) {
	failsAtAPI := metric.Failure != nil && !slices.ContainsFunc(metric.Pods, func(pod report.CountedPod) bool { return pod.Usage != nil })
	if len(metric.Pods) == 0 || failsAtAPI && p.detail != everything {
		return
	}
	t := table{header: []string{"PODS", "STATE", "USAGE", "REQUEST", "COUNTED AS"}, right: map[int]bool{2: true, 3: true}}
	if metric.OfLimits {
		t.header[3] = "LIMIT"
	}
	cell := func(value *report.Milli) string {
		if value == nil {
			return "-"
		}
		return p.amount(metric, *value)
	}
	for _, group := range p.fold(metric) {
		if group.Group == report.Ignored {
			group.Request = nil
		}
		t.add(folded(group.Name, group.count), group.State, cell(group.Usage), cell(group.Request), group.countedAs)
		if p.detail == everything || p.detail == usual && group.Group == report.Ready && len(group.Containers) > 1 && len(group.Containers) < 5 {
			for _, container := range group.Containers {
				t.add("  "+cmp.Or(container.Name, `""`), "", cell(container.Usage), cell(container.Request), "")
			}
		}
	}
	if metric.TargetUtilization == 0 {
		for i, row := range t.rows {
			t.rows[i] = slices.Delete(row, 3, 4)
		}
		t.header, t.right = slices.Delete(t.header, 3, 4), map[int]bool{2: true}
	}
	if p.table(2, t); p.detail <= usual {
		p.gap()
	}
}

// fold adds up the pods that are treated alike, except that a few remarkable ones keep their own rows.
func (p *printer) fold(metric *report.Metric) []*podGroup {
	type key struct{ state, countedAs, name string }
	keyOf := func(pod *report.CountedPod) key { return key{pod.State, p.countedAs(metric, pod), ""} }
	counts := map[key]int{}
	for i := range metric.Pods {
		counts[keyOf(&metric.Pods[i])]++
	}
	var groups []*podGroup
	byKey := map[key]*podGroup{}
	for i, pod := range metric.Pods {
		k := keyOf(&metric.Pods[i])
		if p.detail == everything || p.detail == usual && pod.Group != report.Ready && counts[k] <= 2 {
			k.name = pod.Name
		} else if p.detail >= bare {
			k.state = ""
		}
		group := byKey[k]
		if group == nil {
			group = &podGroup{CountedPod: report.CountedPod{Name: pod.Name, State: pod.State, Group: pod.Group}, countedAs: k.countedAs}
			byKey[k], groups = group, append(groups, group)
		}
		if group.State != pod.State {
			group.State = "various"
		}
		group.count, group.Usage, group.Request = group.count+1, plus(group.Usage, pod.Usage), plus(group.Request, pod.Request)
		for _, container := range pod.Containers {
			at := slices.IndexFunc(group.Containers, func(c report.CountedContainer) bool { return c.Name == container.Name })
			if at < 0 {
				at, group.Containers = len(group.Containers), append(group.Containers, report.CountedContainer{Name: container.Name})
			}
			sum := &group.Containers[at]
			sum.Usage, sum.Request = plus(sum.Usage, container.Usage), plus(sum.Request, container.Request)
		}
	}
	order := []report.Group{report.Ready, report.Missing, report.Unready, report.Orphan, report.Ignored}
	slices.SortStableFunc(groups, func(a, b *podGroup) int { return slices.Index(order, a.Group) - slices.Index(order, b.Group) })
	return groups
}

func plus(a, b *report.Milli) *report.Milli {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

func (p *printer) countedAs(metric *report.Metric, pod *report.CountedPod) string {
	switch {
	case metric.TargetUtilization > 0 && pod.Request == nil && pod.Group != report.Orphan:
		return "fails the metric: no " + either(metric.OfLimits, "limit", "request")
	case pod.Group == report.Ignored:
		return "ignored"
	case pod.Group == report.Ready && metric.FromStatus:
		return "its sample could not be read"
	case pod.Group == report.Ready:
		return "measured"
	case pod.Group == report.Orphan && metric.TargetUtilization == 0:
		return "measured: " + pod.Reason
	case pod.StandIn == nil:
		return "left out: " + pod.Reason
	case *pod.StandIn == 0 && metric.Measured.Ratio >= 1:
		return "idle: " + pod.Reason
	case metric.TargetUtilization == 0:
		return "the target: " + pod.Reason
	case *pod.StandIn > *pod.Request:
		return fmt.Sprintf("%d%% of its request: %s", metric.TargetUtilization, pod.Reason)
	}
	return "100% of its request: " + pod.Reason
}
