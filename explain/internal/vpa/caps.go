package vpa

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// findGlobalMax takes the recommender's maximum from its flags. Where those are not
// visible, a target below its uncapped value with no maxAllowed to explain it reveals it.
func (c *Case) findGlobalMax() {
	c.GlobalMax = map[corev1.ResourceName]Maximum{}
	c.storedGlobalMax = c.GlobalMax
	status := c.Object.Status
	current := status.ObservedGeneration == nil || *status.ObservedGeneration >= c.Object.Generation
	for _, name := range Resources {
		flag, value := controllerflags.GlobalMaxPrefix+string(name), c.Recommender.For(name).GlobalMax.Quantity
		origin := c.Recommender.Setting(flag, value.String())
		if !value.IsZero() && c.Recommender.Release.Has(release.GlobalMaximum) {
			c.GlobalMax[name] = Maximum{value, origin}
		}
		if origin.Basis != report.Assumed || status.Recommendation == nil || !current {
			continue
		}
		for _, reported := range status.Recommendation.ContainerRecommendations {
			target, has := reported.Target[name]
			if _, bounded := c.Policy(reported.ContainerName).MaxAllowed[name]; has && !bounded && target.Cmp(reported.UncappedTarget[name]) < 0 {
				c.GlobalMax[name] = Maximum{target, report.Setting{Name: flag, Value: target.String(), Basis: report.Inferred, From: "the status"}}
			}
		}
	}
}

// WithGlobalMax returns a copy of the case with another global maximum. Zero means none.
func (c *Case) WithGlobalMax(name corev1.ResourceName, value resource.Quantity) *Case {
	changed := *c
	changed.GlobalMax = maps.Clone(c.GlobalMax)
	changed.GlobalMax[name] = Maximum{value, report.Setting{Name: controllerflags.GlobalMaxPrefix + string(name), Value: value.String(), Basis: report.Given}}
	return &changed
}

// Since returns a copy of the case whose status is known to have been written for an earlier one.
func (c *Case) Since(before *Case) *Case {
	changed := *c
	changed.Stored, changed.GlobalMax, changed.storedGlobalMax = before.Stored, before.GlobalMax, before.storedGlobalMax
	return &changed
}

// Bounds returns a container's effective minimum and maximum. Zero means none. A
// maxAllowed replaces the global maximum, even if it is larger or zero.
func (c *Case) Bounds(container string, name corev1.ResourceName) (least, most resource.Quantity) {
	return boundsOf(c.Object, c.GlobalMax, container, name)
}

func boundsOf(object *snapshot.VPA, global map[corev1.ResourceName]Maximum, container string, name corev1.ResourceName) (least, most resource.Quantity) {
	policy := ptr.Deref(vpautil.GetContainerResourcePolicy(container, object.Spec.ResourcePolicy), vpav1.ContainerResourcePolicy{})
	most, ok := policy.MaxAllowed[name]
	if !ok {
		most = global[name].Quantity
	}
	return policy.MinAllowed[name], most
}

// hidingCaps returns the bounds that the status was written under and that a what-if has to
// look behind: those that it loosens, and all of them if it brings a ratio, which comes first.
func (c *Case) hidingCaps(container string, name corev1.ResourceName) []resource.Quantity {
	oldLeast, oldMost := boundsOf(c.Stored, c.storedGlobalMax, container, name)
	least, most := c.Bounds(container, name)
	var moved []resource.Quantity
	stored, ratio := c.StoredRatio(container), c.RatioFor(container)
	newRatio := ratio != nil && (stored == nil || stored.Cmp(*ratio) != 0)
	if least.Cmp(oldLeast) < 0 || newRatio && !oldLeast.IsZero() {
		moved = append(moved, oldLeast)
	}
	if !oldMost.IsZero() && (newRatio || most.IsZero() || most.Cmp(oldMost) > 0) {
		moved = append(moved, oldMost)
	}
	return moved
}

// bound applies upstream's capping three times, with one more bound in force each time,
// to see what each one does.
func (c *Case) bound(container *report.Container, values vpav1.RecommendedContainerResources) vpav1.RecommendedContainerResources {
	policy, global := c.Policy(container.Name), corev1.ResourceList{}
	for name, maximum := range c.GlobalMax {
		if _, overridden := policy.MaxAllowed[name]; !overridden {
			global[name] = maximum.Quantity
		}
	}
	uncapped := &vpav1.RecommendedPodResources{ContainerRecommendations: []vpav1.RecommendedContainerResources{values}}
	apply := func(stage report.Stage, label string, inForce, least, most, globalMost corev1.ResourceList) {
		if len(inForce) == 0 {
			return
		}
		only := vpav1.ContainerResourcePolicy{ContainerName: container.Name, MinAllowed: least, MaxAllowed: most}
		// It fails only for a nil recommendation.
		capped, _ := vpautil.ApplyVPAPolicy(uncapped, &vpav1.PodResourcePolicy{ContainerPolicies: []vpav1.ContainerResourcePolicy{only}}, globalMost)
		values = capped.ContainerRecommendations[0]
		c.noteBound(record(container, stage, label, values.Target), container.Name)
	}
	apply(report.StageMinAllowed, "minAllowed", policy.MinAllowed, policy.MinAllowed, nil, nil)
	apply(report.StageMaxAllowed, "maxAllowed", policy.MaxAllowed, policy.MinAllowed, policy.MaxAllowed, nil)
	apply(report.StageGlobalMax, "global maximum", global, policy.MinAllowed, policy.MaxAllowed, global)
	return values
}

func (c *Case) noteBound(step *report.Step, container string) {
	var parts []string
	for _, name := range Resources {
		by := step.Before[name].DeepCopy()
		switch by.Sub(step.After[name]); by.Sign() {
		case 1:
			parts = append(parts, phrase.Quantity(name, by)+" short")
		case -1:
			by.Neg()
			parts = append(parts, "raised by "+phrase.Quantity(name, by))
		}
	}
	if len(parts) == 0 {
		return
	}
	if step.Note = strings.Join(parts, ", "); step.Stage == report.StageMaxAllowed || step.Stage == report.StageGlobalMax {
		step.Note = "cap hit: " + step.Note
	}
	if c.RatioFor(container) != nil && len(step.After) == len(Resources) {
		step.Note += ", " + RatioOf(step.After)
	}
}
