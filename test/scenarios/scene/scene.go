// Package scene expands a few lines of YAML into the objects and metric values of a cluster.
//
// A scene is one or more YAML documents, each a [Workload] with whatever acts on it:
//
//	name: checkout
//	containers: [{name: app, cpu: 400m}]
//	pods:
//	- {count: 5, cpu: 120m}
//	- {name: drained, count: 3, state: Succeeded}
//	hpa: {max: 20, metrics: [{resource: cpu, utilization: 60}]}
//
// Every time is written as an age, so a scene means the same in a file and in a live cluster.
package scene

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Scene is the state of a cluster at one moment.
type Scene []Workload

// Workload is a set of pods, their owner, and the autoscalers that act on them.
type Workload struct {
	// FilesOnly is the reason why the scene cannot be played on a real cluster.
	FilesOnly string `json:"filesOnly"`

	Name string `json:"name"`
	// Namespace defaults to the scene's own.
	Namespace string `json:"namespace"`
	// Kind is Deployment, the default, or Rollout.
	Kind string `json:"kind"`
	// Replicas is spec.replicas. It defaults to the number of the workload's live pods.
	Replicas *int32 `json:"replicas"`
	// ScaledBy is a field manager that has set the replicas since the HPA was created.
	ScaledBy string `json:"scaledBy"`
	// Refused is the error with which the API server turns down new pods.
	Refused string `json:"refused"`

	Containers []Container `json:"containers"`
	// PodRequests are pod-level requests.
	PodRequests corev1.ResourceList `json:"podRequests"`
	// Pool is the only node pool that the pods select. They tolerate its taint.
	Pool string `json:"pool"`
	Pods []Pods `json:"pods"`

	HPA *HPA `json:"hpa"`
	VPA *VPA `json:"vpa"`

	Nodes  []Pool  `json:"nodes"`
	Events []Event `json:"events"`
	// VPAComponents maps recommender, updater or admission-controller to its arguments.
	VPAComponents map[string][]string `json:"vpaComponents"`
	// WebhookLease is how long ago the VPA webhook renewed its Lease.
	WebhookLease *metav1.Duration `json:"webhookLease"`
	// Objects are taken as they are, apart from a missing namespace.
	Objects []unstructured.Unstructured `json:"objects"`
}

// Amounts are requests or usage, depending on where they stand.
type Amounts struct {
	CPU    *resource.Quantity `json:"cpu"`
	Memory *resource.Quantity `json:"memory"`
}

func (a Amounts) list() corev1.ResourceList {
	list := corev1.ResourceList{}
	if a.CPU != nil {
		list[corev1.ResourceCPU] = *a.CPU
	}
	if a.Memory != nil {
		list[corev1.ResourceMemory] = *a.Memory
	}
	return list
}

// Container is a container with its requests.
type Container struct {
	Name string `json:"name"`
	Amounts
	Limits corev1.ResourceList `json:"limits"`
	// Native makes it a native sidecar: an init container that keeps running.
	Native bool `json:"native"`
}

// Parse reads a scene. Unknown fields are errors, as a typo would otherwise weaken a test unnoticed.
func Parse(text []byte) (Scene, error) {
	var scene Scene
	for i, document := range strings.Split(string(text), "\n---\n") {
		var workload Workload
		if err := yaml.UnmarshalStrict([]byte(document), &workload); err != nil {
			return nil, fmt.Errorf("document %d: %w", i+1, err)
		}
		workload.Kind = cmp.Or(workload.Kind, "Deployment")
		scene = append(scene, workload)
	}
	return scene, nil
}

// FilesOnly returns the reason why the scene cannot be played on a real cluster, if there is one.
func (s Scene) FilesOnly() string { return s[0].FilesOnly }
