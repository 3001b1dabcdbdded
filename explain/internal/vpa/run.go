package vpa

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/annotations"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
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

// Caveats says where the components may not be the ones whose logic is used here.
func (c *Case) Caveats(vendor string) []string {
	var notes []string
	switch name := recommenderOf(c.Object); {
	case c.Recommender.Found == nil && name != "default":
		notes = append(notes, "Its recommender, "+name+", is not visible, and is assumed to calculate as upstream's does")
	case c.Recommender.Found == nil && vendor != "":
		notes = append(notes, vendor+" runs its own VPA: this is an approximation")
	case c.Recommender.Release != release.LinkedVPA:
		notes = append(notes, fmt.Sprintf("The rules of VPA %s were not checked against real components; those of %s were", c.Recommender.Release, release.LinkedVPA))
	}
	if idle := c.Recommender.Idle(c.Object.Namespace); idle != "" && c.Stored.Status.Recommendation != nil {
		notes = append(notes, "The recommender "+idle+", so the status no longer moves")
	}
	if c.Updater.EvictionRateLimit > 0 {
		notes = append(notes, "The updater's --eviction-rate-limit spreads the updates out")
	}
	if c.Recommender.Found != nil && c.Updater.Found == nil && Updates(&c.Object.VerticalPodAutoscaler) {
		notes = append(notes, "No updater was found beside the recommender. If none runs, no pod is updated")
	}
	if len(c.Namespace.Checkpoints(c.Object.Name)) == 0 && c.Namespace.Gap(kinds.Checkpoint.Name, "") == nil && c.Stored.Status.Recommendation != nil {
		notes = append(notes, "No checkpoint was found, so the history behind the recommendation is not shown")
	}
	return notes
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

// compare sets the status's targets beside the recomputed ones.
func (c *Case) compare(r *Result) report.ReportedVPA {
	stored := c.Stored.Status.Recommendation
	if stored == nil || len(stored.ContainerRecommendations) == 0 {
		return report.ReportedVPA{Agreement: report.Unreported}
	}
	for _, reported := range stored.ContainerRecommendations {
		if ours := r.Container(reported.ContainerName); !Same(ours.Target, reported.Target) {
			return report.ReportedVPA{Agreement: report.Differs, Reason: fmt.Sprintf(
				"the status gives %s %s, not %s: it predates an edit, or the recommender has other flags. Until it is rewritten, pods get the status's value",
				ours.Name, phrase.Resources(reported.Target), phrase.Resources(ours.Target))}
		}
	}
	for _, maximum := range c.GlobalMax {
		if maximum.Origin.Basis == report.Inferred {
			return report.ReportedVPA{Agreement: report.Borrowed}
		}
	}
	return report.ReportedVPA{Agreement: report.Agrees}
}

// settings lists the hidden inputs that the result depends on.
func (c *Case) settings(r *Result) []report.Setting {
	number := func(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
	version := c.Recommender.Setting(controllerflags.VPAVersion, c.Recommender.Release.String())
	if version.Name = "VPA"; c.Recommender.Version == "" && version.Basis != report.Assumed {
		version.Basis, version.From = report.Assumed, "the recommender's image has no version"
	}
	settings := []report.Setting{version}
	if slices.ContainsFunc(r.Containers, func(container report.Container) bool { return container.History != nil }) {
		settings = append(settings, c.Recommender.Setting(controllerflags.Margin, number(c.Recommender.Margin)),
			c.Recommender.Setting(controllerflags.PodMinCPU, number(c.Recommender.CPU.PodMinimum)),
			c.Recommender.Setting(controllerflags.PodMinMemory, number(c.Recommender.Memory.PodMinimum)))
	}
	for _, name := range Resources {
		if maximum, ok := c.GlobalMax[name]; ok {
			settings = append(settings, maximum.Origin)
		}
	}
	if !Updates(&c.Object.VerticalPodAutoscaler) {
		return settings
	}
	if slices.ContainsFunc(r.Pods, func(pod report.PodUpdate) bool { return pod.Update != report.None }) {
		settings = append(settings, c.Updater.Setting(controllerflags.MinReplicas, strconv.Itoa(c.Updater.MinReplicas)),
			c.Updater.Setting(controllerflags.EvictionShare, number(c.Updater.EvictionTolerance)))
	}
	if slices.ContainsFunc(r.Pods, func(pod report.PodUpdate) bool { return pod.Update == report.None && pod.Difference > 0 }) {
		settings = append(settings, c.Updater.Setting(controllerflags.UpdateThreshold, number(c.Updater.UpdateThreshold)))
	}
	return settings
}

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
