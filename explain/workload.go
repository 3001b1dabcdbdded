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
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// story tells what all of a workload's autoscalers do together: the worst verdict leads,
// and a conflict before a cause of either alone.
func (w *world) story(workload Workload, result *report.Report) *report.Workload {
	story := &report.Workload{Kind: workload.Kind, Entry: report.Entry{Namespace: workload.Namespace, Name: workload.Name}}
	var actors, verdicts []string
	var causes []diagnosis.Cause
	tell := func(kind string, entry *report.Entry) {
		actor := kind + " " + entry.Name
		verdict := actor + strings.TrimSuffix(strings.TrimPrefix(entry.Summary, kind+" "+entry.Namespace+"/"+entry.Name), ".")
		actors, verdicts = append(actors, actor), append(verdicts, verdict)
		if entry.Severity != report.OK && len(entry.Findings) > 0 && !slices.ContainsFunc(causes, func(c diagnosis.Cause) bool { return c.Message == entry.Findings[0].Message }) {
			causes = append(causes, diagnosis.Cause{Finding: entry.Findings[0], Headline: verdict})
		}
		for _, finding := range entry.Findings {
			if finding.ID == string(catalog.HPAVPAConflict) && !slices.ContainsFunc(causes, func(c diagnosis.Cause) bool { return c.ID == finding.ID }) {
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
			if actors = append(actors, "ScaledObject "+object.Name); len(result.HPAs) == 0 {
				cause.Explain("It has no HPA at present")
				causes, verdicts = append(causes, cause), append(verdicts, "ScaledObject "+object.Name+" has no HPA at present")
			}
		}
	}
	for _, kind := range []kinds.Kind{kinds.HPA, kinds.VPA, kinds.ScaledObject} {
		if gap := w.index.In(workload.Namespace).Gap(kind.Name, ""); gap != nil && gap.Cause != snapshot.NotServed {
			story.Gaps = append(story.Gaps, objects.Describe(gap, kind.Name+"s", "one may act on this workload unseen"))
		}
	}
	action, calm := "has "+phrase.And(actors), strings.Join(verdicts, "; ")
	if len(actors) == 0 {
		action, calm = "has no autoscaler", "no HPA, VPA or ScaledObject that could be read targets it"
	}
	diagnosis.Conclude(&story.Entry, workload.Kind, action, calm, causes)
	return story
}
