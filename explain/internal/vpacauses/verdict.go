package vpacauses

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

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
		return verb("recommend") + ", with no running pod in sight"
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
	if room := result.Fit; room != nil && room.Eligible == 0 {
		calm += "; no node that exists now allows a new pod"
	} else if room != nil && ptr.Deref(room.RoomFor, 1) == 0 && slices.ContainsFunc(result.Pods, func(pod report.PodUpdate) bool { return pod.Update == report.Evict }) {
		calm += "; no node has room for a new pod right now"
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
	for _, condition := range c.Object.Status.Conditions {
		if condition.Message != "" {
			return fmt.Sprintf("its status says %s=%s: %s", condition.Type, condition.Status, phrase.Clip(condition.Message))
		}
	}
	return "no recommender has written a recommendation or a checkpoint for it yet"
}
