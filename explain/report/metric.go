package report

// Metric is the way from one metric's samples to its proposal.
type Metric struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Container string `json:"container,omitempty"`
	Object    string `json:"object,omitempty"`
	// TargetType is the kind of target that the controller uses, whatever target.type says.
	TargetType        string `json:"targetType,omitempty"`
	TargetUtilization int32  `json:"targetUtilization,omitempty"`
	TargetValue       Milli  `json:"targetValue,omitempty"`
	// OfLimits is set by the what-if that divides by limits.
	OfLimits bool `json:"ofLimits,omitempty"`

	Utilization      *int32 `json:"utilization" jsonschema:"nullable"`
	ProposedReplicas *int32 `json:"proposedReplicas" jsonschema:"nullable"`
	// FromStatus is set when the value could not be read, and the controller's own is used.
	FromStatus bool `json:"fromStatus,omitempty"`
	// InferredMissing is the least number of pods that, going by the status, had no sample.
	InferredMissing int32 `json:"inferredMissing,omitempty"`

	Pods     []CountedPod `json:"pods,omitempty"`
	Measured *Tally       `json:"measured,omitempty"`
	// Adjusted is the second pass, with stand-ins for missing and unready pods.
	Adjusted *Tally `json:"adjusted,omitempty"`
	// The dead band, as ratios.
	ToleranceLow  float64 `json:"toleranceLow,omitempty"`
	ToleranceHigh float64 `json:"toleranceHigh,omitempty"`
	// Scaled is the ratio times Multiplier, rounded up, before the guards.
	Multiplier int32 `json:"multiplier,omitempty"`
	Scaled     int32 `json:"scaled,omitempty"`
	// FloatError is set when the product is whole on paper, and rounds up in float64.
	FloatError bool `json:"floatError,omitempty"`
	Rule       Rule `json:"rule,omitempty"`

	// The totals at which this metric would move the HPA, all else being equal.
	DownBelow *Threshold `json:"downBelow,omitempty"`
	UpFrom    *Threshold `json:"upFrom,omitempty"`

	Failure *Failure `json:"failure,omitempty"`
}

// Rule says how a ratio became a proposal.
type Rule string

// Reversed: the stand-ins turned the direction. Guarded: the count went against the ratio.
const (
	Scaled          Rule = "scaled"
	WithinTolerance Rule = "within-tolerance"
	Reversed        Rule = "direction-reversed"
	Guarded         Rule = "direction-guarded"
)

// Tally is one pass of a metric's arithmetic.
type Tally struct {
	Pods        int32   `json:"pods"`
	Usage       Milli   `json:"usage"`
	Request     Milli   `json:"request,omitempty"`
	Utilization int32   `json:"utilization,omitempty"`
	Average     Milli   `json:"average,omitempty"`
	Ratio       float64 `json:"ratio"`
}

// Threshold is a total usage, with the utilization that the status would show for it.
type Threshold struct {
	Usage       Milli  `json:"usage"`
	Utilization *int32 `json:"utilization,omitempty"`
}

// Group is how the controller treats a pod.
type Group string

// Orphan is a sample whose pod is no longer listed.
const (
	Ready   Group = "ready"
	Unready Group = "unready"
	Missing Group = "missing"
	Ignored Group = "ignored"
	Orphan  Group = "orphan"
)

// CountedPod is one pod as one metric sees it.
type CountedPod struct {
	Name string `json:"name"`
	// State is the phase, or Terminating or NotReady.
	State   string `json:"state"`
	Group   Group  `json:"group"`
	Reason  string `json:"reason,omitempty"`
	Usage   *Milli `json:"usage,omitempty"`
	Request *Milli `json:"request,omitempty"`
	// PodLevel is set when the request is the pod's own and not its containers' sum.
	PodLevel bool   `json:"podLevel,omitempty"`
	StandIn  *Milli `json:"standIn,omitempty"`
	// Containers break the pod down, for a resource metric.
	Containers []CountedContainer `json:"containers,omitempty"`
}

// CountedContainer is one container's share of a CountedPod.
type CountedContainer struct {
	Name    string `json:"name"`
	Usage   *Milli `json:"usage,omitempty"`
	Request *Milli `json:"request,omitempty"`
}

// Layer says where a metric fails.
type Layer string

// Unreadable is no failure of the controller: we could not find out.
const (
	NotRegistered    Layer = "not-registered"
	APIUnavailable   Layer = "unavailable"
	EmptyAnswer      Layer = "empty"
	NoSuchMetric     Layer = "no-such-metric"
	OtherProvider    Layer = "other-provider"
	ReportedFailing  Layer = "reported-failing"
	InvalidSpec      Layer = "invalid-spec"
	NoPods           Layer = "no-pods"
	NoUsableSamples  Layer = "no-usable-samples"
	MissingContainer Layer = "missing-container"
	MissingRequest   Layer = "missing-request"
	Unreadable       Layer = "unreadable"
)

// Failure is why a metric gives no proposal.
type Failure struct {
	Layer   Layer  `json:"layer"`
	Message string `json:"message"`
	// FromStatus is set when only the status shows the failure.
	FromStatus bool `json:"fromStatus,omitempty"`
	// Detail is what the API or the controller said.
	Detail    string `json:"detail,omitempty"`
	Request   string `json:"request,omitempty"`
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
}
