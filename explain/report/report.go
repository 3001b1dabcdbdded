// Package report holds the result of an explanation as plain data. It is also the
// JSON form: each stage of a controller is a record of its inputs, rule and result.
package report

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// The type of a Report in JSON.
const (
	APIVersion = "autoscale-explain/v1"
	Kind       = "Report"
)

// Report explains any number of autoscalers.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Source     Source `json:"source"`
	// Workload is set when the question was about a workload.
	Workload *Workload `json:"workload,omitempty"`
	HPAs     []*HPA    `json:"hpas"`
	VPAs     []*VPA    `json:"vpas"`
	// Gaps are those of the listing itself: autoscalers that may be missing from it.
	Gaps []Gap `json:"gaps,omitempty"`
}

// Source says where and when the input was read.
type Source struct {
	Context           string    `json:"context,omitempty"`
	KubernetesVersion string    `json:"kubernetesVersion,omitempty"`
	Time              time.Time `json:"time,omitzero"`
	PluginVersion     string    `json:"pluginVersion,omitempty"`
}

// Workload is the one story of every autoscaler that acts on a workload.
type Workload struct {
	Entry
	Kind string `json:"kind"`
}

// Entry is what every explanation has.
type Entry struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Summary is the verdict, and Cause its part that names the cause.
	Summary  string   `json:"summary"`
	Cause    string   `json:"cause,omitempty"`
	Severity Severity `json:"severity" jsonschema:"enum=ok,enum=warning,enum=error"`
	// Findings lead with the deciding cause.
	Findings []Finding `json:"findings"`
	// Notes qualify the answer without being a cause.
	Notes    []string  `json:"notes,omitempty"`
	Settings []Setting `json:"settings,omitempty"`
	Gaps     []Gap     `json:"gaps,omitempty"`
	// Timeline is rebuilt from events and conditions, which are a lossy record.
	Timeline []Moment `json:"timeline,omitempty"`
	// Change is set on the entry of a what-if.
	Change *Change `json:"change,omitempty"`
}

// Severity follows a cause's effect, not its id.
type Severity string

// An entry is OK when its findings are notes at most.
const (
	OK      Severity = "ok"
	Note    Severity = "note"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Rank orders severities: the worse, the higher.
func (s Severity) Rank() int {
	return slices.Index([]Severity{OK, Note, Warning, Error}, s)
}

// Finding is one cause that holds.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity" jsonschema:"enum=note,enum=warning,enum=error"`
	// Message is the fact and its effect.
	Message string `json:"message"`
	Advice  string `json:"advice,omitempty"`
	// Command carries the advice out. It is quoted for a POSIX shell.
	Command string `json:"command,omitempty"`
	// ReplicasWithout is what the metrics would ask for without this cause.
	ReplicasWithout *int32 `json:"replicasWithout,omitempty"`
	// Shared names a cause outside the autoscaler, such as a dead metrics API, in words
	// that are the same for every autoscaler that it hits.
	Shared string `json:"shared,omitempty"`
}

// Basis says how a value is known.
type Basis string

// The ways in which a value can be known.
const (
	Observed Basis = "observed"
	Given    Basis = "given"
	Inferred Basis = "inferred"
	Assumed  Basis = "assumed"
)

// Setting is a hidden input that the answer depends on.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Basis Basis  `json:"basis" jsonschema:"enum=observed,enum=given,enum=inferred,enum=assumed"`
	// From is where it was observed, what it was inferred from, or why it is assumed.
	From string `json:"from,omitempty"`
}

// Gap is something that could not be read, with what that costs and what would fill it.
type Gap struct {
	Subject string `json:"subject"`
	Cause   string `json:"cause"`
	Message string `json:"message"`
	Command string `json:"command,omitempty"`
}

// InternalError is the cause of the gap of an entry whose computation broke.
const InternalError = "internal-error"

// Moment is one line of a timeline.
type Moment struct {
	Time time.Time `json:"time"`
	What string    `json:"what"`
}

// Change describes a what-if.
type Change struct {
	Inputs []string `json:"inputs"`
	// Differs says whether the answer changes.
	Differs bool `json:"differs"`
	// PartsAt is the first step at which the two computations part.
	PartsAt string `json:"partsAt,omitempty"`
}

// Agreement is the outcome of comparing a recomputation with the status.
type Agreement string

// Borrowed means that they match, but only because the status supplied an input.
const (
	Agrees     Agreement = "agrees"
	Borrowed   Agreement = "borrowed"
	Differs    Agreement = "differs"
	Unreported Agreement = "unreported"
)

// Milli is a quantity in thousandths, the unit in which the HPA controller calculates.
type Milli int64

// MarshalText writes a Kubernetes quantity.
func (m Milli) MarshalText() ([]byte, error) {
	format := resource.DecimalSI
	if m != 0 && m%(1000<<20) == 0 {
		format = resource.BinarySI
	}
	return []byte(resource.NewMilliQuantity(int64(m), format).String()), nil
}

// UnmarshalText reads a Kubernetes quantity.
func (m *Milli) UnmarshalText(text []byte) error {
	q, err := resource.ParseQuantity(string(text))
	*m = Milli(q.MilliValue())
	return err
}
