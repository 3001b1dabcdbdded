package conformance

import (
	"math"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// vpaCase is one random VPA. It has a namespace to itself, since a LimitRange acts on all of one.
//
// It is made in two steps. The second follows the real recommender, so that requests and limit
// ranges can be put exactly where its bounds are.
type vpaCase struct {
	dice
	run    vpaRun
	target workload
	// owners are the direct owners of pods. The last one would make the next pod.
	owners []workload
	vpa    *vpav1.VerticalPodAutoscaler
	// podLimitRange needs a recommendation for every container: upstream panics without one.
	podLimitRange bool
	// podsFirst means that pods exist before the recommender runs, as their template has them.
	podsFirst bool
	pods      []*corev1.Pod
	corners   corners
}

func newVPACase(d dice, run vpaRun, name string) *vpaCase {
	c := &vpaCase{dice: d, run: run, corners: corners{}, podLimitRange: d.chance(18), podsFirst: d.chance(20)}
	c.target = workload{namespace: name, name: name, labels: labels.Set{"app": name}}
	c.vpa = &vpav1.VerticalPodAutoscaler{ObjectMeta: c.target.meta()}
	c.chooseUpdatePolicy()
	c.choosePodSpec()
	c.chooseOwners()
	c.chooseResourcePolicy()
	c.vpa.Spec.TargetRef = new(autoscalingv1.CrossVersionObjectReference(c.target.reference()))
	return c
}

func (c *vpaCase) objectsForRecommender() []client.Object {
	objects := []client.Object{c.target.object()}
	if c.target.kind == deployment {
		for _, owner := range c.owners {
			objects = append(objects, owner.object())
		}
	}
	if c.podsFirst {
		objects = append(objects, c.makePods()...)
	}
	for i, each := range c.target.podSpec.Containers {
		if i > 0 && !c.podLimitRange && c.chance(15) {
			c.corners["container without a checkpoint"] = true
			continue
		}
		objects = append(objects, c.checkpoint(each.Name))
	}
	if c.chance(10) {
		objects = append(objects, c.checkpoint("removed"))
		c.corners["checkpoint without a container"] = true
	}
	return append(objects, c.vpa)
}

// objectsForUpdater needs the VPA's status. Limits on the namespace come last, as if they were newer
// than the pods, which they would otherwise change or refuse.
func (c *vpaCase) objectsForUpdater() []client.Object {
	var objects []client.Object
	if !c.podsFirst {
		objects = c.makePods()
	}
	return append(objects, c.namespaceRules()...)
}

func (c *vpaCase) chooseOwners() {
	replicas := int32(oneOf(c.dice, 1, 2, 2, 3, 3, 4, 4, 5, 6, 8))
	c.target.kind = oneOf(c.dice, deployment, deployment, deployment, deployment,
		statefulSet, replicaSet, replicationController, daemonSet)
	c.target.replicas, c.target.statusReplicas = replicas, replicas
	c.corners[corner(c.target.kind)] = true
	switch {
	case c.target.kind != deployment:
		c.owners = []workload{c.target}
	case replicas > 2 && c.chance(30):
		c.owners = []workload{c.target.revision("old", replicas/2), c.target.revision("new", replicas-replicas/2)}
		c.corners["two ReplicaSets"] = true
	default:
		c.owners = []workload{c.target.revision("new", replicas)}
	}
}

func (c *vpaCase) choosePodSpec() {
	spec := &c.target.podSpec
	for _, name := range []string{"app", "proxy", "agent"}[:oneOf(c.dice, 1, 1, 1, 2, 2, 3)] {
		each := corev1.Container{Name: name, Image: name, Resources: c.templateResources()}
		if c.chance(15) {
			each.ResizePolicy = []corev1.ContainerResizePolicy{{
				ResourceName: memory, RestartPolicy: corev1.RestartContainer,
			}}
		}
		spec.Containers = append(spec.Containers, each)
	}
	if c.chance(12) {
		sidecar := corev1.Container{Name: "sidecar", Image: "sidecar", Resources: c.templateResources()}
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		spec.InitContainers = []corev1.Container{sidecar}
	}
	if c.chance(7) {
		c.addPodLevelResources(spec)
	}
}

// addPodLevelResources leaves room for the template's containers, and perhaps not for the VPA's.
func (c *vpaCase) addPodLevelResources(spec *corev1.PodSpec) {
	name := oneOf(c.dice, bothResources...)
	room := c.someAmount(name)
	for _, each := range slices.Concat(spec.Containers, spec.InitContainers) {
		room += max(unitsOf(name, each.Resources.Requests[name]), unitsOf(name, each.Resources.Limits[name]))
	}
	spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{name: amount(name, room)}}
	if c.chance(50) {
		spec.Resources.Limits = corev1.ResourceList{name: amount(name, room)}
	}
	c.corners["pod-level resources"] = true
}

