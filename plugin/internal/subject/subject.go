// Package subject says which autoscalers a command line means, for a cluster and a file alike.
package subject

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Selection is the autoscalers that are asked about.
type Selection struct {
	HPAs, VPAs bool
	// Namespace is empty for all.
	Namespace string
	Names     []string
	// Labels is nil for all.
	Labels labels.Selector
	// Type and Workload pick the autoscalers of one workload.
	Type, Workload string
}

var shortNames = map[string]kinds.Kind{
	"deploy": kinds.Deployment, "rs": kinds.ReplicaSet, "sts": kinds.StatefulSet, "ds": kinds.DaemonSet, "rc": kinds.ReplicationController,
	"cj": kinds.CronJob, "ro": kinds.Rollout, "hpa": kinds.HPA, "hpas": kinds.HPA, "vpa": kinds.VPA, "vpas": kinds.VPA,
}

// Means reports whether a type as kubectl takes it (deploy, deployments.apps, Deployment) names a kind.
func Means(typed, kind string) bool {
	word, _, _ := strings.Cut(strings.ToLower(typed), ".")
	singular := strings.ToLower(kind)
	return shortNames[word].Name == kind && kind != "" || word == singular || word == singular+"s" || word == singular+"es" || word == strings.TrimSuffix(singular, "y")+"ies"
}

// Known returns the workload kind that the selection's type names, if it needs no discovery.
func (s Selection) Known() (kinds.Kind, bool) {
	for _, kind := range append([]kinds.Kind{kinds.Rollout}, kinds.Workloads...) {
		if Means(s.Type, kind.Name) {
			return kind, true
		}
	}
	return kinds.Kind{}, false
}

// Many reports whether the selection is a listing and not a question about named objects.
func (s Selection) Many() bool { return len(s.Names) == 0 && s.Workload == "" }

func (s Selection) within(object metav1.Object) bool {
	return s.Namespace == "" || object.GetNamespace() == s.Namespace
}

func (s Selection) has(object metav1.Object, targetKind, targetName string) bool {
	return s.within(object) && (len(s.Names) == 0 || slices.Contains(s.Names, object.GetName())) &&
		(s.Labels == nil || s.Labels.Matches(labels.Set(object.GetLabels()))) &&
		(s.Workload == "" || s.Workload == targetName && Means(s.Type, targetKind))
}

// HasHPA reports whether an HPA is selected.
func (s Selection) HasHPA(object *autoscalingv2.HorizontalPodAutoscaler) bool {
	return s.HPAs && s.has(object, object.Spec.ScaleTargetRef.Kind, object.Spec.ScaleTargetRef.Name)
}

// HasVPA reports whether a VPA is selected.
func (s Selection) HasVPA(object *snapshot.VPA) bool {
	target := TargetOf(object)
	return s.VPAs && s.has(object, target.Kind, target.Name)
}

// TargetOf is a VPA's target, with a built-in kind under its real group, as the VPA ignores the one given.
func TargetOf(object *snapshot.VPA) autoscalingv2.CrossVersionObjectReference {
	target := autoscalingv2.CrossVersionObjectReference(ptr.Deref(object.Spec.TargetRef, autoscalingv1.CrossVersionObjectReference{}))
	if known, builtIn := kinds.Named(target.Kind); builtIn {
		target.APIVersion = known.APIVersion()
	}
	return target
}

// candidate is an autoscaler that a mistyped name may have meant.
type candidate struct {
	metav1.Object
	target autoscalingv2.CrossVersionObjectReference
}

