// Package hpacauses reads the causes of an HPA's decision off its pass. What a cause
// does to the outcome is found by running the same pass without it.
package hpacauses

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/fit"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

type examiner struct {
	*hpa.Case
	pass  *report.Pass
	nodes *fit.Nodes
	// current is the replica count, and heading where the pass leads.
	current, heading int32
	foreign          []*corev1.Pod
	causes           []diagnosis.Cause
}

// Find returns every cause that holds. Of two with the same effect the earlier is the
// deeper one: a foreign pod before its unreadiness, a wrong input before a cap.
func Find(c *hpa.Case, pass *report.Pass, nodes *fit.Nodes) []diagnosis.Cause {
	e := &examiner{Case: c, pass: pass, nodes: nodes, current: ptr.Deref(pass.CurrentReplicas, 0), heading: hpa.Heading(pass)}
	e.foreign = c.Namespace.Foreign(c.Pods, c.Target.Ref)
	for _, check := range []func(){
		e.targetUnusable, e.ambiguousSelector, e.scalingDisabled,
		e.missingRequest, e.metricUnavailable, e.failsOnlyForController, e.scaleDownVetoed,
		e.foreignPods, e.succeededPods, e.replicasNotServing, e.missingMetrics, e.unreadyPods, e.noReadyPods,
		e.phantomContainer, e.rolloutInflates, e.startupSpike, e.podLevelRequests,
		e.memoryHolds, e.hotContainer, e.hotPods,
		e.otherWriter, e.bounds, e.stabilized, e.rateLimited, e.steadyRatio,
		e.terminatedPods, e.statusStale, e.kedaManaged,
	} {
		check()
	}
	return e.causes
}

func (e *examiner) add(cause diagnosis.Cause) { e.causes = append(e.causes, cause) }

// weigh makes a cause of a fact, by running the pass on the input without it. The
// lead-in says what was changed, such as "Without them".
func (e *examiner) weigh(id catalog.ID, fact, leadIn string, without hpa.Input) diagnosis.Cause {
	other := hpa.Run(without)
	cause := diagnosis.New(id, report.Note, fact)
	if other.ProposedReplicas == nil {
		return cause
	}
	cause.ReplicasWithout = other.ProposedReplicas
	result := fmt.Sprintf("%s: %d", leadIn, *other.ProposedReplicas)
	if ptr.Equal(other.ProposedReplicas, e.pass.ProposedReplicas) {
		result += " as well"
	}
	cause.Explain(result)
	switch {
	case e.pass.ProposedReplicas == nil:
		cause.Severity = report.Warning
	case hpa.Heading(&other) != e.heading:
		cause.Severity, cause.Effect = report.Warning, distance(*other.ProposedReplicas, *e.pass.ProposedReplicas)
	}
	cause.Headline += ". " + result
	return cause
}

func distance(a, b int32) float64 { return math.Abs(float64(a) - float64(b)) }

// stopped reports whether failing metrics end the pass.
func (e *examiner) stopped() bool {
	return e.pass.Route == report.MetricsFailed || e.pass.Route == report.Vetoed
}

// failureSeverity is that of a failing metric: even while the pass goes on, it bars any scale-down.
func (e *examiner) failureSeverity() report.Severity {
	if e.stopped() {
		return report.Error
	}
	return report.Warning
}

// deciding is the metric with the largest proposal, or nil.
func (e *examiner) deciding() *report.Metric {
	if e.pass.Deciding == nil {
		return nil
	}
	return &e.pass.Metrics[*e.pass.Deciding]
}

// podsWhere returns the pods whose row passes the test in any metric, and the first
// such metric, the deciding one being asked first.
func (e *examiner) podsWhere(test func(*report.CountedPod, *corev1.Pod) bool) (pods []*corev1.Pod, first *report.Metric) {
	for at, pod := range e.Pods {
		found := false
		for i := range e.pass.Metrics {
			if metric := &e.pass.Metrics[i]; at < len(metric.Pods) && test(&metric.Pods[at], pod) {
				if found = true; first == nil || metric == e.deciding() {
					first = metric
				}
			}
		}
		if found {
			pods = append(pods, pod)
		}
	}
	return pods, first
}

func (e *examiner) kubectl(args ...string) string { return phrase.Kubectl(e.Object.Namespace, args...) }

// field says where to edit a field of the HPA. KEDA would undo an edit of the HPA itself.
func (e *examiner) field(name string) string {
	owner := objects.Owner(e.Object)
	if owner.Kind != kinds.ScaledObject.Name {
		return "spec." + name + " of HPA " + e.Object.Name
	}
	switch name {
	case "minReplicas", "maxReplicas":
		name = strings.TrimSuffix(name, "s") + "Count"
	case "metrics":
		name = "triggers"
	default:
		name = "advanced.horizontalPodAutoscalerConfig." + name
	}
	return "spec." + name + " of " + owner.String()
}

// templateOf names the object whose template makes the pod.
func (e *examiner) templateOf(pod *corev1.Pod) objects.Ref {
	top := e.Namespace.TopOwner(pod)
	if top == (objects.Ref{}) || !slices.Contains(e.foreign, pod) {
		top = e.Target.Ref
	}
	if workload := e.Namespace.Workload(top); workload != nil {
		_, top = e.Namespace.Template(workload)
	}
	return top
}

func names(pods []*corev1.Pod) string { return phrase.Names(objects.Names(pods)) }
