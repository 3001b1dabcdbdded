package conformance

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	cpu      = corev1.ResourceCPU
	memory   = corev1.ResourceMemory
	mebibyte = 1 << 20
	nodeName = "node-1"
)

var bothResources = []corev1.ResourceName{cpu, memory}

// amount makes a quantity from millicores or bytes.
func amount(name corev1.ResourceName, units int64) resource.Quantity {
	if name == cpu {
		return *resource.NewMilliQuantity(units, resource.DecimalSI)
	}
	return *resource.NewQuantity(units, resource.BinarySI)
}

// unitsOf is the inverse of amount.
func unitsOf(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == cpu {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

type workloadKind string

const (
	deployment            workloadKind = "Deployment"
	statefulSet           workloadKind = "StatefulSet"
	replicaSet            workloadKind = "ReplicaSet"
	replicationController workloadKind = "ReplicationController"
	daemonSet             workloadKind = "DaemonSet"
	// widget is a custom resource with a scale subresource.
	widget workloadKind = "Widget"
)

func (k workloadKind) apiVersion() string {
	switch k {
	case replicationController:
		return "v1"
	case widget:
		return "example.com/v1"
	default:
		return "apps/v1"
	}
}

// workload describes a controller of pods, whatever its kind.
type workload struct {
	kind            workloadKind
	namespace, name string
	// labels are on its pods, and are also its selector.
	labels                   labels.Set
	replicas, statusReplicas int32
	podSpec                  corev1.PodSpec
	owners                   []metav1.OwnerReference
}

func (w workload) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: w.name}
}

func (w workload) reference() autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: w.kind.apiVersion(), Kind: string(w.kind), Name: w.name}
}

// asOwner has a UID that stands in until the cluster's Create puts in the real one.
func (w workload) asOwner() []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: w.kind.apiVersion(), Kind: string(w.kind), Name: w.name, UID: "unknown", Controller: new(true),
	}}
}

// revision returns the ReplicaSet that a Deployment would make for one version of its template.
func (w workload) revision(hash string, replicas int32) workload {
	set := w
	set.kind, set.name, set.owners = replicaSet, w.name+"-"+hash, w.asOwner()
	set.labels = labels.Merge(w.labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash})
	set.replicas, set.statusReplicas = replicas, replicas
	return set
}

func (w workload) object() client.Object {
	meta := w.meta()
	meta.OwnerReferences = w.owners
	selector := &metav1.LabelSelector{MatchLabels: w.labels}
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: w.labels}, Spec: *w.podSpec.DeepCopy()}
	switch w.kind {
	case statefulSet:
		return &appsv1.StatefulSet{
			ObjectMeta: meta,
			Spec:       appsv1.StatefulSetSpec{Replicas: &w.replicas, Selector: selector, Template: template},
			Status:     appsv1.StatefulSetStatus{Replicas: w.statusReplicas},
		}
	case replicaSet:
		return &appsv1.ReplicaSet{
			ObjectMeta: meta,
			Spec:       appsv1.ReplicaSetSpec{Replicas: &w.replicas, Selector: selector, Template: template},
			Status:     appsv1.ReplicaSetStatus{Replicas: w.statusReplicas},
		}
	case replicationController:
		return &corev1.ReplicationController{
			ObjectMeta: meta,
			Spec:       corev1.ReplicationControllerSpec{Replicas: &w.replicas, Selector: w.labels, Template: &template},
			Status:     corev1.ReplicationControllerStatus{Replicas: w.statusReplicas},
		}
	case daemonSet:
		return &appsv1.DaemonSet{
			ObjectMeta: meta,
			Spec:       appsv1.DaemonSetSpec{Selector: selector, Template: template},
			Status:     appsv1.DaemonSetStatus{DesiredNumberScheduled: w.replicas, NumberReady: w.statusReplicas},
		}
	case widget:
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": w.kind.apiVersion(),
			"kind":       string(w.kind),
			"metadata":   map[string]any{"namespace": w.namespace, "name": w.name},
			"spec":       map[string]any{"size": int64(w.replicas)},
			"status":     map[string]any{"size": int64(w.statusReplicas), "members": w.labels.String()},
		}}
	default:
		return &appsv1.Deployment{
			ObjectMeta: meta,
			Spec:       appsv1.DeploymentSpec{Replicas: &w.replicas, Selector: selector, Template: template},
			Status:     appsv1.DeploymentStatus{Replicas: w.statusReplicas},
		}
	}
}

// pod returns one of the workload's pods, which turned Ready ten seconds after it started.
func (w workload) pod(suffix string, age time.Duration) *corev1.Pod {
	started := time.Now().Add(-age).Truncate(time.Second)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: w.namespace, Name: w.name + "-" + suffix, Labels: labels.Merge(w.labels, nil),
			OwnerReferences: w.asOwner(),
		},
		Spec:   *w.podSpec.DeepCopy(),
		Status: corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &metav1.Time{Time: started}},
	}
	pod.Spec.NodeName = nodeName
	setReady(pod, corev1.ConditionTrue, 10*time.Second)
	return pod
}

func setReady(pod *corev1.Pod, status corev1.ConditionStatus, afterStart time.Duration) {
	pod.Status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(pod.Status.StartTime.Add(afterStart)),
	}}
}

func container(name string, requests corev1.ResourceList) corev1.Container {
	return corev1.Container{Name: name, Image: name, Resources: corev1.ResourceRequirements{Requests: requests}}
}

// widgetCRD keeps its scale at unusual paths, so that only the scale subresource can tell it.
func widgetCRD() *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com",
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: string(widget)},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
				Subresources: &apiextensionsv1.CustomResourceSubresources{
					Scale: &apiextensionsv1.CustomResourceSubresourceScale{
						SpecReplicasPath: ".spec.size", StatusReplicasPath: ".status.size",
						LabelSelectorPath: new(".status.members"),
					},
				},
			}},
		},
	}
}
