// Package vpacauses reads the causes of what a VPA does off its stages.
package vpacauses

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// The effect of a cause is its rank in the way from usage to running pod: what breaks a
// pod comes before what stops an update, and that before what bends the value.
const (
	bendsValue   = 1
	stopsUpdate  = 10
	breaksPods   = 20
	breaksWholly = 30
)

type examiner struct {
	*vpa.Case
	result *vpa.Result
	// acting is set when the recommendation reaches pods, so that a cause has an effect.
	acting bool
	causes []diagnosis.Cause
}

// Find returns every cause that holds.
func Find(c *vpa.Case, result *vpa.Result) []diagnosis.Cause {
	e := &examiner{Case: c, result: result, acting: c.Mode() != vpav1.UpdateModeOff && c.Problem == "" && result.AdmittedBy == nil}
	for _, check := range []func(){
		e.targetUnusable, e.overlap, e.fitsNoNode, e.podRejected, e.notAdmitted, e.evictionLoop, e.oom,
		e.gates, e.resizeRefused, e.ratio, e.caps, e.limitRange, e.cappedToLimit, e.limitScaled,
		e.withinBounds, e.floor, e.lowConfidence, e.ghosts,
	} {
		check()
	}
	return e.causes
}

func (e *examiner) add(cause diagnosis.Cause) { e.causes = append(e.causes, cause) }

// ifActing lowers a severity to a note for a VPA whose values reach no pod.
func (e *examiner) ifActing(severity report.Severity) report.Severity {
	if e.acting {
		return severity
	}
	return report.Note
}

// facts words each resource of each container that the test has something to say about.
func (e *examiner) facts(test func(*report.Container, corev1.ResourceName) string) []string {
	var found []string
	for i := range e.result.Containers {
		if container := &e.result.Containers[i]; !e.ghost(container) {
			for _, name := range vpa.Resources {
				if fact := test(container, name); fact != "" {
					found = append(found, fact)
				}
			}
		}
	}
	return found
}

// several makes one cause of several facts, of which the first leads.
func several(id catalog.ID, severity report.Severity, facts []string) diagnosis.Cause {
	cause := diagnosis.New(id, severity, facts[0])
	if len(facts) > 1 {
		cause.Explain("Also: " + strings.Join(facts[1:], "; "))
	}
	return cause
}

func (e *examiner) ghost(container *report.Container) bool {
	return e.Template != nil && container.Template == nil &&
		!slices.ContainsFunc(e.Pods, func(pod *corev1.Pod) bool { return objects.Container(&pod.Spec, container.Name) != nil })
}

func (e *examiner) policyField(field string) string {
	return field + " in the container policy of VPA " + e.Object.Name
}

// Action words what the updater does next, as the verb phrase of a verdict.
func Action(c *vpa.Case, result *vpa.Result, whatIf bool) string {
	verb := func(base string) string {
		if whatIf {
			return "would " + base
		}
		return base + "s"
	}
	count := func(update report.Update) int {
		return len(objects.Filter(result.Pods, func(pod report.PodUpdate) bool { return pod.Update == update }))
	}
	of := "of " + phrase.Count(len(result.Pods), "pod")
	switch evicted, resized := count(report.Evict), count(report.Resize); {
	case c.Problem != "" || result.AdmittedBy != nil && evicted+resized == 0 && c.Mode() != vpav1.UpdateModeOff:
		return verb("change") + " nothing"
	case len(result.Recommendation.ContainerRecommendations) == 0:
		return verb("recommend") + " nothing"
	case evicted > 0 && resized > 0:
		return fmt.Sprintf("%s %d and %s %d %s", verb("resize"), resized, verb("evict"), evicted, of)
	case evicted > 0:
		return fmt.Sprintf("%s %d %s", verb("evict"), evicted, of)
	case resized > 0:
		return fmt.Sprintf("%s %d %s", verb("resize"), resized, of)
	case count(report.Wait) > 0:
		return fmt.Sprintf("%s %s outdated", verb("leave"), phrase.Count(count(report.Wait), "pod"))
	case c.Mode() == vpav1.UpdateModeOff:
		return verb("recommend") + " only (mode Off)"
	case c.Mode() == vpav1.UpdateModeInitial:
		return verb("size") + " new pods only (mode Initial)"
	case len(result.Pods) == 0:
		return verb("size") + " new pods"
	}
	return verb("update") + " no pod"
}

// Calm words the cause when nothing is wrong: the target, and why pods do or do not follow it.
func Calm(c *vpa.Case, result *vpa.Result) string {
	recommended := objects.Filter(result.Containers, func(container report.Container) bool { return len(container.Target) > 0 })
	if len(recommended) == 0 {
		return noRecommendation(c, result)
	}
	first := recommended[0]
	calm := fmt.Sprintf("the target of %s is %s", first.Name, phrase.Resources(first.Target))

	if first.Current != nil {
		if current := only(first.Current.Requests, first.Target); vpa.Same(current, first.Target) {
			calm += ", as it has now"
		} else {
			calm += ", and it has " + phrase.Resources(current)
		}
	}
	if at := slices.IndexFunc(result.Pods, func(pod report.PodUpdate) bool { return len(pod.Gates) > 0 && !pod.Gates[0].Pacing }); at >= 0 {
		calm += ", but " + result.Pods[at].Gates[0].Message
	} else if len(result.Pods) > 0 && result.Pods[0].Update == report.None && result.Pods[0].Difference > 0 {
		calm += ", within the bounds"
	}
	return calm
}

func only(list, keys corev1.ResourceList) corev1.ResourceList {
	list = maps.Clone(list)
	maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, wanted := keys[name]
		return !wanted
	})
	return list
}

func noRecommendation(c *vpa.Case, result *vpa.Result) string {
	switch idle := c.Recommender.Idle(c.Object.Namespace); {
	case idle != "":
		return "its recommender " + idle
	case len(result.Containers) > 0 && !slices.ContainsFunc(result.Containers, func(container report.Container) bool {
		return c.Controls(container.Name, corev1.ResourceCPU) || c.Controls(container.Name, corev1.ResourceMemory)
	}):
		return "its policy leaves no container and resource to control"
	case len(c.Pods) == 0 && c.Template != nil && c.Namespace.Gap(kinds.Pod.Name, "") == nil:
		return c.Target.String() + " has no running pods to measure"
	}
	return "no recommender has written a status or a checkpoint for it yet"
}
