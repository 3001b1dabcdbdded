package vpa

import (
	"cmp"
	"fmt"
	"math"
	"math/big"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// StoredRatio is the memoryPerCPU of a container's policy, which only forks have.
func (c *Case) StoredRatio(container string) *resource.Quantity { return ratioOf(c.Stored, container) }

// RatioFor is the ratio in force for a container, or nil.
func (c *Case) RatioFor(container string) *resource.Quantity {
	return cmp.Or(c.Ratio, ratioOf(c.Object, container))
}

func ratioOf(object *snapshot.VPA, container string) *resource.Quantity {
	if object.Spec.ResourcePolicy == nil {
		return nil
	}
	policies, chosen := object.Spec.ResourcePolicy.ContainerPolicies, -1
	for i, policy := range policies {
		if policy.ContainerName == container {
			chosen = i
			break
		}
		if policy.ContainerName == vpav1.DefaultContainerResourcePolicy {
			chosen = i
		}
	}
	if ratio, ok := object.MemoryPerCPU[chosen]; ok {
		return &ratio
	}
	return nil
}

func (c *Case) replacesStoredRatio(container string) bool {
	stored, ratio := c.StoredRatio(container), c.RatioFor(container)
	return stored != nil && (ratio == nil || stored.Cmp(*ratio) != 0)
}

// applyRatio raises whichever resource falls short, in all four values. A stored ratio is
// already in the status, and applying it twice would change the value.
func (c *Case) applyRatio(r *Result, container *report.Container, values vpav1.RecommendedContainerResources, fromStatus bool) vpav1.RecommendedContainerResources {
	ratio := c.RatioFor(container.Name)
	if fromStatus && container.History == nil && c.replacesStoredRatio(container.Name) {
		r.Notes = append(r.Notes, "The status of "+container.Name+" already has the stored ratio in it, and without a checkpoint that cannot be undone: the values may be too high")
	}
	if ratio == nil || ratio.Sign() <= 0 || values.Target.Cpu().IsZero() || values.Target.Memory().IsZero() {
		return values
	}
	label := "ratio, " + phrase.Quantity(corev1.ResourceMemory, *ratio) + " per CPU"
	stored, source := c.StoredRatio(container.Name), "what-if"
	if stored != nil && stored.Cmp(*ratio) == 0 && (c.Ratio == nil || MeetsRatio(values.Target, *ratio)) {
		source = "memoryPerCPU"
	}
	if fromStatus && source != "what-if" {
		c.recordStoredRatio(r, container, label, values.Target, *ratio)
		return values
	}

	for _, list := range []*corev1.ResourceList{&values.UncappedTarget, &values.Target, &values.LowerBound, &values.UpperBound} {
		*list = raised(*list, ratio)
	}
	noteRaise(record(container, report.StageRatio, label, values.Target), source)
	return values
}

// recordStoredRatio shows a ratio that is already in the status. Only a checkpoint can
// tell which resource it raised.
func (c *Case) recordStoredRatio(r *Result, container *report.Container, label string, target corev1.ResourceList, ratio resource.Quantity) {
	if !MeetsRatio(target, ratio) {
		r.Notes = append(r.Notes, "The policy of "+container.Name+" has memoryPerCPU, but the status does not show it: this recommender does not apply it")
		return
	}
	last := &container.Steps[len(container.Steps)-1]
	if last.Before != nil && Same(raised(last.Before, &ratio), target) {
		last.After, last.Changed = last.Before, false
		noteRaise(record(container, report.StageRatio, label, target), "memoryPerCPU")
		return
	}
	record(container, report.StageRatio, label, target).Note = "memoryPerCPU, already in the status"
}

func noteRaise(step *report.Step, source string) {
	step.Note = "already met (" + source + ")"
	for _, name := range Resources {
		if by := step.After[name].DeepCopy(); by.Cmp(step.Before[name]) > 0 {
			by.Sub(step.Before[name])
			step.Note = fmt.Sprintf("%s raised by %s (%s)", name, phrase.Quantity(name, by), source)
		}
	}
}

// raised returns a copy of the list in which the resource that is short of the ratio is raised.
func raised(list corev1.ResourceList, ratio *resource.Quantity) corev1.ResourceList {
	list = list.DeepCopy()
	cpu, memory := list.Cpu().MilliValue(), list.Memory().Value()
	if ratio == nil || ratio.Sign() <= 0 || cpu <= 0 || memory <= 0 {
		return list
	}
	switch want := MemoryFor(cpu, *ratio); {
	case memory < want:
		list[corev1.ResourceMemory] = *resource.NewQuantity(want, resource.BinarySI)
	case memory > want:
		list[corev1.ResourceCPU] = *resource.NewMilliQuantity(scaleUp(memory, 1000, ratio.Value()), resource.DecimalSI)
	}
	return list
}

// MeetsRatio reports whether a list is one that the ratio can have produced. After a CPU
// raise it holds only to the millicore.
func MeetsRatio(list corev1.ResourceList, ratio resource.Quantity) bool {
	cpu, memory := list.Cpu().MilliValue(), list.Memory().Value()
	return memory == MemoryFor(cpu, ratio) || cpu == scaleUp(memory, 1000, ratio.Value())
}

// MemoryFor is the bytes that the ratio asks for beside so many millicores.
func MemoryFor(millicores int64, ratio resource.Quantity) int64 {
	return scaleUp(millicores, ratio.Value(), 1000)
}

// scaleUp is value x times / per, rounded up. It saturates, as the upper bound of a short
// history overflows int64 on the way.
func scaleUp(value, times, per int64) int64 {
	per = max(per, 1)
	result := new(big.Int).Mul(big.NewInt(value), big.NewInt(times))
	if result.Add(result, big.NewInt(per-1)).Div(result, big.NewInt(per)); !result.IsInt64() {
		return math.MaxInt64
	}
	return result.Int64()
}

// RatioOf words the memory per CPU of a list.
func RatioOf(list corev1.ResourceList) string {
	perCPU := scaleUp(list.Memory().Value(), 1000, list.Cpu().MilliValue())
	return phrase.Quantity(corev1.ResourceMemory, *resource.NewQuantity(perCPU, resource.BinarySI)) + " per CPU"
}
