package hpa

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Controller is the release and configuration of the controller manager.
type Controller struct {
	Release release.Kubernetes
	controllerflags.HPA
	// The gates, resolved against the release and the objects.
	PodLevel, PerHPATolerance, ScaleToZero bool

	releaseOrigin report.Setting
	origins       map[string]report.Setting
	fallback      report.Setting
}

// NewController finds the configuration: given, else read from the controller's pod, else assumed.
func NewController(s *snapshot.Snapshot) Controller {
	c := Controller{
		Release:       release.Default,
		releaseOrigin: report.Setting{Basis: report.Assumed, From: "the server's version is not known (--kubernetes-version)"},
		origins:       map[string]report.Setting{},
		fallback:      report.Setting{Basis: report.Assumed, From: "the controller's flags are not visible"},
	}
	c.adopt(s.ServerVersion, report.Setting{Basis: report.Observed, From: "the API server"})
	var flags []snapshot.Flag
	for _, component := range s.Components {
		if component.Role == snapshot.ControllerManager {
			c.fallback = report.Setting{Basis: report.Observed, From: "pod " + component.Namespace + "/" + component.Name}
			c.adopt(component.Version, c.fallback)
			flags = slices.Clone(component.Flags)
			break
		}
	}
	c.adopt(s.Given.KubernetesVersion, report.Setting{Basis: report.Given})
	for _, flag := range s.Given.HPAFlags {
		c.origins[flag.Name] = report.Setting{Basis: report.Given}
	}
	c.HPA = controllerflags.NewHPA(append(flags, s.Given.HPAFlags...))
	return c
}

func (c *Controller) adopt(version string, origin report.Setting) {
	if parsed, err := release.Parse(version); err == nil {
		c.Release, c.releaseOrigin = parsed, origin
	}
}

// OnRelease returns the input as the controller of another release would see it.
func (in Input) OnRelease(other release.Kubernetes) Input {
	in.Controller.Release, in.Controller.releaseOrigin = other, report.Setting{Basis: report.Given}
	in.resolveGates()
	return in
}

// resolveGates settles the gates that the flags leave open. An object that holds a gated
// field was written with the gate on, unless the controller's own flags say otherwise.
func (in *Input) resolveGates() {
	c := &in.Controller
	resolve := func(gate controllerflags.Gate, implied bool) bool {
		on, decided := c.Release.GateOn(gate, c.Gates)
		return on || implied && !decided && c.fallback.Basis != report.Observed
	}
	c.PodLevel = in.has(release.ReadsPodLevelRequests) && resolve(controllerflags.PodLevelResources, true)
	c.PerHPATolerance = in.has(release.ReadsTolerance) && resolve(controllerflags.ConfigurableTolerance, true)
	c.ScaleToZero = resolve(controllerflags.ScaleToZero, in.ScaledToZero)
}

// Origin says how a flag's value is known.
func (c Controller) Origin(flag string) report.Setting {
	if origin, ok := c.origins[flag]; ok {
		return origin
	}
	return c.fallback
}

// Settings lists the hidden inputs that this pass depended on.
func (in Input) Settings(pass *report.Pass) []report.Setting {
	c := in.Controller
	var settings []report.Setting
	note := func(origin report.Setting, name, value string) {
		origin.Name, origin.Value = name, value
		settings = append(settings, origin)
	}
	flag := func(name, value string) {
		note(c.Origin(name), strings.TrimPrefix(name, controllerflags.HPAPrefix), value)
	}
	gate := func(gate controllerflags.Gate, on bool) {
		origin := c.fallback
		if _, set := c.Gates[gate]; set {
			origin = c.Origin(controllerflags.FeatureGates)
		} else if origin.Basis == report.Assumed && on {
			origin = report.Setting{Basis: report.Inferred, From: "the stored field"}
		}
		note(origin, string(gate), strconv.FormatBool(on))
	}
	note(c.releaseOrigin, "Kubernetes", c.Release.String())
	if !slices.ContainsFunc(pass.Metrics, func(m report.Metric) bool { return m.Measured != nil }) {
		return settings
	}
	down, up := storedTolerances(in.Spec.Behavior)
	if !c.PerHPATolerance || down == nil || up == nil {
		flag(controllerflags.Tolerance, strconv.FormatFloat(c.Tolerance, 'g', -1, 64))
	}
	if (down != nil || up != nil) && in.has(release.ReadsTolerance) {
		gate(controllerflags.ConfigurableTolerance, c.PerHPATolerance)
	}
	falling := pass.ProposedReplicas != nil && *pass.ProposedReplicas < in.Scale.Replicas
	if (falling || pass.Window != nil) && in.rules(scaleDown).StabilizationWindowSeconds == nil {
		flag(controllerflags.DownscaleStabilization, phrase.Duration(c.DownscaleStabilization))
	}
	if slices.ContainsFunc(pass.Metrics, func(m report.Metric) bool { return m.Name == string(corev1.ResourceCPU) }) &&
		slices.ContainsFunc(in.Pods, in.readinessMatters) {
		flag(controllerflags.CPUInitializationPeriod, phrase.Duration(c.CPUInitializationPeriod))
		flag(controllerflags.InitialReadinessDelay, phrase.Duration(c.InitialReadinessDelay))
	}
	return settings
}

func (in Input) readinessMatters(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && objects.Live(pod) && (!objects.Ready(pod) || in.Young(pod))
}
