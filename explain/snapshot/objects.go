package snapshot

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// Workload is any object that owns pods or can be scaled. It has the fields that
// the built-in controllers and most custom resources share, under their usual names.
type Workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              WorkloadSpec   `json:"spec,omitzero"`
	Status            WorkloadStatus `json:"status,omitzero"`
}

// WorkloadSpec is the desired state of a Workload.
type WorkloadSpec struct {
	Replicas *int32                  `json:"replicas,omitempty"`
	Selector *metav1.LabelSelector   `json:"selector,omitempty"`
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
	// WorkloadRef is where an Argo Rollout takes its template from.
	WorkloadRef *autoscalingv2.CrossVersionObjectReference `json:"workloadRef,omitempty"`
}

// WorkloadStatus is the observed state of a Workload.
type WorkloadStatus struct {
	Replicas               int32       `json:"replicas,omitempty"`
	DesiredNumberScheduled int32       `json:"desiredNumberScheduled,omitempty"`
	NumberReady            int32       `json:"numberReady,omitempty"`
	Selector               string      `json:"selector,omitempty"`
	Conditions             []Condition `json:"conditions,omitempty"`
}

// Condition is a condition of a Workload or a ScaledObject.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// VPA is a VerticalPodAutoscaler, with the field that only forks store.
type VPA struct {
	vpav1.VerticalPodAutoscaler
	// MemoryPerCPU maps a container policy's index to its ratio.
	MemoryPerCPU map[int]resource.Quantity `json:"-"`
}

// ScaledObject is the KEDA object that owns and rewrites an HPA.
type ScaledObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
		Triggers       []Trigger                                 `json:"triggers,omitempty"`
		Fallback       *Fallback                                 `json:"fallback,omitempty"`
	} `json:"spec"`
	Status struct {
		HPAName    string      `json:"hpaName,omitempty"`
		Conditions []Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

// Trigger is a KEDA trigger without its metadata, which often holds credentials.
type Trigger struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

// Fallback is the count that KEDA steers to while a trigger fails.
type Fallback struct {
	Replicas int32 `json:"replicas"`
}
