package conformance

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// hpaCase is one random HPA, with all that the controller reads for it.
type hpaCase struct {
	dice
	run     hpaRun
	target  workload
	hpa     *autoscalingv2.HorizontalPodAutoscaler
	objects []client.Object
	pods    []*corev1.Pod
	// loads say how hard the pods work, and nominal what each container requests unless it is odd.
	loads   map[corev1.ResourceName]load
	nominal map[string]corev1.ResourceList

	samples  []metricsv1beta1.PodMetrics
	custom   []testcluster.CustomValue
	external []testcluster.ExternalValue
	corners  corners
}

func newHPACase(d dice, run hpaRun, namespace, name string) *hpaCase {
	c := &hpaCase{dice: d, run: run, corners: corners{}}
	c.target = workload{namespace: namespace, name: name, labels: labels.Set{"app": name}}
	c.hpa = &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: c.target.meta()}
	c.chooseReplicas()
	c.chooseBehavior()
	c.choosePodSpec()
	c.addTarget()
	c.loads = map[corev1.ResourceName]load{cpu: c.chooseLoad(), memory: c.chooseLoad()}
	c.addPods()
	c.addMetrics()
	c.chooseBounds()
	c.objects = append(c.objects, c.hpa)
	return c
}

func (c *hpaCase) chooseReplicas() {
	replicas := c.between(1, 7)
	switch {
	case c.chance(6):
		replicas = 0
	case c.chance(6):
		// At these sizes the float error in a ratio or a percentage reaches the result.
		replicas = oneOf(c.dice, 10, 10, 20, 25)
	}
	c.target.replicas, c.target.statusReplicas = int32(replicas), int32(replicas)
	if c.chance(25) {
		c.target.statusReplicas = int32(max(0, replicas+oneOf(c.dice, -2, -1, 1, 2, 3)))
		c.corners["status.replicas differs"] = true
	}
}

func (c *hpaCase) addTarget() {
	c.target.kind = oneOf(c.dice, deployment, deployment, deployment,
		statefulSet, replicaSet, replicationController, widget)
	stored := c.target
	c.hpa.Spec.ScaleTargetRef = c.target.reference()
	reference := &c.hpa.Spec.ScaleTargetRef
	switch roll := c.IntN(100); {
	case roll < 2:
		reference.Name = "absent"
	case roll < 3:
		reference.APIVersion = "unserved.example.com/v1"
	case roll < 4:
		c.target.kind, stored.kind = daemonSet, daemonSet // It has no scale subresource.
		*reference = c.target.reference()
	case roll < 6:
		c.target.kind, stored.kind, stored.labels = widget, widget, nil // Its scale has no selector.
		*reference = c.target.reference()
	case roll < 10 && c.target.kind == deployment:
		reference.APIVersion = "apps/v1beta1"
		c.corners["target in an unserved version"] = true
	}
	c.corners[corner(c.target.kind)] = true
	c.objects = append(c.objects, stored.object())
}

func (c *hpaCase) chooseBounds() {
	replicas := int(c.target.replicas)
	low, high := 1, 100
	switch roll := c.IntN(100); {
	case roll < 3:
		low = replicas + c.between(1, 2)
	case roll < 6:
		high = max(1, replicas-c.between(1, 2))
	case roll < 30:
		// The second choice ties with the doubling limit.
		low, high = max(1, replicas-c.between(0, 2)), oneOf(c.dice, replicas+c.between(1, 3), max(4, 2*replicas))
	}
	if c.run.hasGate("HPAScaleToZero") && c.hasWorkloadWideMetric() && (replicas == 0 || c.chance(30)) {
		low = 0
		c.corners["minReplicas 0"] = true
	}
	c.hpa.Spec.MinReplicas, c.hpa.Spec.MaxReplicas = new(int32(low)), int32(high)
}

func (c *hpaCase) chooseBehavior() {
	share := 45
	if c.run.hasGate("HPAConfigurableTolerance") {
		share = 80
	}
	if !c.chance(share) {
		return
	}
	c.hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{
		ScaleUp: c.scalingRules(), ScaleDown: c.scalingRules(),
	}
	c.corners["behavior"] = true
}

