package cluster

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

type reference = autoscalingv2.CrossVersionObjectReference

// target is a workload in its namespace.
type target struct {
	namespace string
	reference
}

func namespacesOf(targets []target) []string {
	namespaces := sets.New[string]()
	for _, t := range targets {
		namespaces.Insert(t.namespace)
	}
	return sets.List(namespaces)
}

// wide reports whether one list of each kind is cheaper than a few requests for each target.
func (r *reader) wide(targets []target) bool {
	const mostByName = 5
	distinct := sets.New(targets...).Len()
	return distinct > mostByName || distinct > 1 && r.Many()
}

type discovery struct {
	kind kinds.Kind
	gap  *snapshot.Gap
}

// discover finds where a kind is served, asking only its own group. The version of a
// reference is a first guess: the controller goes by group and kind.
func (r *reader) discover(ref reference) (kinds.Kind, *snapshot.Gap) {
	group := kinds.GroupOf(ref.APIVersion)
	if known, builtIn := kinds.BuiltIn(ref.APIVersion, ref.Kind); builtIn {
		return known, nil
	}
	// The commonest custom target is spared the round trip.
	if ref.APIVersion == kinds.Rollout.APIVersion() && ref.Kind == kinds.Rollout.Name {
		return kinds.Rollout, nil
	}
	found := once(r.session, "discover "+ref.Kind+"."+group, func() discovery {
		kind, err := r.discoverIn(group, path.Base(ref.APIVersion), ref.Kind)
		if kind.Plural == "" && group != "" {
			var versions []string
			versions, err = r.versionsOf(group)
			for i := 0; i < len(versions) && kind.Plural == "" && err == nil; i++ {
				kind, err = r.discoverIn(group, versions[i], ref.Kind)
			}
		}
		if kind.Plural != "" {
			return discovery{kind: kind}
		}
		gap := r.gap(read{kind: kinds.Kind{Name: ref.Kind, Group: group, Plural: strings.ToLower(ref.Kind) + "s"}}, err)
		return discovery{gap: cmp.Or(gap, &snapshot.Gap{Kind: ref.Kind, Cause: snapshot.NotServed})}
	})
	return found.kind, found.gap
}

func (r *reader) discoverIn(group, version, name string) (kinds.Kind, error) {
	kind := kinds.Kind{Name: name, Group: group, Version: strings.Trim(version, "."), Custom: true}
	if kind.Version == "" {
		kind.Version = "v1"
	}
	body, err := r.fetch(request{path: read{kind: kind}.path()})
	var list metav1.APIResourceList
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	for _, served := range list.APIResources {
		if served.Kind == name && !strings.Contains(served.Name, "/") {
			kind.Plural = served.Name
		}
	}
	return kind, err
}

// versionsOf lists a group's versions, the preferred one first.
func (r *reader) versionsOf(group string) ([]string, error) {
	type answer struct {
		versions []string
		err      error
	}
	a := once(r.session, "versions "+group, func() (a answer) {
		var body []byte
		var served metav1.APIGroup
		if body, a.err = r.fetch(request{path: "/apis/" + group}); a.err == nil {
			a.err = json.Unmarshal(body, &served)
		}
		for _, version := range append([]metav1.GroupVersionForDiscovery{served.PreferredVersion}, served.Versions...) {
			if version.Version != "" && !slices.Contains(a.versions, version.Version) {
				a.versions = append(a.versions, version.Version)
			}
		}
		return a
	})
	return a.versions, a.err
}

// workloads reads the targets, with one request for each kind. Neighbours are read too
// where a list brings them along, but nothing waits for those of another kind.
func (r *reader) workloads(targets, neighbours []target) {
	type kindKey struct{ group, name string }
	wanted, all := map[kindKey][]target{}, map[kindKey][]target{}
	for i, t := range slices.Concat(targets, neighbours) {
		if key := (kindKey{kinds.GroupOf(t.APIVersion), t.Kind}); t.Name != "" && !kinds.Misspelt(t.APIVersion, t.Kind) {
			if all[key] = append(all[key], t); i < len(targets) {
				wanted[key] = append(wanted[key], t)
			}
		}
	}
	var reads []func()
	for key, ofKind := range all {
		task := func() { r.workloadsOfKind(wanted[key], ofKind) }
		if len(wanted[key]) > 0 {
			reads = append(reads, task)
		} else {
			r.spawn(task)
		}
	}
	r.together(reads...)
}

