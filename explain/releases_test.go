package explain_test

import (
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/controllerflags"
)

// fails stands for a pass without a result.
const fails = -1

// No controller of 1.35 to 1.38 is at hand, so these values are worked out from the rules.
// Each case has the release before its rule too, most of which the conformance test proves.
func TestRulesOfLaterReleases(t *testing.T) {
	succeeded := func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }
	renamed := func(pod *corev1.Pod) { pod.Spec.Containers[0].Name = "other" }
	podLevel := func(pod *corev1.Pod) {
		pod.Spec.Resources, pod.Spec.Overhead = &corev1.ResourceRequirements{Requests: cpu("1500m")}, cpu("500m")
	}
	ofApp := autoscalingv2.MetricSpec{Type: autoscalingv2.ContainerResourceMetricSourceType, ContainerResource: &autoscalingv2.ContainerResourceMetricSource{
		Name: corev1.ResourceCPU, Container: "app", Target: utilization(50).Resource.Target,
	}}
	mayRest := func(s *scene) { s.hpa.Spec.MinReplicas = new(int32(0)) }
	putToSleep := func(s *scene) {
		s.hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: "ScaledToZero", Status: corev1.ConditionTrue}}
	}
	gates := func(list string) func(*scene) {
		return func(s *scene) {
			s.Given.HPAFlags = append(s.Given.HPAFlags, snapshot.Flag{Name: controllerflags.FeatureGates, Value: list})
		}
	}
	tolerant := func(s *scene) {
		s.hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: &autoscalingv2.HPAScalingRules{
			Tolerance: new(resource.MustParse("0.3")), Policies: []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 9, PeriodSeconds: 15}},
		}}
	}
	visibleDefaults := func(s *scene) { s.Components = []snapshot.Component{{Role: snapshot.ControllerManager}} }

	for name, test := range map[string]struct {
		scene   *scene
		desired map[string]int32
	}{
		// 2 pods at 100% and one without the container, counted as 0 of 0: ceil(2 x 3) = 6.
		"a pod without the container": {newScene(3, ofApp).pods(2, "1").pods(1, "1", renamed), map[string]int32{"1.34": 6, "1.35": fails, "1.38": fails}},
		// ceil(1e12 x 2) wraps below zero and falls to the minimum, or saturates and doubles to 4.
		"a Value beyond int32": {
			newScene(2, external(autoscalingv2.MetricTarget{Value: new(resource.MustParse("1"))})).pods(2, "").queue("1T"),
			map[string]int32{"1.34": 1, "1.35": 4},
		},
		"an AverageValue beyond int32": {newScene(2, external(perPod("1"))).queue("1T"), map[string]int32{"1.33": 1, "1.34": 4}},
		// 2e7 CPUs of 1 are 2e9%, which still fits; against a target of 1%, times 2 pods, it does not.
		"a utilization beyond int32": {newScene(2, utilization(1)).pods(2, "20M"), map[string]int32{"1.37": 1, "1.38": 4}},
		// 60% of 50% is 1.2: within 0.3, and else ceil(1.2 x 4) = 5.
		"a tolerance under default gates": {
			newScene(4, utilization(50)).pods(4, "600m").with(tolerant).with(visibleDefaults), map[string]int32{"1.34": 5, "1.35": 4},
		},
		"a tolerance with its gate off": {
			newScene(4, utilization(50)).pods(4, "600m").with(tolerant).with(gates("HPAConfigurableTolerance=false")), map[string]int32{"1.36": 5, "1.37": 4},
		},
		// ceil(90 / 30) = 3.
		"zero by hand": {newScene(0, external(perPod("30"))).queue("90").with(mayRest), map[string]int32{"1.35": 3, "1.36": 0, "1.37": 0}},
		"zero by the HPA": {
			newScene(0, external(perPod("30"))).queue("90").with(mayRest).with(putToSleep).with(visibleDefaults), map[string]int32{"1.36": 0, "1.37": 3},
		},
		"zero by the HPA with the gate on": {
			newScene(0, external(perPod("30"))).queue("90").with(mayRest).with(putToSleep).with(gates("HPAScaleToZero=true")), map[string]int32{"1.36": 3},
		},
		// An empty queue proposes 0, and a workload that wakes is raised to its minimum.
		"waking to a raised minimum": {
			newScene(0, external(perPod("30"))).queue("0").with(putToSleep).with(func(s *scene) { s.hpa.Spec.MinReplicas = new(int32(2)) }),
			map[string]int32{"1.35": 0, "1.37": 2},
		},
		// 1 of 2 CPUs is on target. Without the overhead, 1 of 1.5 is 66%: ceil(1.32 x 4) = 6.
		"overhead": {newScene(4, utilization(50)).pods(4, "1", podLevel), map[string]int32{"1.37": 4, "1.38": 6}},
		// (1200 + 2000) / 8000 = 40%, and ceil(0.8 x 8) = 7 is against the direction. Ignored: ceil(0.4 x 6) = 3.
		"Succeeded pods": {newScene(6, utilization(50)).pods(6, "200m").pods(2, "", succeeded), map[string]int32{"1.37": 6, "1.38": 3, "1.40": 3}},
		// 28 / 50 x 25 is 14.000000000000002 in float64.
		"float error": {newScene(25, utilization(50)).pods(25, "280m"), map[string]int32{"1.23": 15, "1.38": 15}},
	} {
		for version, want := range test.desired {
			t.Run(name+" on "+version, func(t *testing.T) {
				entry := test.scene.explain(t, version)
				if got := ptr.Deref(entry.DesiredReplicas, fails); got != want {
					t.Errorf("desired %d, want %d: %s", got, want, entry.Summary)
				}
			})
		}
	}
}

