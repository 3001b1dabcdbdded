package whatif

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

func memoryPerCPU(_, value string) (Change, error) {
	ratio, err := quantity(value)
	if err == nil && ratio.Sign() <= 0 {
		err = errors.New("the ratio must be above zero")
	}
	return Change{vpa: func(c *vpa.Case) bool {
		c.Ratio = &ratio
		return true
	}}, err
}

func bound(set func(*vpa.Case, corev1.ResourceName, resource.Quantity)) func(string, string) (Change, error) {
	return func(argument, value string) (Change, error) {
		name, err := resourceName(argument)
		amount, invalid := quantity(value)
		return Change{vpa: func(c *vpa.Case) bool {
			set(c, name, amount)
			return true
		}}, cmp.Or(err, invalid)
	}
}

func setGlobalMax(c *vpa.Case, name corev1.ResourceName, amount resource.Quantity) {
	*c = *c.WithGlobalMax(name, amount)
}

func setMinAllowed(c *vpa.Case, name corev1.ResourceName, amount resource.Quantity) {
	editPolicies(c, func(policy *vpav1.ContainerResourcePolicy) { kinds.Set(&policy.MinAllowed, name, amount) })
}

func setMaxAllowed(c *vpa.Case, name corev1.ResourceName, amount resource.Quantity) {
	editPolicies(c, func(policy *vpav1.ContainerResourcePolicy) { kinds.Set(&policy.MaxAllowed, name, amount) })
}

// editPolicies reaches every container. Policies are never merged, so each one is edited,
// and a "*" is added for the containers that have none.
func editPolicies(c *vpa.Case, edit func(*vpav1.ContainerResourcePolicy)) {
	object := &snapshot.VPA{VerticalPodAutoscaler: *c.Object.DeepCopy(), MemoryPerCPU: c.Object.MemoryPerCPU}
	policies := ptr.Deref(object.Spec.ResourcePolicy, vpav1.PodResourcePolicy{}).ContainerPolicies
	if !slices.ContainsFunc(policies, func(p vpav1.ContainerResourcePolicy) bool {
		return p.ContainerName == vpav1.DefaultContainerResourcePolicy
	}) {
		policies = append(policies, vpav1.ContainerResourcePolicy{ContainerName: vpav1.DefaultContainerResourcePolicy})
	}
	for i := range policies {
		edit(&policies[i])
		for name, most := range policies[i].MaxAllowed {
			if note := "With minAllowed above maxAllowed for " + string(name) + ", the VPA's webhook would refuse this policy"; !most.IsZero() && most.Cmp(policies[i].MinAllowed[name]) < 0 && !slices.Contains(c.Notes, note) {
				c.Notes = append(c.Notes, note)
			}
		}
	}
	object.Spec.ResourcePolicy = &vpav1.PodResourcePolicy{ContainerPolicies: policies}
	c.Object = object
}
