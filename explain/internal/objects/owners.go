package objects

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// Workload returns the workload of that kind and name, or nil.
func (n *Namespace) Workload(ref Ref) *snapshot.Workload {
	if all := n.workloads[ref]; len(all) > 0 {
		return all[0]
	}
	return nil
}

// Owner returns an object's controller, or the zero Ref.
func Owner(object metav1.Object) Ref {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		return Ref{owner.Kind, owner.Name}
	}
	return Ref{}
}

// Owners follows a pod's controllers upwards, as far as they were read.
func (n *Namespace) Owners(pod *corev1.Pod) []Ref {
	var chain []Ref
	for ref := Owner(pod); ref != (Ref{}) && !slices.Contains(chain, ref); {
		chain = append(chain, ref)
		if workload := n.Workload(ref); workload != nil {
			ref = Owner(workload)
		} else {
			ref = revisionOf(pod, ref)
		}
	}
	return chain
}

// revisionOf names the owner of a ReplicaSet that was not read. Deployments and
// Rollouts name theirs after themselves and the template's hash.
func revisionOf(pod *corev1.Pod, owner Ref) Ref {
	if owner.Kind != kinds.ReplicaSet.Name {
		return Ref{}
	}
	for _, parent := range []label{{"pod-template-hash", kinds.Deployment.Name}, {"rollouts-pod-template-hash", kinds.Rollout.Name}} {
		if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[parent.key]); ok {
			return Ref{parent.value, name}
		}
	}
	return Ref{}
}

// TopOwner is the last of a pod's Owners, or the zero Ref.
func (n *Namespace) TopOwner(pod *corev1.Pod) Ref {
	if chain := n.Owners(pod); len(chain) > 0 {
		return chain[len(chain)-1]
	}
	return Ref{}
}

// Foreign returns the pods whose owner chain provably leads elsewhere than to the target.
func (n *Namespace) Foreign(pods []*corev1.Pod, target Ref) []*corev1.Pod {
	others := Filter(pods, func(pod *corev1.Pod) bool { return !slices.Contains(n.Owners(pod), target) })
	ownsSome := len(others) < len(pods)
	_, builtIn := kinds.Named(target.Kind)
	return Filter(others, func(pod *corev1.Pod) bool {
		top := n.TopOwner(pod)
		switch {
		case top == Ref{}:
			return ownsSome
		case top.Kind == kinds.ReplicaSet.Name && n.Workload(top) == nil && target.Kind != top.Kind:
			// The chain breaks off at a ReplicaSet that may well be the target's.
			return builtIn && !strings.HasPrefix(top.Name, target.Name+"-")
		case !builtIn:
			// Some operators drive pods that they do not own.
			return ownsSome && (n.Workload(top) != nil || len(n.Owners(pod)) > 1 || top.Kind == kinds.Job.Name)
		}
		return true
	})
}

// Template returns a workload's pod template and the object that holds it, which for
// an Argo Rollout may be a Deployment.
func (n *Namespace) Template(w *snapshot.Workload) (*corev1.PodTemplateSpec, Ref) {
	if ref := w.Spec.WorkloadRef; ref != nil {
		holder := Ref{ref.Kind, ref.Name}
		if referred := n.Workload(holder); referred != nil {
			return referred.Spec.Template, holder
		}
		return nil, holder
	}
	return w.Spec.Template, Ref{w.Kind, w.Name}
}

// Injected reports whether a pod has a container that the template it was made from has not.
func (n *Namespace) Injected(pod *corev1.Pod, container string) bool {
	for _, ref := range n.Owners(pod) {
		if owner := n.Workload(ref); owner != nil {
			if template, _ := n.Template(owner); template != nil && len(template.Spec.Containers) > 0 {
				return Container(&template.Spec, container) == nil
			}
		}
	}
	return false
}
