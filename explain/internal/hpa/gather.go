package hpa

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Case is one HPA with all that surrounds it.
type Case struct {
	Input
	Object    *autoscalingv2.HorizontalPodAutoscaler
	Status    Status
	Namespace *objects.Namespace
	Target    objects.Target
	Events    []*corev1.Event
	Gaps      []report.Gap
	Notes     []string
	// CountFromStatus is set when the target could not be read.
	CountFromStatus bool
	// Hypothetical is set in a what-if, which the status says nothing about.
	Hypothetical bool
}

// Gather collects an HPA's input from the snapshot.
func Gather(index *objects.Index, controller Controller, object *autoscalingv2.HorizontalPodAutoscaler) *Case {
	c := &Case{
		Input:  Input{Spec: object.Spec, Controller: controller, Now: index.Now.Time},
		Object: object, Status: Status{object.Status}, Namespace: index.In(object.Namespace),
	}
	c.Events = objects.Filter(c.Namespace.Events(objects.Ref{Kind: kinds.HPA.Name, Name: object.Name}), func(event *corev1.Event) bool {
		// Events outlive an HPA that was deleted and made again.
		return event.InvolvedObject.UID == "" || object.UID == "" || event.InvolvedObject.UID == object.UID
	})
	c.ScaledToZero = c.Status.Condition("ScaledToZero").Status == corev1.ConditionTrue
	c.resolveGates()
	c.gatherTarget()
	c.Gaps = slices.Concat(c.Gaps, c.Namespace.Lesser(c.Target), c.Namespace.Malformed())
	c.Readings = make([]Reading, len(c.Spec.Metrics))
	if c.Scale == nil {
		return c
	}
	c.gatherPods()
	c.gatherRivals()
	for i := range c.Spec.Metrics {
		c.Readings[i] = c.read(i)
	}
	c.inferUnmeasured()
	c.distrustUnseenPods()
	c.Memory = c.recall(c.Status, c.Events)
	if gap := c.Namespace.Gap(kinds.Event.Name, ""); gap != nil {
		c.addGap(objects.Describe(gap, "events", "no timeline, and past rescales are known from the status alone"))
	}
	for i, watched := range index.Watched {
		if watched.Namespace == object.Namespace && watched.Name == object.Name {
			c.Memory.Watched = &index.Watched[i]
		}
	}
	return c
}

func (c *Case) addGap(gap report.Gap) {
	if !slices.Contains(c.Gaps, gap) {
		c.Gaps = append(c.Gaps, gap)
	}
}

func (c *Case) gatherTarget() {
	c.Target = c.Namespace.Target(c.Spec.ScaleTargetRef)
	c.Scale = c.Target.Scale
	failure := ptr.Deref(c.Status.Failure(), autoscalingv2.HorizontalPodAutoscalerCondition{})
	switch gap := c.Target.Gap; {
	case (gap != nil || c.Target.Guessed) && failure.Reason == "FailedGetScale":
		c.Scale, c.Target.Problem = nil, "the controller cannot get the scale of "+c.Target.String()+": "+controllerSaid(failure.Message)
	case c.Target.Guessed:
		c.Notes = append(c.Notes, "The scale of "+c.Target.String()+" was not read: its spec.replicas and selector are assumed to be it")
		c.BadSelector = failure.Reason == "InvalidSelector" || c.Target.Selector == nil && !c.Status.Written()
	case c.Scale != nil:
		c.BadSelector = c.Target.Selector == nil
	case gap == nil:
	case c.Status.Written():
		replicas := c.Status.CurrentReplicas
		if c.Status.Condition(autoscalingv2.AbleToScale).Reason == "SucceededRescale" {
			replicas = c.Status.DesiredReplicas
		}
		c.Scale, c.CountFromStatus = &objects.Scale{Replicas: replicas, StatusReplicas: replicas}, true
		c.BadSelector = failure.Reason == "InvalidSelector"
		c.addGap(c.capturable(objects.Describe(gap, c.Target.String(), "the count is the status's, and is assumed to be all running and Ready"), gap))
	case gap.Cause == snapshot.NotCaptured && len(c.Namespace.Workloads) > 0:
		c.Target.Problem = c.Target.String() + " is not among the workloads in the input"
	default:
		c.Hidden = true
		c.addGap(c.capturable(objects.Describe(gap, c.Target.String(), "nothing can be computed"), gap))
	}
}

