package explain_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
)

func TestPodsFromBeforeAVPAWasSwitchedOnAreNoFaultOfTheWebhook(t *testing.T) {
	for switchedOn, want := range map[time.Duration]bool{time.Minute: false, 5 * time.Hour: true} {
		s := newScene(2).recommending(size(3000, gi), vpav1.ContainerResourcePolicy{}).pods(2, "", func(pod *corev1.Pod) {
			pod.CreationTimestamp, pod.Spec.NodeName = *pod.Status.StartTime, "node"
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-a", Controller: new(true)}}
		})
		object := s.VPAs[0]
		object.CreationTimestamp, object.Generation = metav1.NewTime(now.Add(-24*time.Hour)), 2
		object.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(now.Add(-switchedOn)))}}
		result, err := explain.Explain(s.Snapshot, explain.Question{VPAs: []types.NamespacedName{web}})
		if err != nil || holds(&result.VPAs[0].Entry, catalog.VPANotAdmitted) != want || holds(&result.VPAs[0].Entry, catalog.VPAEvictionLoop) != want {
			t.Errorf("pods of an hour, and a mode set %s ago: %v, %s", switchedOn, err, result.VPAs[0].Summary)
		}
	}
}

func TestAPanicOfUpstreamBecomesTheCause(t *testing.T) {
	s := newScene(1).recommending(size(3000, gi), vpav1.ContainerResourcePolicy{})
	both := corev1.ResourceRequirements{Requests: cpu("1"), Limits: cpu("1")}
	s.Workloads[0].Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Resources: both}, {Name: "unscaled", Resources: both}}
	s.LimitRanges = []*corev1.LimitRange{{ObjectMeta: meta("pods"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypePod, Max: cpu("2")}}}}}
	result, err := explain.Explain(s.Snapshot, explain.Question{VPAs: []types.NamespacedName{web}})
	if err != nil {
		t.Fatal(err)
	}
	if entry := result.VPAs[0]; !strings.Contains(entry.Summary, "crashes") || entry.Findings[0].ID != string(catalog.VPALimitRange) {
		t.Error(entry.Summary)
	}
	expect(t, "the new pod's request", result.VPAs[0].Containers[0].NewPod.Requests, cpu("1"))
}

// The vectors come from running the estimators of VPA 1.8.1 on these weights.
func TestCheckpointVectors(t *testing.T) {
	checkpoint := &vpav1.VerticalPodAutoscalerCheckpoint{
		ObjectMeta: meta("web-app"), Spec: vpav1.VerticalPodAutoscalerCheckpointSpec{VPAObjectName: web.Name, ContainerName: "app"},
		Status: vpav1.VerticalPodAutoscalerCheckpointStatus{
			Version: "v3", TotalSamplesCount: 5760, FirstSampleStart: metav1.NewTime(now.Add(-48 * time.Hour)), LastSampleStart: metav1.NewTime(now),
			CPUHistogram:    vpav1.HistogramCheckpoint{TotalWeight: 100, BucketWeights: map[int]uint32{10: 10000, 20: 6000, 25: 1500, 30: 1000}},
			MemoryHistogram: vpav1.HistogramCheckpoint{TotalWeight: 100, BucketWeights: map[int]uint32{20: 10000, 25: 5000, 35: 1200}},
		},
	}
	s := newScene(1).recommending(size(587, 587804717), vpav1.ContainerResourcePolicy{MaxAllowed: size(0, gi)})
	s.Checkpoints = append(s.Checkpoints, checkpoint)
	s.VPAs[0].Status.Recommendation.ContainerRecommendations[0].UpperBound = size(1219, gi)
	expect(t, "the upper bound under a lifted cap", s.container(t, "max-allowed.memory=8Gi").UpperBound, size(1219, 1653176566))

	s.VPAs[0].Status.Recommendation, s.VPAs[0].Spec.ResourcePolicy = nil, nil
	got := s.container(t)
	expect(t, "the lower bound", got.LowerBound, size(162, 410360931))
	expect(t, "the target", got.Target, size(587, 587804717))
	expect(t, "the upper bound", got.UpperBound, size(1219, 1653176566))

	s.Given.VPAFlags = []snapshot.Flag{{Name: "round-cpu-millicores", Value: "50"}, {Name: "round-memory-bytes", Value: "67108864"}}
	expect(t, "the rounded target", s.container(t).Target, size(600, 576<<20))
}

func TestAGardenerShootHasItsOwnDefaults(t *testing.T) {
	// Gardener's updater takes a single replica, and its pod minimum is 10m and 10Mi.
	for shoot, want := range map[bool]report.Update{true: report.Evict, false: report.Wait} {
		s := newScene(1).recommending(size(10, 10<<20), vpav1.ContainerResourcePolicy{}).pods(1, "", func(pod *corev1.Pod) {
			pod.Spec.NodeName, pod.OwnerReferences = "node", []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-a", Controller: new(true)}}
		})
		s.Gardener = shoot
		result, err := explain.Explain(s.Snapshot, explain.Question{VPAs: []types.NamespacedName{web}})
		if err != nil {
			t.Fatal(err)
		}
		if entry := result.VPAs[0]; entry.Pods[0].Update != want || holds(&entry.Entry, catalog.VPAFloor) != shoot {
			t.Errorf("in a shoot: %t; %s", shoot, entry.Summary)
		}
	}
}
