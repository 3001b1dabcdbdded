package conformance

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (c *vpaCase) namespaceRules() []client.Object {
	var objects []client.Object
	var limits []corev1.LimitRangeItem
	if c.podLimitRange {
		limits = append(limits, c.podLimits())
		c.corners["pod LimitRange"] = true
	}
	if c.chance(25) {
		limits = append(limits, c.containerLimits())
		c.corners["container LimitRange"] = true
	}
	if len(limits) > 0 {
		objects = append(objects, &corev1.LimitRange{
			ObjectMeta: c.target.meta(), Spec: corev1.LimitRangeSpec{Limits: limits},
		})
	}
	// A resize would change the quota's usage, and so make the outcome depend on the updater's order.
	if !c.resizes() && c.vpa.Spec.StartupBoost == nil && c.chance(10) {
		objects = append(objects, c.quota())
		c.corners["quota"] = true
	}
	if c.chance(35) {
		objects = append(objects, c.budget())
		c.corners["disruption budget"] = true
	}
	return objects
}

// recommendedSum falls back on an arbitrary amount for a resource that the VPA does not control.
func (c *vpaCase) recommendedSum(name corev1.ResourceName, containers []corev1.Container) int64 {
	var sum int64
	for _, each := range containers {
		if recommended := c.recommended(each.Name); recommended != nil {
			sum += unitsOf(name, recommended.Target[name])
		}
	}
	if sum == 0 {
		return c.someAmount(name)
	}
	return sum
}

// rangeAbout returns a minimum or maximum, or both, placed so that about half of them bite.
func (c *vpaCase) rangeAbout(kind corev1.LimitType, containers []corev1.Container) corev1.LimitRangeItem {
	item := corev1.LimitRangeItem{Type: kind, Min: corev1.ResourceList{}, Max: corev1.ResourceList{}}
	for _, name := range oneOf(c.dice, bothResources, bothResources[:1], bothResources[1:]) {
		low := max(1, c.recommendedSum(name, containers)*int64(oneOf(c.dice, 10, 30, 60, 130))/100)
		bounds := c.IntN(3)
		if bounds != 0 {
			item.Min[name] = amount(name, low)
		}
		if bounds != 1 {
			item.Max[name] = amount(name, low*int64(c.between(3, 8)))
		}
	}
	return item
}

func (c *vpaCase) podLimits() corev1.LimitRangeItem {
	return c.rangeAbout(corev1.LimitTypePod, c.target.podSpec.Containers)
}

func (c *vpaCase) containerLimits() corev1.LimitRangeItem {
	item := c.rangeAbout(corev1.LimitTypeContainer, c.target.podSpec.Containers[:1])
	item.Default, item.DefaultRequest = corev1.ResourceList{}, corev1.ResourceList{}
	for _, name := range bothResources {
		if c.chance(50) {
			continue
		}
		// Defaults have to lie within the range.
		low, high := unitsOf(name, item.Min[name]), unitsOf(name, item.Max[name])
		limit := max(low, c.someAmount(name))
		if high > 0 {
			limit = min(limit, high)
		}
		item.Default[name], item.DefaultRequest[name] = amount(name, limit), amount(name, max(low, limit/2))
	}
	if _, bounded := item.Max[cpu]; !bounded && c.chance(15) {
		item.MaxLimitRequestRatio = corev1.ResourceList{cpu: amount(cpu, 2000)}
	}
	return item
}

// quota starts with nothing used, so that it is the same whether or not a pod has just been evicted.
func (c *vpaCase) quota() *corev1.ResourceQuota {
	name := oneOf(c.dice, bothResources...)
	key := oneOf[corev1.ResourceName](c.dice, "requests.", "requests.", "limits.", "") + name
	room := c.recommendedSum(name, c.target.podSpec.Containers) * int64(oneOf(c.dice, 60, 100, 300)) / 100
	hard := corev1.ResourceList{key: amount(name, room)}
	return &corev1.ResourceQuota{
		ObjectMeta: c.target.meta(),
		Spec:       corev1.ResourceQuotaSpec{Hard: hard},
		Status:     corev1.ResourceQuotaStatus{Hard: hard, Used: corev1.ResourceList{key: amount(name, 0)}},
	}
}

// budget has the status that the disruption controller would write.
func (c *vpaCase) budget() *policyv1.PodDisruptionBudget {
	var healthy int32
	for _, pod := range c.pods {
		ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		})
		if ready && pod.DeletionTimestamp == nil {
			healthy++
		}
	}
	wanted := max(0, healthy-oneOf[int32](c.dice, -1, 0, 0, 0, 1, 1, 2))
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: c.target.meta(),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(wanted)),
			Selector:     &metav1.LabelSelector{MatchLabels: c.target.labels},
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1,
			ExpectedPods:       int32(len(c.pods)),
			CurrentHealthy:     healthy,
			DesiredHealthy:     wanted,
			DisruptionsAllowed: max(0, healthy-wanted),
		},
	}
}
