package vpa

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresources "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// validate lists the API server's reasons to refuse the new pod.
func (c *Case) validate(r *Result) {
	r.Refusals = c.invalid(r.NewPod)
	overQuota := c.overQuota(r.NewPod, nil)
	r.QuotaOnly = len(r.Refusals) == 0 && len(overQuota) > 0 && c.Newest() != nil && len(c.overQuota(r.NewPod, c.Newest())) == 0
	r.Refusals = append(r.Refusals, overQuota...)
}

// invalid checks a pod against itself and the LimitRanges.
func (c *Case) invalid(pod *corev1.Pod) []string {
	var refusals []string
	whole := ptr.Deref(pod.Spec.Resources, corev1.ResourceRequirements{})
	sum := podresources.AggregateContainerRequests(pod, podresources.PodResourcesOptions{})
	for _, name := range Resources {
		if most, ok := whole.Requests[name]; ok && most.Cmp(sum[name]) < 0 {
			refusals = append(refusals, fmt.Sprintf("the containers request %s, above the pod-level request of %s", phrase.Amount(name, sum[name]), phrase.Quantity(name, most)))
		}
		for _, container := range pod.Spec.Containers {
			request := container.Resources.Requests[name]
			limit, limited := container.Resources.Limits[name]
			if limited && request.Cmp(limit) > 0 {
				refusals = append(refusals, fmt.Sprintf("%s requests %s, above its limit of %s", container.Name, phrase.Amount(name, request), phrase.Quantity(name, limit)))
			}
			if most, ok := whole.Limits[name]; ok && limit.Cmp(most) > 0 {
				refusals = append(refusals, fmt.Sprintf("the limit of %s, %s, is above the pod-level limit of %s", container.Name, phrase.Amount(name, limit), phrase.Quantity(name, most)))
			}
		}
	}
	for _, limitRange := range c.Namespace.LimitRanges {
		for _, item := range limitRange.Spec.Limits {
			switch item.Type {
			case corev1.LimitTypeContainer:
				for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
					refusals = append(refusals, outOfRange(limitRange.Name, item, container.Name, container.Resources)...)
				}
			case corev1.LimitTypePod:
				options := podresources.PodResourcesOptions{ExcludeOverhead: true}
				total := corev1.ResourceRequirements{Requests: podresources.PodRequests(pod, options), Limits: podresources.PodLimits(pod, options)}
				refusals = append(refusals, outOfRange(limitRange.Name, item, "the pod", total)...)
			}
		}
	}
	return refusals
}

func outOfRange(limitRange string, item corev1.LimitRangeItem, who string, resources corev1.ResourceRequirements) []string {
	var refusals []string
	for _, name := range Resources {
		request, requested := resources.Requests[name]
		limit, limited := resources.Limits[name]
		refuse := func(has, bound string, value resource.Quantity) {
			refusals = append(refusals, fmt.Sprintf("%s has %s, and LimitRange %s sets %s %s", who, has, limitRange, bound, phrase.Quantity(name, value)))
		}
		hasRequest, hasLimit := "a request of "+phrase.Amount(name, request), "a limit of "+phrase.Amount(name, limit)
		if least, ok := item.Min[name]; ok && (!requested || request.Cmp(least) < 0) {
			refuse(hasRequest, "a minimum of", least)
		} else if ok && limited && limit.Cmp(least) < 0 {
			refuse(hasLimit, "a minimum of", least)
		}
		switch most, ok := item.Max[name]; {
		case ok && !limited:
			refuse("no "+string(name)+" limit", "a maximum of", most)
		case ok && limit.Cmp(most) > 0:
			refuse(hasLimit, "a maximum of", most)
		case ok && request.Cmp(most) > 0:
			refuse(hasRequest, "a maximum of", most)
		}
		// The API server compares the ratio in thousandths, as floats.
		if most, ok := item.MaxLimitRequestRatio[name]; ok &&
			(request.IsZero() || limit.IsZero() || float64(limit.MilliValue())/float64(request.MilliValue())*1000 > float64(most.MilliValue())) {
			refusals = append(refusals, fmt.Sprintf("%s has %s and %s, and LimitRange %s allows a ratio of %s", who, hasRequest, hasLimit, limitRange, most.String()))
		}
	}
	return refusals
}

