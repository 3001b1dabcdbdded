package conformance

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// sandbox is the only way to give a pod an overhead: admission refuses one that is set by hand.
func sandbox() *nodev1.RuntimeClass {
	return &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: "sandbox"},
		Handler:    "sandbox",
		Overhead: &nodev1.Overhead{
			PodFixed: corev1.ResourceList{cpu: amount(cpu, 250), memory: amount(memory, 120*mebibyte)},
		},
	}
}

func (c *hpaCase) requests() corev1.ResourceList {
	return corev1.ResourceList{
		cpu:    amount(cpu, 100*int64(c.between(1, 10))),
		memory: amount(memory, 100*mebibyte*int64(c.between(1, 10))),
	}
}

func (c *hpaCase) choosePodSpec() {
	spec := &c.target.podSpec
	c.nominal = map[string]corev1.ResourceList{}
	running := func(name string) corev1.Container {
		c.nominal[name] = c.requests()
		return container(name, c.nominal[name].DeepCopy())
	}
	spec.Containers = []corev1.Container{running("app")}
	if c.chance(40) {
		spec.Containers = append(spec.Containers, running("proxy"))
	}
	if c.chance(25) {
		// Releases without native sidecars drop the policy, which leaves an ordinary init container.
		sidecar := running("sidecar")
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		spec.InitContainers = append(spec.InitContainers, sidecar)
		c.corners["sidecar"] = true
	}
	if c.chance(25) {
		spec.InitContainers = append(spec.InitContainers, container("setup", c.requests()))
	}
	podLevel := c.chance(18)
	if podLevel {
		c.setPodLevelRequests(spec)
	}
	if c.chance(10) || podLevel && c.chance(40) {
		spec.RuntimeClassName = new(sandbox().Name)
		c.corners["overhead"] = true
	}
	if c.chance(3) || podLevel && c.chance(30) {
		c.spoilRequest(spec)
	}
}

func (c *hpaCase) setPodLevelRequests(spec *corev1.PodSpec) {
	spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{}}
	names := oneOf(c.dice, bothResources, bothResources[:1], bothResources[1:])
	if c.run.minor() < 34 {
		names = bothResources // Older API servers take a resource that is left out for a request of zero.
	}
	for _, name := range names {
		// It may not be less than the containers need.
		total := c.requests()[name]
		for _, each := range slices.Concat(spec.Containers, spec.InitContainers) {
			total.Add(each.Resources.Requests[name])
		}
		spec.Resources.Requests[name] = total
	}
	c.corners["pod-level requests"] = true
}

func (c *hpaCase) spoilRequest(spec *corev1.PodSpec) {
	requests := oneOf(c.dice, slices.Concat(spec.Containers, spec.InitContainers)...).Resources.Requests
	if name := oneOf(c.dice, cpu, cpu, memory); c.chance(70) {
		delete(requests, name)
		c.corners["absent request"] = true
	} else {
		requests[name] = amount(name, 0)
	}
}

// oddPod turns a healthy pod and its sample into one of the kinds that the controller tells apart.
type oddPod struct {
	corner corner
	// sampled is the chance in a hundred that the metrics API knows the pod.
	sampled int
	change  func(*hpaCase, *corev1.Pod, *metricsv1beta1.PodMetrics)
}

func inPhase(phase corev1.PodPhase) func(*hpaCase, *corev1.Pod, *metricsv1beta1.PodMetrics) {
	return func(_ *hpaCase, pod *corev1.Pod, _ *metricsv1beta1.PodMetrics) {
		pod.Status.Phase = phase
		setReady(pod, corev1.ConditionFalse, time.Hour)
	}
}

var (
	unmeasuredPod = oddPod{"pod without a sample", 0, func(*hpaCase, *corev1.Pod, *metricsv1beta1.PodMetrics) {}}
	succeededPod  = oddPod{"Succeeded pod", 15, inPhase(corev1.PodSucceeded)}
	pendingPod    = oddPod{"Pending pod", 20, inPhase(corev1.PodPending)}
)

