package release

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// VPA is a release of the Vertical Pod Autoscaler.
type VPA struct{ minor, patch uint }

// LinkedVPA is the release whose code is linked in, and proven against.
var LinkedVPA = VPA{8, 1}

// VPARule is one behaviour that came with some VPA release.
type VPARule int

// The rules, in the order of their arrival.
const (
	GlobalMaximum VPARule = iota
	RoundsCPU
	RequestsFromStatus
	KnowsInPlaceOrRecreate
	RoundsMemory
	InPlaceOrRecreateByDefault
	InPlaceOrRecreateLocked
	KnowsInPlaceAndBoost
	QuickOOMMustBeRecent
	DaemonSetSizeIsDesired
)

// vpaSince lists the first release with a rule, then later lines that got it only by a patch.
var vpaSince = [...][]VPA{
	GlobalMaximum:              {{4, 0}},
	RoundsCPU:                  {{4, 0}},
	RequestsFromStatus:         {{4, 0}},
	KnowsInPlaceOrRecreate:     {{4, 0}},
	RoundsMemory:               {{5, 0}},
	InPlaceOrRecreateByDefault: {{5, 0}},
	InPlaceOrRecreateLocked:    {{6, 0}},
	KnowsInPlaceAndBoost:       {{7, 0}},
	QuickOOMMustBeRecent:       {{7, 3}, {8, 1}},
	DaemonSetSizeIsDesired:     {{7, 3}, {8, 1}},
}

// ParseVPA reads an image tag. It reports false for one that is no version of VPA 1.
func ParseVPA(tag string) (VPA, bool) {
	parsed, err := version.ParseGeneric(tag)
	if err != nil || parsed.Major() != 1 {
		return VPA{}, false
	}
	return VPA{parsed.Minor(), parsed.Patch()}, true
}

func (v VPA) String() string { return fmt.Sprintf("1.%d.%d", v.minor, v.patch) }

// Has reports whether the rule holds in this release.
func (v VPA) Has(rule VPARule) bool {
	for _, first := range vpaSince[rule] {
		if v.minor == first.minor {
			return v.patch >= first.patch
		}
	}
	return v.minor > vpaSince[rule][0].minor
}