// overQuota checks the quotas, as if the pod that is gone no longer counted.
func (c *Case) overQuota(pod, gone *corev1.Pod) []string {
	if len(c.Namespace.Quotas) == 0 {
		return nil
	}
	var refusals []string
	wanted, freed := charge(pod), charge(gone)
	for _, quota := range c.Namespace.Quotas {
		hard := quota.Status.Hard
		if len(hard) == 0 {
			hard = quota.Spec.Hard
		}
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			most, limited := hard[key]
			if !limited || !inScope(quota, pod) {
				continue
			}
			name := key[strings.LastIndex(string(key), ".")+1:]
			if lacking := unspecified(pod, name, strings.HasPrefix(string(key), "limits.")); lacking != "" {
				refusals = append(refusals, fmt.Sprintf("quota %s counts %s, which %s does not set", quota.Name, key, lacking))
				continue
			}
			more, used := wanted[key], quota.Status.Used[key].DeepCopy()
			used.Sub(freed[key])
			total := used.DeepCopy()
			if total.Add(more); total.Cmp(most) > 0 && !more.IsZero() {
				refusals = append(refusals, fmt.Sprintf("quota %s allows %s of %s, %s is used, and the pod needs %s",
					quota.Name, phrase.Quantity(name, most), key, phrase.Quantity(name, used), phrase.Quantity(name, more)))
			}
		}
	}
	return refusals
}

// unspecified names a container that leaves out a request or a limit. Pod-level resources waive that rule.
func unspecified(pod *corev1.Pod, name corev1.ResourceName, limit bool) string {
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		list := container.Resources.Requests
		if limit {
			list = container.Resources.Limits
		}
		if _, set := list[name]; !set && !podresources.IsPodLevelResourcesSet(pod) {
			return container.Name
		}
	}
	return ""
}

// charge is what a pod counts for, under each name that a quota may use.
func charge(pod *corev1.Pod) corev1.ResourceList {
	if pod == nil {
		return nil
	}
	requests, limits := podresources.PodRequests(pod, podresources.PodResourcesOptions{}), podresources.PodLimits(pod, podresources.PodResourcesOptions{})
	charged := corev1.ResourceList{}
	for _, name := range Resources {
		charged[name], charged["requests."+name], charged["limits."+name] = requests[name], requests[name], limits[name]
	}
	return charged
}

func inScope(quota *corev1.ResourceQuota, pod *corev1.Pod) bool {
	terms := slices.Clone(ptr.Deref(quota.Spec.ScopeSelector, corev1.ScopeSelector{}).MatchExpressions)
	for _, scope := range quota.Spec.Scopes {
		terms = append(terms, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	return !slices.ContainsFunc(terms, func(term corev1.ScopedResourceSelectorRequirement) bool {
		switch term.ScopeName {
		case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
			return (pod.Spec.ActiveDeadlineSeconds != nil) != (term.ScopeName == corev1.ResourceQuotaScopeTerminating)
		case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
			return (qosOf(pod) == corev1.PodQOSBestEffort) != (term.ScopeName == corev1.ResourceQuotaScopeBestEffort)
		case corev1.ResourceQuotaScopePriorityClass:
			class := pod.Spec.PriorityClassName
			matches := slices.Contains(term.Values, class) || len(term.Values) == 0 && class != ""
			return matches != (term.Operator == corev1.ScopeSelectorOpIn || term.Operator == corev1.ScopeSelectorOpExists)
		}
		return true
	})
}

func qosOf(pod *corev1.Pod) corev1.PodQOSClass {
	some, all := false, true
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		for _, name := range Resources {
			request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			some = some || !request.IsZero() || !limit.IsZero()
			all = all && !limit.IsZero() && request.Cmp(limit) == 0
		}
	}
	switch {
	case !some:
		return corev1.PodQOSBestEffort
	case all:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}
