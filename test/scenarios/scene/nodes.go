package scene

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	poolLabel = "karpenter.sh/nodepool"
	taintKey  = "dedicated"
)

// Pool is a group of nodes that are alike. Amounts are what each has allocatable. All the scenes on
// a cluster share its nodes, so there a pool needs a name of its own.
type Pool struct {
	Name string `json:"name"`
	// Count defaults to 1.
	Count int `json:"count"`
	Amounts
	// Tainted pools take only the workloads that name them.
	Tainted bool `json:"tainted"`
	// Daemons is what DaemonSet pods request on each node.
	Daemons *Amounts `json:"daemons"`
}

func (p Pool) nodeName(index int) string { return fmt.Sprintf("%s-%d", p.Name, index) }

// homeNode is where all of a workload's scheduled pods run.
func (w Workload) homeNode() string {
	if len(w.Nodes) == 0 {
		return "unlisted"
	}
	return w.Nodes[0].nodeName(0)
}

func (b builder) addNodes() {
	for _, pool := range b.Nodes {
		for index := range cmp.Or(pool.Count, 1) {
			b.addNode(pool, pool.nodeName(index))
		}
		if pool.Daemons != nil {
			b.addDaemons(pool)
		}
	}
}

func (b builder) addNode(pool Pool, name string) {
	allocatable := pool.list()
	allocatable[corev1.ResourcePods] = resource.MustParse("110")
	node := &corev1.Node{
		TypeMeta:   typeOf("Node"),
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{poolLabel: pool.Name}},
		Status: corev1.NodeStatus{
			Allocatable: allocatable, Capacity: allocatable,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	if pool.Tainted {
		node.Spec.Taints = []corev1.Taint{{Key: taintKey, Value: pool.Name, Effect: corev1.TaintEffectNoSchedule}}
	}
	b.add(node)
}

func (b builder) addDaemons(pool Pool) {
	agent := b
	agent.Workload = Workload{Namespace: metav1.NamespaceSystem, Name: pool.Name + "-agent", Pool: pool.Name}
	template := agent.template([]Container{{Name: "agent", Amounts: *pool.Daemons}})
	b.add(&appsv1.DaemonSet{
		TypeMeta: typeOf("DaemonSet"), ObjectMeta: agent.meta("DaemonSet", agent.Name),
		Spec: appsv1.DaemonSetSpec{Selector: metav1.SetAsLabelSelector(template.Labels), Template: template},
	})
	for index := range cmp.Or(pool.Count, 1) {
		pod := &corev1.Pod{
			TypeMeta: typeOf("Pod"), ObjectMeta: agent.meta("Pod", fmt.Sprintf("%s-%d", agent.Name, index)),
			Spec: template.Spec, Status: corev1.PodStatus{Phase: corev1.PodRunning},
		}
		pod.Labels, pod.OwnerReferences = template.Labels, ownedBy("DaemonSet/"+agent.Name)
		pod.Spec.NodeName = pool.nodeName(index)
		b.add(pod)
	}
}
