package vpa

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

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
