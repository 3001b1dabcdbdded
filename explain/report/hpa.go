package report

import "time"

// HPA explains one HorizontalPodAutoscaler.
type HPA struct {
	Entry
	// Target is the scaled workload, as Kind/name.
	Target string `json:"target"`
	// Rules is the Kubernetes release whose rules were applied.
	Rules string `json:"rules"`
	Pass
	// SampleAgeSeconds is the age of the oldest resource sample.
	SampleAgeSeconds *int64      `json:"sampleAgeSeconds,omitempty"`
	Reported         ReportedHPA `json:"reported"`
	WhatIf           *HPA        `json:"whatIf,omitempty"`
}

// Pass is one reconcile pass of the HPA controller.
type Pass struct {
	MinReplicas      int32  `json:"minReplicas"`
	MaxReplicas      int32  `json:"maxReplicas"`
	CurrentReplicas  *int32 `json:"currentReplicas" jsonschema:"nullable"`
	ProposedReplicas *int32 `json:"proposedReplicas" jsonschema:"nullable"`
	DesiredReplicas  *int32 `json:"desiredReplicas" jsonschema:"nullable"`
	// Inferred is set when DesiredReplicas rests on what the status implies, such as the controller's memory.
	Inferred bool     `json:"inferred"`
	Route    Route    `json:"route"`
	Metrics  []Metric `json:"metrics"`
	// Deciding is the index of the metric with the largest proposal.
	Deciding *int    `json:"deciding,omitempty"`
	Window   *Window `json:"window,omitempty"`
	Rate     *Rate   `json:"rate,omitempty"`
	// Limit is what cut the stabilized count, if anything did.
	Limit Limit `json:"limit,omitempty"`
}

// Route is the way that a pass takes through the controller.
type Route string

// ByMetrics is the ordinary route. Unknown means that a gap hides the outcome.
const (
	ByMetrics     Route = "metrics"
	NoTarget      Route = "no-target"
	Disabled      Route = "disabled"
	AboveMaximum  Route = "above-maximum"
	BelowMinimum  Route = "below-minimum"
	NoSelector    Route = "no-selector"
	Ambiguous     Route = "ambiguous-selector"
	MetricsFailed Route = "metrics-failed"
	Vetoed        Route = "vetoed"
	Unknown       Route = "unknown"
)

// Limit names what cut a count.
type Limit string

// The limits of the last stage.
const (
	LimitMaximum Limit = "maxReplicas"
	LimitMinimum Limit = "minReplicas"
	LimitRate    Limit = "rate"
)

// Window is a stabilization window that changed the proposal.
type Window struct {
	Direction string `json:"direction" jsonschema:"enum=up,enum=down"`
	Seconds   int64  `json:"seconds"`
	Replicas  int32  `json:"replicas"`
	// AtLeast is set when Replicas is only a lower bound, as the last pass ran into a limit.
	AtLeast bool `json:"atLeast,omitempty"`
	// Evidence is what shows that the window holds such a recommendation.
	Evidence string `json:"evidence"`
	// Until is when it lets go at the latest, if the proposal stays as it is.
	Until time.Time `json:"until,omitzero"`
}

// Rate is how far one pass may move. Without policies it is the built-in doubling.
type Rate struct {
	Direction string   `json:"direction" jsonschema:"enum=up,enum=down"`
	Select    string   `json:"select,omitempty"`
	Policies  []Policy `json:"policies,omitempty"`
	Allows    int32    `json:"allows"`
}

// Policy is one rate policy at work.
type Policy struct {
	Type          string `json:"type"`
	Value         int32  `json:"value"`
	PeriodSeconds int32  `json:"periodSeconds"`
	// Base is the count at the start of the period.
	Base   int32 `json:"base"`
	Allows int32 `json:"allows"`
}

// ReportedHPA is the controller's own last word, set beside the recomputation.
type ReportedHPA struct {
	DesiredReplicas *int32 `json:"desiredReplicas,omitempty"`
	// Utilization is that of the deciding metric.
	Utilization *int32 `json:"utilization,omitempty"`
	// Failure is the reason of the condition that shows a failed pass.
	Failure   string    `json:"failure,omitempty"`
	Agreement Agreement `json:"agreement" jsonschema:"enum=agrees,enum=borrowed,enum=differs,enum=unreported"`
	// Reason is the likely reason for a difference.
	Reason string `json:"reason,omitempty"`
}