var oddPods = []oddPod{
	unmeasuredPod, unmeasuredPod, unmeasuredPod, succeededPod, succeededPod, succeededPod, pendingPod, pendingPod,
	{"Failed pod", 40, inPhase(corev1.PodFailed)},
	{"pod in phase Unknown", 70, inPhase(corev1.PodUnknown)},
	{"terminating pod", 70, func(_ *hpaCase, pod *corev1.Pod, _ *metricsv1beta1.PodMetrics) {
		pod.DeletionTimestamp = new(metav1.Now())
	}},
	{"pod without a Ready condition or a start", 90, func(c *hpaCase, pod *corev1.Pod, _ *metricsv1beta1.PodMetrics) {
		if c.chance(50) {
			pod.Status.Conditions = nil
		} else {
			pod.Status.StartTime = nil
		}
	}},
	{"young pod", 90, func(c *hpaCase, pod *corev1.Pod, _ *metricsv1beta1.PodMetrics) {
		pod.Status.StartTime.Time = time.Now().Add(-c.youngAge()).Truncate(time.Second)
		setReady(pod, oneOf(c.dice, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionUnknown), 5*time.Second)
	}},
	{"sample from before readiness", 100, func(c *hpaCase, pod *corev1.Pod, sample *metricsv1beta1.PodMetrics) {
		pod.Status.StartTime.Time = time.Now().Add(-c.youngAge()).Truncate(time.Second)
		setReady(pod, corev1.ConditionTrue, 5*time.Second)
		margin := time.Duration(c.between(-1, 1)) * time.Second
		sample.Timestamp.Time = pod.Status.Conditions[0].LastTransitionTime.Add(sample.Window.Duration + margin)
	}},
	{"old pod that is not Ready", 90, func(c *hpaCase, pod *corev1.Pod, _ *metricsv1beta1.PodMetrics) {
		delay := c.run.initialReadinessDelay()
		setReady(pod, corev1.ConditionFalse, oneOf(c.dice, 0, delay-time.Second, delay, time.Hour))
	}},
	{"sample lacks a container", 100, func(_ *hpaCase, _ *corev1.Pod, sample *metricsv1beta1.PodMetrics) {
		sample.Containers = sample.Containers[1:]
	}},
	{"sample lacks a resource", 100, func(c *hpaCase, _ *corev1.Pod, sample *metricsv1beta1.PodMetrics) {
		delete(oneOf(c.dice, sample.Containers...).Usage, oneOf(c.dice, bothResources...))
	}},
	{"phantom container", 100, func(c *hpaCase, _ *corev1.Pod, sample *metricsv1beta1.PodMetrics) {
		sample.Containers = append(sample.Containers, metricsv1beta1.ContainerMetrics{
			Name: "phantom", Usage: c.requests(),
		})
	}},
	{"pod of another revision", 100, func(c *hpaCase, pod *corev1.Pod, _ *metricsv1beta1.PodMetrics) {
		pod.Spec.Resources, pod.OwnerReferences = nil, nil
		pod.Spec.Containers = []corev1.Container{container(oneOf(c.dice, "app", "app", "legacy"), c.requests())}
		if c.chance(20) {
			c.spoilRequest(&pod.Spec)
		}
	}},
}

func (c *hpaCase) addPods() {
	count := int(c.target.replicas)
	if c.chance(25) {
		count = max(0, count+oneOf(c.dice, -2, -1, 1, 2, 3))
		c.corners["pod count differs"] = true
	}
	oddChance := oneOf(c.dice, 0, 0, 20, 35, 50)
	for i := range count {
		pod := c.target.pod(strconv.Itoa(i), 3*time.Hour)
		sample, sampled := c.sample(pod), true
		if c.chance(oddChance) {
			odd := oneOf(c.dice, oddPods...)
			odd.change(c, pod, &sample)
			sampled = c.chance(odd.sampled)
			c.corners[odd.corner] = true
		}
		c.pods, c.objects = append(c.pods, pod), append(c.objects, pod)
		if sampled {
			c.samples = append(c.samples, sample)
		}
	}
	if c.chance(6) {
		c.samples = append(c.samples, c.sample(c.target.pod("deleted", time.Hour)))
		c.corners["sample without a pod"] = true
	}
}

func (c *hpaCase) sample(pod *corev1.Pod) metricsv1beta1.PodMetrics {
	sample := testcluster.Sample(pod, nil)
	sample.Timestamp, sample.Containers = metav1.Now(), nil
	for _, each := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		requests, running := c.nominal[each.Name]
		if !running {
			continue
		}
		usage := corev1.ResourceList{}
		for _, name := range bothResources {
			load := c.loads[name]
			usage[name] = amount(name, load.apply(c.dice, unitsOf(name, requests[name])*load.targetPercent/100))
		}
		if !c.loads[cpu].exact {
			// Real samples are in nanocores, which the controller rounds up container by container.
			usage[cpu] = *resource.NewScaledQuantity(usage.Cpu().ScaledValue(resource.Nano)+c.Int64N(1e6), resource.Nano)
		}
		sample.Containers = append(sample.Containers, metricsv1beta1.ContainerMetrics{Name: each.Name, Usage: usage})
	}
	return sample
}
