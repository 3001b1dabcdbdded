// Package vpa follows a VerticalPodAutoscaler from its checkpoints to the updater's
// next loop. It calls the upstream module one stage at a time and records the value after
// each, and writes by hand only what upstream lacks or decides without giving a reason.
package vpa

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/fit"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Resources are the two that a VPA can control, in the order in which reports show them.
var Resources = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// Case is one VPA with all that surrounds it. A what-if is a copy with something changed.
type Case struct {
	// Object is what is explained, and Stored what the status was written for.
	Object, Stored *snapshot.VPA
	Namespace      *objects.Namespace
	Nodes          *fit.Nodes
	Now            time.Time
	Kubernetes     release.Kubernetes

	Recommender, Updater, Admission *Component
	// GlobalMax is the recommender's maximum, by resource, with how it is known.
	GlobalMax map[corev1.ResourceName]Maximum
	// Ratio is a memory-per-CPU ratio from a what-if.
	Ratio *resource.Quantity

	Target objects.Ref
	// Problem says why the VPA cannot use its target.
	Problem string
	// Template is the pod that the workload asks for. It is nil if that is not known.
	Template       *corev1.Pod
	TemplateHolder objects.Ref
	// Pods are the workload's live pods.
	Pods []*corev1.Pod

	Gaps  []report.Gap
	Notes []string

	// measured are the pods that the recommender sees: by the selector alone, and not Pending.
	measured        []*corev1.Pod
	installation    *Installation
	storedGlobalMax map[corev1.ResourceName]Maximum
}

// Maximum is a global maximum and how it is known.
type Maximum struct {
	resource.Quantity
	Origin report.Setting
}

// Gather collects a VPA's input from the snapshot.
func Gather(index *objects.Index, installation *Installation, nodes *fit.Nodes, kubernetes release.Kubernetes, object *snapshot.VPA) *Case {
	c := &Case{
		Object: object, Stored: object, Namespace: index.In(object.Namespace), Nodes: nodes, Now: index.Now.Time, Kubernetes: kubernetes,
		Recommender: installation.serving(snapshot.Recommender, object),
		Updater:     installation.serving(snapshot.Updater, object),
		Admission:   installation.serving(snapshot.Admission, object),

		installation: installation,
	}
	c.findGlobalMax()
	c.gatherTarget()
	c.Gaps = append(c.Gaps, c.Namespace.Malformed()...)
	for _, optional := range []struct{ kind, subject, cost string }{
		{kinds.Checkpoint.Name, "checkpoints", "the history behind the recommendation is not shown"},
		{kinds.LimitRange.Name, "LimitRanges", "none is assumed"},
		{kinds.Quota.Name, "quotas", "none is assumed"},
		{kinds.Budget.Name, "PodDisruptionBudgets", "none is assumed"},
		{kinds.Node.Name, "nodes", "whether the new pod fits one is not known"},
		{kinds.VPA.Name, "other VPAs", "none is assumed to overlap"},
		{kinds.Event.Name, "events", "no timeline"},
	} {
		if gap := c.Namespace.Gap(optional.kind, ""); gap != nil {
			c.Gaps = append(c.Gaps, objects.Describe(gap, optional.subject, optional.cost))
		}
	}
	if gap := c.leaseGap(); gap != nil && c.Updater.Found != nil && Updates(&object.VerticalPodAutoscaler) {
		c.Gaps = append(c.Gaps, objects.Describe(gap, "the webhook's Lease", "if it is stale, the updater does nothing"))
	}
	if gap := cmp.Or(index.In("").Gap(kinds.NodeLoad, ""), index.In("").Gap(kinds.DaemonSet.Name, "")); gap != nil && len(index.Nodes) > 0 {
		c.Gaps = append(c.Gaps, objects.Describe(gap, "what runs on the nodes", "they may have less room than is shown"))
	}
	return c
}

// Mode is the update mode, with the default filled in.
func (c *Case) Mode() vpav1.UpdateMode { return vpautil.GetUpdateMode(&c.Object.VerticalPodAutoscaler) }

// Policy returns a container's policy, which is empty if it has none.
func (c *Case) Policy(container string) vpav1.ContainerResourcePolicy {
	return ptr.Deref(vpautil.GetContainerResourcePolicy(container, c.Object.Spec.ResourcePolicy), vpav1.ContainerResourcePolicy{})
}

func (c *Case) switchedOff(container string) bool {
	return ptr.Deref(c.Policy(container).Mode, "") == vpav1.ContainerScalingModeOff
}

// Controls reports whether the policy lets the VPA set a container's resource.
func (c *Case) Controls(container string, name corev1.ResourceName) bool {
	return !c.switchedOff(container) && slices.Contains(ptr.Deref(c.Policy(container).ControlledResources, Resources), name)
}

// Rival returns the VPA that beats this one for its pods, among those that pass the test.
func (c *Case) Rival(competes func(*vpav1.VerticalPodAutoscaler) bool) *snapshot.VPA {
	var winner *snapshot.VPA
	if competes(&c.Object.VerticalPodAutoscaler) {
		winner = c.Object
	}
	for _, other := range c.Namespace.VPAsOf(c.Target) {
		if other.Name != c.Object.Name && competes(&other.VerticalPodAutoscaler) &&
			(winner == nil || vpautil.Stronger(&other.VerticalPodAutoscaler, &winner.VerticalPodAutoscaler)) {
			winner = other
		}
	}
	if winner == c.Object {
		return nil
	}
	return winner
}

// Admits reports whether the webhook considers a VPA.
func Admits(object *vpav1.VerticalPodAutoscaler) bool {
	return vpautil.GetUpdateMode(object) != vpav1.UpdateModeOff || vpautil.HasStartupBoost(object)
}

// Updates reports whether the updater considers a VPA.
func Updates(object *vpav1.VerticalPodAutoscaler) bool {
	mode := vpautil.GetUpdateMode(object)
	return mode != vpav1.UpdateModeOff && mode != vpav1.UpdateModeInitial || vpautil.HasStartupBoost(object)
}
