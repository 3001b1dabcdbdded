package vpa

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

// SteadyRequests returns the pod that the VPA settles on if each container uses so much
// of a resource for good, and the stage that stops the request short of that, if one does.
func (c *Case) SteadyRequests(name corev1.ResourceName, usage map[string]report.Milli) (*corev1.Pod, report.Stage) {
	const days = 8
	checkpoints := histories{}
	for container, used := range usage {
		histogram := vpav1.HistogramCheckpoint{TotalWeight: 1, BucketWeights: map[int]uint32{buckets(name).FindBucket(max(float64(used)/1000, 0)): 1}}
		checkpoint := &vpav1.VerticalPodAutoscalerCheckpointStatus{
			Version: checkpointVersion, TotalSamplesCount: days * 24 * 60, FirstSampleStart: metav1.NewTime(c.Now.Add(-days * 24 * time.Hour)), LastSampleStart: metav1.NewTime(c.Now),
		}
		if name == corev1.ResourceCPU {
			checkpoint.CPUHistogram = histogram
		} else {
			checkpoint.MemoryHistogram = histogram
		}
		checkpoints[container] = checkpoint
	}
	r := c.recommendFrom(checkpoints, nil)
	pod := c.mutate(r, false)
	var stoppedBy report.Stage
	var most report.Milli
	for i := range r.Containers {
		if container := &r.Containers[i]; usage[container.Name] > most {
			most, stoppedBy = usage[container.Name], ""
			for _, stage := range []report.Stage{report.StageFloor, report.StageMinAllowed, report.StageMaxAllowed, report.StageGlobalMax, report.StageLimitRange, report.StageContainerLimit} {
				if _, _, changed := Change(container, stage, name); changed {
					stoppedBy = stage
				}
			}
		}
	}
	return pod, stoppedBy
}
