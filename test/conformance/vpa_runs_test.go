package conformance

import (
	"slices"
	"strings"
)

const vpaCasesPerRun = 100

// vpaRun is one configuration of the three components. Flags are NAME=VALUE, as the plugin takes them.
type vpaRun struct {
	name                            string
	featureGates                    string
	recommender, admission, updater []string
	// corners are those that only this run can reach.
	corners []corner
}

var vpaRuns = []vpaRun{
	{
		name:         "default flags",
		featureGates: "CPUStartupBoost=true,InPlace=true",
		corners:      []corner{"startup boost", "boosted pod", "resized in mode InPlace"},
	},
	{
		name:         "global maximum and rounding",
		featureGates: "CPUStartupBoost=true,InPlace=true,PerVPAConfig=true",
		recommender: []string{
			"container-recommendation-max-allowed-cpu=1500m", "container-recommendation-max-allowed-memory=1Gi",
			"round-cpu-millicores=50", "round-memory-bytes=67108864", "cpu-integer-post-processor-enabled=true",
		},
		admission: []string{"max-allowed-cpu-boost=2"},
		updater:   []string{"min-replicas=1", "eviction-tolerance=0.25"},
		corners:   []corner{"startup boost", "integer CPU annotation", "capped by the global maximum"},
	},
	{
		name:         "other estimates and thresholds",
		featureGates: "InPlace=false",
		recommender: []string{
			"recommendation-margin-fraction=0.05", "target-cpu-percentile=0.8", "target-memory-percentile=0.95",
			"recommendation-lower-bound-cpu-percentile=0.3", "recommendation-upper-bound-memory-percentile=0.99",
			"pod-recommendation-min-cpu-millicores=10", "pod-recommendation-min-memory-mb=10",
			"confidence-interval-cpu=12h", "confidence-interval-memory=48h",
		},
		updater: []string{
			"pod-update-threshold=0.05", "in-recommendation-bounds-eviction-lifetime-threshold=2h",
			"evict-after-oom-threshold=48h", "eviction-tolerance=1", "in-place-skip-disruption-budget=true",
		},
	},
}

// commonVPACorners are frequent enough for any seed to reach them in every run.
var commonVPACorners = []corner{
	"raised to minAllowed", "capped by maxAllowed", "RequestsOnly", "one controlled resource",
	"container LimitRange", "pod LimitRange", "new pod refused", "new pod changed",
	"quick OOM", "eviction requirements", "minReplicas", "disruption budget",
	"evicted in mode Recreate", "resized in mode InPlaceOrRecreate", "evicted in mode InPlaceOrRecreate",
	"eviction refused", "resize refused", "no pod touched",
}

func (r vpaRun) hasGate(name string) bool { return strings.Contains(r.featureGates, name+"=true") }

// args puts a prefix before each of the flags and the feature gates.
func (r vpaRun) args(prefix string, flags ...string) []string {
	var args []string
	for _, flag := range flags {
		args = append(args, prefix+flag)
	}
	if r.featureGates != "" {
		args = append(args, prefix+"feature-gates="+r.featureGates)
	}
	return args
}

func (r vpaRun) pluginArgs() []string {
	return append([]string{"vpa", "-A"},
		r.args("--vpa-flag=", slices.Concat(r.recommender, r.admission, r.updater)...)...)
}
