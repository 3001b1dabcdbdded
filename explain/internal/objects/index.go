// Package objects answers questions about a Snapshot without scanning it.
package objects

import (
	"cmp"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

// Index is a Snapshot arranged for look-ups.
type Index struct {
	*snapshot.Snapshot
	namespaces map[string]*Namespace
}

// Namespace holds the objects of one namespace.
type Namespace struct {
	Name string
	HPAs []*autoscalingv2.HorizontalPodAutoscaler

	ScaledObjects []*snapshot.ScaledObject
	Workloads     []*snapshot.Workload
	LimitRanges   []*corev1.LimitRange
	Quotas        []*corev1.ResourceQuota
	Budgets       []*policyv1.PodDisruptionBudget

	index       *Index
	workloads   map[Ref][]*snapshot.Workload
	scales      map[string][]*autoscalingv1.Scale
	pods        []*corev1.Pod
	podsByName  map[string]*corev1.Pod
	podsByLabel map[label][]*corev1.Pod
	samples     map[string]*metricsv1.PodMetrics
	orphans     []*metricsv1.PodMetrics
	events      map[Ref][]*corev1.Event
	checkpoints map[string][]*vpav1.VerticalPodAutoscalerCheckpoint
	reads       map[string][]*snapshot.MetricRead
	hpas        map[string]*autoscalingv2.HorizontalPodAutoscaler
	hpasOf      map[Ref][]*autoscalingv2.HorizontalPodAutoscaler
	vpas        map[string]*snapshot.VPA
	vpasOf      map[Ref][]*snapshot.VPA
	gaps        []snapshot.Gap
	// selectedBy is built on first use: it is needed only where HPAs share a namespace.
	selectedBy map[*corev1.Pod][]*autoscalingv2.HorizontalPodAutoscaler
}

// Ref names an object within its namespace.
type Ref struct{ Kind, Name string }

func (r Ref) String() string { return r.Kind + "/" + r.Name }

type label struct{ key, value string }

// New indexes a snapshot.
func New(s *snapshot.Snapshot) *Index {
	x := &Index{Snapshot: s, namespaces: map[string]*Namespace{}}
	file(x, s.HPAs, func(n *Namespace, o *autoscalingv2.HorizontalPodAutoscaler) {
		n.HPAs, n.hpas[o.Name] = append(n.HPAs, o), o
		add(&n.hpasOf, Ref{o.Spec.ScaleTargetRef.Kind, o.Spec.ScaleTargetRef.Name}, o)
	})
	file(x, s.ScaledObjects, func(n *Namespace, o *snapshot.ScaledObject) { n.ScaledObjects = append(n.ScaledObjects, o) })
	file(x, s.LimitRanges, func(n *Namespace, o *corev1.LimitRange) { n.LimitRanges = append(n.LimitRanges, o) })
	file(x, s.Quotas, func(n *Namespace, o *corev1.ResourceQuota) { n.Quotas = append(n.Quotas, o) })
	file(x, s.Budgets, func(n *Namespace, o *policyv1.PodDisruptionBudget) { n.Budgets = append(n.Budgets, o) })
	file(x, s.Scales, func(n *Namespace, o *autoscalingv1.Scale) { add(&n.scales, o.Name, o) })
	file(x, s.VPAs, func(n *Namespace, o *snapshot.VPA) {
		n.vpas[o.Name] = o
		if ref := o.Spec.TargetRef; ref != nil {
			add(&n.vpasOf, Ref{ref.Kind, ref.Name}, o)
		}
	})
	file(x, s.Checkpoints, func(n *Namespace, o *vpav1.VerticalPodAutoscalerCheckpoint) {
		add(&n.checkpoints, o.Spec.VPAObjectName, o)
	})
	file(x, s.Workloads, func(n *Namespace, o *snapshot.Workload) {
		n.Workloads = append(n.Workloads, o)
		add(&n.workloads, Ref{o.Kind, o.Name}, o)
	})
	file(x, s.Events, func(n *Namespace, o *corev1.Event) {
		add(&n.events, Ref{o.InvolvedObject.Kind, o.InvolvedObject.Name}, o)
	})
	file(x, s.Pods, func(n *Namespace, o *corev1.Pod) {
		n.pods = append(n.pods, o)
		n.podsByName[o.Name] = o
		for key, value := range o.Labels {
			add(&n.podsByLabel, label{key, value}, o)
		}
	})
	file(x, s.PodMetrics, func(n *Namespace, o *metricsv1.PodMetrics) {
		n.samples[o.Name] = o
		if n.podsByName[o.Name] == nil {
			n.orphans = append(n.orphans, o)
		}
	})
	for i := range s.MetricReads {
		read := &s.MetricReads[i]
		add(&x.In(read.Namespace).reads, read.HPA, read)
	}
	for _, gap := range s.Gaps {
		n := x.In(gap.Namespace)
		n.gaps = append(n.gaps, gap)
	}
	return x
}

func file[T metav1.Object](x *Index, all []T, into func(*Namespace, T)) {
	for _, object := range all {
		into(x.In(object.GetNamespace()), object)
	}
}

func add[K comparable, V any](m *map[K][]V, key K, value V) {
	if *m == nil {
		*m = map[K][]V{}
	}
	(*m)[key] = append((*m)[key], value)
}

// In returns a namespace, which may be empty. The name "" holds what is cluster-wide.
func (x *Index) In(namespace string) *Namespace {
	n := x.namespaces[namespace]
	if n == nil {
		n = &Namespace{
			Name: namespace, index: x, podsByName: map[string]*corev1.Pod{}, samples: map[string]*metricsv1.PodMetrics{},
			hpas: map[string]*autoscalingv2.HorizontalPodAutoscaler{}, vpas: map[string]*snapshot.VPA{},
		}
		x.namespaces[namespace] = n
	}
	return n
}

// Cluster returns the index that the namespace is part of.
func (n *Namespace) Cluster() *Index { return n.index }

// Events returns the events about an object.
func (n *Namespace) Events(about Ref) []*corev1.Event { return n.events[about] }

// Checkpoints returns those of a VPA.
func (n *Namespace) Checkpoints(vpa string) []*vpav1.VerticalPodAutoscalerCheckpoint {
	return n.checkpoints[vpa]
}

// MetricReads returns the custom and external reads made for an HPA.
func (n *Namespace) MetricReads(hpa string) []*snapshot.MetricRead { return n.reads[hpa] }

// HPA looks one up by name.
func (n *Namespace) HPA(name string) (*autoscalingv2.HorizontalPodAutoscaler, bool) {
	object, ok := n.hpas[name]
	return object, ok
}

// VPA looks one up by name.
func (n *Namespace) VPA(name string) (*snapshot.VPA, bool) {
	object, ok := n.vpas[name]
	return object, ok
}

// HPAsOf returns the HPAs that target a workload.
func (n *Namespace) HPAsOf(target Ref) []*autoscalingv2.HorizontalPodAutoscaler {
	return n.hpasOf[target]
}

// VPAsOf returns the VPAs that target a workload.
func (n *Namespace) VPAsOf(target Ref) []*snapshot.VPA { return n.vpasOf[target] }

// EventTime is when an event last happened.
func EventTime(event *corev1.Event) time.Time {
	return cmp.Or(event.LastTimestamp.Time, event.EventTime.Time, event.FirstTimestamp.Time, event.CreationTimestamp.Time)
}
