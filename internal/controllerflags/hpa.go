package controllerflags

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

// HPAPrefix starts the name of each of the HPA controller's own flags.
const HPAPrefix = "horizontal-pod-autoscaler-"

// The flags of kube-controller-manager that shape an HPA's decision.
const (
	Tolerance               = HPAPrefix + "tolerance"
	DownscaleStabilization  = HPAPrefix + "downscale-stabilization"
	CPUInitializationPeriod = HPAPrefix + "cpu-initialization-period"
	InitialReadinessDelay   = HPAPrefix + "initial-readiness-delay"
	SyncPeriod              = HPAPrefix + "sync-period"
)

// HPA is the configuration of the HPA controller.
type HPA struct {
	Tolerance               float64
	DownscaleStabilization  time.Duration
	CPUInitializationPeriod time.Duration
	InitialReadinessDelay   time.Duration
	SyncPeriod              time.Duration
	Gates                   Gates
}

// NewHPA lays flags over the defaults. The last of a name wins.
func NewHPA(flags []snapshot.Flag) HPA {
	var config HPA
	apply(config.flagSet(), flags)
	return config
}

// CheckHPA validates a flag that the user gave.
func CheckHPA(name, value string) (snapshot.Flag, error) {
	return check(new(HPA).flagSet(), name, value)
}

func (c *HPA) flagSet() *pflag.FlagSet {
	set := newFlagSet()
	set.Float64Var(&c.Tolerance, Tolerance, 0.1, "")
	set.DurationVar(&c.DownscaleStabilization, DownscaleStabilization, 5*time.Minute, "")
	set.DurationVar(&c.CPUInitializationPeriod, CPUInitializationPeriod, 5*time.Minute, "")
	set.DurationVar(&c.InitialReadinessDelay, InitialReadinessDelay, 30*time.Second, "")
	set.DurationVar(&c.SyncPeriod, SyncPeriod, 15*time.Second, "")
	c.Gates = Gates{}
	set.Var(c.Gates, FeatureGates, "")
	return set
}
