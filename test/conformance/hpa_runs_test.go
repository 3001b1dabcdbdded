package conformance

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// hpaRun is one cluster, one configuration of its controller, and a number of random HPAs.
type hpaRun struct {
	name    string
	cases   int
	cluster testcluster.Options
	// flags go to both the controller and the plugin. With nil, neither is told anything.
	flags *hpaFlags
}

type hpaFlags struct {
	tolerancePermille       int64
	cpuInitializationPeriod time.Duration
	initialReadinessDelay   time.Duration
}

// usualFlags keep young pods young however slow the machine is.
var usualFlags = &hpaFlags{
	tolerancePermille: 100, cpuInitializationPeriod: time.Hour, initialReadinessDelay: 30 * time.Second,
}

var hpaRuns = []hpaRun{
	{"1.34", 500, testcluster.Options{Version: "1.34.3"}, usualFlags},
	{"1.33", 200, testcluster.Options{Version: "1.33.4", FeatureGates: "PodLevelResources=true"}, usualFlags},
	{"1.32", 200, testcluster.Options{
		Version: "1.32.3", FeatureGates: "HPAScaleToZero=true", CustomMetricsVersion: "v1beta1",
	}, usualFlags},
	{"1.29", 200, testcluster.Options{Version: "1.29.4"}, usualFlags},
	{"1.25", 200, testcluster.Options{
		Version: "1.25.3", FeatureGates: "HPAContainerMetrics=true,HPAScaleToZero=true",
	}, usualFlags},
	{"1.23", 200, testcluster.Options{
		Version: "1.23.6", FeatureGates: "HPAContainerMetrics=true", CustomMetricsVersion: "v1beta1",
	}, usualFlags},
	{"1.34 with per-HPA tolerance", 200, testcluster.Options{
		Version: "1.34.3", FeatureGates: "HPAConfigurableTolerance=true,HPAScaleToZero=true",
		CustomMetricsVersion: "v1beta1",
	}, &hpaFlags{
		tolerancePermille: 150, cpuInitializationPeriod: 30 * time.Minute, initialReadinessDelay: 2 * time.Minute,
	}},
	{"1.34 with default flags", 100, testcluster.Options{Version: "1.34.3"}, nil},
}

// args relies on the plugin's flags being named as the controller's, less a prefix.
func (f *hpaFlags) args(prefix string) []string {
	if f == nil {
		return nil
	}
	return []string{
		// A first pass remembers the current count, so any window would hide every scale-down.
		prefix + "downscale-stabilization=0s",
		fmt.Sprint(prefix, "tolerance=", float64(f.tolerancePermille)/1000),
		prefix + "cpu-initialization-period=" + f.cpuInitializationPeriod.String(),
		prefix + "initial-readiness-delay=" + f.initialReadinessDelay.String(),
	}
}

func (r hpaRun) controllerArgs() []string { return r.flags.args("--horizontal-pod-autoscaler-") }

func (r hpaRun) pluginArgs() []string {
	args := append([]string{"hpa", "-A"}, r.flags.args("--")...)
	if r.cluster.FeatureGates != "" {
		args = append(args, "--feature-gates="+r.cluster.FeatureGates)
	}
	return args
}

func (r hpaRun) hasGate(name string) bool {
	return strings.Contains(r.cluster.FeatureGates, name+"=true")
}

func (r hpaRun) minor() uint { return version.MustParse(r.cluster.Version).Minor() }

func (r hpaRun) tolerancePermille() int64 {
	if r.flags == nil {
		return 100
	}
	return r.flags.tolerancePermille
}

func (r hpaRun) initialReadinessDelay() time.Duration {
	if r.flags == nil {
		return 30 * time.Second
	}
	return r.flags.initialReadinessDelay
}

// wantedCorners are fewer for a small run, so that any seed can be expected to reach them.
func (r hpaRun) wantedCorners() []corner {
	wanted := []corner{
		"Resource Utilization", "Resource AverageValue", "Pods AverageValue", "behavior", "scaled up",
		"pod without a sample", "edge of the tolerance", "ScaleUpLimit", "pass failed",
	}
	if r.flags == nil {
		return append(wanted, "ScaleDownStabilized")
	}
	wanted = append(wanted,
		"ContainerResource Utilization", "Object Value", "Object AverageValue", "External Value", "External AverageValue",
		"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "Widget",
		"Succeeded pod", "Pending pod", "sidecar", "overhead", "pod-level requests", "metric selector",
		"status.replicas differs", "pod count differs", "scaled down", "scaled despite a failing metric",
		"ScalingDisabled", "FailedGetScale")
	if r.hasGate("HPAScaleToZero") {
		wanted = append(wanted, "minReplicas 0")
	}
	if r.hasGate("HPAConfigurableTolerance") {
		wanted = append(wanted, "own tolerance")
	}
	if r.cases < 500 {
		return wanted
	}
	for _, odd := range oddPods {
		wanted = append(wanted, odd.corner)
	}
	return append(wanted,
		"ContainerResource AverageValue", "sample without a pod", "absent request", "target in an unserved version",
		"scale-down vetoed", "outside its bounds", "InvalidSelector",
		"ScaleUpStabilized", "ScaleDownStabilized", "ScaleDownLimit", "TooManyReplicas", "TooFewReplicas",
		"FailedGetResourceMetric", "FailedGetPodsMetric", "FailedGetObjectMetric", "FailedGetExternalMetric")
}
