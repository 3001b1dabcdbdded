// Package fit tests a pod against the nodes: whether it could ever run on one, and
// whether there is room for it now. It knows requests, node selectors, node affinity and
// taints, but not pod affinity, spread constraints, ports or volumes.
package fit

import (
	"cmp"
	"maps"
	"math"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresources "k8s.io/component-helpers/resource"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/internal/objects"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Size is CPU in millicores and memory in bytes.
type Size struct{ CPU, Memory int64 }

// SizeOf reads the CPU and memory of a list.
func SizeOf(list corev1.ResourceList) Size {
	return Size{list.Cpu().MilliValue(), list.Memory().Value()}
}

// PodSize is what the scheduler reserves for a pod: containers, sidecars and overhead.
func PodSize(pod *corev1.Pod) Size {
	return SizeOf(podresources.PodRequests(pod, podresources.PodResourcesOptions{}))
}

// List is the size as a resource list.
func (s Size) List() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(s.CPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(s.Memory, resource.BinarySI),
	}
}

// Plus adds two sizes.
func (s Size) Plus(other Size) Size { return Size{s.CPU + other.CPU, s.Memory + other.Memory} }

// Less subtracts a size, down to zero.
func (s Size) Less(other Size) Size {
	return Size{max(s.CPU-other.CPU, 0), max(s.Memory-other.Memory, 0)}
}

// holds says how many of another size fit into this one.
func (s Size) holds(each Size) int64 {
	count := int64(math.MaxInt32)
	if each.CPU > 0 {
		count = min(count, s.CPU/each.CPU)
	}
	if each.Memory > 0 {
		count = min(count, s.Memory/each.Memory)
	}
	return count
}

// share is the part of another size that this one covers, in the scarcer resource.
func (s Size) share(of Size) float64 {
	return min(float64(s.CPU)/float64(max(of.CPU, 1)), float64(s.Memory)/float64(max(of.Memory, 1)))
}

// Node is a node with what is taken of it.
type Node struct {
	*corev1.Node
	Allocatable, Daemons Size
	// Dedicated is set when a lasting taint keeps ordinary pods off.
	Dedicated bool

	requested  Size
	freeSlots  int64
	lasting    []corev1.Taint
	daemonSets map[string]Size
}

// Nodes is the cluster's nodes. They are prepared on first use, as most HPAs need none.
type Nodes struct {
	// All returns the nodes in the snapshot's order.
	All        func() []Node
	loadsKnown bool
}

// New prepares a snapshot's nodes.
func New(index *objects.Index) *Nodes {
	return &Nodes{
		All:        sync.OnceValue(func() []Node { return prepare(index) }),
		loadsKnown: index.In("").Gap(kinds.NodeLoad, "") == nil && (len(index.NodeLoads) > 0 || !index.Dump),
	}
}

func prepare(index *objects.Index) []Node {
	loads := map[string]snapshot.NodeLoad{}
	for _, load := range index.NodeLoads {
		loads[load.Node] = load
	}
	nodes := make([]Node, len(index.Nodes))
	for i, object := range index.Nodes {
		load := loads[object.Name]
		node := Node{
			Node: object, Allocatable: SizeOf(object.Status.Allocatable), requested: SizeOf(load.Requested), freeSlots: math.MaxInt32,
			lasting: objects.Filter(object.Spec.Taints, func(taint corev1.Taint) bool { return repels(&taint) && !passing(taint) }), daemonSets: map[string]Size{},
		}
		if slots, ok := object.Status.Allocatable[corev1.ResourcePods]; ok {
			node.freeSlots = slots.Value() - load.Pods
		}
		node.Dedicated = len(node.lasting) > 0
		nodes[i] = node
	}
	for _, workload := range index.Workloads {
		if workload.Kind != kinds.DaemonSet.Name || workload.Spec.Template == nil {
			continue
		}
		pod := &corev1.Pod{Spec: *workload.Spec.Template.Spec.DeepCopy()}
		kinds.DefaultRequests(&pod.Spec)
		size, allows := PodSize(pod), placement(pod)
		for i := range nodes {
			if node := &nodes[i]; allows(node) {
				node.Daemons, node.daemonSets[workload.Namespace+"/"+workload.Name] = node.Daemons.Plus(size), size
			}
		}
	}
	// Running pods can exceed their templates, and a dump may hold only one of the two.
	for i := range nodes {
		node, running := &nodes[i], SizeOf(loads[nodes[i].Name].Daemons)
		node.Daemons = Size{max(node.Daemons.CPU, running.CPU), max(node.Daemons.Memory, running.Memory)}
		node.requested = node.requested.Less(running).Plus(node.Daemons)
	}
	return nodes
}

func repels(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

// passing reports whether a taint marks a node's state and not its purpose.
func passing(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, "node.kubernetes.io/") || taint.Key == "ToBeDeletedByClusterAutoscaler" || taint.Key == "karpenter.sh/disrupted"
}

func tolerates(pod *corev1.Pod, taints []corev1.Taint) bool {
	if len(taints) == 0 {
		return true
	}
	_, repelled := schedulinghelpers.FindMatchingUntoleratedTaint(klog.Background(), taints, pod.Spec.Tolerations, repels, true)
	return !repelled
}

// placement returns the test of whether a node is meant for the pod, size apart.
func placement(pod *corev1.Pod) func(*Node) bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	devices := podresources.PodRequests(pod, podresources.PodResourcesOptions{})
	maps.DeleteFunc(devices, func(name corev1.ResourceName, _ resource.Quantity) bool { return !strings.Contains(string(name), "/") })
	return func(node *Node) bool {
		for name, wanted := range devices {
			if wanted.Cmp(node.Status.Allocatable[name]) > 0 {
				return false
			}
		}
		// A term that does not parse matches nothing, for the scheduler too.
		matches, _ := affinity.Match(node.Node)
		return matches && tolerates(pod, node.lasting)
	}
}

// Fit tests a new pod. It may take the place of one of the pods that it replaces, and a
// DaemonSet does not compete with itself.
func (n *Nodes) Fit(pod *corev1.Pod, replaces []*corev1.Pod, workload objects.Ref) report.Fit {
	size, allows := PodSize(pod), placement(pod)
	freed := map[string]Size{}
	for _, old := range replaces {
		freed[old.Spec.NodeName] = PodSize(old)
	}
	result := report.Fit{Requests: size.List(), Nodes: len(n.All())}
	var nearest Size
	var room int64
	for i := range n.All() {
		node := &n.All()[i]
		if !allows(node) {
			continue
		}
		own, replacing := freed[node.Name]
		daemons := node.Daemons
		if workload.Kind == kinds.DaemonSet.Name {
			daemons = daemons.Less(cmp.Or(own, node.daemonSets[pod.Namespace+"/"+workload.Name]))
		}
		empty := node.Allocatable.Less(daemons)
		if result.Eligible++; result.Eligible == 1 || empty.share(size) > nearest.share(size) {
			nearest, result.Roomiest = empty, node.Name
		}
		if empty.holds(size) == 0 {
			continue
		}
		result.Fitting++
		if slots := node.freeSlots; !node.Spec.Unschedulable && tolerates(pod, node.Spec.Taints) {
			if replacing {
				slots++
			}
			room += max(min(node.Allocatable.Less(node.requested.Less(own)).holds(size), slots), 0)
		}
	}
	if result.Eligible > 0 {
		result.RoomiestHolds = nearest.List()
	}
	if n.loadsKnown {
		result.RoomFor = &room
	}
	return result
}
