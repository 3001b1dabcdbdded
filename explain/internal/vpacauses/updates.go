package vpacauses

import (
	"cmp"
	"fmt"
	"slices"

	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) targetUnusable() {
	if e.Problem != "" {
		cause := diagnosis.New(catalog.VPATargetUnusable, report.Error, e.Problem)
		cause.Effect, cause.Advice = breaksWholly, "Point spec.targetRef of VPA "+e.Object.Name+" at the topmost controller of the pods"
		e.add(cause)
	}
}

func (e *examiner) overlap() {
	winner := e.Rival(vpa.Admits)
	if winner == nil || !vpa.Admits(&e.Object.VerticalPodAutoscaler) {
		return
	}
	cause := diagnosis.New(catalog.VPAOverlap, report.Warning, fmt.Sprintf("the older VPA %s also targets %s, and sizes its new pods", winner.Name, e.Target))
	cause.Effect, cause.Advice = breaksWholly, "Keep one of the two, or set the other's updateMode to Off"
	e.add(cause)
}

func (e *examiner) notAdmitted() {
	var facts []string
	if pods := e.result.Unadmitted; len(pods) > 0 {
		facts = append(facts, fmt.Sprintf("the webhook did not change %s, though %s newer than the VPA", phrase.Names(objects.Names(pods)), phrase.Pick(len(pods), "it is", "they are")))
	}
	if len(facts) > 0 && e.result.MayHaveBeenOff {
		facts[0] += " (unless its mode was Off then)"
	}
	if idle := e.Admission.Idle(e.Object.Namespace); idle != "" {
		facts = append(facts, "the admission controller "+idle)
	}
	if e.result.StaleLease != "" {
		facts = append([]string{e.result.StaleLease + ", which halts the updater"}, facts...)
	}
	if len(facts) > 0 && e.Mode() != vpav1.UpdateModeOff {
		cause := several(catalog.VPANotAdmitted, report.Warning, facts)
		cause.Effect, cause.Advice = breaksPods, "Check the admission controller, its certificate and its webhook configuration: it fails silently"
		e.add(cause)
	}
}

func (e *examiner) evictionLoop() {
	if e.result.Loop == "" {
		return
	}
	why := ""
	if e.result.AdmittedBy != nil {
		why = ", since VPA " + e.result.AdmittedBy.Name + " sizes it"
	} else if len(e.result.Unadmitted) > 0 {
		why = ", since the webhook does not change it"
	}
	cause := diagnosis.New(catalog.VPAEvictionLoop, report.Error, "each replacement is evicted again"+why+": "+e.result.Loop)
	cause.Aside, cause.Effect, cause.Advice = true, breaksPods, "Set updateMode of VPA "+e.Object.Name+" to Off until that is mended"
	e.add(cause)
}

// stopped returns the pods that a kind of gate holds, with the gate of the first.
func (e *examiner) stopped(kind report.GateKind) (pods []report.PodUpdate, first report.Gate) {
	for _, pod := range e.result.Pods {
		if at := slices.IndexFunc(pod.Gates, func(gate report.Gate) bool { return gate.Kind == kind }); at >= 0 && pod.Update == report.Wait {
			pods, first = append(pods, pod), cmp.Or(first, pod.Gates[at])
		}
	}
	return pods, first
}

func (e *examiner) gates() {
	for _, kind := range []struct {
		gate   report.GateKind
		id     catalog.ID
		advice string
	}{
		{report.GateMinReplicas, catalog.VPATooFewReplicas, "Run more replicas, or lower updatePolicy.minReplicas of VPA " + e.Object.Name + " and accept the downtime"},
		{report.GateBudget, catalog.VPABudgetBlocks, "Add a replica or loosen the budget, or use updateMode InPlaceOrRecreate, whose resizes need no eviction"},
	} {
		pods, gate := e.stopped(kind.gate)
		if len(pods) == 0 {
			continue
		}
		cause := diagnosis.New(kind.id, diagnosis.WarningIf(!gate.Pacing), gate.Message)
		cause.Explain("An update is due for " + phrase.Count(len(pods), "pod") + ": " + pods[0].Reason)
		if !gate.Pacing {
			cause.Effect, cause.Advice = stopsUpdate, kind.advice
		}
		e.add(cause)
	}
}

func (e *examiner) resizeRefused() {
	var facts []string
	for i, pod := range e.Pods {
		trouble, update := e.ResizeTrouble(pod), e.result.Pods[i]
		for _, gate := range update.Gates {
			if gate.Kind == report.GateResize && !gate.Pacing {
				trouble = gate.Message
			}
		}
		if trouble != "" && update.Update == report.Evict {
			trouble += ", so it is evicted"
		}
		if trouble != "" {
			facts = append(facts, "pod "+pod.Name+" is not resized: "+trouble)
		}
	}
	if len(facts) == 0 {
		return
	}
	cause := diagnosis.New(catalog.VPAResizeRefused, e.ifActing(report.Warning), facts[0])
	if len(facts) > 1 {
		cause.Explain("Nor " + phrase.Pick(len(facts)-1, "is ", "are ") + phrase.Count(len(facts)-1, "other pod"))
	}
	cause.Effect, cause.Advice = stopsUpdate, "A new pod gets the values without a resize, wherever there is room for it"
	e.add(cause)
}

func (e *examiner) withinBounds() {
	resting := objects.Filter(e.result.Pods, func(pod report.PodUpdate) bool { return pod.Update == report.None && pod.Difference > 0 })
	if len(resting) == 0 {
		return
	}
	when := fmt.Sprintf("None is due until a request leaves them, or that reaches %s on a pod over %s old", phrase.Percent(e.Updater.UpdateThreshold), phrase.Duration(e.Updater.Lifetime))
	next := resting[0]
	for _, pod := range resting {
		if !pod.DueAt.IsZero() && (next.DueAt.IsZero() || !pod.DueAt.After(next.DueAt)) {
			next, when = pod, fmt.Sprintf("An update is due at %s, when %s is %s old", phrase.Clock(pod.DueAt, e.Now), pod.Name, phrase.Duration(e.Updater.Lifetime))
		}
	}
	cause := diagnosis.New(catalog.VPAWithinBounds, report.Note, fmt.Sprintf("%s %s within the bounds, %s from the target (CPU and memory added up)",
		phrase.Count(len(resting), "pod"), phrase.Pick(len(resting), "is", "are"), phrase.Percent(next.Difference)))
	cause.Explain(when)
	cause.Effect = stopsUpdate
	e.add(cause)
}
