package vpa

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// group is the pods of one direct owner, of which the updater disrupts only a share at a time.
type group struct {
	owner                          objects.Ref
	configured, running, tolerance int
	// done counts the disruptions of this loop.
	done int
	// skipped says why the updater passes over the whole group.
	skipped string
}

func (c *Case) groups() map[objects.Ref]*group {
	members := map[objects.Ref][]*corev1.Pod{}
	for _, pod := range c.Pods {
		if pod.Spec.NodeName != "" {
			members[objects.Owner(pod)] = append(members[objects.Owner(pod)], pod)
		}
	}
	required, setting := c.Updater.MinReplicas, "the updater's --min-replicas"
	if policy := c.Object.Spec.UpdatePolicy; policy != nil && policy.MinReplicas != nil {
		required, setting = int(*policy.MinReplicas), "updatePolicy.minReplicas"
	}
	groups := map[objects.Ref]*group{}
	for owner, pods := range members {
		g := &group{owner: owner, configured: c.configured(owner, len(pods))}
		g.tolerance = int(float64(g.configured) * c.Updater.EvictionTolerance)
		g.running = len(objects.Filter(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodPending }))
		if _, builtIn := kinds.Named(owner.Kind); builtIn && g.configured == 0 {
			g.skipped = owner.String() + " asks for no replicas"
		} else if len(pods) < required && !slices.ContainsFunc(pods, vpautil.PodHasCPUBoostInProgressAnnotation) {
			g.skipped = fmt.Sprintf("%s has %s, and %s is %d", owner, phrase.Count(len(pods), "live pod"), setting, required)
		}
		groups[owner] = g
	}
	return groups
}

// configured is the size that an owner asks for. One that was not read is taken to have it.
func (c *Case) configured(owner objects.Ref, live int) int {
	workload := c.Namespace.Workload(owner)
	switch _, builtIn := kinds.Named(owner.Kind); {
	case !builtIn:
		return 0
	case workload == nil || owner.Kind == kinds.Job.Name:
		return live
	case owner.Kind != kinds.DaemonSet.Name:
		return int(ptr.Deref(workload.Spec.Replicas, 1))
	case c.Updater.Release.Has(release.DaemonSetSizeIsDesired):
		return int(workload.Status.DesiredNumberScheduled)
	}
	return int(workload.Status.NumberReady)
}

// disruptable allows one more while enough stay up, and always a first in a complete group.
func (g *group) disruptable() bool {
	return g.running-g.done > g.configured-g.tolerance || g.tolerance == 0 && g.done == 0 && g.running == g.configured
}

// hold records that the tolerance stops a pod.
func (g *group) hold(next *candidate) {
	if g.done > 0 {
		next.pace(report.GateTolerance, fmt.Sprintf("a later loop: the eviction tolerance allows %d of %d at a time", max(g.tolerance, 1), g.configured))
		return
	}
	next.stop(report.GateTolerance, fmt.Sprintf("%s runs %d of %d pods, and the eviction tolerance allows no fewer", g.owner, g.running, g.configured))
}

// budget is a PodDisruptionBudget as the Eviction API enforces it.
type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	spent    int32
}

type budgets []*budget

func (c *Case) budgets() budgets {
	var all budgets
	for _, object := range c.Namespace.Budgets {
		if selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector); err == nil {
			all = append(all, &budget{PodDisruptionBudget: object, selector: selector})
		}
	}
	return all
}

func (all budgets) covering(pod *corev1.Pod) budgets {
	return objects.Filter(all, func(b *budget) bool { return b.selector.Matches(labels.Set(pod.Labels)) })
}

// free reports whether a pod goes without spending the budget, as it is not Ready anyway.
func (b *budget) free(pod *corev1.Pod) bool {
	always := ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
	return !objects.Ready(pod) && (always || b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy)
}

// refuse records the gate if the API server would refuse the pod's eviction.
func (all budgets) refuse(next *candidate) bool {
	covering := all.covering(next.pod)
	if len(covering) == 0 || next.pod.Status.Phase == corev1.PodPending {
		return false
	}
	switch b := covering[0]; {
	case len(covering) > 1:
		next.stop(report.GateBudget, "PodDisruptionBudgets "+phrase.Names(objects.Names(covering))+" overlap, which bars every eviction")
	case b.free(next.pod):
		return false
	case b.Status.ObservedGeneration < b.Generation:
		next.stop(report.GateBudget, "PodDisruptionBudget "+b.Name+" has no current status, which bars every eviction")
	case b.Status.DisruptionsAllowed <= 0:
		next.stop(report.GateBudget, fmt.Sprintf("PodDisruptionBudget %s allows 0 disruptions (%d healthy, %d needed)", b.Name, b.Status.CurrentHealthy, b.Status.DesiredHealthy))
	case b.spent >= b.Status.DisruptionsAllowed:
		next.pace(report.GateBudget, fmt.Sprintf("a later loop: PodDisruptionBudget %s allows %d at a time", b.Name, b.Status.DisruptionsAllowed))
	default:
		return false
	}
	return true
}

func (all budgets) spend(pod *corev1.Pod) {
	for _, b := range all.covering(pod) {
		if !b.free(pod) {
			b.spent++
		}
	}
}
