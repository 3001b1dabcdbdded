package explain_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

const gi = 1 << 30

func size(millicores, memory int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU: *resource.NewMilliQuantity(millicores, resource.DecimalSI), corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
	}
}

// recommending adds a VPA whose status has these values for container app.
func (s *scene) recommending(values corev1.ResourceList, policy vpav1.ContainerResourcePolicy) *scene {
	object := &snapshot.VPA{}
	object.ObjectMeta, policy.ContainerName = meta(web.Name), "app"
	object.Spec.TargetRef = new(autoscalingv1.CrossVersionObjectReference(s.hpa.Spec.ScaleTargetRef))
	object.Spec.ResourcePolicy = &vpav1.PodResourcePolicy{ContainerPolicies: []vpav1.ContainerResourcePolicy{policy}}
	object.Status.Recommendation = &vpav1.RecommendedPodResources{ContainerRecommendations: []vpav1.RecommendedContainerResources{
		{ContainerName: "app", UncappedTarget: values, Target: values, LowerBound: values, UpperBound: values},
	}}
	s.VPAs = []*snapshot.VPA{object}
	s.Workloads[0].Spec.Template = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}}}
	return s
}

func (s *scene) container(t *testing.T, whatIf ...string) report.Container {
	t.Helper()
	result, err := explain.Explain(s.Snapshot, explain.Question{VPAs: []types.NamespacedName{web}, WhatIf: whatIf})
	if err != nil {
		t.Fatal(err)
	}
	return cmp.Or(result.VPAs[0].WhatIf, result.VPAs[0]).Containers[0]
}

func expect(t *testing.T, what string, got, want corev1.ResourceList) {
	t.Helper()
	if !equality.Semantic.DeepEqual(got, want) {
		t.Errorf("%s is %v and %v, want %v and %v", what, got.Cpu(), got.Memory(), want.Cpu(), want.Memory())
	}
}

// The first three are the examples of the proposal, AEP-8459.
func TestRatioExamples(t *testing.T) {
	for name, test := range map[string]struct{ from, most, uncapped, target corev1.ResourceList }{
		"CPU is short":    {size(1000, 8*gi), nil, size(2000, 8*gi), size(2000, 8*gi)},
		"memory is short": {size(2000, 4*gi), nil, size(2000, 8*gi), size(2000, 8*gi)},
		"a cap wins":      {size(2000, 4*gi), size(0, 6*gi), size(2000, 8*gi), size(2000, 6*gi)},
		// ceil(1000000000 x 1000 / 4294967296) = 233.
		"CPU rounds up": {size(100, 1e9), nil, size(233, 1e9), size(233, 1e9)},
		// The upper bound of a container without history: 1e14 x 4Gi / 1000 is beyond int64.
		"no overflow": {size(1e14, 1e14), nil, size(1e14, math.MaxInt64), size(1e14, math.MaxInt64)},
	} {
		t.Run(name, func(t *testing.T) {
			got := newScene(1).recommending(test.from, vpav1.ContainerResourcePolicy{MaxAllowed: test.most}).container(t, "memory-per-cpu=4Gi")
			expect(t, "the uncapped target", got.UncappedTarget, test.uncapped)
			for _, values := range []corev1.ResourceList{got.Target, got.LowerBound, got.UpperBound} {
				expect(t, "a capped value", values, test.target)
			}
		})
	}
}

func TestAStoredRatioIsNotAppliedTwice(t *testing.T) {
	// A second round would raise memory to ceil(233 x 4Gi / 1000) = 1000727380.
	s := newScene(1).recommending(size(233, 1e9), vpav1.ContainerResourcePolicy{})
	s.VPAs[0].MemoryPerCPU = map[int]resource.Quantity{0: resource.MustParse("4Gi")}
	expect(t, "the target", s.container(t).Target, size(233, 1e9))
	expect(t, "the target under the same ratio as a what-if", s.container(t, "memory-per-cpu=4Gi").Target, size(233, 1e9))
}

func TestARatioLooksBehindTheCappedBounds(t *testing.T) {
	s := newScene(1).recommending(size(1000, 2*gi), vpav1.ContainerResourcePolicy{MaxAllowed: size(0, 2*gi)})
	s.VPAs[0].Status.Recommendation.ContainerRecommendations[0].UncappedTarget = size(1000, 3*gi)
	// The upper bound is at least the uncapped 3Gi, which at 1Gi per CPU raises it to 3 CPUs like the target.
	got := s.container(t, "memory-per-cpu=1Gi")
	expect(t, "the target", got.Target, size(3000, 2*gi))
	expect(t, "the upper bound", got.UpperBound, size(3000, 2*gi))
}

func TestRatioNeverLowersAndCapsAlwaysWin(t *testing.T) {
	random := rand.New(rand.NewPCG(8459, 1))
	roll := func() corev1.ResourceList { return size(1+random.Int64N(64_000), 1+random.Int64N(256*gi)) }
	for range 2000 {
		from, most, ratio := roll(), roll(), 1+random.Int64N(16*gi)
		got := newScene(1).recommending(from, vpav1.ContainerResourcePolicy{MaxAllowed: most}).container(t, fmt.Sprint("memory-per-cpu=", ratio))
		raised := 0
		for name, before := range from {
			uncapped, target := got.UncappedTarget[name], got.Target[name]
			raised += uncapped.Cmp(before)
			if want := slices.MinFunc([]resource.Quantity{uncapped, most[name]}, func(a, b resource.Quantity) int { return a.Cmp(b) }); uncapped.Cmp(before) < 0 || target.Cmp(want) != 0 {
				t.Fatalf("%s of %v at %d per CPU under %v: uncapped %v, target %v", name, from, ratio, most, &uncapped, &target)
			}
		}
		// What is left of the ratio is less than one millicore's share.
		off := float64(got.UncappedTarget.Memory().Value()) - float64(got.UncappedTarget.Cpu().MilliValue())*float64(ratio)/1000
		if raised > 1 || math.Abs(off) > float64(ratio)/1000+1 {
			t.Fatalf("%v at %d per CPU gives %v", from, ratio, got.UncappedTarget)
		}
	}
}
