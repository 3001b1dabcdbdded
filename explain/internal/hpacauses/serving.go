package hpacauses

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

func (e *examiner) replicasNotServing() {
	if e.PodsUnknown || e.Target.Selector == nil || e.current == 0 {
		return
	}
	var ready int32
	var waiting []*corev1.Pod
	for _, pod := range e.Pods {
		switch {
		case !objects.Live(pod) || slices.Contains(e.foreign, pod):
		case objects.Ready(pod):
			ready++
		default:
			waiting = append(waiting, pod)
		}
	}
	if ready >= e.current {
		return
	}
	reasons, stuck := e.whyWaiting(waiting)
	severity, absent := diagnosis.WarningIf(len(stuck) > 0), e.current-ready-int32(len(waiting))
	refusal := e.creationRefused()
	switch {
	case absent > 0 && refusal != "":
		severity, reasons = report.Error, append(reasons, fmt.Sprintf("%d cannot be created (%s)", absent, refusal))
	case absent > 0:
		reasons = append(reasons, fmt.Sprintf("%d not created yet", absent))
	}
	cause := diagnosis.New(catalog.ReplicasNotServing, severity, fmt.Sprintf("%d of the %d %s not Ready: %s",
		e.current-ready, e.current, phrase.Pick(e.current-ready, "is", "are"), strings.Join(reasons, ", ")))
	cause.Aside = true
	if severity != report.Note {
		cause.Effect = distance(e.current, ready)
		cause.Advice = "See why their probe fails. If it is overload, more replicas are the cure"
		if refusal != "" || slices.ContainsFunc(stuck, func(pod *corev1.Pod) bool { return obstacle(pod) != "" || pod.Status.Phase == corev1.PodPending }) {
			cause.Advice = "Mend that first: further replicas may well meet the same"
		}
	}
	if len(stuck) > 0 {
		e.explainStuck(&cause, stuck, e.current-ready)
	}
	e.add(cause)
}

// whyWaiting counts the pods by what holds them up. Pods that are merely starting are not stuck.
func (e *examiner) whyWaiting(pods []*corev1.Pod) (reasons []string, stuck []*corev1.Pod) {
	counts := map[string]int{}
	for _, pod := range pods {
		reason := obstacle(pod)
		if reason == "" && e.Now.Sub(started(pod)) < 5*time.Minute {
			counts["starting"]++
			continue
		}
		if reason == "" && pod.Status.Phase == corev1.PodPending {
			reason = "Pending"
		}
		counts[cmp.Or(reason, "failing readiness")]++
		stuck = append(stuck, pod)
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		reasons = append(reasons, fmt.Sprintf("%d %s", counts[reason], reason))
	}
	return reasons, stuck
}

func obstacle(pod *corev1.Pod) string {
	if refused := objects.Unschedulable(pod); refused != nil {
		return cmp.Or(strings.ToLower(refused.Reason), "unschedulable")
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		switch {
		case waiting == nil || waiting.Reason == "" || waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing":
		case strings.Contains(waiting.Reason, "Image"):
			return "unable to pull the image (" + waiting.Reason + ")"
		case waiting.Reason == "CrashLoopBackOff":
			return "crashing (CrashLoopBackOff)"
		default:
			return "in " + waiting.Reason
		}
	}
	return ""
}

// creationRefused returns why the API server refuses new pods, as the target or one of
// its ReplicaSets has recorded it.
func (e *examiner) creationRefused() string {
	var message string
	for _, workload := range e.Namespace.Workloads {
		ref := objects.Ref{Kind: workload.Kind, Name: workload.Name}
		if ref != e.Target.Ref && objects.Owner(workload) != e.Target.Ref {
			continue
		}
		for _, event := range e.Namespace.Events(ref) {
			if event.Reason == "FailedCreate" && e.Now.Sub(objects.EventTime(event)) < 20*time.Minute {
				message = cmp.Or(message, event.Message)
			}
		}
		for _, condition := range workload.Status.Conditions {
			if condition.Type == "ReplicaFailure" && condition.Status == string(corev1.ConditionTrue) {
				message = cmp.Or(condition.Message, condition.Reason)
			}
		}
	}
	if _, reason, found := strings.Cut(message, "forbidden: "); found {
		message = reason
	}
	return phrase.Clip(message)
}

func (e *examiner) explainStuck(cause *diagnosis.Cause, stuck []*corev1.Pod, lacking int32) {
	cause.Explain("Stuck: " + names(stuck))
	pod := stuck[max(slices.IndexFunc(stuck, func(pod *corev1.Pod) bool { return objects.Unschedulable(pod) != nil }), 0)]
	cause.Command = e.kubectl("describe", "pod/"+pod.Name)
	refused := objects.Unschedulable(pod)
	if refused == nil {
		return
	}
	if said, _, _ := strings.Cut(refused.Message, " preemption:"); said != "" {
		cause.Explain("The scheduler: " + phrase.Clip(said))
	}
	if gap := e.Namespace.Gap(kinds.Node.Name, ""); gap != nil {
		e.Gaps = append(e.Gaps, objects.Describe(gap, "nodes", "whether the rest would fit is not known"))
		return
	}
	room := e.nodes.Fit(pod, nil, objects.Ref{})
	needs := phrase.Resources(room.Requests)
	switch wanted := lacking + max(e.heading-e.current, 0); {
	case room.Eligible == 0:
		cause.Explain("No node matches the pod's selector, affinity and tolerations")
	case room.Fitting == 0:
		cause.Explain(fmt.Sprintf("A pod of %s fits no node, even an empty one", needs))
	case room.RoomFor != nil:
		cause.Explain(fmt.Sprintf("The nodes have room for at most %d more of %s each, and %d %s wanted", *room.RoomFor, needs, wanted, phrase.Pick(wanted, "is", "are")))
	}
}
