package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/intake"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/subject"
)

func targetOfVPA(object *snapshot.VPA) target {
	return target{object.Namespace, subject.TargetOf(object)}
}

// followVPAs reads what the VPAs that are asked about depend on. For a question about HPAs
// it reads just enough to tell what a VPA on the same workload gives a new pod.
func (r *reader) followVPAs() {
	all, _ := r.vpas()
	if r.Edits != nil {
		all = slices.Concat(all, r.Edits.VPAs)
	}
	shared := sets.New[workloadKey]()
	if !r.VPAs {
		wanted, _ := r.wantedHPAs()
		for _, object := range wanted {
			shared.Insert(targetOfHPA(object).key())
		}
	}
	var targets []target
	unreported := false
	for _, object := range all {
		if t := targetOfVPA(object); r.HasVPA(object) || shared.Has(t.key()) {
			targets, unreported = append(targets, t), unreported || object.Status.Recommendation == nil
		}
	}
	if len(targets) == 0 {
		return
	}
	namespaces, wide := namespacesOf(targets), r.wide(targets)
	lists := []kinds.Kind{kinds.LimitRange}
	// Checkpoints are the slowest list of all. Where there is a status, they only add its history.
	if unreported || r.VPAs && !r.Brief {
		lists = append(lists, kinds.Checkpoint)
	} else if !r.Brief {
		r.collector.AddGap(snapshot.Gap{Kind: kinds.Checkpoint.Name, Cause: snapshot.NotCaptured})
	}
	if r.VPAs {
		lists = append(lists, kinds.Quota, kinds.Budget)
	}
	for _, kind := range lists {
		r.spawn(func() { r.needIn(namespaces, read{kind: kind}) })
	}
	r.spawn(func() { r.components(wide && len(namespaces) > 1) })
	if !r.VPAs {
		return
	}
	r.events(namespaces, "involvedObject.kind="+kinds.VPA.Name, "reason=InPlaceResizedByVPA")
	r.spawn(r.nodes)
	if wide {
		r.spawn(func() {
			r.selected(targets, wide, read{kind: kinds.Pod, essential: true}, read{kind: kinds.ReplicaSet})
		})
	}
	r.workloads(targets, nil)
	r.spawn(func() { r.customOwners(targets) })
	r.pods(targets, wide)
}

// customOwners reads the scale of a target's owner: if it has one, the target is not topmost.
func (r *reader) customOwners(targets []target) {
	for _, t := range targets {
		found, _ := r.collector.Workload(t.namespace, t.reference)
		if found == nil || len(found.OwnerReferences) == 0 {
			continue
		}
		owner := reference{APIVersion: found.OwnerReferences[0].APIVersion, Kind: found.OwnerReferences[0].Kind, Name: found.OwnerReferences[0].Name}
		if kind, gap := r.discover(owner); gap == nil && kind.Custom {
			r.spawn(func() { r.scale(kind, target{t.namespace, owner}) })
		}
	}
}

// components finds the VPA's Deployments, which have no labels to select them by and may
// be in any namespace, and then the webhook's Lease. What cannot be read is assumed.
func (r *reader) components(keepAll bool) {
	r.spawn(func() { r.try(read{kind: kinds.ConfigMap, namespace: metav1.NamespaceSystem, name: intake.ShootInfo}) })
	r.spawn(func() { r.try(read{kind: kinds.MutatingWebhook, name: intake.ShootWebhook}) })
	list := read{kind: kinds.Deployment, purpose: "flags", into: r.collector.AddComponent}
	if keepAll {
		// The targets come from the same list.
		list = read{kind: kinds.Deployment, essential: true}
	}
	if !keepAll && !r.VPAs {
		// One HPA is not worth every Deployment of the cluster, so only the usual place is tried.
		list.namespace = metav1.NamespaceSystem
	}
	if gap := r.try(list); gap != nil && gap.Cause == snapshot.Forbidden {
		r.try(read{kind: kinds.Deployment, namespace: metav1.NamespaceSystem, purpose: "flags", into: r.collector.AddComponent})
	}
	if !r.VPAs {
		return
	}
	updaters := []snapshot.Component{{Namespace: metav1.NamespaceSystem}}
	r.collector.Note(func(record *snapshot.Record) {
		for _, component := range record.Components {
			if component.Role == snapshot.Updater {
				updaters = append(updaters, component)
			}
		}
	})
	for _, updater := range updaters {
		flags := controllerflags.NewVPA(slices.Concat(updater.Flags, r.Given.VPAFlags))
		r.spawn(func() {
			if gap := r.try(read{kind: kinds.Lease, namespace: cmp.Or(flags.LeaseNamespace, updater.Namespace), name: flags.LeaseName}); gap != nil && gap.Cause != snapshot.NotFound {
				r.record(gap)
			}
		})
	}
}

// nodes reads the nodes and what runs on them.
func (r *reader) nodes() {
	if !r.need(read{kind: kinds.Node, essential: r.Nodes}) {
		return
	}
	r.spawn(func() { r.need(read{kind: kinds.DaemonSet}) })
	if gap := r.loads(); gap != nil {
		r.collector.AddGap(snapshot.Gap{Kind: kinds.NodeLoad, Resource: gap.Resource, Cause: gap.Cause, Message: gap.Message})
	}
}

// loads sums the pods of each node. They are kept only if the question is about all
// namespaces, and then the same download serves the targets.
func (r *reader) loads() *snapshot.Gap {
	if r.Namespace != "" {
		return r.try(read{kind: kinds.Pod, purpose: "loads", into: func(object metav1.Object) { r.collector.AddLoad(object.(*corev1.Pod)) }})
	}
	return once(r.session, "loads", func() *snapshot.Gap {
		gap := r.allPods()
		if gap == nil {
			for _, pod := range r.collector.Pods() {
				r.collector.AddLoad(pod)
			}
		}
		return gap
	})
}

func (r *reader) allPods() *snapshot.Gap { return r.try(read{kind: kinds.Pod, essential: true}) }