// capturable adds the command that collects what a dump lacks, to the first gap that needs it.
func (c *Case) capturable(described report.Gap, gap *snapshot.Gap) report.Gap {
	offered := slices.ContainsFunc(c.Gaps, func(g report.Gap) bool { return g.Command != "" && g.Subject != described.Subject })
	if gap.Cause == snapshot.NotCaptured && !offered {
		described.Command = phrase.Kubectl("", "autoscale-explain", "hpa", c.Object.Name, "-n", c.Object.Namespace, "--save", "capture.yaml")
	}
	return described
}

func (c *Case) gatherPods() {
	if c.Target.Selector == nil {
		c.PodsUnknown = !c.BadSelector
		return
	}
	gap := c.Namespace.Gap(kinds.Pod.Name, "")
	if gap == nil {
		c.Pods = c.Namespace.Pods(c.Target.Selector)
	} else if gap.Cause != snapshot.NotCaptured || c.Scale.Replicas > 0 {
		c.PodsUnknown = true
		c.addGap(c.capturable(objects.Describe(gap, "pods", "every replica is assumed to be Ready and measured"), gap))
	}
}

// gatherRivals finds the HPAs that make the selector ambiguous. The controller learns an
// HPA's selector only once that HPA gets past the rules for zero and the bounds.
func (c *Case) gatherRivals() {
	if len(c.Namespace.HPAs) > 1 {
		rivals := sets.New[*autoscalingv2.HorizontalPodAutoscaler]()
		for _, pod := range c.Pods {
			rivals.Insert(c.Namespace.SelectedBy(pod)...)
		}
		for rival := range rivals {
			resting := rival.Name != c.Object.Name && c.Namespace.Target(rival.Spec.ScaleTargetRef).Scale.Replicas == 0 && ptr.Deref(rival.Spec.MinReplicas, 1) > 0
			if rival.Name != c.Object.Name && (!resting || c.Status.Condition(autoscalingv2.ScalingActive).Reason == "AmbiguousSelector") {
				c.Rivals = append(c.Rivals, rival.Name)
			}
		}
		slices.Sort(c.Rivals)
	}
	gap := c.Namespace.Gap(kinds.HPA.Name, "")
	if gap != nil {
		c.addGap(objects.Describe(gap, "other HPAs", "only the status can show an ambiguous selector"))
	}
	unseen := gap != nil || c.PodsUnknown || c.Namespace.Cluster().Dump
	if failure := c.Status.Failure(); unseen && len(c.Rivals) == 0 && failure != nil && failure.Reason == "AmbiguousSelector" {
		for _, match := range rivalName.FindAllStringSubmatch(failure.Message, -1) {
			if name := cmp.Or(match[1], match[2]); name != c.Object.Name {
				c.Rivals = append(c.Rivals, name)
			}
		}
		if len(c.Rivals) == 0 {
			c.Rivals = []string{"(name unknown)"}
		}
	}
}

// rivalName matches the two ways in which the controller prints an HPA's key.
var rivalName = regexp.MustCompile(`[\[ ][\w-]+/([\w.-]+)[\] ]|\{([\w.-]+) [\w-]+\}`)

// controllerSaid drops the preamble of a condition's message.
func controllerSaid(message string) string {
	if _, rest, found := strings.Cut(message, ": "); found && strings.HasPrefix(message, "the HPA") {
		message = rest
	}
	return phrase.Clip(message)
}
