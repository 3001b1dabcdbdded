// Package vpa follows a VerticalPodAutoscaler from its checkpoints to the updater's
// next loop. It calls the upstream module one stage at a time and records the value after
// each, and writes by hand only what upstream lacks or decides without giving a reason.
package vpa

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/fit"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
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

func (c *Case) gatherTarget() {
	ref := c.Object.Spec.TargetRef
	if ref == nil {
		c.Problem = "it has no targetRef"
		return
	}
	c.Target = objects.Ref{Kind: ref.Kind, Name: ref.Name}
	workload, selector, gap := c.resolve(autoscalingv2.CrossVersionObjectReference(*ref))
	if c.Problem == "" && workload != nil {
		c.Problem = c.notTopmost(workload)
	}
	for _, condition := range c.Object.Status.Conditions {
		// What could be read is newer than the status, and is trusted over it.
		unseen := workload == nil || objects.Owner(workload).Kind != ""
		if condition.Type == vpav1.ConfigUnsupported && condition.Status == corev1.ConditionTrue && c.Problem == "" && unseen {
			c.Problem = "the recommender cannot use " + c.Target.String() + ": " + phrase.Clip(condition.Message)
		}
	}
	if c.Problem == "" && gap != nil {
		c.Gaps = append(c.Gaps, objects.Describe(gap, c.Target.String(), "the new pod and the updates are not known"))
	}
	if c.Problem == "" && selector != nil {
		c.gatherPods(selector)
	}
	c.gatherTemplate(workload)
}

// resolve finds the target as the VPA does: a built-in kind by its name alone, any other by its scale.
func (c *Case) resolve(ref autoscalingv2.CrossVersionObjectReference) (*snapshot.Workload, labels.Selector, *snapshot.Gap) {
	known, builtIn := kinds.Named(ref.Kind)
	if workload := c.Namespace.Workload(c.Target); builtIn && workload != nil {
		selector, _ := labels.Parse(kinds.Selector(workload)) // The string was made from a selector.
		return workload, selector, nil
	}
	if builtIn {
		ref.APIVersion = known.APIVersion()
	}
	target := c.Namespace.Target(ref)
	c.Problem = target.Problem
	switch {
	case target.Gap != nil && target.Gap.Cause == snapshot.NotCaptured && len(c.Namespace.Workloads) > 0:
		c.Problem = c.Target.String() + " is not among the workloads in the input"
	case target.Scale != nil && target.Selector == nil:
		c.Problem = "the scale of " + c.Target.String() + " has no selector"
	}
	return target.Workload, target.Selector, target.Gap
}

func (c *Case) notTopmost(workload *snapshot.Workload) string {
	owner := metav1.GetControllerOfNoCopy(workload)
	if owner == nil {
		return ""
	}
	_, builtIn := kinds.Named(owner.Kind)
	parent := c.Namespace.Target(autoscalingv2.CrossVersionObjectReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name})
	if builtIn || owner.Kind == kinds.Rollout.Name || parent.Scale != nil && !parent.Guessed {
		return fmt.Sprintf("%s is not the topmost controller: %s owns it", c.Target, parent.Ref)
	}
	return ""
}

func (c *Case) gatherPods(selector labels.Selector) {
	if gap := c.Namespace.Gap(kinds.Pod.Name, ""); gap != nil {
		c.Gaps = append(c.Gaps, objects.Describe(gap, "pods", "the updates are not known"))
		return
	}
	selected := c.Namespace.Pods(selector)
	c.measured = objects.Filter(selected, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodPending })
	foreign := c.Namespace.Foreign(selected, c.Target)
	c.Pods = objects.Filter(selected, func(pod *corev1.Pod) bool {
		return objects.Live(pod) && objects.Owner(pod).Kind != "" && !slices.Contains(foreign, pod)
	})
}

// Newest returns the pod that was created last, or nil.
func (c *Case) Newest() *corev1.Pod {
	if len(c.Pods) == 0 {
		return nil
	}
	return slices.MaxFunc(c.Pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
}

// gatherTemplate adds to the template what other admission plugins gave the newest pod:
// its overhead, and injected containers.
func (c *Case) gatherTemplate(workload *snapshot.Workload) {
	var template *corev1.PodTemplateSpec
	if c.TemplateHolder = c.Target; workload != nil {
		template, c.TemplateHolder = c.Namespace.Template(workload)
	}
	newest := c.Newest()
	if template == nil || len(template.Spec.Containers) == 0 {
		if newest == nil {
			return
		}
		template = &corev1.PodTemplateSpec{ObjectMeta: newest.ObjectMeta, Spec: newest.Spec}
		if owner := c.Namespace.Workload(objects.Owner(newest)); owner != nil && owner.Spec.Template != nil {
			template = owner.Spec.Template
		} else {
			c.Notes = append(c.Notes, c.Target.String()+" shows no pod template: pod "+newest.Name+" stands in for it")
		}
	}
	c.Template = &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: c.Object.Namespace, Labels: template.Labels}, Spec: *template.Spec.DeepCopy()}
	if newest == nil {
		return
	}
	spec := &c.Template.Spec
	kinds.FillIn(&spec.Overhead, newest.Spec.Overhead)
	injected := func(container corev1.Container) bool {
		return objects.Container(spec, container.Name) == nil && c.Namespace.Injected(newest, container.Name)
	}
	for _, container := range objects.Filter(newest.Spec.InitContainers, injected) {
		spec.InitContainers = append(spec.InitContainers, *container.DeepCopy())
	}
	for _, container := range objects.Filter(newest.Spec.Containers, injected) {
		if observed(newest, container.Name) {
			spec.Containers = append(spec.Containers, *container.DeepCopy())
		} else {
			// Injected after the VPA's webhook: it takes room and is never scaled, like a native sidecar.
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			spec.InitContainers = append(spec.InitContainers, *container.DeepCopy())
		}
	}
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
