package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/fit"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/vpa"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/phrase"
)

// Margin is what is kept free on a node: a share of its allocatable, or fixed amounts.
type Margin struct {
	Share float64
	Fixed corev1.ResourceList
}

// MaxAllowed works out the global VPA maximum that keeps pods schedulable, and what it
// would do to the VPAs. An empty poolLabel lets the usual labels name the pools.
func MaxAllowed(s *snapshot.Snapshot, vpas []types.NamespacedName, margin Margin, poolLabel string) (*report.MaxAllowed, error) {
	w := newWorld(s, true)
	if gap := w.index.In("").Gap(kinds.Node.Name, ""); gap != nil {
		return nil, errors.New("cannot read " + objects.Describe(gap, "nodes", "the maximum follows from their allocatable").Message)
	}
	if len(s.Nodes) == 0 {
		return nil, errors.New("the cluster has no nodes to size a maximum by; a pool that is scaled to zero cannot be seen")
	}
	result := &report.MaxAllowed{
		APIVersion: report.APIVersion, Kind: report.MaxAllowedKind, Source: w.source(), Severity: report.OK,
		Margin: phrase.Percent(margin.Share), Pools: pools(w.nodes.All(), margin, poolLabel), VPAs: []report.AffectedVPA{},
	}
	if margin.Fixed != nil {
		result.Margin = phrase.Resources(margin.Fixed)
	}
	largest := largestPool(result.Pools)
	result.Pool, result.MaxAllowed = largest.Name, largest.LargestPod
	for _, name := range vpa.Resources {
		value := result.MaxAllowed[name]
		if value.IsZero() {
			return nil, fmt.Errorf("no %s is left on pool %s after its DaemonSets and the margin; lower --margin", name, largest.Name)
		}
		result.Flags = append(result.Flags, fmt.Sprintf("--%s%s=%s", controllerflags.GlobalMaxPrefix, name, value.String()))
		for _, pool := range result.Pools {
			if more := pool.LargestPod[name]; !pool.Tainted && more.Cmp(value) > 0 {
				result.Notes = append(result.Notes, fmt.Sprintf("Pool %s has more %s, but both caps come from one pool so that a container at both still fits", pool.Name, name))
			}
		}
	}
	for _, unread := range []struct{ kind, subject, cost string }{
		{kinds.DaemonSet.Name, "DaemonSets", "the maximum may be too high"},
		{kinds.NodeLoad, "the pods on the nodes", "DaemonSets count as in their templates"},
		{kinds.VPA.Name, "VPAs", "none is listed"},
	} {
		if gap := w.index.In("").Gap(unread.kind, ""); gap != nil {
			result.Gaps = append(result.Gaps, objects.Describe(gap, unread.subject, unread.cost))
		}
	}
	for _, name := range vpas {
		if object, ok := w.index.In(name.Namespace).VPA(name.Name); ok {
			if affected := affect(w.vpaCase(object), result.MaxAllowed); affected.Message != "" {
				result.VPAs = append(result.VPAs, affected)
			}
		}
	}
	summarize(result)
	return result, nil
}

// largestPool picks among those that ordinary pods can run on. Memory decides, as a pod
// cannot be throttled into less of it, but a tenth of it is given up for more CPU.
func largestPool(pools []report.Pool) report.Pool {
	if open := objects.Filter(pools, func(pool report.Pool) bool { return !pool.Tainted }); len(open) > 0 {
		pools = open
	}
	most := fit.SizeOf(pools[0].LargestPod).Memory
	pools = objects.Filter(pools, func(pool report.Pool) bool { return fit.SizeOf(pool.LargestPod).Memory >= most-most/10 })
	return slices.MaxFunc(pools, func(a, b report.Pool) int { return a.LargestPod.Cpu().Cmp(*b.LargestPod.Cpu()) })
}