// someAmount is spread evenly over the powers of two in which recommendations fall.
func (c *vpaCase) someAmount(name corev1.ResourceName) int64 {
	scale := math.Pow(2, 6*c.Float64())
	if name == cpu {
		return 10 * int64(5*scale)
	}
	return mebibyte * int64(64*scale)
}

func (c *vpaCase) templateResources() corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	guaranteed := c.chance(12)
	for _, name := range bothResources {
		request := c.someAmount(name)
		if guaranteed {
			resources.Requests[name], resources.Limits[name] = amount(name, request), amount(name, request)
			continue
		}
		if c.chance(88) {
			resources.Requests[name] = amount(name, request)
		}
		// A pod LimitRange with a maximum refuses every pod that lacks a limit.
		if c.chance(55) || c.podLimitRange && c.chance(90) {
			resources.Limits[name] = amount(name, request*int64(oneOf(c.dice, 100, 133, 150, 200, 370))/100)
		}
	}
	return resources
}

func (c *vpaCase) checkpoint(containerName string) *vpav1.VerticalPodAutoscalerCheckpoint {
	last := time.Now().Add(-time.Minute).Truncate(time.Second)
	span := oneOf(c.dice, 10*time.Minute, 3*time.Hour, 24*time.Hour,
		50*time.Hour, 8*24*time.Hour, 8*24*time.Hour, 30*24*time.Hour)
	status := vpav1.VerticalPodAutoscalerCheckpointStatus{
		Version:           "v3",
		LastUpdateTime:    metav1.NewTime(last),
		FirstSampleStart:  metav1.NewTime(last.Add(-span)),
		LastSampleStart:   metav1.NewTime(last),
		TotalSamplesCount: int(span.Minutes()) * oneOf(c.dice, 30, 100, 100, 400) / 100,
		CPUHistogram:      c.histogram(last),
		MemoryHistogram:   c.histogram(last),
	}
	switch roll := c.IntN(100); {
	case roll < 4:
		status.FirstSampleStart, status.TotalSamplesCount = status.LastSampleStart, 1
		c.corners["no confidence"] = true
	case roll < 10:
		status.MemoryHistogram = vpav1.HistogramCheckpoint{}
		c.corners["empty histogram"] = true
	}
	return &vpav1.VerticalPodAutoscalerCheckpoint{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.vpa.Namespace, Name: c.vpa.Name + "-" + containerName},
		Spec:       vpav1.VerticalPodAutoscalerCheckpointSpec{VPAObjectName: c.vpa.Name, ContainerName: containerName},
		Status:     status,
	}
}

func (c *vpaCase) histogram(last time.Time) vpav1.HistogramCheckpoint {
	peak := oneOf(c.dice, c.between(0, 8), c.between(9, 35), c.between(9, 35), c.between(36, 65))
	weights := map[int]uint32{peak: 10000}
	for range c.IntN(9) {
		if bucket := max(0, peak+c.between(-8, 10)); bucket != peak {
			weights[bucket] = uint32(c.between(1, 6000))
		}
	}
	return vpav1.HistogramCheckpoint{
		ReferenceTimestamp: metav1.NewTime(last.Truncate(24 * time.Hour)),
		BucketWeights:      weights,
		TotalWeight:        1 + 5000*c.Float64(),
	}
}

// recommended returns nil for a container that the real recommender has said nothing about.
func (c *vpaCase) recommended(containerName string) *vpav1.RecommendedContainerResources {
	if c.vpa.Status.Recommendation == nil {
		return nil
	}
	for _, each := range c.vpa.Status.Recommendation.ContainerRecommendations {
		if each.ContainerName == containerName {
			return &each
		}
	}
	return nil
}

// nextPod is what the workload's controller would send to the API server.
func (c *vpaCase) nextPod() *corev1.Pod {
	pod := c.owners[len(c.owners)-1].pod("next", 0)
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{}
	return pod
}
