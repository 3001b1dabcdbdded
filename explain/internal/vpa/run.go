package vpa

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/annotations"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Result is the record of every stage, with the objects that later questions start from.
type Result struct {
	report.VPA
	// Recommendation is what the status would hold.
	Recommendation *vpav1.RecommendedPodResources
	// NewPod is what a pod created now would be. It is nil without a template.
	NewPod *corev1.Pod
	// Applied is the pod that this VPA would give if it were on, and Unbounded that pod without LimitRanges.
	Applied, Unbounded *corev1.Pod
	// Floor is each container's share of the recommender's pod minimum.
	Floor corev1.ResourceList
	// AdmittedBy is another VPA that the webhook follows.
	AdmittedBy *snapshot.VPA
	// QuotaOnly is set when a quota is the one refusal, and has room once a pod has gone.
	QuotaOnly bool
	// Loop says why the replacement of an evicted pod would be evicted too.
	Loop string
	// Unadmitted are the pods that the webhook should have changed and has not.
	Unadmitted []*corev1.Pod
	// MayHaveBeenOff is set when the VPA was edited at a time that is not on record.
	MayHaveBeenOff bool
	// Crashes is set when upstream's own code fails on the pod.
	Crashes bool
	// StaleLease says what is wrong with the webhook's Lease.
	StaleLease string
}

// Stages lists the steps of a ladder in the order in which they run.
var Stages = []report.Stage{
	report.StagePercentile, report.StageMargin, report.StageFloor, report.StageRounding, report.StageIntegerCPU, report.StageRecommender,
	report.StageRatio, report.StageMinAllowed, report.StageMaxAllowed, report.StageGlobalMax,
	report.StagePodLimitRange, report.StageLimitRange, report.StagePolicyAgain, report.StageContainerLimit, report.StageBoost,
}

// Run computes every stage.
func (c *Case) Run() *Result {
	r := c.NewPodOnly()
	r.Target, r.Mode, r.Rules = c.Target.String(), string(c.Mode()), c.Recommender.Release.String()
	if c.Template != nil {
		c.validate(r)
		if c.Namespace.Gap(kinds.Node.Name, "") == nil {
			r.Fit = new(c.Nodes.Fit(r.Applied, c.Pods, c.Target))
		}
	}
	c.update(r)
	c.describeCurrent(r)
	r.Reported = c.compare(r)
	r.Settings = c.settings(r)
	return r
}

// NewPodOnly runs the stages up to admission.
func (c *Case) NewPodOnly() *Result {
	r := c.Recommend()
	if c.Template != nil {
		c.admit(r)
	}
	return r
}

// Container returns a container's record, or nil.
func (r *Result) Container(name string) *report.Container {
	for i := range r.Containers {
		if r.Containers[i].Name == name {
			return &r.Containers[i]
		}
	}
	return nil
}

// Change returns a resource's value before and after a stage, if the stage changed it.
func Change(container *report.Container, stage report.Stage, name corev1.ResourceName) (before, after resource.Quantity, changed bool) {
	for _, step := range container.Steps {
		if step.Stage == stage && step.Changed {
			before, after = step.Before[name], step.After[name]
			return before, after, before.Cmp(after) != 0
		}
	}
	return before, after, false
}

// record appends a step that starts from the one above, and returns it for a note.
func record(container *report.Container, stage report.Stage, label string, after corev1.ResourceList) *report.Step {
	step := report.Step{Stage: stage, Label: label, After: after.DeepCopy()}
	if n := len(container.Steps); n > 0 {
		step.Before = container.Steps[n-1].After
		step.Changed = !Same(step.Before, step.After)
	}
	container.Steps = append(container.Steps, step)
	return &container.Steps[len(container.Steps)-1]
}

// Same reports whether two lists hold the same amounts.
func Same(a, b corev1.ResourceList) bool {
	return maps.EqualFunc(a, b, func(x, y resource.Quantity) bool { return x.Cmp(y) == 0 })
}

// guard runs upstream code, which panics on some objects that the API accepts.
func guard(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("upstream's code crashes on it")
		}
	}()
	return call()
}

// observed reports whether the webhook saw a container when the pod was created. A pod
// that it never saw has all of its containers considered.
func observed(pod *corev1.Pod, container string) bool {
	listed, ok := pod.Annotations[annotations.VpaObservedContainersLabel]
	if !ok {
		return true
	}
	names, err := annotations.ParseVpaObservedContainersValue(listed)
	return err != nil || slices.Contains(names, container)
}

func resourcesOf(container *corev1.Container) *report.Resources {
	return &report.Resources{Requests: container.Resources.Requests, Limits: container.Resources.Limits}
}

func (c *Case) describeCurrent(r *Result) {
	newest := c.Newest()
	if newest == nil {
		return
	}
	for i := range r.Containers {
		container := &r.Containers[i]
		running := objects.Container(&newest.Spec, container.Name)
		if running == nil {
			continue
		}
		container.Current = resourcesOf(running)
		for h := range ptr.Deref(container.History, report.History{}).Histograms {
			histogram := &container.History.Histograms[h]
			if request, ok := running.Resources.Requests[histogram.Resource]; ok {
				histogram.Marks = append(histogram.Marks, report.Mark{Label: "request", At: report.Milli(request.MilliValue())})
			}
		}
	}
}
