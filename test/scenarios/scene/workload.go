package scene

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// scaledAge is how long ago the manager in [Workload.ScaledBy] wrote, in a dump.
const scaledAge = 4 * time.Minute

func (w Workload) selector() labels.Set { return labels.Set{"app": w.Name} }

// count returns how many of the workload's own pods are live and how many are Ready, in one
// revision or, for 0, in all.
func (w Workload) count(revision int) (live, ready int32) {
	for _, pods := range w.Pods {
		if pods.Owner != "" || revision != 0 && pods.revision() != revision {
			continue
		}
		if pods.State.live() {
			live += pods.count()
		}
		if pods.State == Ready {
			ready += pods.count()
		}
	}
	return live, ready
}

// DeclaredReplicas is the workload's spec.replicas.
func (w Workload) DeclaredReplicas() int32 {
	live, _ := w.count(0)
	return ptr.Deref(w.Replicas, live)
}

func (w Workload) revisions() []int {
	seen := map[int]bool{1: true}
	for _, pods := range w.Pods {
		seen[pods.revision()] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

func (w Workload) replicaSetName(revision int) string { return w.Name + "-" + revisionHash(revision) }

// revisionHash has no digit, which a script could mistake for a number in the report.
func revisionHash(revision int) string { return string(rune('a' + revision - 1)) }

func (w Workload) template(containers []Container) corev1.PodTemplateSpec {
	spec := podSpec(containers)
	if w.PodRequests != nil {
		spec.Resources = &corev1.ResourceRequirements{Requests: w.PodRequests}
	}
	if w.Pool != "" {
		spec.NodeSelector = map[string]string{poolLabel: w.Pool}
		spec.Tolerations = []corev1.Toleration{{Key: taintKey, Value: w.Pool, Effect: corev1.TaintEffectNoSchedule}}
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: w.selector()}, Spec: spec}
}

func podSpec(containers []Container) corev1.PodSpec {
	var spec corev1.PodSpec
	for _, declared := range containers {
		container := corev1.Container{
			Name: declared.Name, Image: "example.com/" + declared.Name,
			Resources: corev1.ResourceRequirements{Requests: declared.list(), Limits: declared.Limits},
		}
		if declared.Native {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			spec.InitContainers = append(spec.InitContainers, container)
		} else {
			spec.Containers = append(spec.Containers, container)
		}
	}
	return spec
}

func (b builder) addWorkload() error {
	revisions := b.revisions()
	live, ready := b.count(0)
	updated, _ := b.count(slices.Max(revisions))
	deployment := &appsv1.Deployment{
		TypeMeta: typeOf(b.Kind), ObjectMeta: b.meta(b.Kind, b.Name),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(b.DeclaredReplicas()),
			Selector: metav1.SetAsLabelSelector(b.selector()),
			Template: b.template(b.Containers),
		},
		Status: appsv1.DeploymentStatus{
			Replicas: live, UpdatedReplicas: updated, ReadyReplicas: ready, AvailableReplicas: ready,
		},
	}
	deployment.ManagedFields = b.replicasOwner()
	if b.Refused != "" {
		deployment.Status.Conditions = []appsv1.DeploymentCondition{{
			Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: b.Refused,
		}}
	}
	if b.Kind == "Deployment" {
		b.add(deployment)
	} else if err := b.addCustomResource(deployment); err != nil {
		return err
	}
	for _, revision := range revisions {
		b.addReplicaSet(revision, len(revisions) == 1)
	}
	return nil
}

// replicasOwner says who last wrote spec.replicas: the creator, unless someone has since.
func (b builder) replicasOwner() []metav1.ManagedFieldsEntry {
	manager, age := "kubectl-create", longAgo
	if b.ScaledBy != "" {
		manager, age = b.ScaledBy, scaledAge
	}
	return []metav1.ManagedFieldsEntry{{
		Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: apiVersions[b.Kind],
		Time: new(b.ago(age)), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:replicas":{}}}`),
	}}
}

// addCustomResource adds an object shaped like a Deployment, with the selector that its scale needs.
func (b builder) addCustomResource(shape *appsv1.Deployment) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(shape)
	if err != nil {
		return err
	}
	b.add(&unstructured.Unstructured{Object: fields})
	return unstructured.SetNestedField(fields, b.selector().String(), "status", "selector")
}

func (b builder) addReplicaSet(revision int, only bool) {
	live, ready := b.count(revision)
	wanted := live
	if only {
		wanted = b.DeclaredReplicas()
	}
	template := b.template(b.Containers)
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = revisionHash(revision)
	replicaSet := &appsv1.ReplicaSet{
		TypeMeta: typeOf("ReplicaSet"), ObjectMeta: b.meta("ReplicaSet", b.replicaSetName(revision)),
		Spec:   appsv1.ReplicaSetSpec{Replicas: &wanted, Selector: metav1.SetAsLabelSelector(template.Labels), Template: template},
		Status: appsv1.ReplicaSetStatus{Replicas: live, ReadyReplicas: ready, AvailableReplicas: ready},
	}
	replicaSet.Labels = template.Labels
	replicaSet.OwnerReferences = ownedBy(b.Kind + "/" + b.Name)
	if b.Refused != "" {
		replicaSet.Status.Conditions = []appsv1.ReplicaSetCondition{{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: b.Refused,
		}}
	}
	b.add(replicaSet)
}
