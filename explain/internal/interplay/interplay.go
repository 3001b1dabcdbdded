// Package interplay works out what an HPA and a VPA do to each other when the VPA moves
// a request that the HPA divides by. It runs both computations in turn, on today's load.
package interplay

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Conflict returns the cause, worded for both reports. It reports false if there is none.
// If brief, only what the headline needs is worked out.
func Conflict(horizontal *hpa.Case, pass *report.Pass, vertical *vpa.Case, result *vpa.Result, brief bool) (diagnosis.Cause, bool) {
	if result.NewPod == nil || result.NewPod != result.Applied {
		return diagnosis.Cause{}, false
	}
	for i := range pass.Metrics {
		p := &pair{horizontal: horizontal, vertical: vertical, index: i, metric: &pass.Metrics[i], name: corev1.ResourceName(pass.Metrics[i].Name)}
		if p.metric.TargetType == hpa.Utilization && p.shareRequest(result) {
			return p.describe(pass, result, brief), true
		}
	}
	return diagnosis.Cause{}, false
}

type pair struct {
	horizontal *hpa.Case
	vertical   *vpa.Case
	index      int
	metric     *report.Metric
	name       corev1.ResourceName
}

// shareRequest reports whether the VPA sets part of the metric's denominator.
func (p *pair) shareRequest(result *vpa.Result) bool {
	if whole := result.NewPod.Spec.Resources; whole != nil && p.horizontal.Controller.PodLevel && p.metric.Container == "" {
		if _, fixed := whole.Requests[p.name]; fixed {
			return false
		}
	}
	return slices.ContainsFunc(result.NewPod.Spec.Containers, func(container corev1.Container) bool {
		fixedLimit := ptr.Deref(p.vertical.Policy(container.Name).ControlledValues, "") == vpav1.ContainerControlledValuesRequestsOnly
		return (p.metric.Container == "" || p.metric.Container == container.Name) &&
			p.vertical.Controls(container.Name, p.name) && (!p.metric.OfLimits || !fixedLimit)
	})
}

func (p *pair) describe(pass *report.Pass, result *vpa.Result, brief bool) diagnosis.Cause {
	what := string(p.name) + " " + hpa.Denominator(p.metric)
	cause := diagnosis.New(catalog.HPAVPAConflict, report.Warning,
		fmt.Sprintf("VPA %s moves the %s that HPA %s divides by", p.vertical.Object.Name, what, p.horizontal.Object.Name))
	cause.Aside = true
	other := corev1.ResourceMemory
	if p.name == other {
		other = corev1.ResourceCPU
	}
	cause.Advice = fmt.Sprintf("Give HPA %s an AverageValue target, or set controlledResources of VPA %s to [%s]", p.horizontal.Object.Name, p.vertical.Object.Name, other)
	if p.metric.Utilization == nil || pass.ProposedReplicas == nil || len(p.metric.Pods) == 0 {
		return cause
	}
	onTarget := int64(p.metric.Measured.Request) / int64(p.metric.Measured.Pods) * int64(p.metric.TargetUtilization) / 100
	cause.Advice = strings.Replace(cause.Advice, "target,", fmt.Sprintf("target (%s is the same today),", phrase.Milli(p.metric.Name, onTarget)), 1)

	next := hpa.Run(p.resized(p.horizontal.Input, p.vertical.Settled(result)))
	moved := next.Metrics[p.index]
	changes := moved.Utilization != nil && next.ProposedReplicas != nil && moved.Measured.Request != p.metric.Measured.Request
	if changes {
		cause.Headline = fmt.Sprintf("VPA %s takes the %s from %s to %s, so HPA %s will read %d%%, not %d%%, and ask for %d",
			p.vertical.Object.Name, what, p.perPod(p.metric), p.perPod(&moved), p.horizontal.Object.Name, *moved.Utilization, *p.metric.Utilization, *next.ProposedReplicas)
		cause.Message = phrase.Sentence(cause.Headline)
	}
	if brief && changes && !p.pinned(result) {
		return cause
	}
	load := p.horizontal.Input
	if p.metric.FromStatus {
		// The status does not say how the usage divides between containers.
		if len(p.metric.Pods[0].Containers) != 1 {
			return cause
		}
		load, _ = load.SetUtilization(p.index, float64(*p.metric.Utilization))
	}
	rest, replicas := p.rest(load, hpa.Heading(pass))
	cause.Explain("Under today's load " + rest)
	if !changes {
		cause.Headline += ", and " + rest
	}
	if replicas == hpa.Heading(pass) && hpa.Heading(&next) == replicas && p.pinned(result) {
		cause.Severity = report.Note
	}
	return cause
}

