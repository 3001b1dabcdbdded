package whatif

import (
	"cmp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Overlay lays edited manifests over a snapshot, as applying them would: the spec is
// replaced, and the status stays. It also names the objects that it used.
func Overlay(base, edits *snapshot.Snapshot) (*snapshot.Snapshot, []string) {
	changed := *base
	var used []string
	changed.HPAs = lay(base.HPAs, edits.HPAs, kinds.HPA.Name, &used, func(old, edit *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
		return &autoscalingv2.HorizontalPodAutoscaler{TypeMeta: old.TypeMeta, ObjectMeta: old.ObjectMeta, Spec: edit.Spec, Status: old.Status}
	})
	changed.VPAs = lay(base.VPAs, edits.VPAs, kinds.VPA.Name, &used, func(old, edit *snapshot.VPA) *snapshot.VPA {
		merged := *old
		merged.Annotations, merged.Spec, merged.MemoryPerCPU = edit.Annotations, edit.Spec, edit.MemoryPerCPU
		return &merged
	})
	changed.Workloads = lay(base.Workloads, edits.Workloads, "", &used, func(old, edit *snapshot.Workload) *snapshot.Workload {
		merged := *old
		merged.Spec.Replicas, merged.Spec.Template = cmp.Or(edit.Spec.Replicas, old.Spec.Replicas), cmp.Or(edit.Spec.Template, old.Spec.Template)
		return &merged
	})
	changed.LimitRanges = lay(base.LimitRanges, edits.LimitRanges, kinds.LimitRange.Name, &used, func(old, edit *corev1.LimitRange) *corev1.LimitRange {
		return &corev1.LimitRange{ObjectMeta: old.ObjectMeta, Spec: edit.Spec}
	})
	changed.Quotas = lay(base.Quotas, edits.Quotas, kinds.Quota.Name, &used, func(old, edit *corev1.ResourceQuota) *corev1.ResourceQuota {
		return &corev1.ResourceQuota{ObjectMeta: old.ObjectMeta, Spec: edit.Spec, Status: corev1.ResourceQuotaStatus{Used: old.Status.Used}}
	})
	return &changed, used
}

// lay replaces the objects that an edit names, and adds the edits that name none.
func lay[T metav1.Object](base, edits []T, kind string, used *[]string, merge func(old, edit T) T) []T {
	kindOf := func(object T) string {
		if workload, ok := metav1.Object(object).(*snapshot.Workload); ok {
			return workload.Kind
		}
		return kind
	}
	laid := slices.Clone(base)
	for _, edit := range edits {
		at := slices.IndexFunc(laid, func(old T) bool {
			return old.GetName() == edit.GetName() && old.GetNamespace() == edit.GetNamespace() && kindOf(old) == kindOf(edit)
		})
		switch {
		case at >= 0:
			laid[at] = merge(laid[at], edit)
		case kind == "":
			// A workload that does not run yet has no pods to explain anything with.
			continue
		default:
			laid = append(laid, edit)
		}
		*used = append(*used, kindOf(edit)+"/"+edit.GetName())
	}
	return laid
}

// RollOut gives the target's pods the resources of its edited template.
func RollOut(today, changed *hpa.Case) {
	if today.Target.Workload == nil || changed.Target.Workload == nil || today.Target.Ref != changed.Target.Ref {
		return
	}
	before, _ := today.Namespace.Template(today.Target.Workload)
	after, _ := changed.Namespace.Template(changed.Target.Workload)
	if before == nil || after == nil || equality.Semantic.DeepEqual(before.Spec, after.Spec) {
		return
	}
	if changed.PodsUnknown {
		changed.Notes = append(changed.Notes, "The edited template is NOT taken into account, as the pods could not be read")
		return
	}
	added := false
	changed.Input = changed.EditOwnPods(changed.Input, func(pod *corev1.Pod) {
		spec := after.Spec.DeepCopy()
		kinds.DefaultRequests(spec)
		injected := func(container corev1.Container) bool {
			return objects.Container(&before.Spec, container.Name) == nil && objects.Container(spec, container.Name) == nil
		}
		added = added || slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return objects.Container(&pod.Spec, c.Name) == nil })
		pod.Spec.Resources = spec.Resources
		pod.Spec.Containers = append(spec.Containers, objects.Filter(pod.Spec.Containers, injected)...)
		pod.Spec.InitContainers = append(spec.InitContainers, objects.Filter(pod.Spec.InitContainers, injected)...)
	})
	changed.Input = changed.EditSamples(func(_ int, samples map[string]hpa.Sample) {
		for name, sample := range samples {
			sample.Containers = objects.Filter(sample.Containers, func(c hpa.ContainerSample) bool {
				return objects.Container(&before.Spec, c.Name) == nil || objects.Container(&after.Spec, c.Name) != nil
			})
			samples[name] = sample
		}
	})
	note := "This is after the rollout of the edited template, with today's usage"
	if added {
		note += ". A new container is taken to use nothing"
	}
	changed.Notes = append(changed.Notes, note)
}