func TestUnprovenControllersAreNamed(t *testing.T) {
	for version, want := range map[string]string{
		"v1.34.3": "", "v1.36.1": "not checked", "v1.41.0": "newer than any known", "v1.21.4": "older than any known", "v1.34.1-gke.100": "GKE runs its own",
	} {
		notes := strings.Join(newScene(1, utilization(50)).pods(1, "500m").explain(t, version).Notes, " ")
		if !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s: notes are %q, want %q", version, notes, want)
		}
	}
}

func TestThresholdsAreWhereTheCountMoves(t *testing.T) {
	finished := func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }
	metric := newScene(6, utilization(50)).pods(6, "200m").pods(2, "", finished).explain(t, "1.34").Metrics[0]
	// Down: ceil(U/50 x 8) < 6 needs U <= 31% of 8000m, less 2000m of stand-ins. Up: 56% of 8000m.
	if metric.DownBelow.Usage != 560 || metric.UpFrom.Usage != 4480 {
		t.Errorf("down below %dm and up from %dm, want 560m and 4480m", metric.DownBelow.Usage, metric.UpFrom.Usage)
	}
}

func TestAMetricThatCannotBeReadIsLeftToTheStatus(t *testing.T) {
	s := newScene(7, external(perPod("30"))).pods(7, "")
	s.MetricReads = []snapshot.MetricRead{{Namespace: web.Namespace, HPA: web.Name, Metric: s.hpa.Spec.Metrics[0], Gap: &snapshot.Gap{Cause: snapshot.Forbidden}}}
	if entry := s.explain(t, "1.34"); entry.DesiredReplicas != nil || len(entry.Findings) > 0 || len(entry.Gaps) != 1 {
		t.Errorf("without a status, want a gap and no claim: %s", entry.Summary)
	}
	// The status rounds 600 / 7 up to 85.715. Times 7 that would ask for 21, not 20.
	s.hpa.Status = autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: 7, DesiredReplicas: 14, CurrentMetrics: []autoscalingv2.MetricStatus{{
		Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricStatus{
			Metric: autoscalingv2.MetricIdentifier{Name: "queue"}, Current: autoscalingv2.MetricValueStatus{AverageValue: new(resource.MustParse("85715m"))},
		},
	}}}
	if entry := s.explain(t, "1.34"); ptr.Deref(entry.ProposedReplicas, fails) != 20 || entry.Reported.Agreement != report.Borrowed {
		t.Errorf("proposed %d and %s, want 20 and borrowed", ptr.Deref(entry.ProposedReplicas, fails), entry.Reported.Agreement)
	}
}