// pinned reports whether the VPA's bounds leave it no room to move the request.
func (p *pair) pinned(result *vpa.Result) bool {
	return !slices.ContainsFunc(result.NewPod.Spec.Containers, func(container corev1.Container) bool {
		least, most := p.vertical.Bounds(container.Name, p.name)
		return p.vertical.Controls(container.Name, p.name) && (most.IsZero() || least.Cmp(most) < 0)
	})
}

func (p *pair) perPod(metric *report.Metric) string {
	return phrase.Milli(metric.Name, metric.Measured.Request/report.Milli(metric.Measured.Pods))
}

// resized gives the workload's pods the resources of a new pod, for the shared resource only.
func (p *pair) resized(in hpa.Input, like *corev1.Pod) hpa.Input {
	return p.horizontal.EditOwnPods(in, func(pod *corev1.Pod) {
		for i := range pod.Spec.Containers {
			container := &pod.Spec.Containers[i]
			model := objects.Container(&like.Spec, container.Name)
			if model == nil || !p.vertical.Controls(container.Name, p.name) {
				continue
			}
			if request, ok := model.Resources.Requests[p.name]; ok {
				kinds.Set(&container.Resources.Requests, p.name, request)
			}
			if limit, ok := model.Resources.Limits[p.name]; ok {
				kinds.Set(&container.Resources.Limits, p.name, limit)
			}
		}
	})
}

// rest lets the two take turns until neither moves: the VPA sizes the pods for their share
// of the load, and the HPA counts them anew. It returns the words and the last count.
func (p *pair) rest(load hpa.Input, replicas int32) (string, int32) {
	var seen []int32
	for len(seen) < 200 && replicas > 0 {
		seen = append(seen, replicas)
		even := load.Spread(replicas)
		pod, stoppedBy := p.vertical.SteadyRequests(p.name, even.ContainerUsage(p.index))
		pass := hpa.Run(p.resized(even, pod))
		metric := &pass.Metrics[p.index]
		if metric.Utilization == nil || pass.ProposedReplicas == nil {
			break
		}
		next := hpa.Heading(&pass)
		if next != replicas && !slices.Contains(seen, next) {
			replicas = next
			continue
		}
		state := fmt.Sprintf("%s of %s each, at %d%%", phrase.Count(replicas, "replica"), p.perPod(metric), *metric.Utilization)
		switch proposal := *pass.ProposedReplicas; {
		case next != replicas:
			return fmt.Sprintf("the two keep swinging between %d and %d replicas", min(next, replicas), max(next, replicas)), next
		case proposal > pass.MaxReplicas:
			return "the two run into maxReplicas: " + state, replicas
		case proposal < pass.MinReplicas:
			return "the two run into minReplicas: " + state, replicas
		case stoppedBy != "":
			return "the two run into the VPA's " + boundNames[stoppedBy] + ": " + state, replicas
		}
		return "the two come to rest at " + state, replicas
	}
	return "no resting point was found", replicas
}

var boundNames = map[report.Stage]string{
	report.StageFloor: "pod minimum", report.StageMinAllowed: "minAllowed", report.StageMaxAllowed: "maxAllowed",
	report.StageGlobalMax: "global maximum", report.StageLimitRange: "LimitRange", report.StageContainerLimit: "container limit",
}
