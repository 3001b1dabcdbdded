package conformance

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// TestHPAScenarios covers what depends on the controller's memory, which the plugin cannot read.
func TestHPAScenarios(t *testing.T) {
	t.Parallel()
	cluster := testcluster.New(t, testcluster.Options{})
	must(t, cluster.InstallCRDs(widgetCRD()))
	steps := startLockstep(t, cluster)

	t.Run("held scale-down", func(t *testing.T) { heldScaleDown(steps.scenario(t, deployment, 4), nil) })
	t.Run("held scale-down with behavior", func(t *testing.T) {
		heldScaleDown(steps.scenario(t, deployment, 4), &autoscalingv2.HorizontalPodAutoscalerBehavior{
			ScaleDown: &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(3600))},
			// Under the default policies, the second scale-up would depend on how soon it follows the first.
			ScaleUp: &autoscalingv2.HPAScalingRules{
				Policies: []autoscalingv2.HPAScalingPolicy{{
					Type: autoscalingv2.PodsScalingPolicy, Value: 100, PeriodSeconds: 15,
				}},
			},
		})
	})
	t.Run("spent scale-up budget", func(t *testing.T) { spentScaleUpBudget(steps.scenario(t, deployment, 4)) })
	t.Run("spent scale-down budget", func(t *testing.T) { spentScaleDownBudget(steps.scenario(t, statefulSet, 10)) })
	t.Run("rollout with surge pods", func(t *testing.T) { rolloutWithSurgePods(steps.scenario(t, deployment, 4)) })
	t.Run("rollout under an external average", func(t *testing.T) {
		rolloutUnderAverage(steps.scenario(t, deployment, 4))
	})
	t.Run("custom resource", func(t *testing.T) { doublingCustomResource(steps.scenario(t, widget, 2)) })
}

func heldScaleDown(s *scenario, behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) {
	hpa := halfCPUAutoscaler(s.target)
	hpa.Spec.Behavior = behavior
	s.create(s.target.object(), hpa)
	s.addPods(s.target, 4)
	s.setUtilization(100)
	s.pass(outcome{proposed: 8, desired: 8})

	s.addPods(s.target, 4)
	s.setUtilization(50)
	s.pass(outcome{proposed: 8, desired: 8})

	// The status does not show the hold until after the first of these passes.
	s.setUtilization(12)
	s.pass(outcome{proposed: 2, desired: 8, finding: "stabilized"})
	s.pass(outcome{proposed: 2, desired: 8, finding: "stabilized"})

	// The hold is no brake on the way up.
	s.setUtilization(75)
	s.pass(outcome{proposed: 12, desired: 12})
}

func spentScaleUpBudget(s *scenario) {
	hpa := halfCPUAutoscaler(s.target)
	hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: &autoscalingv2.HPAScalingRules{
		Policies: []autoscalingv2.HPAScalingPolicy{{
			Type: autoscalingv2.PodsScalingPolicy, Value: 2, PeriodSeconds: 1800,
		}},
	}}
	s.create(s.target.object(), hpa)
	s.addPods(s.target, 4)
	s.setUtilization(150)
	s.pass(outcome{proposed: 12, desired: 6, finding: "rate-limited"})
	s.pass(outcome{proposed: 12, desired: 6, finding: "rate-limited"})

	s.addPods(s.target, 2)
	s.setUtilization(100)
	s.pass(outcome{proposed: 12, desired: 6, finding: "rate-limited"})
}

func spentScaleDownBudget(s *scenario) {
	hpa := halfCPUAutoscaler(s.target)
	hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleDown: &autoscalingv2.HPAScalingRules{
		StabilizationWindowSeconds: new(int32(0)),
		Policies: []autoscalingv2.HPAScalingPolicy{{
			Type: autoscalingv2.PercentScalingPolicy, Value: 20, PeriodSeconds: 1800,
		}},
	}}
	s.create(s.target.object(), hpa)
	s.addPods(s.target, 10)
	s.setUtilization(10)
	s.pass(outcome{proposed: 2, desired: 8, finding: "rate-limited"})
	s.pass(outcome{proposed: 2, desired: 8, finding: "rate-limited"})
	s.pass(outcome{proposed: 2, desired: 8, finding: "rate-limited"})
}

// beginRollout adds two pods of a new revision to the four of the old one.
func beginRollout(s *scenario) {
	next := s.target.revision("new", 2)
	s.create(next.object())
	s.addPods(next, 2)
	surged := client.RawPatch(types.MergePatchType, []byte(`{"status": {"replicas": 6, "updatedReplicas": 2}}`))
	must(s.T, s.cluster.Client.Status().Patch(s.Context(), &appsv1.Deployment{ObjectMeta: s.target.meta()}, surged))
}