// Pick turns the selection into a question about a snapshot. A name that is not there is an error.
func (s Selection) Pick(from *snapshot.Snapshot) (explain.Question, error) {
	var question explain.Question
	var candidates, picked []candidate
	consider := func(c candidate, ofKind, selected bool, into *[]types.NamespacedName) {
		if ofKind {
			candidates = append(candidates, c)
		}
		if selected {
			picked, *into = append(picked, c), append(*into, types.NamespacedName{Namespace: c.GetNamespace(), Name: c.GetName()})
		}
	}
	for _, object := range from.HPAs {
		consider(candidate{object, object.Spec.ScaleTargetRef}, s.HPAs, s.HasHPA(object), &question.HPAs)
	}
	for _, object := range from.VPAs {
		consider(candidate{object, TargetOf(object)}, s.VPAs, s.HasVPA(object), &question.VPAs)
	}
	for _, name := range s.Names {
		if !slices.ContainsFunc(picked, func(c candidate) bool { return c.GetName() == name }) {
			return question, s.notFound(name, candidates, from.Gaps)
		}
	}
	for _, names := range [][]types.NamespacedName{question.HPAs, question.VPAs} {
		slices.SortStableFunc(names, func(a, b types.NamespacedName) int {
			return slices.Index(s.Names, a.Name) - slices.Index(s.Names, b.Name)
		})
	}
	var err error
	if s.Workload != "" {
		question.Workload, err = s.pickWorkload(from, picked)
	}
	return question, err
}

func (s Selection) pickWorkload(from *snapshot.Snapshot, picked []candidate) (*explain.Workload, error) {
	found := sets.New[explain.Workload]()
	for _, c := range picked {
		found.Insert(explain.Workload{Namespace: c.GetNamespace(), Kind: c.target.Kind, Name: c.target.Name})
	}
	var others []string
	for _, workload := range from.Workloads {
		if s.within(workload) && Means(s.Type, workload.Kind) {
			if others = append(others, workload.Name); workload.Name == s.Workload && len(picked) == 0 {
				found.Insert(explain.Workload{Namespace: workload.Namespace, Kind: workload.Kind, Name: workload.Name})
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("no %s %q%s, and no autoscaler that targets one%s", s.Type, s.Workload, s.where(), didYouMean(s.Workload, others))
	case 1:
		return &found.UnsortedList()[0], nil
	}
	return nil, fmt.Errorf("%s %q is in several namespaces; choose one with -n", s.Type, s.Workload)
}

// Noun is the kind that is asked about.
func (s Selection) Noun() string {
	if s.HPAs {
		return "HPA"
	}
	return "VPA"
}

func (s Selection) where() string {
	if s.Namespace == "" {
		return ""
	}
	return " in namespace " + s.Namespace
}

// Empty is the notice for a listing without any autoscaler.
func (s Selection) Empty() string { return "No " + s.Noun() + "s found" + s.where() + "." }

func (s Selection) notFound(name string, candidates []candidate, gaps []snapshot.Gap) error {
	for _, gap := range gaps {
		if gap.Cause == snapshot.Malformed && gap.Name == name && Means(s.Noun(), gap.Kind) {
			return fmt.Errorf("%s %q is malformed: %s", s.Noun(), name, gap.Message)
		}
	}
	missing := fmt.Sprintf("no %s %q%s", s.Noun(), name, s.where())
	var near []string
	for _, c := range candidates {
		switch {
		case !s.within(c) && c.GetName() == name:
			return fmt.Errorf("%s; there is one in namespace %s (-n)", missing, c.GetNamespace())
		case !s.within(c):
		case c.target.Name == name:
			return fmt.Errorf("%s; %s/%s is scaled by %s %q", missing, c.target.Kind, name, s.Noun(), c.GetName())
		default:
			near = append(near, c.GetName())
		}
	}
	return errors.New(missing + cmp.Or(didYouMean(name, near), "; leave the name out to list them, or look elsewhere with -n or -A"))
}

func didYouMean(name string, names []string) string {
	if near := Near(name, names); len(near) > 0 {
		return "; did you mean " + strings.Join(near, " or ") + "?"
	}
	return ""
}

// Near returns up to three names that a mistyped one may stand for, the nearest first.
func Near(name string, names []string) []string {
	distance := func(other string) int { return levenshtein.ComputeDistance(name, other) }
	near := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
		return distance(other) > max(2, len(name)/4) && !strings.Contains(other, name)
	})
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distance(a)-distance(b), cmp.Compare(a, b)) })
	near = slices.Compact(near)
	return near[:min(len(near), 3)]
}
