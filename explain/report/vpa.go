package report

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// VPA explains one VerticalPodAutoscaler.
type VPA struct {
	Entry
	// Target is the workload, as Kind/name.
	Target string `json:"target"`
	Mode   string `json:"mode"`
	// Rules is the VPA release whose rules were applied.
	Rules      string      `json:"rules"`
	Containers []Container `json:"containers"`
	// Refusals are the API server's reasons to refuse the new pod.
	Refusals []string    `json:"refusals,omitempty"`
	Fit      *Fit        `json:"fit,omitempty"`
	Pods     []PodUpdate `json:"pods"`
	Reported ReportedVPA `json:"reported"`
	WhatIf   *VPA        `json:"whatIf,omitempty"`
}

// ReportedVPA compares the recomputed targets with those in the status.
type ReportedVPA struct {
	Agreement Agreement `json:"agreement" jsonschema:"enum=agrees,enum=borrowed,enum=differs,enum=unreported"`
	Reason    string    `json:"reason,omitempty"`
}

// Container is one container's way from its history to what a new pod gets.
type Container struct {
	Name           string              `json:"name"`
	UncappedTarget corev1.ResourceList `json:"uncappedTarget,omitempty"`
	Target         corev1.ResourceList `json:"target,omitempty"`
	LowerBound     corev1.ResourceList `json:"lowerBound,omitempty"`
	UpperBound     corev1.ResourceList `json:"upperBound,omitempty"`
	// Unscaled says why the container has no recommendation.
	Unscaled string `json:"unscaled,omitempty"`
	// Steps are the stages that are in force, each with the target after it.
	Steps []Step `json:"steps,omitempty"`

	// Template is after the API server's defaults, and Current is the newest running pod's.
	Template *Resources `json:"template,omitempty"`
	Current  *Resources `json:"current,omitempty"`
	NewPod   *Resources `json:"newPod,omitempty"`
	History  *History   `json:"history,omitempty"`
}

// Resources are a container's requests and limits.
type Resources struct {
	Requests corev1.ResourceList `json:"requests,omitempty"`
	Limits   corev1.ResourceList `json:"limits,omitempty"`
}

// Stage is one step of the ladder.
type Stage string

// The stages, in the order in which they run.
const (
	StagePercentile     Stage = "percentile"
	StageMargin         Stage = "margin"
	StageFloor          Stage = "pod-minimum"
	StageRounding       Stage = "rounding"
	StageIntegerCPU     Stage = "integer-cpu"
	StageRecommender    Stage = "recommender"
	StageRatio          Stage = "ratio"
	StageMinAllowed     Stage = "min-allowed"
	StageMaxAllowed     Stage = "max-allowed"
	StageGlobalMax      Stage = "global-max-allowed"
	StagePodLimitRange  Stage = "pod-limit-range"
	StageLimitRange     Stage = "container-limit-range"
	StagePolicyAgain    Stage = "policy-at-admission"
	StageContainerLimit Stage = "container-limit"
	StageBoost          Stage = "startup-boost"
)

// Step is one stage at work on a container's target.
type Step struct {
	Stage Stage  `json:"stage"`
	Label string `json:"label"`
	// Before is absent for a step that starts from something else than the step above.
	Before  corev1.ResourceList `json:"before,omitempty"`
	After   corev1.ResourceList `json:"after"`
	Changed bool                `json:"changed"`
	Note    string              `json:"note,omitempty"`
}

// History is a container's checkpoint.
type History struct {
	Samples     int   `json:"samples"`
	SpanSeconds int64 `json:"spanSeconds"`
	// Confidence is the length of the history in confidence intervals, by default days.
	Confidence float64     `json:"confidence"`
	Histograms []Histogram `json:"histograms,omitempty"`
}

// Histogram is the weight of one resource's samples. Buckets without weight are left out.
type Histogram struct {
	Resource corev1.ResourceName `json:"resource"`
	Buckets  []Bucket            `json:"buckets"`
	Marks    []Mark              `json:"marks,omitempty"`
}

// Bucket is the share of the weight up to a value, from the bucket before.
type Bucket struct {
	UpTo  Milli   `json:"upTo"`
	Share float64 `json:"share"`
}

// Mark is a percentile, or the current request.
type Mark struct {
	Label string `json:"label"`
	At    Milli  `json:"at"`
}

// Fit is a pod tested against the nodes.
type Fit struct {
	// Requests are the whole pod's, with sidecars and overhead.
	Requests corev1.ResourceList `json:"requests"`
	// Of all Nodes, the Eligible allow the pod, and the Fitting could hold it beside their DaemonSet pods.
	Nodes    int `json:"nodes"`
	Eligible int `json:"eligible"`
	Fitting  int `json:"fitting"`
	// Roomiest is the eligible node that comes closest to the pod, or exceeds it most.
	Roomiest      string              `json:"roomiest,omitempty"`
	RoomiestHolds corev1.ResourceList `json:"roomiestHolds,omitempty"`
	// RoomFor is how many such pods there is room for now, at most. It is absent if not known.
	RoomFor *int64 `json:"roomFor,omitempty"`
}

// Update is what the updater's next loop does with a pod.
type Update string

// Wait means that an update is due, and a gate or a budget stops it.
const (
	Evict  Update = "evict"
	Resize Update = "resize"
	Wait   Update = "wait"
	None   Update = "none"
)

// PodUpdate is the updater's view of one pod.
type PodUpdate struct {
	Name   string `json:"name"`
	Update Update `json:"update" jsonschema:"enum=evict,enum=resize,enum=wait,enum=none"`
	// Reason is the rule that makes an update due, or why none is.
	Reason string `json:"reason"`
	// Difference is the distance from the target, CPU and memory added up: 0.1 is 10%.
	Difference float64 `json:"difference"`
	// DueAt is when age alone will make an update due.
	DueAt time.Time `json:"dueAt,omitzero"`
	Gates []Gate    `json:"gates,omitempty"`
}

// GateKind names something that stops or diverts an update.
type GateKind string

// The updater's gates.
const (
	GateMode        GateKind = "mode"
	GateUpdater     GateKind = "updater"
	GateLease       GateKind = "lease"
	GateRequirement GateKind = "eviction-requirements"
	GateMinReplicas GateKind = "min-replicas"
	GateTolerance   GateKind = "tolerance"
	GateBudget      GateKind = "budget"
	GateResize      GateKind = "resize"
)

// Gate is one such thing, with its numbers.
type Gate struct {
	Kind    GateKind `json:"kind"`
	Message string   `json:"message"`
	// Pacing marks a gate that only spreads the updates over several loops.
	Pacing bool `json:"pacing,omitempty"`
}