func rolloutWithSurgePods(s *scenario) {
	old := s.target.revision("old", 4)
	s.create(s.target.object(), old.object(), halfCPUAutoscaler(s.target))
	s.addPods(old, 4)
	s.setUtilization(50)
	s.pass(outcome{proposed: 4, desired: 4})

	// New pods without samples count as fully busy: (4 x 40 + 2 x 100) / 6 is 60%, the wrong way.
	s.setUtilization(40)
	beginRollout(s)
	s.pass(outcome{proposed: 4, desired: 4, finding: "missing-metrics"})

	// Below its target, the HPA scales up: 0.8 x 6 pods is more than 4.
	s.setUtilization(40)
	s.pass(outcome{proposed: 5, desired: 5, finding: "rollout-inflates"})
}

func rolloutUnderAverage(s *scenario) {
	hpa := halfCPUAutoscaler(s.target)
	hpa.Spec.Metrics = []autoscalingv2.MetricSpec{{
		Type: autoscalingv2.ExternalMetricSourceType,
		External: &autoscalingv2.ExternalMetricSource{
			Metric: autoscalingv2.MetricIdentifier{Name: "queue"},
			Target: autoscalingv2.MetricTarget{
				Type: autoscalingv2.AverageValueMetricType, AverageValue: new(resource.MustParse("100")),
			},
		},
	}}
	setQueue := func(length string) {
		s.cluster.Metrics.SetExternal(testcluster.ExternalValue{
			Namespace: s.target.namespace, Metric: "queue", Value: resource.MustParse(length),
		})
	}
	old := s.target.revision("old", 4)
	s.create(s.target.object(), old.object(), hpa)
	s.addPods(old, 4)
	setQueue("400")
	s.pass(outcome{proposed: 4, desired: 4})

	// Within the tolerance, the proposal is status.replicas and not the count that was asked for.
	beginRollout(s)
	setQueue("560")
	s.pass(outcome{proposed: 6, desired: 6})
}

func doublingCustomResource(s *scenario) {
	s.create(s.target.object(), halfCPUAutoscaler(s.target))
	s.addPods(s.target, 2)
	s.setUtilization(300)
	s.pass(outcome{proposed: 12, desired: 4, finding: "rate-limited"})
	s.pass(outcome{proposed: 12, desired: 8, finding: "rate-limited"})
	s.pass(outcome{proposed: 12, desired: 12})
	s.pass(outcome{proposed: 12, desired: 12})
}

// TestAmbiguousSelectors waits for a steady state, since the controller only learns of an HPA's
// selector in that HPA's own pass.
func TestAmbiguousSelectors(t *testing.T) {
	t.Parallel()
	for version, refused := range map[string]bool{"1.25.3": false, "1.34.3": true} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			cluster := testcluster.New(t, testcluster.Options{Version: version})
			// The canary's pod matches the selector of web too. The third workload stands apart.
			web, canary := oneCPUWorkload(deployment, "shop", "web", 2), oneCPUWorkload(deployment, "shop", "canary", 1)
			canary.labels = labels.Set{"app": "web", "track": "canary"}
			apart := oneCPUWorkload(deployment, "shop", "apart", 2)
			s := &scenario{T: t, lockstep: &lockstep{cluster: cluster}}
			for _, target := range []workload{web, canary, apart} {
				s.create(target.object(), halfCPUAutoscaler(target))
				s.addPods(target, int(target.replicas))
			}
			s.setUtilization(50)
			ambiguous := map[string]bool{web.name: refused, canary.name: refused}

			controller, err := cluster.StartControllerManager()
			must(t, err)
			var hpas autoscalingv2.HorizontalPodAutoscalerList
			must(t, controller.Await(t.Context(), "every HPA to settle", func() (bool, error) {
				if err := cluster.Client.List(t.Context(), &hpas); err != nil {
					return false, err
				}
				return !slices.ContainsFunc(hpas.Items, func(hpa autoscalingv2.HorizontalPodAutoscaler) bool {
					if ambiguous[hpa.Name] {
						return !pass{hpa.Status}.says("AmbiguousSelector")
					}
					return !pass{hpa.Status}.says("ValidMetricFound")
				}), nil
			}))

			// Each is asked for alone, so the plugin has to find the other by itself.
			for _, hpa := range hpas.Items {
				predicted := explainHPA(t, cluster, hpa.Namespace, hpa.Name)
				if got, want := show(predicted.DesiredReplicas), show(pass{hpa.Status}.desired()); got != want {
					t.Errorf("%s: desiredReplicas is %s, the controller has %s\n%s",
						hpa.Name, got, want, predicted.Summary)
				}
				if ambiguous[hpa.Name] && !predicted.has("ambiguous-selector") {
					t.Errorf("%s: findings %v lack ambiguous-selector", hpa.Name, predicted.Findings)
				}
			}
		})
	}
}