func (r *reader) workloadsOfKind(wanted, all []target) {
	kind, gap := r.discover(all[0].reference)
	if gap != nil {
		for _, t := range wanted {
			r.collector.AddGap(snapshot.Gap{Kind: t.Kind, Resource: gap.Resource, Namespace: t.namespace, Name: t.Name, Cause: gap.Cause, Message: gap.Message})
		}
		return
	}
	listed := func() {}
	if sets.New(all...).Len() > 1 {
		listed = r.spawn(func() { r.needIn(namespacesOf(all), read{kind: kind, essential: len(wanted) > 0}) })
	} else if len(wanted) == 0 {
		r.try(read{kind: kind, namespace: all[0].namespace, name: all[0].Name})
	}
	var each []func()
	for _, t := range wanted {
		// Only its CRD knows where a custom resource keeps its count, so its scale is asked for.
		if kind.Custom {
			each = append(each, func() { r.scale(kind, t) })
		}
		each = append(each, func() {
			listed()
			if found, _ := r.collector.Workload(t.namespace, t.reference); found != nil {
				return
			}
			gap := r.try(read{kind: kind, namespace: t.namespace, name: t.Name, essential: true})
			if !r.record(gap) && gap.Cause == snapshot.Forbidden && !kind.Custom && kind.Scalable() {
				r.scale(kind, t)
			}
		})
	}
	r.together(each...)
}

func (r *reader) scale(kind kinds.Kind, t target) {
	of := read{kind: kind, namespace: t.namespace, name: t.Name}
	once(r.session, of.path()+"/scale", func() bool {
		body, err := r.fetch(request{path: of.path() + "/scale", backend: kind.Resource() + "/scale"})
		scale := &autoscalingv1.Scale{}
		if err == nil {
			err = json.Unmarshal(body, scale)
		}
		gap := r.gap(of, err)
		if gap == nil {
			scale.OwnerReferences = []metav1.OwnerReference{{APIVersion: kind.APIVersion(), Kind: kind.Name, Name: t.Name, UID: scale.UID, Controller: new(true)}}
			r.collector.Add(scale)
		} else if gap.Kind, gap.Name, gap.Resource = kinds.Scale.Name, t.Kind+"/"+t.Name, gap.Resource+"/scale"; gap.Cause == snapshot.NotServed {
			gap.Cause = snapshot.NotFound
		}
		return r.record(gap)
	})
}

// pods reads the pods of the targets and their owners, once the targets are known.
func (r *reader) pods(targets []target, wide bool) {
	r.selected(targets, wide, read{kind: kinds.Pod, essential: true}, read{kind: kinds.ReplicaSet})
	var owners, referred []target
	for _, pod := range r.collector.Pods() {
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil || owner.Kind == kinds.ReplicaSet.Name || owner.Kind == kinds.Node.Name {
			continue
		}
		t := target{pod.Namespace, reference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}}
		if found, _ := r.collector.Workload(t.namespace, t.reference); found == nil && r.anySelects(targets, pod) {
			owners = append(owners, t)
		}
	}
	for _, t := range targets {
		if found, _ := r.collector.Workload(t.namespace, t.reference); found != nil && found.Spec.WorkloadRef != nil {
			referred = append(referred, target{t.namespace, *found.Spec.WorkloadRef})
		}
	}
	r.workloads(referred, owners)
}

// selected lists kinds by each target's selector, or whole if the read is wide.
func (r *reader) selected(targets []target, wide bool, lists ...read) {
	var reads []func()
	for _, list := range lists {
		if wide {
			reads = append(reads, func() { r.wholeList(namespacesOf(targets), list) })
			continue
		}
		for _, t := range targets {
			list := list
			_, list.labels = r.collector.Workload(t.namespace, t.reference)
			if _, err := labels.Parse(list.labels); list.labels != "" && err == nil {
				list.namespace = t.namespace
				reads = append(reads, func() { r.need(list) })
			}
		}
	}
	r.together(reads...)
}

// wholeList lets one download of all pods serve the nodes' loads too.
func (r *reader) wholeList(namespaces []string, list read) {
	if list.kind == kinds.Pod && r.VPAs && r.Namespace == "" && r.allPods() == nil {
		return
	}
	r.needIn(namespaces, list)
}

func (r *reader) anySelects(targets []target, pod *corev1.Pod) bool {
	return slices.ContainsFunc(targets, func(t target) bool {
		if t.namespace != pod.Namespace {
			return false
		}
		_, text := r.collector.Workload(t.namespace, t.reference)
		selector := once(r.session, "selector "+text, func() labels.Selector {
			parsed, _ := labels.Parse(text) // One that does not parse selects nothing.
			return parsed
		})
		return text != "" && selector != nil && selector.Matches(labels.Set(pod.Labels))
	})
}
