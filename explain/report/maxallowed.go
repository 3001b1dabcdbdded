package report

import corev1 "k8s.io/api/core/v1"

// MaxAllowedKind is the kind of a MaxAllowed in JSON.
const MaxAllowedKind = "MaxAllowed"

// MaxAllowed is the global VPA maximum that keeps pods schedulable.
type MaxAllowed struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Source     Source   `json:"source"`
	Summary    string   `json:"summary"`
	Severity   Severity `json:"severity" jsonschema:"enum=ok,enum=warning,enum=error"`
	Margin     string   `json:"margin"`
	Pools      []Pool   `json:"pools"`
	// MaxAllowed comes from one pool, so that a container at both caps still fits a node.
	MaxAllowed corev1.ResourceList `json:"maxAllowed"`
	Pool       string              `json:"pool"`
	// Flags set it on the recommender.
	Flags []string      `json:"flags"`
	VPAs  []AffectedVPA `json:"vpas"`
	Notes []string      `json:"notes,omitempty"`
	Gaps  []Gap         `json:"gaps,omitempty"`
}

// Pool is a group of like nodes, described by the roomiest.
type Pool struct {
	Name        string              `json:"name"`
	Nodes       int                 `json:"nodes"`
	Tainted     bool                `json:"tainted,omitempty"`
	Allocatable corev1.ResourceList `json:"allocatable"`
	DaemonSets  corev1.ResourceList `json:"daemonSets"`
	// LargestPod is the allocatable less the DaemonSets' requests less the margin.
	LargestPod corev1.ResourceList `json:"largestPod"`
}

// AffectedVPA is a VPA that the maximum would cap, or whose pod is too large.
type AffectedVPA struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Capped    bool   `json:"capped"`
	// FitsNoNode is today, and StillTooLarge with the maximum in force.
	FitsNoNode    bool   `json:"fitsNoNode"`
	StillTooLarge bool   `json:"stillTooLarge"`
	Message       string `json:"message"`
}
