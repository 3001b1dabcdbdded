// Package snapshot holds the input of an explanation as plain data. A live
// cluster, a file and a test all meet in the same value.
//
// Objects may share maps and slices with each other, so treat them as read-only.
package snapshot

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// Snapshot is what was known of a cluster at one moment.
type Snapshot struct {
	Record

	HPAs          []*autoscalingv2.HorizontalPodAutoscaler
	VPAs          []*VPA
	Checkpoints   []*vpav1.VerticalPodAutoscalerCheckpoint
	ScaledObjects []*ScaledObject
	Workloads     []*Workload
	// Scales belong to the workload named by their owner reference or, without one, by their name.
	Scales      []*autoscalingv1.Scale
	Pods        []*corev1.Pod
	PodMetrics  []*metricsv1.PodMetrics
	Nodes       []*corev1.Node
	Events      []*corev1.Event
	LimitRanges []*corev1.LimitRange
	Quotas      []*corev1.ResourceQuota
	Budgets     []*policyv1.PodDisruptionBudget
	Leases      []*coordinationv1.Lease
}

// Record is the part of a Snapshot that is no Kubernetes object.
type Record struct {
	// Now is the clock of the explanation, in whole seconds.
	Now           metav1.Time `json:"capturedAt"`
	Context       string      `json:"context,omitempty"`
	ServerVersion string      `json:"serverVersion,omitempty"`
	// Dump marks objects that somebody else collected: a kind that is absent may exist all the same.
	Dump     bool `json:"dump,omitempty"`
	Gardener bool `json:"gardener,omitempty"`

	Given      Settings    `json:"given,omitzero"`
	Components []Component `json:"components,omitempty"`

	MetricReads []MetricRead `json:"metricReads,omitempty"`
	// MetricValues come from a dump, which does not say what request they answer.
	MetricValues []MetricValue `json:"metricValues,omitempty"`
	Providers    []Provider    `json:"providers,omitempty"`

	NodeLoads []NodeLoad `json:"nodeLoads,omitempty"`
	Watched   []Watched  `json:"watched,omitempty"`
	Gaps      []Gap      `json:"gaps,omitempty"`
}

// Settings are what the user said about the controllers. They override what was found.
type Settings struct {
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	HPAFlags          []Flag `json:"hpaFlags,omitempty"`
	VPAFlags          []Flag `json:"vpaFlags,omitempty"`
}

// Flag is one flag of a controller, named without dashes.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Role says which controller a Component is.
type Role string

// The controllers whose flags shape an autoscaler's decisions.
const (
	ControllerManager Role = "controller-manager"
	Recommender       Role = "recommender"
	Updater           Role = "updater"
	Admission         Role = "admission-controller"
)

// Component is a controller found in the cluster, with those of its flags that matter here.
type Component struct {
	Role      Role   `json:"role"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Version   string `json:"version,omitempty"`
	Flags     []Flag `json:"flags,omitempty"`
	// Stopped is set for a Deployment that is scaled to zero.
	Stopped bool `json:"stopped,omitempty"`
}

// NodeLoad sums the requests of the pods on a node, so that they need not be kept.
type NodeLoad struct {
	Node      string              `json:"node"`
	Pods      int64               `json:"pods"`
	Requested corev1.ResourceList `json:"requested,omitempty"`
	// Daemons is the part of Requested that DaemonSet pods ask for.
	Daemons corev1.ResourceList `json:"daemons,omitempty"`
}

// Watched is what a running watch has seen an HPA's metrics ask for.
type Watched struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Since is the start of the unbroken watch.
	Since     metav1.Time `json:"since"`
	Proposals []Proposal  `json:"proposals,omitempty"`
}

// Proposal is a replica count and the last moment at which it may have been asked for.
type Proposal struct {
	Replicas int32       `json:"replicas"`
	Until    metav1.Time `json:"until"`
}
