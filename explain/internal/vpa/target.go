package vpa

import (
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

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
		c.Gaps = append(c.Gaps, c.Namespace.Lesser(objects.Target{Ref: c.Target, Workload: workload})...)
		selector, _ := labels.Parse(kinds.Selector(workload)) // The string was made from a selector.
		return workload, selector, nil
	}
	if builtIn {
		ref.APIVersion = known.APIVersion()
	}
	target := c.Namespace.Target(ref)
	c.Problem, c.Gaps = target.Problem, append(c.Gaps, c.Namespace.Lesser(target)...)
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