// pools groups the nodes, the most memory first.
func pools(nodes []fit.Node, margin Margin, poolLabel string) []report.Pool {
	keys := kinds.PoolLabels
	if poolLabel != "" {
		keys = []string{poolLabel}
	}
	order := func(a, b report.Pool) int {
		x, y := fit.SizeOf(a.LargestPod), fit.SizeOf(b.LargestPod)
		return cmp.Or(cmp.Compare(y.Memory, x.Memory), cmp.Compare(y.CPU, x.CPU), cmp.Compare(a.Name, b.Name))
	}
	byName := map[string]report.Pool{}
	for _, node := range nodes {
		name := "nodes of " + phrase.Resources(node.Status.Allocatable)
		if at := slices.IndexFunc(keys, func(key string) bool { return node.Labels[key] != "" }); at >= 0 {
			name = node.Labels[keys[at]]
		}
		kept := fit.Size{CPU: int64(math.Ceil(float64(node.Allocatable.CPU) * margin.Share)), Memory: int64(float64(node.Allocatable.Memory) * margin.Share)}
		room := node.Allocatable.Less(node.Daemons).Less(kept).Less(fit.SizeOf(margin.Fixed))
		room.Memory -= room.Memory % (1 << 20)
		pool := report.Pool{Name: name, Tainted: node.Dedicated || node.Spec.Unschedulable, Allocatable: node.Allocatable.List(), DaemonSets: node.Daemons.List(), LargestPod: room.List()}
		known, seen := byName[name]
		if seen && (!known.Tainted && pool.Tainted || known.Tainted == pool.Tainted && order(known, pool) <= 0) {
			pool = known
		}
		pool.Nodes = known.Nodes + 1
		byName[name] = pool
	}
	return slices.SortedFunc(maps.Values(byName), order)
}

// affect runs a VPA as it is, and under the maximum.
func affect(c *vpa.Case, maximum corev1.ResourceList) report.AffectedVPA {
	under := c
	for name, value := range maximum {
		under = under.WithGlobalMax(name, value)
	}
	today, capped := c.Run(), under.Run()
	tooLarge := func(r *vpa.Result) bool { return r.Fit != nil && r.Fit.Eligible > 0 && r.Fit.Fitting == 0 }
	affected := report.AffectedVPA{Namespace: c.Object.Namespace, Name: c.Object.Name, FitsNoNode: tooLarge(today), StillTooLarge: tooLarge(capped)}
	var facts []string
	scaled, overrides := 0, false
	if affected.FitsNoNode {
		facts = append(facts, fmt.Sprintf("its pod of %s fits no node today", phrase.Resources(today.Fit.Requests)))
	}
	for i := range capped.Containers {
		container := &capped.Containers[i]
		if container.NewPod != nil && len(container.Target) > 0 {
			scaled++
		}
		for _, name := range vpa.Resources {
			target := container.Target[name]
			overrides = overrides || target.Cmp(maximum[name]) > 0
			if before, after, changed := vpa.Change(container, report.StageGlobalMax, name); changed {
				affected.Capped = true
				facts = append(facts, fmt.Sprintf("%s would be capped from %s to %s", container.Name, phrase.Amount(name, before), phrase.Quantity(name, after)))
			}
		}
	}
	switch {
	case overrides:
		facts = append(facts, "its own, higher maxAllowed overrides the global maximum")
	case affected.StillTooLarge && scaled > 1:
		facts = append(facts, fmt.Sprintf("the cap is per container, and its %d scaled containers still add up to %s", scaled, phrase.Resources(capped.Fit.Requests)))
	case affected.StillTooLarge:
		facts = append(facts, fmt.Sprintf("its pod of %s would still fit none of the nodes that allow it", phrase.Resources(capped.Fit.Requests)))
	}
	affected.Message = strings.Join(facts, "; ")
	return affected
}

func summarize(result *report.MaxAllowed) {
	count := func(test func(report.AffectedVPA) bool) int { return len(objects.Filter(result.VPAs, test)) }
	result.Summary = fmt.Sprintf("A global maximum of %s keeps a container within pool %s, and would cap %s",
		phrase.Resources(result.MaxAllowed), result.Pool, phrase.Count(count(func(v report.AffectedVPA) bool { return v.Capped }), "VPA"))
	if large := count(func(v report.AffectedVPA) bool { return v.FitsNoNode }); large > 0 {
		result.Severity = report.Error
		result.Summary += fmt.Sprintf(". %d %s no node today, and %d still would not", large, phrase.Pick(large, "fits", "fit"), count(func(v report.AffectedVPA) bool { return v.StillTooLarge }))
	}
	result.Summary += "."
}
