// Package release says which rules hold in which version of Kubernetes and of the
// VPA. Stages ask for a rule by name, never for a version number.
package release

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
)

// Kubernetes is a minor release of Kubernetes 1.
type Kubernetes uint

// The range whose rules are known, and the release that is assumed when nothing tells.
const (
	Oldest  Kubernetes = 23
	Newest  Kubernetes = 38
	Default Kubernetes = 34
)

// Rule is one behaviour that came with some release.
type Rule int

// The rules, in the order of their arrival.
const (
	PeriodNetsBothDirections Rule = iota
	StandInReachesTarget
	RefusesAmbiguousSelector
	SamplesTestedBeforeRequests
	ExactAverageLeavesMissingOut
	SidecarsCount
	FailedPassClearsMetrics
	ToleranceIsInterval
	ReadsTolerance
	AbsentContainerIsMissing
	ResizesPods
	ReadsPodLevelRequests
	ExternalAverageSaturates
	ResizeLowersMemoryLimit
	ContainerMustExist
	ValueSaturates
	WakingNeedsCondition
	ResizesPodLevel
	PodLevelExcludesOverhead
	EverythingSaturates
	IgnoresSucceeded
)

var since = [...]Kubernetes{
	PeriodNetsBothDirections:     25,
	StandInReachesTarget:         26,
	RefusesAmbiguousSelector:     26,
	SamplesTestedBeforeRequests:  26,
	ExactAverageLeavesMissingOut: 28,
	SidecarsCount:                29,
	FailedPassClearsMetrics:      29,
	ToleranceIsInterval:          33,
	ReadsTolerance:               33,
	AbsentContainerIsMissing:     33,
	ResizesPods:                  33,
	ReadsPodLevelRequests:        34,
	ExternalAverageSaturates:     34,
	ResizeLowersMemoryLimit:      34,
	ContainerMustExist:           35,
	ValueSaturates:               35,
	WakingNeedsCondition:         36,
	ResizesPodLevel:              36,
	PodLevelExcludesOverhead:     38,
	EverythingSaturates:          38,
	// The fix was merged after the code freeze of 1.37; no release note names it.
	IgnoresSucceeded: 38,
}

// gateStages holds the release in which a gate turned on by default, and the one from
// which it can no longer be turned off.
var gateStages = map[controllerflags.Gate]struct{ beta, locked Kubernetes }{
	controllerflags.ContainerMetrics:      {beta: 27, locked: 30},
	controllerflags.PodLevelResources:     {beta: 34, locked: Newest + 1},
	controllerflags.ConfigurableTolerance: {beta: 35, locked: 37},
	controllerflags.ScaleToZero:           {beta: 37, locked: Newest + 1},
}

// checked lists the releases that the conformance test runs.
var checked = []Kubernetes{23, 25, 29, 32, 33, 34}

// Parse reads a version such as "1.34" or "v1.34.3-gke.100".
func Parse(text string) (Kubernetes, error) {
	parsed, err := version.ParseGeneric(text)
	if err != nil || parsed.Major() != 1 {
		return 0, fmt.Errorf("%q is not a Kubernetes version such as 1.34", text)
	}
	return Kubernetes(parsed.Minor()), nil
}

func (k Kubernetes) String() string { return fmt.Sprintf("1.%d", uint(k)) }

// Has reports whether the rule holds in this release.
func (k Kubernetes) Has(rule Rule) bool { return k >= since[rule] }

// Since is the first release in which the rule holds.
func (r Rule) Since() Kubernetes { return since[r] }

// GateOn resolves a gate against the explicit settings, and says whether they (or a
// lock) decide it, as opposed to the release's default.
func (k Kubernetes) GateOn(gate controllerflags.Gate, set controllerflags.Gates) (on, decided bool) {
	stages := gateStages[gate]
	if k >= stages.locked {
		return true, true
	}
	if on, ok := set[gate]; ok {
		return on, true
	}
	wholeStage := controllerflags.AllAlpha
	if k >= stages.beta {
		wholeStage = controllerflags.AllBeta
	}
	if on, ok := set[wholeStage]; ok {
		return on, true
	}
	return k >= stages.beta, false
}

// Caveat says why this release's rules deserve less trust. It is empty if they are proven.
func (k Kubernetes) Caveat() string {
	switch {
	case k < Oldest:
		return fmt.Sprintf("Kubernetes %s is older than any known rules: those of %s are used, unchecked", k, Oldest)
	case k > Newest:
		return fmt.Sprintf("Kubernetes %s is newer than any known rules: those of %s are used, unchecked", k, Newest)
	case !slices.Contains(checked, k):
		return fmt.Sprintf("The rules of Kubernetes %s were not checked against a real controller", k)
	}
	return ""
}

// Vendor names the provider that runs its own autoscalers, going by the server's version.
func Vendor(serverVersion string) string {
	if strings.Contains(serverVersion, "-gke.") {
		return "GKE"
	}
	return ""
}
