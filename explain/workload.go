package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpacauses"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// story tells what all of a workload's autoscalers do together. The worst verdict leads.
func (w *world) story(workload Workload, result *report.Report) *report.Workload {
	story := &report.Workload{Kind: workload.Kind, Entry: report.Entry{Namespace: workload.Namespace, Name: workload.Name}}
	var verdicts []string
	var causes []diagnosis.Cause
	tell := func(kind string, entry *report.Entry) {
		verdict := kind + " " + entry.Name + strings.TrimSuffix(strings.TrimPrefix(entry.Summary, kind+" "+entry.Namespace+"/"+entry.Name), ".")
		verdicts = append(verdicts, verdict)
		for i, finding := range entry.Findings {
			conflict := finding.ID == string(catalog.HPAVPAConflict)
			switch {
			case conflict && slices.ContainsFunc(causes, func(c diagnosis.Cause) bool { return c.ID == finding.ID }):
			case i == 0 && entry.Severity != report.OK:
				causes = append(causes, diagnosis.Cause{Finding: finding, Headline: verdict})
			case conflict:
				causes = append(causes, diagnosis.Cause{Finding: finding, Headline: finding.Message})
			}
		}
	}
	for _, entry := range result.HPAs {
		tell("HPA", &cmp.Or(entry.WhatIf, entry).Entry)
	}
	for _, entry := range result.VPAs {
		tell("VPA", &cmp.Or(entry.WhatIf, entry).Entry)
	}
	for _, object := range w.index.In(workload.Namespace).ScaledObjects {
		if ref := object.Spec.ScaleTargetRef; ref.Name == workload.Name && cmp.Or(ref.Kind, kinds.Deployment.Name) == workload.Kind {
			cause := hpacauses.ScaledObject(object)
			if cause.Clause = "ScaledObject " + object.Name + " owns the HPA"; len(result.HPAs) == 0 {
				cause.Explain("It has no HPA at present")
				cause.Clause, verdicts = "", append(verdicts, "ScaledObject "+object.Name+" has no HPA at present")
			}
			if !slices.ContainsFunc(causes, func(c diagnosis.Cause) bool { return c.Message == cause.Message }) {
				cause.Aside = false
				causes = append(causes, cause)
			}
		}
	}
	for _, kind := range []kinds.Kind{kinds.HPA, kinds.VPA, kinds.ScaledObject} {
		if gap := w.index.In(workload.Namespace).Gap(kind.Name, ""); gap != nil && gap.Cause != snapshot.NotServed {
			story.Gaps = append(story.Gaps, objects.Describe(gap, kind.Name+"s", "one may act on this workload unseen"))
		}
	}
	action, calm := "", strings.Join(verdicts, "; ")
	if len(verdicts) == 0 {
		action, calm = "has no autoscaler", "no HPA, VPA or ScaledObject that could be read targets it"
	}
	diagnosis.Conclude(&story.Entry, workload.Kind, action, calm, causes)
	return story
}
