package explain

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpacauses"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/interplay"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpacauses"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/whatif"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

func (w *world) hpaCase(object *autoscalingv2.HorizontalPodAutoscaler) *hpa.Case {
	c := hpa.Gather(w.index, w.controller, object)
	if w.today == nil {
		return c
	}
	if stored, ok := w.today.index.In(object.Namespace).HPA(object.Name); ok && w.index != w.today.index {
		// The controller's memory and the status come from the spec as it is today.
		before := w.today.hpaCase(stored)
		c.Memory, c.Object = before.Memory, stored
		whatif.RollOut(before, c)
	}
	c.Hypothetical = true
	for _, change := range w.changes {
		if change.ApplyHPA(c) {
			w.applied.Insert(change.Text)
		}
	}
	if least := ptr.Deref(c.Spec.MinReplicas, 1); least > c.Spec.MaxReplicas {
		w.invalid = fmt.Errorf("the what-if gives HPA %s a minimum of %d above its maximum of %d; change both with min-replicas and max-replicas", object.Name, least, c.Spec.MaxReplicas)
	}
	return c
}

func (w *world) vpaCase(object *snapshot.VPA) *vpa.Case {
	c := vpa.Gather(w.index, w.installation(), w.nodes, w.controller.Release, object)
	if w.today == nil {
		return c
	}
	if stored, ok := w.today.index.In(object.Namespace).VPA(object.Name); ok && w.index != w.today.index {
		c = c.Since(w.today.vpaCase(stored))
	}
	for _, change := range w.changes {
		if change.ApplyVPA(c) {
			w.applied.Insert(change.Text)
		}
	}
	return c
}

func (w *world) hpaEntry(name types.NamespacedName, changed *world) (entry *report.HPA, err error) {
	object, ok := w.index.In(name.Namespace).HPA(name.Name)
	if !ok {
		return nil, fmt.Errorf("the snapshot has no HPA %s", name)
	}
	entry = &report.HPA{Pass: report.Pass{Route: report.Unknown, Metrics: []report.Metric{}}, Reported: report.ReportedHPA{Agreement: report.Unreported}}
	defer isolate(&entry.Entry, "HPA", name)

	c := w.hpaCase(object)
	run := hpa.RunWithThresholds
	if w.brief {
		run = hpa.Run
	}
	pass := run(c.Input)
	causes, settings := hpacauses.Find(c, &pass, w.nodes), c.Settings(&pass)
	for _, vertical := range c.Namespace.VPAsOf(c.Target.Ref) {
		other := w.vpaCase(vertical)
		if cause, ok := interplay.Conflict(c, &pass, other, other.NewPodOnly(), w.brief); ok {
			causes = append(causes, cause.Calling("HPA "+name.Name, "the HPA"))
			settings = append(settings, other.Recommender.Setting(controllerflags.Margin, fmt.Sprint(other.Recommender.Margin)))
		}
	}
	if gap := c.Namespace.Gap(kinds.VPA.Name, ""); gap != nil && gap.Cause != snapshot.NotServed {
		c.Gaps = append(c.Gaps, objects.Describe(gap, "VPAs", "a conflict with one would be missed"))
	}
	entry.Entry = report.Entry{Namespace: name.Namespace, Name: name.Name, Notes: append(c.Notes, w.caveats(c)...), Settings: settings, Gaps: c.Gaps}
	entry.Target, entry.Rules, entry.Pass, entry.SampleAgeSeconds = c.Target.String(), c.Controller.Release.String(), pass, c.SampleAge(&pass)
	diagnosis.Conclude(&entry.Entry, "HPA", hpacauses.Action(&pass, w.today != nil), hpacauses.Calm(c, &pass), causes)
	if w.today == nil {
		entry.Reported, entry.Timeline = c.Compare(&pass), c.Timeline()
	}
	if changed != nil {
		if entry.WhatIf, err = changed.hpaEntry(name, nil); err == nil {
			step, differs := whatif.PartHPA(&entry.Pass, &entry.WhatIf.Pass)
			entry.WhatIf.Change = &report.Change{Inputs: changed.inputs, Differs: differs, PartsAt: step}
		}
	}
	return entry, err
}

func (w *world) caveats(c *hpa.Case) []string {
	var notes []string
	if caveat := c.Controller.Release.Caveat(); caveat != "" {
		notes = append(notes, caveat)
	}
	if vendor := w.vendor(); vendor != "" {
		notes = append(notes, vendor+" runs its own HPA controller, on its own samples: this is an approximation")
	}
	if c.Memory.Incomplete && c.Spec.Behavior != nil {
		notes = append(notes, "The size of a recent rescale is not on record, so a rate policy may allow less than is shown")
	}
	return notes
}

func (w *world) vendor() string {
	return release.Vendor(w.index.ServerVersion + w.index.Given.KubernetesVersion)
}

func (w *world) vpaEntry(name types.NamespacedName, changed *world) (*report.VPA, error) {
	result, err := w.vpaResult(name, nil)
	if err != nil {
		return nil, err
	}
	if changed != nil {
		other, err := changed.vpaResult(name, &result.Entry)
		if err != nil {
			return nil, err
		}
		step, differs := whatif.PartVPA(result, other)
		other.Change = &report.Change{Inputs: changed.inputs, Differs: differs, PartsAt: step}

		result.WhatIf = new(other.VPA)
	}
	return new(result.VPA), nil
}

// vpaResult explains a VPA in this world. For a what-if, today is its real entry.
func (w *world) vpaResult(name types.NamespacedName, today *report.Entry) (result *vpa.Result, err error) {
	object, ok := w.index.In(name.Namespace).VPA(name.Name)
	if !ok {
		return nil, fmt.Errorf("the snapshot has no VPA %s", name)
	}
	unreported := report.ReportedVPA{Agreement: report.Unreported}
	result = &vpa.Result{VPA: report.VPA{Containers: []report.Container{}, Pods: []report.PodUpdate{}, Reported: unreported}}
	defer isolate(&result.Entry, "VPA", name)

	c := w.vpaCase(object)
	*result = *c.Run()
	causes := vpacauses.Find(c, result)
	for _, horizontal := range c.Namespace.HPAsOf(c.Target) {
		other := w.hpaCase(horizontal)
		if cause, ok := interplay.Conflict(other, new(hpa.Run(other.Input)), c, result, w.brief); ok {
			causes = append(causes, cause.Calling("VPA "+name.Name, "it"))
		}
	}
	result.Namespace, result.Name = name.Namespace, name.Name
	result.Notes, result.Gaps = slices.Concat(c.Notes, result.Notes, c.Caveats(w.vendor())), c.Gaps
	if gap := c.Namespace.Gap(kinds.HPA.Name, ""); gap != nil {
		result.Gaps = append(result.Gaps, objects.Describe(gap, "HPAs", "a conflict with one would be missed"))
	}
	action := vpacauses.Action(c, result, today != nil)
	diagnosis.Conclude(&result.Entry, "VPA", action, vpacauses.Calm(c, result), causes)
	if today == nil {
		result.Timeline = c.Timeline()
	} else {
		result.Reported = unreported
		diagnosis.LeadWithNews(&result.Entry, today, "VPA", action, causes)
	}
	return result, nil
}
