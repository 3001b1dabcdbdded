// Package vpacauses reads the causes of what a VPA does off its stages.
package vpacauses

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
)

// The effect of a cause is its rank in the way from usage to running pod: what breaks a
// pod comes before what stops an update, and that before what bends the value.
const (
	bendsValue   = 1
	stopsUpdate  = 10
	breaksPods   = 20
	breaksWholly = 30
)

type examiner struct {
	*vpa.Case
	result *vpa.Result
	// acting is set when the recommendation reaches pods, so that a cause has an effect.
	acting bool
	causes []diagnosis.Cause
}

// Find returns every cause that holds.
func Find(c *vpa.Case, result *vpa.Result) []diagnosis.Cause {
	e := &examiner{Case: c, result: result, acting: c.Mode() != vpav1.UpdateModeOff && c.Problem == "" && result.AdmittedBy == nil}
	for _, check := range []func(){
		e.targetUnusable, e.overlap, e.fitsNoNode, e.podRejected, e.notAdmitted, e.evictionLoop, e.oom,
		e.gates, e.resizeRefused, e.ratio, e.caps, e.limitRange, e.cappedToLimit, e.limitScaled,
		e.withinBounds, e.floor, e.lowConfidence, e.ghosts,
	} {
		check()
	}
	return e.causes
}

func (e *examiner) add(cause diagnosis.Cause) { e.causes = append(e.causes, cause) }

// ifActing lowers a severity to a note for a VPA whose values reach no pod.
func (e *examiner) ifActing(severity report.Severity) report.Severity {
	if e.acting {
		return severity
	}
	return report.Note
}

// facts words each resource of each container that the test has something to say about.
func (e *examiner) facts(test func(*report.Container, corev1.ResourceName) string) []string {
	var found []string
	for i := range e.result.Containers {
		if container := &e.result.Containers[i]; !e.ghost(container) {
			for _, name := range vpa.Resources {
				if fact := test(container, name); fact != "" {
					found = append(found, fact)
				}
			}
		}
	}
	return found
}

// several makes one cause of several facts, of which the first leads.
func several(id catalog.ID, severity report.Severity, facts []string) diagnosis.Cause {
	cause := diagnosis.New(id, severity, facts[0])
	if len(facts) > 1 {
		cause.Explain("Also: " + strings.Join(facts[1:], "; "))
	}
	return cause
}

func (e *examiner) ghost(container *report.Container) bool {
	return e.Template != nil && container.Template == nil &&
		!slices.ContainsFunc(e.Pods, func(pod *corev1.Pod) bool { return objects.Container(&pod.Spec, container.Name) != nil })
}

func (e *examiner) policyField(field string) string {
	return field + " in the container policy of VPA " + e.Object.Name
}
