// Package intake is the one door into a Snapshot. Whatever the source, objects are cut
// down to the fields that an explanation needs and scrubbed of secrets on their way in, so
// that what is not there cannot leak.
package intake

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	podresources "k8s.io/component-helpers/resource"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// Collector gathers objects. It is safe for concurrent use.
type Collector struct {
	mu       sync.Mutex
	snapshot snapshot.Snapshot
	slots    map[key]slot
	loads    map[string]*nodeLoad
	counted  sets.Set[types.NamespacedName]
	// The last pod and sample lend their maps and slices to the next, which is mostly a sibling.
	lastPod    *corev1.Pod
	lastSample *metricsv1.PodMetrics
}

type key struct{ kind, namespace, name string }

type slot struct {
	index   int
	version uint64
}

type nodeLoad struct {
	pods               int64
	requested, daemons corev1.ResourceList
}

// NewCollector returns an empty collector.
func NewCollector() *Collector {
	return &Collector{slots: map[key]slot{}, loads: map[string]*nodeLoad{}, counted: sets.New[types.NamespacedName](), lastPod: &corev1.Pod{}, lastSample: &metricsv1.PodMetrics{}}
}

// Add takes in an object that Decode or Empty has made. The object itself stays as it is.
func (c *Collector) Add(object metav1.Object) {
	c.AddComponent(object)
	// A manifest has no version, and so yields to the live object.
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.snapshot
	switch o := object.(type) {
	case *autoscalingv2.HorizontalPodAutoscaler:
		put(c, &s.HPAs, kinds.HPA.Name, version, trimHPA(o))
	case *snapshot.VPA:
		put(c, &s.VPAs, kinds.VPA.Name, version, trimVPA(o))
	case *vpav1.VerticalPodAutoscalerCheckpoint:
		put(c, &s.Checkpoints, kinds.Checkpoint.Name, version, &vpav1.VerticalPodAutoscalerCheckpoint{
			TypeMeta: kinds.Checkpoint.TypeMeta(), ObjectMeta: identity(o), Spec: o.Spec, Status: o.Status,
		})
	case *snapshot.ScaledObject:
		put(c, &s.ScaledObjects, kinds.ScaledObject.Name, version, trimScaledObject(o))
	case *autoscalingv1.Scale:
		meta := identity(o)
		meta.UID, meta.OwnerReferences = o.UID, o.OwnerReferences
		put(c, &s.Scales, scaleKind(ptr.Deref(metav1.GetControllerOfNoCopy(o), metav1.OwnerReference{}).Kind), version,
			&autoscalingv1.Scale{TypeMeta: kinds.Scale.TypeMeta(), ObjectMeta: meta, Spec: o.Spec, Status: o.Status})
	case *corev1.Pod:
		c.lastPod = trimPod(o, c.lastPod)
		put(c, &s.Pods, kinds.Pod.Name, version, c.lastPod)
	case *metricsv1.PodMetrics:
		c.lastSample = trimSample(o, c.lastSample)
		put(c, &s.PodMetrics, kinds.PodMetrics.Name, uint64(max(o.Timestamp.Unix(), 0)), c.lastSample)
	case *corev1.Node:
		s.Gardener = s.Gardener || o.Labels[kinds.GardenerPoolLabel] != ""
		put(c, &s.Nodes, kinds.Node.Name, version, trimNode(o))
	case *corev1.Event:
		if telling(o) {
			put(c, &s.Events, kinds.Event.Name, version, trimEvent(o))
		}
	case *corev1.LimitRange:
		put(c, &s.LimitRanges, kinds.LimitRange.Name, version, trimLimitRange(o))
	case *corev1.ResourceQuota:
		put(c, &s.Quotas, kinds.Quota.Name, version, &corev1.ResourceQuota{TypeMeta: kinds.Quota.TypeMeta(), ObjectMeta: identity(o), Spec: o.Spec, Status: o.Status})
	case *policyv1.PodDisruptionBudget:
		put(c, &s.Budgets, kinds.Budget.Name, version, trimBudget(o))
	case *coordinationv1.Lease:
		if strings.Contains(o.Name, "vpa") || strings.Contains(o.Name, "admission") {
			put(c, &s.Leases, kinds.Lease.Name, version, &coordinationv1.Lease{
				TypeMeta: kinds.Lease.TypeMeta(), ObjectMeta: identity(o), Spec: coordinationv1.LeaseSpec{RenewTime: o.Spec.RenewTime},
			})
		}
	case *apiService:
		if provider := o.provider(); provider.Service != "" && !slices.Contains(s.Providers, provider) {
			s.Providers = append(s.Providers, provider)
		}
	case *gardenerSign:
		s.Gardener = true
	default:
		if workload := asWorkload(object); workload != nil {
			put(c, &s.Workloads, workloadKind(workload.APIVersion, workload.Kind), version, trimWorkload(workload))
		}
	}
}

