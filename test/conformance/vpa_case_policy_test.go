package conformance

import (
	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

func (c *vpaCase) mode() vpav1.UpdateMode {
	if c.vpa.Spec.UpdatePolicy == nil {
		return vpav1.UpdateModeRecreate
	}
	return *c.vpa.Spec.UpdatePolicy.UpdateMode
}

func (c *vpaCase) resizes() bool {
	return c.mode() == vpav1.UpdateModeInPlaceOrRecreate || c.mode() == vpav1.UpdateModeInPlace
}

func (c *vpaCase) leavesPodsAlone() bool {
	return c.mode() == vpav1.UpdateModeOff || c.mode() == vpav1.UpdateModeInitial
}

func (c *vpaCase) chooseUpdatePolicy() {
	if c.chance(6) {
		return
	}
	policy := &vpav1.PodUpdatePolicy{UpdateMode: new(oneOf(c.dice,
		vpav1.UpdateModeOff, vpav1.UpdateModeInitial, "Auto",
		vpav1.UpdateModeRecreate, vpav1.UpdateModeRecreate, vpav1.UpdateModeRecreate, vpav1.UpdateModeRecreate,
		vpav1.UpdateModeInPlaceOrRecreate, vpav1.UpdateModeInPlaceOrRecreate, vpav1.UpdateModeInPlaceOrRecreate,
		vpav1.UpdateModeInPlace, vpav1.UpdateModeInPlace,
	))}
	c.vpa.Spec.UpdatePolicy = policy
	c.corners[corner("mode "+*policy.UpdateMode)] = true
	if c.chance(25) {
		policy.MinReplicas = new(int32(c.between(1, 4)))
		c.corners["minReplicas"] = true
	}
	for range oneOf(c.dice, 0, 0, 0, 0, 0, 1, 1, 2) {
		// The webhook would refuse two requirements on one resource.
		resources := oneOf(c.dice, bothResources, bothResources[:1])
		if len(policy.EvictionRequirements) == 1 {
			policy.EvictionRequirements[0].Resources, resources = bothResources[:1], bothResources[1:]
		}
		policy.EvictionRequirements = append(policy.EvictionRequirements, &vpav1.EvictionRequirement{
			Resources:         resources,
			ChangeRequirement: oneOf(c.dice, vpav1.TargetHigherThanRequests, vpav1.TargetLowerThanRequests),
		})
		c.corners["eviction requirements"] = true
	}
	if c.run.hasGate("PerVPAConfig") && c.chance(30) {
		policy.EvictAfterOOMSeconds = new(oneOf[int32](c.dice, 10, 7200))
	}
}

func (c *vpaCase) chooseResourcePolicy() {
	var policies []vpav1.ContainerResourcePolicy
	if c.chance(45) {
		policies = append(policies, c.containerPolicy(vpav1.DefaultContainerResourcePolicy))
	}
	for i, each := range c.target.podSpec.Containers {
		switch {
		case i > 0 && !c.podLimitRange && c.chance(20):
			policies = append(policies, vpav1.ContainerResourcePolicy{
				ContainerName: each.Name, Mode: new(vpav1.ContainerScalingModeOff),
			})
			c.corners["container switched off"] = true
		case c.chance(35):
			policies = append(policies, c.containerPolicy(each.Name))
		}
		if c.chance(20) {
			// Only some runs switch the post-processor on. The others must ignore the annotation.
			c.vpa.Annotations = map[string]string{"vpa-post-processor.kubernetes.io/" + each.Name + "_integerCPU": "true"}
			c.corners["integer CPU annotation"] = true
		}
	}
	if len(policies) > 0 {
		c.vpa.Spec.ResourcePolicy = &vpav1.PodResourcePolicy{ContainerPolicies: policies}
	}
	if c.chance(15) || c.leavesPodsAlone() && c.chance(50) {
		c.vpa.Spec.StartupBoost = c.startupBoost()
	}
}

func (c *vpaCase) containerPolicy(containerName string) vpav1.ContainerResourcePolicy {
	policy := vpav1.ContainerResourcePolicy{
		ContainerName: containerName, MinAllowed: corev1.ResourceList{}, MaxAllowed: corev1.ResourceList{},
	}
	for _, name := range bothResources {
		one, other := c.someAmount(name), c.someAmount(name)
		if c.chance(35) {
			policy.MinAllowed[name] = amount(name, min(one, other))
		}
		if c.chance(45) {
			policy.MaxAllowed[name] = amount(name, max(one, other))
		}
	}
	if c.chance(30) {
		policy.ControlledValues = new(vpav1.ContainerControlledValuesRequestsOnly)
		c.corners["RequestsOnly"] = true
	}
	if c.chance(25) {
		policy.ControlledResources = &[]corev1.ResourceName{oneOf(c.dice, bothResources...)}
		c.corners["one controlled resource"] = true
	}
	if c.chance(10) {
		policy.StartupBoost = c.startupBoost()
	}
	return policy
}

// boostSeconds is hours away from the age of any pod.
const boostSeconds = 2 * 60 * 60

func (c *vpaCase) startupBoost() *vpav1.StartupBoost {
	if !c.run.hasGate("CPUStartupBoost") {
		return nil
	}
	boost := &vpav1.GenericStartupBoost{Type: vpav1.FactorStartupBoostType, Factor: new(int32(c.between(1, 4)))}
	if c.chance(50) {
		boost = &vpav1.GenericStartupBoost{
			Type: vpav1.QuantityStartupBoostType, Quantity: new(amount(cpu, c.someAmount(cpu))),
		}
	}
	boost.DurationSeconds = new(int32(boostSeconds))
	c.corners["startup boost"] = true
	return &vpav1.StartupBoost{CPU: boost}
}
