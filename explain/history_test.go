package explain_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/catalog"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// lastPass writes the status of a pass that kept the count, after rescales to these sizes at these ages.
func (s *scene) lastPass(replicas int32, able, limited string, rescales map[time.Duration]int32) *scene {
	s.Given.HPAFlags = nil
	s.hpa.Status = autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: replicas, DesiredReplicas: replicas, Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{
		{Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue, Reason: able}, {Type: autoscalingv2.ScalingLimited, Reason: limited},
	}}
	for _, age := range slices.Backward(slices.Sorted(maps.Keys(rescales))) {
		at := metav1.NewTime(now.Add(-age))
		s.hpa.Status.LastScaleTime = &at
		s.Events = append(s.Events, &corev1.Event{
			ObjectMeta: meta(age.String()), InvolvedObject: corev1.ObjectReference{Kind: kinds.HPA.Name, Name: web.Name},
			Reason: "SuccessfulRescale", Message: fmt.Sprintf("New size: %d; reason: ", rescales[age]), LastTimestamp: at,
		})
	}
	return s
}

func TestTheControllersMemoryIsBoundedFromStatusAndEvents(t *testing.T) {
	type sizes = map[time.Duration]int32
	fourPodsInTenMinutes := func(s *scene) {
		s.hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: &autoscalingv2.HPAScalingRules{
			Policies: []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 600}},
		}}
	}
	// The queue asks for 20 in each of these.
	busy := func() *scene { return newScene(8, external(perPod("10"))).queue("200").with(fourPodsInTenMinutes) }
	for name, test := range map[string]struct {
		scene    *scene
		desired  int32
		inferred bool
	}{
		"the last rescale is older than the period": {busy().lastPass(8, "ReadyForNewScale", "ScaleUpLimit", sizes{11 * time.Minute: 8}), 8 + 4, false},
		"events give the period's start":            {busy().lastPass(8, "ReadyForNewScale", "DesiredWithinRange", sizes{time.Hour: 5, 5 * time.Minute: 7, time.Minute: 8}), 5 + 4, true},
		"only the condition shows a spent budget":   {busy().lastPass(8, "ReadyForNewScale", "ScaleUpLimit", sizes{time.Minute: 8}), 8, true},
		"the load has only just gone":               {newScene(8, external(perPod("10"))).queue("10").lastPass(8, "ReadyForNewScale", "DesiredWithinRange", nil), 8, true},
		// Without a behavior the window's highest wins, and one pass may double 3.
		"a manual scale-down is undone": {newScene(3, external(perPod("10"))).queue("10").lastPass(8, "ScaleDownStabilized", "DesiredWithinRange", nil), 6, true},
	} {
		if entry := test.scene.explain(t, "1.34"); *entry.DesiredReplicas != test.desired || entry.Inferred != test.inferred {
			t.Errorf("%s: %d (inferred: %t), want %d (%t)", name, *entry.DesiredReplicas, entry.Inferred, test.desired, test.inferred)
		}
	}
}

// reporting gives the status a utilization, in a dump that has no samples.
func (s *scene) reporting(percent int32) *scene {
	s.Dump, s.hpa.Status.CurrentMetrics = true, []autoscalingv2.MetricStatus{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricStatus{
		Name: corev1.ResourceCPU, Current: autoscalingv2.MetricValueStatus{AverageUtilization: &percent},
	}}}
	return s
}

func TestWithoutSamplesTheStatusIsNotContradicted(t *testing.T) {
	// 65% of 50% over 9 pods would ask for 12. With 2 idle stand-ins it is 50%, and with 1 still 57%.
	entry := newScene(9, utilization(50)).pods(9, "").lastPass(9, "ReadyForNewScale", "DesiredWithinRange", nil).reporting(65).explain(t, "1.34")
	if *entry.DesiredReplicas != 9 || !strings.Contains(strings.Join(entry.Notes, " "), "at least 2 live pods") {
		t.Errorf("%s %v", entry.Summary, entry.Notes)
	}
}

func TestWithoutSamplesAVPAStillMovesTheUtilization(t *testing.T) {
	s := newScene(4, utilization(50)).pods(4, "").recommending(cpu("500m"), vpav1.ContainerResourcePolicy{})
	entry := s.lastPass(4, "ReadyForNewScale", "DesiredWithinRange", nil).reporting(50).explain(t, "1.34")
	// Half the request doubles the utilization.
	if !strings.Contains(entry.Summary, "100%, not 50%, and ask for 8") {
		t.Error(entry.Summary)
	}
}

func holds(entry *report.Entry, id catalog.ID) bool {
	return slices.ContainsFunc(entry.Findings, func(finding report.Finding) bool { return finding.ID == string(id) })
}

func TestEventsAloneShowAnotherWriter(t *testing.T) {
	for replicas, want := range map[int32]bool{3: true, 8: false} {
		s := newScene(replicas, external(perPod("10"))).queue("80").lastPass(8, "ReadyForNewScale", "DesiredWithinRange", map[time.Duration]int32{time.Hour: 8})
		if entry := s.explain(t, "1.34"); holds(&entry.Entry, catalog.OtherWriter) != want {
			t.Errorf("at %d after the HPA set 8: %s", replicas, entry.Summary)
		}
	}
}

func TestAScaleWithoutSelectorStopsThePass(t *testing.T) {
	s := newScene(2, external(perPod("10"))).queue("80")
	s.hpa.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{APIVersion: "example.com/v1", Kind: "Fleet", Name: web.Name}
	s.Workloads, s.Scales = nil, []*autoscalingv1.Scale{{ObjectMeta: meta(web.Name), Spec: autoscalingv1.ScaleSpec{Replicas: 2}}}
	if entry := s.explain(t, "1.34"); entry.DesiredReplicas != nil || !holds(&entry.Entry, catalog.TargetUnusable) {
		t.Error(entry.Summary)
	}
}