func (c *hpaCase) scalingRules() *autoscalingv2.HPAScalingRules {
	if c.chance(20) {
		return nil
	}
	rules := &autoscalingv2.HPAScalingRules{}
	if c.chance(50) {
		rules.StabilizationWindowSeconds = new(oneOf[int32](c.dice, 0, 0, 0, 600, 3600))
	}
	if c.chance(50) {
		rules.SelectPolicy = new(oneOf(c.dice, autoscalingv2.MaxChangePolicySelect, autoscalingv2.MinChangePolicySelect,
			autoscalingv2.MinChangePolicySelect, autoscalingv2.DisabledPolicySelect))
	}
	for range oneOf(c.dice, 0, 1, 1, 1, 2) {
		policy := autoscalingv2.HPAScalingPolicy{
			Type: autoscalingv2.PodsScalingPolicy, Value: oneOf[int32](c.dice, 1, 1, 2, 4),
			PeriodSeconds: oneOf[int32](c.dice, 15, 60, 1800),
		}
		if c.chance(50) {
			policy.Type, policy.Value = autoscalingv2.PercentScalingPolicy, oneOf[int32](c.dice, 10, 10, 30, 30, 80, 200)
		}
		rules.Policies = append(rules.Policies, policy)
	}
	if c.run.hasGate("HPAConfigurableTolerance") && c.chance(75) {
		rules.Tolerance = resource.NewMilliQuantity(oneOf[int64](c.dice, 0, 50, 200, 300, 500), resource.DecimalSI)
		c.corners["own tolerance"] = true
	}
	return rules
}

// load is a metric's value as a share of its target.
type load struct {
	// targetPercent is the Utilization target.
	targetPercent int64
	permille      int64
	// exact loads are alike in every pod, so that the ratio lands where it was aimed.
	exact  bool
	atEdge bool
}

func (c *hpaCase) chooseLoad() load {
	// With these targets and requests in hundreds, every ratio in steps of 0.05 is a whole percentage.
	aimed := load{targetPercent: oneOf[int64](c.dice, 20, 40, 60, 80, 100, 120, 200), exact: true}
	down, up := c.tolerances()
	switch roll := c.IntN(100); {
	case roll < 25:
		aimed.permille, aimed.atEdge = oneOf(c.dice, 1000-down, 1000+up, 1000+up), true
	case roll < 33:
		aimed.permille = oneOf(c.dice, 1000-down-20, 1000-down+20, 1000+up-20, 1000+up+20)
	case roll < 39:
		aimed.permille = 1000
	case roll < 42:
		aimed.permille = 0
	case roll < 46:
		aimed.targetPercent, aimed.permille = 50, oneOf[int64](c.dice, 280, 560, 1120, 2200) // 0.56 x 25 is above 14.
	case roll < 75:
		aimed = load{targetPercent: int64(c.between(20, 160)), permille: int64(c.between(50, 950))}
	default:
		aimed = load{targetPercent: int64(c.between(20, 160)), permille: int64(c.between(1050, 4000))}
	}
	return aimed
}

// tolerances are in thousandths.
func (c *hpaCase) tolerances() (down, up int64) {
	down, up = c.run.tolerancePermille(), c.run.tolerancePermille()
	if behavior := c.hpa.Spec.Behavior; behavior != nil {
		if rules := behavior.ScaleDown; rules != nil && rules.Tolerance != nil {
			down = rules.Tolerance.MilliValue()
		}
		if rules := behavior.ScaleUp; rules != nil && rules.Tolerance != nil {
			up = rules.Tolerance.MilliValue()
		}
	}
	return down, up
}

// apply returns one pod's value for a metric with this target.
func (l load) apply(d dice, target int64) int64 {
	value := target * l.permille / 1000
	if l.exact {
		return value
	}
	return value * int64(d.between(60, 140)) / 100
}

// youngAge stays minutes short of the CPU initialization period, so that a pod is as young to the
// controller as it was to the plugin.
func (c *hpaCase) youngAge() time.Duration {
	if c.run.flags == nil {
		return 40 * time.Second
	}
	return c.run.flags.cpuInitializationPeriod / time.Duration(c.between(2, 10))
}
