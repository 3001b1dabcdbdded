package vpa

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
)

// update plays the updater's next loop.
func (c *Case) update(r *Result) {
	r.Pods = make([]report.PodUpdate, len(c.Pods))
	r.StaleLease = c.staleLease()
	assessor := &assessor{Case: c, recommendation: r.Recommendation, limits: c.ranges()}
	unwatched := c.unwatched(r)
	boosts := vpautil.HasStartupBoost(&c.Object.VerticalPodAutoscaler) && c.Updater.gateImplied(controllerflags.CPUStartupBoost)
	var due []*candidate
	for i, pod := range c.Pods {
		next := &candidate{pod: pod, record: &r.Pods[i]}
		*next.record = report.PodUpdate{Name: pod.Name, Update: report.None, Reason: unwatched}
		switch {
		case pod.Spec.NodeName != "" && boosts && vpautil.PodHasCPUBoostInProgressAnnotation(pod):
			next.assessment = assessor.assess(pod)
			c.unboost(next, c.groups()[objects.Owner(pod)])
		case unwatched != "":
		case pod.Spec.NodeName == "":
			next.record.Reason = "it has no node, so the updater does not see it"
		default:
			if assessor.judge(next); next.due {
				next.record.Update = report.Wait
				due = append(due, next)
			}
		}
	}
	c.findUnadmitted(r, assessor)
	if len(due) == 0 {
		return
	}
	slices.SortStableFunc(due, func(a, b *candidate) int {
		switch {
		case b.priority.Less(a.priority):
			return -1
		case a.priority.Less(b.priority):
			return 1
		}
		return 0
	})
	c.disrupt(r, due)
	if slices.ContainsFunc(r.Pods, func(pod report.PodUpdate) bool { return pod.Update == report.Evict }) {
		c.findLoop(r, assessor)
	}
}

// unwatched says why no pod of this VPA is ever due. It is empty if they can be.
func (c *Case) unwatched(r *Result) string {
	switch mode := c.Mode(); mode {
	case vpav1.UpdateModeRecreate, "Auto", vpav1.UpdateModeInPlaceOrRecreate, vpav1.UpdateModeInPlace:
	case vpav1.UpdateModeOff, vpav1.UpdateModeInitial:
		return "mode " + string(mode) + " leaves running pods alone"
	default:
		r.Notes = append(r.Notes, fmt.Sprintf("Update mode %q is from a newer VPA: what its updater does is not known", mode))
		return "its update mode is not known"
	}
	if rival := c.Rival(Updates); rival != nil {
		return "the updater follows VPA " + rival.Name
	}
	if len(r.Recommendation.ContainerRecommendations) == 0 {
		return "there is no recommendation"
	}
	return ""
}

func (c *candidate) stop(kind report.GateKind, message string) {
	c.record.Gates = append(c.record.Gates, report.Gate{Kind: kind, Message: message})
}

func (c *candidate) pace(kind report.GateKind, message string) {
	c.record.Gates = append(c.record.Gates, report.Gate{Kind: kind, Message: message, Pacing: true})
}

// disrupt takes the pods that are due through the gates: resizes first, then evictions.
func (c *Case) disrupt(r *Result, due []*candidate) {
	mode := c.Mode()
	inPlace := mode == vpav1.UpdateModeInPlace || mode == vpav1.UpdateModeInPlaceOrRecreate && c.Updater.resizesInPlace()
	groups, budgets := c.groups(), c.budgets()
	var evictions []*candidate
	for _, next := range due {
		group := groups[objects.Owner(next.pod)]
		if idle := c.Updater.Idle(c.Object.Namespace); idle != "" {
			next.stop(report.GateUpdater, "the updater "+idle)
		}
		if r.StaleLease != "" {
			next.stop(report.GateLease, r.StaleLease)
		}
		if mode == vpav1.UpdateModeInPlace && !c.Updater.gateImplied(controllerflags.InPlace) {
			next.stop(report.GateMode, "mode InPlace needs the updater's InPlace feature gate")
		}
		if !c.meetsRequirements(next.pod, next.processed) {
			next.stop(report.GateRequirement, "evictionRequirements rule out a change in this direction")
		}
		if group.skipped != "" && (!inPlace || !c.Updater.InPlaceSkipsBudget) {
			next.stop(report.GateMinReplicas, group.skipped)
		}
		switch {
		case len(next.record.Gates) > 0:
			if !inPlace {
				budgets.refuse(next)
			}
		case !inPlace || c.resize(next, group):
			evictions = append(evictions, next)
		}
	}
	for _, next := range evictions {
		c.evict(next, groups[objects.Owner(next.pod)], budgets, inPlace)
	}
}

func (c *Case) evict(next *candidate, group *group, budgets budgets, fallback bool) {
	pending := next.pod.Status.Phase == corev1.PodPending
	state := c.resizeState(next.pod)
	switch {
	case pending:
	case group.skipped != "":
		next.stop(report.GateMinReplicas, group.skipped)
		return
	case !fallback && state.message != "" && !state.givenUp:
		next.stop(report.GateResize, state.message)
		return
	case !group.disruptable():
		group.hold(next)
		if group.done == 0 {
			budgets.refuse(next)
		}
		return
	case budgets.refuse(next):
		return
	default:
		group.done++
		budgets.spend(next.pod)
	}
	next.record.Update = report.Evict
}
