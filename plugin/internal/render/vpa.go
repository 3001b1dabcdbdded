package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (p *printer) vpa(today *report.VPA) {
	shown := cmp.Or(today.WhatIf, today)
	p.verdict(&shown.Entry, &today.Entry)
	target := shown.Target
	if len(shown.Pods) > 0 {
		target += ", " + phrase.Count(len(shown.Pods), "pod")
	}
	p.text(0, target+", mode "+shown.Mode)
	p.text(0, stamp(p.source, ""), color.Faint)
	ladders := 0
	for i := range shown.Containers {
		container := &shown.Containers[i]
		if len(container.Steps) > 0 && (p.detail < bare || ladders == 0) {
			p.ladder(container, shown.Mode)
			ladders++
			continue
		}
		if i == 0 || len(shown.Containers[i-1].Steps) > 0 {
			p.gap()
		}
		text := "container " + container.Name + ": " + cmp.Or(container.Unscaled, "target "+phrase.Resources(container.Target))
		if container.NewPod != nil {
			text += "; a new pod requests " + phrase.Resources(container.NewPod.Requests)
		}
		p.text(0, text)
	}
	p.gap()
	p.fit(shown)
	switch shown.Reported.Agreement {
	case report.Agrees:
		p.text(0, "The recomputed target agrees with the status")
	case report.Differs:
		p.text(0, "The recomputed target differs: "+shown.Reported.Reason, color.FgYellow)
	}
	p.updates(shown.Pods)
	p.findings(&shown.Entry)
	p.timeline(shown.Timeline)
	p.caveats(&shown.Entry)
}

// quantity gives memory in exact bytes when everything is shown.
func (p *printer) quantity(list corev1.ResourceList, name corev1.ResourceName) string {
	value, ok := list[name]
	switch {
	case !ok:
		return "-"
	case p.detail == everything && name == corev1.ResourceMemory:
		return strconv.FormatInt(value.Value(), 10)
	}
	return phrase.Quantity(name, value)
}

func (p *printer) ladder(container *report.Container, mode string) {
	t := table{header: []string{"container " + container.Name, "CPU", "MEMORY", ""}, right: map[int]bool{1: true, 2: true}}
	row := func(mark, label string, list corev1.ResourceList, note string) {
		t.add(mark+label, p.quantity(list, corev1.ResourceCPU), p.quantity(list, corev1.ResourceMemory), note)
	}
	for _, step := range container.Steps {
		switch {
		case step.Changed && step.Stage != report.StageRecommender:
			row("* ", step.Label, step.After, step.Note)
		case step.Stage == report.StageFloor && p.detail != everything:
		case p.detail < fewerRows || step.Stage == report.StageRecommender:
			row("  ", step.Label, step.After, step.Note)
		}
	}
	if pod := container.NewPod; pod != nil {
		note := ""
		if container.Current != nil {
			note = "now " + phrase.Resources(container.Current.Requests)
		}
		if mode == string(vpav1.UpdateModeOff) {
			note = "mode Off: the recommendation is not applied"
		}
		if row("  ", "a new pod requests", pod.Requests, note); len(pod.Limits) > 0 {
			row("  ", "and is limited to", pod.Limits, limitsNote(container))
		}
	}
	if p.detail < leadOnly {
		row("  ", "lower bound", container.LowerBound, "")
		row("  ", "upper bound", container.UpperBound, "")
	}
	p.gap()
	p.table(0, t)
	if p.detail == everything && container.History != nil {
		p.text(2, fmt.Sprintf("confidence %.3g: the bounds widen as it falls, the upper one by 1 + 1/confidence", container.History.Confidence))
		for _, histogram := range container.History.Histograms {
			p.histogram(histogram)
		}
	}
}

func limitsNote(container *report.Container) string {
	if equality.Semantic.DeepEqual(container.NewPod.Limits, container.Template.Limits) {
		return "as in the template"
	}
	return "in the template's proportion; there " + phrase.Resources(container.Template.Limits)
}

// histogram draws a bar for each bucket. A mark that falls in no bucket gets a row of its own.
func (p *printer) histogram(histogram report.Histogram) {
	const longest = 40
	type row struct {
		report.Bucket
		marks []string
	}
	var rows []row
	var largest float64
	for _, bucket := range histogram.Buckets {
		rows, largest = append(rows, row{Bucket: bucket}), max(largest, bucket.Share)
	}
	for _, mark := range histogram.Marks {
		at, found := slices.BinarySearchFunc(rows, mark.At, func(r row, value report.Milli) int { return cmp.Compare(r.UpTo, value) })
		if !found {
			rows = slices.Insert(rows, at, row{Bucket: report.Bucket{UpTo: mark.At}})
		}
		rows[at].marks = append(rows[at].marks, mark.Label)
	}
	t := table{header: []string{string(histogram.Resource) + " up to", "WEIGHT", ""}, right: map[int]bool{0: true, 1: true}}
	for _, r := range rows {
		bar, share := strings.Repeat("#", int(math.Ceil(r.Share/largest*longest))), ""
		if r.Share > 0 {
			share = phrase.Percent(r.Share)
		}
		if len(r.marks) > 0 {
			bar = fmt.Sprintf("%-*s <- %s", longest, bar, strings.Join(r.marks, ", "))
		}
		t.add(phrase.Milli(string(histogram.Resource), r.UpTo), share, bar)
	}
	p.gap()
	p.table(2, t)
}

func (p *printer) fit(entry *report.VPA) {
	fit := entry.Fit
	if fit == nil {
		return
	}
	text := "The whole pod, " + phrase.Resources(fit.Requests) + ", "
	if entry.Mode == string(vpav1.UpdateModeOff) {
		text = "As recommended, the whole pod, " + phrase.Resources(fit.Requests) + ", "
	}
	switch {
	case fit.Eligible == 0:
		text += fmt.Sprintf("is allowed on none of the %d nodes that exist now", fit.Nodes)
	case fit.Fitting == 0:
		text += fmt.Sprintf("fits none of the %s that allow it", phrase.Count(fit.Eligible, "node"))
	default:
		text += fmt.Sprintf("fits %d of the %s that allow it", fit.Fitting, phrase.Count(fit.Eligible, "node"))
		if fit.RoomFor != nil && *fit.RoomFor == 0 {
			text += ", but there is no room right now"
		}
	}
	p.text(0, text)
}

func (p *printer) updates(pods []report.PodUpdate) {
	if len(pods) == 0 {
		return
	}
	type group struct {
		first, why string
		update     report.Update
		count      int
	}
	var groups []*group
	for _, pod := range pods {
		why := pod.Reason
		for _, gate := range pod.Gates {
			why += "; " + gate.Message
		}
		at := slices.IndexFunc(groups, func(g *group) bool { return g.update == pod.Update && (g.why == why || p.detail >= leadOnly) })
		if p.detail == everything || at < 0 {
			at, groups = len(groups), append(groups, &group{first: pod.Name, why: why, update: pod.Update})
		}
		groups[at].count++
	}
	t := table{header: []string{"PODS", "UPDATE", "WHY"}}
	for _, g := range groups {
		t.add(folded(g.first, g.count), string(g.update), g.why)
	}
	p.gap()
	p.table(0, t)
}
