package hpacauses

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/diagnosis"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/hpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// autoscalerManagers are the names under which HPA controllers and KEDA write the scale.
var autoscalerManagers = []string{"kube-controller-manager", "hyperkube", "k3s", "horizontal-pod-autoscaler", "vpa-recommender", "keda"}

func (e *examiner) otherWriter() {
	if e.Target.Workload == nil || e.Scale == nil {
		return
	}
	var cause diagnosis.Cause
	stored := ptr.Deref(e.Target.Workload.Spec.Replicas, e.current)
	for _, entry := range e.Target.Workload.ManagedFields {
		if slices.ContainsFunc(autoscalerManagers, func(name string) bool { return strings.HasPrefix(entry.Manager, name) }) {
			// The HPA wrote last, so only its events can show whom it keeps undoing.
			if cause = e.writtenByUnknown(stored, true); cause.ID != "" {
				cause.Aside = true
				e.add(cause)
			}
			return
		}
		if found, ok := e.writtenBy(entry, stored); ok && found.Severity.Rank() > cause.Severity.Rank() {
			cause = found
		}
	}
	if len(e.Target.Workload.ManagedFields) == 0 {
		cause = e.writtenByUnknown(stored, false)
	}
	if cause.ID == "" {
		return
	}
	cause.Aside = true
	if cause.Severity != report.Note {
		cause.Effect = distance(e.heading, e.current)
	}
	e.add(cause)
}

// writtenBy judges a manager that owns spec.replicas. A manager's time moves with any
// field that it changes, and writes through the scale subresource have none.
func (e *examiner) writtenBy(entry metav1.ManagedFieldsEntry, replicas int32) (diagnosis.Cause, bool) {
	created, rescaled := e.Object.CreationTimestamp.Time, e.Status.LastScaleTime
	at := e.lastScalingEvent(replicas)
	if entry.Time != nil {
		at = entry.Time.Time
	}
	if !at.IsZero() && !at.After(created) && (entry.Subresource == "" || rescaled == nil) {
		return diagnosis.Cause{}, false
	}
	// A rescale takes the field over, so whoever owns it after one has set it again.
	tookBack := rescaled != nil && (entry.Time == nil || !at.Before(rescaled.Time))
	creator := entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), "f:selector")
	sinceLastPass := e.Status.Written() && e.Status.Failure() == nil && replicas != e.Status.DesiredReplicas
	certain := tookBack || !creator && (at.After(created) || sinceLastPass)
	if !certain && creator && at.IsZero() {
		return diagnosis.Cause{}, false
	}
	when := ""
	if !at.IsZero() {
		when = " at " + phrase.Clock(at, e.Now)
	}
	cause := diagnosis.New(catalog.OtherWriter, report.Warning, fmt.Sprintf("%s set spec.replicas of %s to %d%s, over the HPA's head", entry.Manager, e.Target, replicas, when))
	switch {
	case !certain && creator:
		cause = diagnosis.New(catalog.OtherWriter, report.Note, fmt.Sprintf("%s, which created %s, still owns spec.replicas and last wrote%s", entry.Manager, e.Target, when))
	case !certain:
		cause = diagnosis.New(catalog.OtherWriter, report.Note, fmt.Sprintf("%s set spec.replicas of %s to %d, perhaps before the HPA existed: no time is recorded", entry.Manager, e.Target, replicas))
	}
	cause.Advice = "Make it leave spec.replicas alone. Just dropping the field from an applied manifest can reset the count to 1"
	if entry.Subresource == "scale" {
		cause.Advice = "The HPA undoes a manual count. To keep one, set " + e.field("minReplicas")
	}
	return cause, true
}

// lastScalingEvent is when the Deployment controller last scaled a ReplicaSet to this count.
func (e *examiner) lastScalingEvent(replicas int32) time.Time {
	var last time.Time
	for _, event := range e.Namespace.Events(e.Target.Ref) {
		if at := objects.EventTime(event); event.Reason == "ScalingReplicaSet" && strings.Contains(event.Message+" ", fmt.Sprintf(" to %d ", replicas)) && at.After(last) {
			last = at
		}
	}
	return last
}

// writtenByUnknown works from the HPA's events alone.
func (e *examiner) writtenByUnknown(replicas int32, hpaWroteLast bool) diagnosis.Cause {
	rescales := hpa.Rescales(e.Events)
	if len(rescales) == 0 || e.Status.LastScaleTime == nil || objects.Owner(e.Object).Kind == kinds.ScaledObject.Name {
		return diagnosis.Cause{}
	}
	last := rescales[len(rescales)-1]
	var fact string
	switch {
	case e.Status.LastScaleTime.Sub(last.Last) > 2*time.Second:
		return diagnosis.Cause{}
	case last.Replicas != replicas && !hpaWroteLast:
		fact = fmt.Sprintf("someone set spec.replicas of %s to %d after the HPA set %d at %s", e.Target, replicas, last.Replicas, phrase.Clock(last.Last, e.Now))
	case last.Count > 1 && (len(rescales) == 1 || rescales[len(rescales)-2].Last.Before(last.First)):
		fact = fmt.Sprintf("someone keeps resetting spec.replicas of %s: %d rescales in a row went to %d, the last at %s", e.Target, last.Count, last.Replicas, phrase.Clock(last.Last, e.Now))
	default:
		return diagnosis.Cause{}
	}
	cause := diagnosis.New(catalog.OtherWriter, report.Warning, fact)
	cause.Advice = "Right after a reset, the owner of f:replicas is the writer"
	cause.Command = e.kubectl("get", strings.ToLower(e.Target.Kind)+"/"+e.Target.Name, "-o", "yaml", "--show-managed-fields")
	return cause
}
