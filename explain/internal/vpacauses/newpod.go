package vpacauses

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// applied returns a container of the pod that this VPA gives, or nil.
func applied(pod *corev1.Pod, container *report.Container) *corev1.ResourceRequirements {
	if pod == nil || container.Template == nil {
		return nil
	}
	return &objects.Container(&pod.Spec, container.Name).Resources
}

func (e *examiner) limitRange() {
	if e.result.Crashes {
		cause := diagnosis.New(catalog.VPALimitRange, e.ifActing(report.Error), "the VPA's own code crashes when a pod LimitRange has to scale a container that has no recommendation")
		cause.Explain("New pods keep the template's values, and the updater runs the same code. See LimitRange " + phrase.Names(objects.Names(e.Namespace.LimitRanges)))
		cause.State, cause.Effect, cause.Advice = "not applied", breaksWholly, "Widen the pod LimitRange, or let the VPA scale every container"
		e.add(cause)
		return
	}
	lowered := false
	facts := e.facts(func(container *report.Container, name corev1.ResourceName) string {
		with, without := applied(e.result.Applied, container), applied(e.result.Unbounded, container)
		if _, controlled := container.Target[name]; without == nil || !controlled {
			return ""
		}
		ranges := "LimitRange " + phrase.Names(objects.Names(e.Namespace.LimitRanges))
		request, limit := with.Requests[name], with.Limits[name]
		if order := request.Cmp(without.Requests[name]); order != 0 {
			lowered = lowered || order < 0
			return fmt.Sprintf("%s gives %s %s, not %s", ranges, container.Name, phrase.Amount(name, request), phrase.Quantity(name, without.Requests[name]))
		}
		if limit.Cmp(without.Limits[name]) != 0 {
			return fmt.Sprintf("the default of %s gives %s a limit, scaled to %s", ranges, container.Name, phrase.Amount(name, limit))
		}
		return ""
	})
	if len(facts) > 0 {
		cause := several(catalog.VPALimitRange, e.ifActing(diagnosis.WarningIf(lowered)), facts)
		cause.State, cause.Clause = capped, facts[0]
		cause.Effect = bendsValue + max(e.shortfall(report.StageLimitRange), e.shortfall(report.StagePodLimitRange))
		cause.Advice = "Widen the LimitRange, or bring limit and request closer in " + e.TemplateHolder.String()
		e.add(cause)
	}
}

func (e *examiner) cappedToLimit() {
	if facts := e.bent(report.StageContainerLimit, "its own limit, under RequestsOnly,"); len(facts) > 0 {
		cause := several(catalog.VPACappedToLimit, e.ifActing(report.Warning), facts)
		cause.State, cause.Effect = capped, bendsValue+e.shortfall(report.StageContainerLimit)
		cause.Advice = fmt.Sprintf("Raise the limit in %s, or set %s", e.TemplateHolder, e.policyField("controlledValues: RequestsAndLimits"))
		e.add(cause)
	}
}

// scaledLimit returns a limit that the VPA has moved, with the template's.
func (e *examiner) scaledLimit(container *report.Container, name corev1.ResourceName) (limit, template resource.Quantity, moved bool) {
	resources := applied(e.result.Applied, container)
	if resources == nil {
		return limit, template, false
	}
	limit, template = resources.Limits[name], container.Template.Limits[name]
	_, controlled := container.Target[name]
	follows := ptr.Deref(e.Policy(container.Name).ControlledValues, "") != vpav1.ContainerControlledValuesRequestsOnly
	return limit, template, controlled && follows && !limit.IsZero()
}

func (e *examiner) limitsAboveCap() []string {
	return e.facts(func(container *report.Container, name corev1.ResourceName) string {
		limit, _, moved := e.scaledLimit(container, name)
		if most := e.Policy(container.Name).MaxAllowed[name]; moved && !most.IsZero() && limit.Cmp(most) > 0 {
			return fmt.Sprintf("the limit of %s scales to %s, above maxAllowed %s", container.Name, phrase.Amount(name, limit), phrase.Quantity(name, most))
		}
		return ""
	})
}

func (e *examiner) limitScaled() {
	tight := false
	throttled := e.facts(func(container *report.Container, name corev1.ResourceName) string {
		limit, template, moved := e.scaledLimit(container, name)
		millicores := limit.MilliValue()
		if name != corev1.ResourceCPU || !moved || limit.Cmp(template) >= 0 || millicores >= 100 && (millicores >= 1000 || 4*millicores > template.MilliValue()) {
			return ""
		}
		tight = tight || millicores <= 250
		return fmt.Sprintf("the CPU limit of %s shrinks from %s to %s, where bursts and start-up are throttled", container.Name, phrase.Quantity(name, template), phrase.Quantity(name, limit))
	})
	if facts := append(throttled, e.limitsAboveCap()...); len(facts) > 0 {
		cause := several(catalog.VPALimitScaled, e.ifActing(diagnosis.WarningIf(tight)), facts)
		cause.Explain("A limit keeps the template's ratio to the request, and no bound applies to it")
		cause.Aside, cause.Clause = true, facts[0]
		cause.Effect, cause.Advice = bendsValue, "To keep the template's limits, set "+e.policyField("controlledValues: RequestsOnly")
		e.add(cause)
	}
}

func (e *examiner) fitsNoNode() {
	room := e.result.Fit
	if room == nil || room.Eligible == 0 || room.Fitting > 0 {
		return
	}
	cause := diagnosis.New(catalog.VPAFitsNoNode, e.ifActing(report.Error), fmt.Sprintf("a new pod of %s fits no node; the roomiest, %s, holds %s",
		phrase.Resources(room.Requests), room.Roomiest, phrase.Resources(room.RoomiestHolds)))
	if barred := room.Nodes - room.Eligible; barred > 0 {
		cause.Explain(fmt.Sprintf("Its selector, affinity or tolerations rule out %d more", barred))
	}
	cause.State, cause.Effect = "too large", breaksPods
	cause.Advice = "Set " + e.policyField("maxAllowed") + " so that all containers fit together, or add a larger node"
	if stuck := objects.Filter(e.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }); len(stuck) > 0 {
		cause.Advice += ". Then delete " + phrase.Names(objects.Names(stuck)) + ": the VPA never touches a pod without a node"
	}
	e.add(cause)
}

func (e *examiner) podRejected() {
	if len(e.result.Refusals) == 0 {
		return
	}
	facts := slices.Clone(e.result.Refusals)
	facts[0] = "the API server would refuse a new pod: " + facts[0]
	cause := several(catalog.VPAPodRejected, e.ifActing(report.Error), facts)
	if e.result.QuotaOnly {
		cause.Severity = e.ifActing(report.Warning)
		cause.Explain("A replacement fits once its predecessor has gone, but a surge pod does not")
	}
	cause.Aside, cause.Effect = true, breaksPods+1
	cause.Advice = "Loosen that rule, or set " + e.policyField("the bounds") + " within it"
	e.add(cause)
}
