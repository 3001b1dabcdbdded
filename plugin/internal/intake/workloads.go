package intake

import (
	"cmp"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// asWorkload converts the built-in workloads that arrive as protobuf. It returns nil for
// anything that is no workload.
func asWorkload(object metav1.Object) *snapshot.Workload {
	build := func(kind kinds.Kind, meta metav1.ObjectMeta, spec snapshot.WorkloadSpec, replicas int32) *snapshot.Workload {
		return &snapshot.Workload{TypeMeta: kind.TypeMeta(), ObjectMeta: meta, Spec: spec, Status: snapshot.WorkloadStatus{Replicas: replicas}}
	}
	var w *snapshot.Workload
	switch o := object.(type) {
	case *snapshot.Workload:
		w = o
	case *appsv1.Deployment:
		w = build(kinds.Deployment, o.ObjectMeta, snapshot.WorkloadSpec{Replicas: o.Spec.Replicas, Selector: o.Spec.Selector, Template: &o.Spec.Template}, o.Status.Replicas)
		for _, c := range o.Status.Conditions {
			w.Status.Conditions = append(w.Status.Conditions, snapshot.Condition{Type: string(c.Type), Status: string(c.Status), Reason: c.Reason, Message: c.Message})
		}
	case *appsv1.ReplicaSet:
		w = build(kinds.ReplicaSet, o.ObjectMeta, snapshot.WorkloadSpec{Replicas: o.Spec.Replicas, Selector: o.Spec.Selector, Template: &o.Spec.Template}, o.Status.Replicas)
		for _, c := range o.Status.Conditions {
			w.Status.Conditions = append(w.Status.Conditions, snapshot.Condition{Type: string(c.Type), Status: string(c.Status), Reason: c.Reason, Message: c.Message})
		}
	case *appsv1.StatefulSet:
		w = build(kinds.StatefulSet, o.ObjectMeta, snapshot.WorkloadSpec{Replicas: o.Spec.Replicas, Selector: o.Spec.Selector, Template: &o.Spec.Template}, o.Status.Replicas)
	}
	return w
}

// looseWorkload reads any object as a workload. Custom resources may use these names for
// something else, so each field is tried on its own.
type looseWorkload struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas, Selector, Template, WorkloadRef json.RawMessage
		JobTemplate                               struct {
			Spec struct{ Template json.RawMessage }
		}
	}
	Status json.RawMessage
}

func decodeWorkload(kind metav1.TypeMeta, raw []byte) (metav1.Object, error) {
	var loose looseWorkload
	first := json.Unmarshal(raw, &loose)
	w := &snapshot.Workload{TypeMeta: kind, ObjectMeta: loose.Metadata}
	template := loose.Spec.Template
	if kind.Kind == kinds.CronJob.Name {
		template = loose.Spec.JobTemplate.Spec.Template
	}
	first = cmp.Or(first, field(loose.Spec.Replicas, &w.Spec.Replicas), field(template, &w.Spec.Template), field(loose.Spec.WorkloadRef, &w.Spec.WorkloadRef))
	if len(loose.Status) > 0 {
		// A field of another type is skipped, and the rest is still read.
		first = cmp.Or(first, json.Unmarshal(loose.Status, &w.Status))
	}
	if HasPlainSelector(kind.Kind) || kind.Kind == kinds.CronJob.Name {
		var set labels.Set
		if first = cmp.Or(first, field(loose.Spec.Selector, &set)); len(set) == 0 && w.Spec.Template != nil {
			set = w.Spec.Template.Labels
		}
		w.Spec.Selector = &metav1.LabelSelector{MatchLabels: set}
	} else {
		first = cmp.Or(first, field(loose.Spec.Selector, &w.Spec.Selector))
	}
	if _, builtIn := kinds.BuiltIn(kind.APIVersion, kind.Kind); builtIn && first != nil {
		return nil, first
	}
	return w, nil
}

// HasPlainSelector reports whether a kind's selector is a bare set of labels.
func HasPlainSelector(kind string) bool {
	return kind == kinds.ReplicationController.Name || kind == "DeploymentConfig"
}

// field sets a value only if all of it decodes.
func field[T any](raw json.RawMessage, into *T) error {
	if len(raw) == 0 {
		return nil
	}
	var value T
	err := json.Unmarshal(raw, &value)
	if err == nil {
		*into = value
	}
	return err
}

func trimWorkload(w *snapshot.Workload) *snapshot.Workload {
	trimmed := &snapshot.Workload{TypeMeta: w.TypeMeta, ObjectMeta: identity(w), Spec: w.Spec, Status: w.Status}
	trimmed.UID, trimmed.OwnerReferences, trimmed.Status.Conditions = w.UID, controller(w), nil
	if template := w.Spec.Template; template != nil {
		trimmed.Spec.Template = &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels}, Spec: trimPodSpec(&template.Spec, &corev1.PodSpec{})}
	}
	for _, condition := range w.Status.Conditions {
		if condition.Type == string(appsv1.DeploymentReplicaFailure) {
			condition.Reason, condition.Message = untrusted.Printable(condition.Reason), untrusted.Message(condition.Message)
			trimmed.Status.Conditions = append(trimmed.Status.Conditions, condition)
		}
	}
	if w.Kind != kinds.ReplicaSet.Name || len(trimmed.OwnerReferences) == 0 {
		trimmed.ManagedFields = replicaOwners(w.ManagedFields)
	}
	return trimmed
}

// replicaOwners keeps the managers of spec.replicas. Owning the selector too, which is
// immutable, marks the one that created the object.
func replicaOwners(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		var fields struct {
			Spec struct {
				Replicas *struct{} `json:"f:replicas,omitempty"`
				Selector *struct{} `json:"f:selector,omitempty"`
			} `json:"f:spec"`
		}
		if entry.FieldsV1 == nil || entry.Subresource == "status" || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil || fields.Spec.Replicas == nil {
			continue
		}
		raw, _ := json.Marshal(fields) // Empty structs always encode.
		entry.Manager, entry.FieldsV1 = untrusted.Message(entry.Manager), metav1.NewFieldsV1(string(raw))
		kept = append(kept, entry)
	}
	return kept
}
