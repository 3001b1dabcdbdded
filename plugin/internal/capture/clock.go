package capture

import (
	"cmp"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// newestMoment is the clock of a plain dump: the newest moment that it records as past.
// A deletionTimestamp is not one, as it includes the grace period.
func newestMoment(s *snapshot.Snapshot) time.Time {
	var newest time.Time
	see := func(moments ...metav1.Time) {
		for _, moment := range moments {
			newest = later(newest, moment.Time)
		}
	}
	for _, object := range Objects(s) {
		see(object.GetCreationTimestamp())
		for _, entry := range object.GetManagedFields() {
			see(ptr.Deref(entry.Time, metav1.Time{}))
		}
		switch o := object.(type) {
		case *metricsv1.PodMetrics:
			see(o.Timestamp)
		case *corev1.Event:
			see(o.FirstTimestamp, o.LastTimestamp)
		case *coordinationv1.Lease:
			see(metav1.Time(ptr.Deref(o.Spec.RenewTime, metav1.MicroTime{})))
		case *vpav1.VerticalPodAutoscalerCheckpoint:
			see(o.Status.LastUpdateTime, o.Status.LastSampleStart)
		case *autoscalingv2.HorizontalPodAutoscaler:
			see(ptr.Deref(o.Status.LastScaleTime, metav1.Time{}))
			for _, condition := range o.Status.Conditions {
				see(condition.LastTransitionTime)
			}
		case *snapshot.VPA:
			for _, condition := range o.Status.Conditions {
				see(condition.LastTransitionTime)
			}
		case *corev1.Pod:
			see(ptr.Deref(o.Status.StartTime, metav1.Time{}))
			for _, condition := range o.Status.Conditions {
				see(condition.LastTransitionTime)
			}
			for _, status := range o.Status.ContainerStatuses {
				if ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); ended != nil {
					see(ended.FinishedAt)
				}
			}
		}
	}
	return newest
}
