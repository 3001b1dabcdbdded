package scene

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// State is what has become of a pod.
type State string

// A Crashing or NeverReady pod has not been Ready since it started. One with LostReadiness was,
// until five minutes ago.
const (
	Ready         State = ""
	NeverReady    State = "NeverReady"
	LostReadiness State = "LostReadiness"
	Crashing      State = "Crashing"
	Unschedulable State = "Unschedulable"
	ImageMissing  State = "ImageMissing"
	Terminating   State = "Terminating"
	Succeeded     State = "Succeeded"
	Failed        State = "Failed"
)

// live reports whether a ReplicaSet counts the pod as one of its replicas.
func (s State) live() bool { return s != Terminating && s != Succeeded && s != Failed }

func (b builder) setStatus(pod *corev1.Pod, group Pods) error {
	started := b.ago(group.age())
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: started}
	first := corev1.ContainerStatus{Name: pod.Spec.Containers[0].Name, Image: pod.Spec.Containers[0].Image}
	// A kubelet that can resize reports what the container runs with.
	first.Resources = pod.Spec.Containers[0].Resources.DeepCopy()
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &started}
	switch group.State {
	case Ready, Terminating:
		ready.Status, ready.LastTransitionTime = corev1.ConditionTrue, b.ago(group.age()-5*time.Second)
		first.Ready, first.State.Running = true, &corev1.ContainerStateRunning{StartedAt: started}
		if group.State == Terminating {
			// The timestamp is the end of the grace period, so it lies ahead.
			pod.DeletionTimestamp = new(b.ago(-20 * time.Second))
		}
	case NeverReady:
	case LostReadiness:
		ready.LastTransitionTime = b.ago(5 * time.Minute)
	case Crashing:
		first.RestartCount, first.State.Waiting = 17, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	case ImageMissing:
		pod.Status.Phase, first.State.Waiting = corev1.PodPending, &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	case Succeeded, Failed:
		pod.Status.Phase, ready.LastTransitionTime = corev1.PodPhase(group.State), b.ago(group.age()/2)
	case Unschedulable:
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: started,
			Reason: corev1.PodReasonUnschedulable, Message: "no nodes are available: Insufficient cpu.",
		}}}
		return nil
	default:
		return fmt.Errorf("pod %s: unknown state %q", pod.Name, group.State)
	}
	if kill := group.OOMKilled; kill != nil {
		first.RestartCount++
		first.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			Reason: "OOMKilled", ExitCode: 137,
			StartedAt: b.ago(kill.Ago.Duration + kill.After.Duration), FinishedAt: b.ago(kill.Ago.Duration),
		}
	}
	pod.Status.Conditions = []corev1.PodCondition{ready}
	if group.Resize != "" {
		// The spec holds the new size while the container still runs with the template's.
		first.Resources = &podSpec(b.Containers).Containers[0].Resources
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type: corev1.PodResizePending, Status: corev1.ConditionTrue, LastTransitionTime: b.ago(2 * time.Minute),
			Reason: group.Resize, Message: "Node didn't have enough resource",
		})
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{first}
	return nil
}
