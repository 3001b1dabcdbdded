package hpacauses

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresources "k8s.io/component-helpers/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) missingRequest() {
	at := slices.IndexFunc(e.pass.Metrics, func(m report.Metric) bool { return m.Failure != nil && m.Failure.Layer == report.MissingRequest })
	if at < 0 {
		return
	}
	metric := &e.pass.Metrics[at]
	lacks := metric.Name + " " + hpa.Denominator(metric)
	pods := objects.Filter(e.Pods, func(pod *corev1.Pod) bool {
		_, failure := e.Request(metric, pod)
		return failure != nil
	})
	if len(pods) == 0 {
		cause := diagnosis.New(catalog.MissingRequest, e.failureSeverity(), metric.Failure.Message)
		cause.Advice = fmt.Sprintf("Give every container of %s a %s above zero", e.Target, lacks)
		if metric.Container != "" {
			cause.Advice = fmt.Sprintf("Check that the pods have a container %s, with a %s above zero", metric.Container, lacks)
		}
		e.add(cause)
		return
	}
	pod, container := pods[0], metric.Failure.Container
	injected := container != "" && e.Namespace.Injected(pod, container)
	fact := metric.Failure.Message
	if injected {
		fact = "injected " + fact
	}
	if len(pods) > 1 {
		fact += fmt.Sprintf(" (%d of %d pods lack one)", len(pods), len(e.Pods))
	}
	cause := diagnosis.New(catalog.MissingRequest, e.failureSeverity(), fact+", which fails the whole metric")
	if owner := e.Namespace.TopOwner(pod); owner.Name != "" {
		cause.Explain("The pod belongs to " + owner.String())
	}
	if other := hpa.Run(e.Without(pods)); other.ProposedReplicas != nil && len(pods) < len(e.Pods) {
		cause.ReplicasWithout = other.ProposedReplicas
		cause.Explain(fmt.Sprintf("Without %s: %d", phrase.Pick(len(pods), "it", "them"), *other.ProposedReplicas))
	}
	switch holder := e.templateOf(pod); {
	case !objects.Live(pod) && pod.DeletionTimestamp == nil:
		cause.Advice = "Even a finished pod is asked for its request. Delete it, after saving any logs that you need"
		cause.Command = e.kubectl("delete", "pod/"+pod.Name)
	case injected:
		cause.Advice = fmt.Sprintf("%s is not in the template of %s: set its %s in the injector, or use a ContainerResource metric", container, holder, lacks)
	case e.templateHas(holder, container, metric):
		cause.Advice = fmt.Sprintf("The template of %s has it: replace the older pods", holder)
	default:
		cause.Advice = fmt.Sprintf("Set a %s for %s in %s", lacks, cmp.Or(container, "the pod"), holder)
	}
	e.add(cause)
}

func (e *examiner) templateHas(holder objects.Ref, container string, metric *report.Metric) bool {
	workload := e.Namespace.Workload(holder)
	if workload == nil || workload.Spec.Template == nil || objects.Container(&workload.Spec.Template.Spec, container) == nil {
		return false
	}
	_, failure := e.Request(metric, &corev1.Pod{Spec: workload.Spec.Template.Spec})
	return failure == nil
}

func (e *examiner) podLevelRequests() {
	pods := objects.Filter(e.Pods, podresources.IsPodLevelRequestsSet)
	at := slices.IndexFunc(e.pass.Metrics, func(m report.Metric) bool {
		return m.TargetType == hpa.Utilization && m.Container == "" && len(m.Pods) > 0 && !m.OfLimits
	})
	if len(pods) == 0 || at < 0 {
		return
	}
	metric := &e.pass.Metrics[at]
	with := e.Input
	with.Controller.PodLevel = true
	request, _ := with.Request(metric, pods[0])
	what := fmt.Sprintf("the pod-level %s request of %s (%s each)", metric.Name, phrase.Count(len(pods), "pod"), phrase.Milli(metric.Name, request))
	if e.Controller.PodLevel {
		without := e.Input
		without.Controller.PodLevel = false
		cause := e.weigh(catalog.PodLevelRequests, "utilization is taken against "+what, "Against the containers' requests", without)
		// That is how the pods were meant to be measured.
		cause.Severity, cause.Effect = report.Note, 0
		e.add(cause)
		return
	}
	when := "From Kubernetes " + release.ReadsPodLevelRequests.Since().String()
	if e.Controller.Release.Has(release.ReadsPodLevelRequests) {
		when = "With the PodLevelResources gate on"
	}
	cause := e.weigh(catalog.PodLevelRequests, "this controller ignores "+what, when, with)
	if e.pass.ProposedReplicas != nil {
		cause.Severity, cause.Effect = report.Note, 0
	}
	e.add(cause)
}
