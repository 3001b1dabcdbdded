package vpa

import (
	"slices"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/release"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
)

// Component is one VPA component as far as it is known.
type Component struct {
	controllerflags.VPA
	Release release.VPA
	// Found is nil for a component that is assumed to run outside the cluster.
	Found *snapshot.Component

	origin report.Setting
	given  []snapshot.Flag
}

// Installation is every VPA component of a cluster.
type Installation struct {
	found, assumed map[snapshot.Role][]*Component
}

// gardenerDefaults are where a shoot's VPA differs from upstream's.
var gardenerDefaults = []snapshot.Flag{
	{Name: controllerflags.VPAVersion, Value: "1.7.1"},
	{Name: controllerflags.PodMinCPU, Value: "10"},
	{Name: controllerflags.PodMinMemory, Value: "10"},
	{Name: controllerflags.MinReplicas, Value: "1"},
}

// NewInstallation finds the settings: given, else read from the Deployments, else assumed.
func NewInstallation(s *snapshot.Snapshot) *Installation {
	installation := &Installation{found: map[snapshot.Role][]*Component{}, assumed: map[snapshot.Role][]*Component{}}
	configure := func(found *snapshot.Component, flags []snapshot.Flag, origin report.Setting) *Component {
		c := &Component{VPA: controllerflags.NewVPA(slices.Concat(flags, s.Given.VPAFlags)), Found: found, origin: origin, given: s.Given.VPAFlags}
		var known bool
		if c.Release, known = release.ParseVPA(c.Version); !known {
			c.Release, c.Version = release.LinkedVPA, ""
		}
		return c
	}
	for i := range s.Components {
		found := &s.Components[i]
		flags := append([]snapshot.Flag{{Name: controllerflags.VPAVersion, Value: found.Version}}, found.Flags...)
		origin := report.Setting{Basis: report.Observed, From: "Deployment " + found.Namespace + "/" + found.Name}
		installation.found[found.Role] = append(installation.found[found.Role], configure(found, flags, origin))
	}
	defaults, origin := []snapshot.Flag(nil), report.Setting{Basis: report.Assumed, From: "the VPA's components are not visible"}
	if s.Gardener {
		defaults, origin.From = gardenerDefaults, "this is a Gardener shoot, whose VPA runs elsewhere"
	}
	for _, role := range []snapshot.Role{snapshot.Recommender, snapshot.Updater, snapshot.Admission} {
		installation.assumed[role] = []*Component{configure(nil, defaults, origin)}
	}
	return installation
}

// serving picks the component of a role that looks after a VPA, preferring one that runs.
func (in *Installation) serving(role snapshot.Role, object *snapshot.VPA) *Component {
	chosen := in.assumed[role][0]
	for _, candidate := range in.found[role] {
		if role == snapshot.Recommender && candidate.RecommenderName != recommenderOf(object) {
			continue
		}
		if chosen.Found == nil || chosen.Idle(object.Namespace) != "" && candidate.Idle(object.Namespace) == "" {
			chosen = candidate
		}
	}
	return chosen
}

func recommenderOf(object *snapshot.VPA) string {
	if named := object.Spec.Recommenders; len(named) > 0 && named[0] != nil {
		return named[0].Name
	}
	return "default"
}

// Idle says why the component does nothing for a namespace. It is empty if it works there.
func (c *Component) Idle(namespace string) string {
	switch {
	case c.Found != nil && c.Found.Stopped:
		return "is scaled to zero"
	case !c.Serves(namespace):
		return "is set to ignore namespace " + namespace
	}
	return ""
}

// Setting says how a flag's value is known.
func (c *Component) Setting(name, value string) report.Setting {
	setting := c.origin
	if slices.ContainsFunc(c.given, func(flag snapshot.Flag) bool { return flag.Name == name }) {
		setting = report.Setting{Basis: report.Given}
	}
	setting.Name, setting.Value = name, value
	return setting
}

// gateOn reports whether one of the alpha gates is on.
func (c *Component) gateOn(gate controllerflags.Gate) bool {
	on, set := c.Gates[gate]
	return c.Release.Has(release.KnowsInPlaceAndBoost) && (on || !set && c.Gates[controllerflags.AllAlpha])
}

// gateImplied is gateOn for a field that the webhook stores only while its gate is on.
// Without the component's flags, the stored field is the evidence.
func (c *Component) gateImplied(gate controllerflags.Gate) bool {
	_, set := c.Gates[gate]
	return c.gateOn(gate) || !set && c.Found == nil && c.Release.Has(release.KnowsInPlaceAndBoost)
}

func (c *Component) resizesInPlace() bool {
	on, set := c.Gates[controllerflags.InPlaceOrRecreate]
	switch {
	case c.Release.Has(release.InPlaceOrRecreateLocked):
		return true
	case set:
		return on && c.Release.Has(release.KnowsInPlaceOrRecreate)
	}
	return c.Release.Has(release.InPlaceOrRecreateByDefault)
}