func scaleKind(of string) string { return kinds.Scale.Name + "/" + of }

func workloadKind(apiVersion, kind string) string { return kind + "." + kinds.GroupOf(apiVersion) }

// put keeps one object of a name: the one with the higher version, else the later one.
func put[T metav1.Object](c *Collector, list *[]T, kind string, version uint64, object T) {
	k := key{kind, object.GetNamespace(), object.GetName()}
	switch old, repeated := c.slots[k]; {
	case !repeated:
		c.slots[k], *list = slot{len(*list), version}, append(*list, object)
	case version >= old.version:
		c.slots[k], (*list)[old.index] = slot{old.index, version}, object
	}
}

// AddLoad counts a pod towards its node, without keeping it.
func (c *Collector) AddLoad(pod *corev1.Pod) {
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return
	}
	requests := podresources.PodRequests(pod, podresources.PodResourcesOptions{})
	c.mu.Lock()
	defer c.mu.Unlock()
	// A list that starts over after its token has expired repeats pods.
	name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	if c.counted.Has(name) {
		return
	}
	c.counted.Insert(name)
	load := c.loads[pod.Spec.NodeName]
	if load == nil {
		load = &nodeLoad{}
		c.loads[pod.Spec.NodeName] = load
	}
	load.pods++
	addUp(&load.requested, requests)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && (owner.Kind == kinds.DaemonSet.Name || owner.Kind == kinds.Node.Name) {
		addUp(&load.daemons, requests)
	}
}

func addUp(total *corev1.ResourceList, more corev1.ResourceList) {
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		sum := (*total)[name]
		sum.Add(more[name])
		kinds.Set(total, name, sum)
	}
}

// Note edits the snapshot's record.
func (c *Collector) Note(edit func(*snapshot.Record)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit(&c.snapshot.Record)
}

// AddGap records a failed read.
func (c *Collector) AddGap(gap snapshot.Gap) {
	gap.Message = untrusted.Message(gap.Message)
	c.Note(func(record *snapshot.Record) {
		if !slices.Contains(record.Gaps, gap) {
			record.Gaps = append(record.Gaps, gap)
		}
	})
}

// Workload returns what has been collected of a workload so far, and its pod selector.
func (c *Collector) Workload(namespace string, ref autoscalingv2.CrossVersionObjectReference) (workload *snapshot.Workload, selector string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at, ok := c.slots[key{workloadKind(ref.APIVersion, ref.Kind), namespace, ref.Name}]; ok {
		workload = c.snapshot.Workloads[at.index]
		selector = kinds.Selector(workload)
	}
	if at, ok := c.slots[key{scaleKind(ref.Kind), namespace, ref.Name}]; ok {
		selector = c.snapshot.Scales[at.index].Status.Selector
	}
	return workload, selector
}

// Pods returns the pods collected so far.
func (c *Collector) Pods() []*corev1.Pod {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.snapshot.Pods)
}

// Snapshot ends the collection. Everything is sorted, so that the order of arrival leaves no trace.
func (c *Collector) Snapshot() *snapshot.Snapshot {
	s := c.snapshot
	for _, node := range slices.Sorted(maps.Keys(c.loads)) {
		load := c.loads[node]
		s.NodeLoads = append(s.NodeLoads, snapshot.NodeLoad{Node: node, Pods: load.pods, Requested: load.requested, Daemons: load.daemons})
	}
	slices.SortStableFunc(s.Workloads, func(a, b *snapshot.Workload) int { return cmp.Compare(a.Kind+a.APIVersion, b.Kind+b.APIVersion) })
	byName(s.HPAs)
	byName(s.VPAs)
	byName(s.Checkpoints)
	byName(s.ScaledObjects)
	byName(s.Workloads)
	byName(s.Scales)
	byName(s.Pods)
	byName(s.PodMetrics)
	byName(s.Nodes)
	byName(s.Events)
	byName(s.LimitRanges)
	byName(s.Quotas)
	byName(s.Budgets)
	byName(s.Leases)
	slices.SortFunc(s.Components, func(a, b snapshot.Component) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	slices.SortStableFunc(s.MetricReads, func(a, b snapshot.MetricRead) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.HPA, b.HPA), cmp.Compare(a.Metric.String(), b.Metric.String()))
	})
	// The gap of one object says more than that of its whole kind, so it comes first.
	slices.SortFunc(s.Gaps, func(a, b snapshot.Gap) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.Namespace, a.Namespace), cmp.Compare(b.Name, a.Name), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Message, b.Message))
	})
	return &s
}

func byName[T metav1.Object](list []T) {
	slices.SortStableFunc(list, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}
