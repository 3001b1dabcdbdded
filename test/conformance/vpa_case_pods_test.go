package conformance

import (
	"encoding/json"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// stance puts a pod's request somewhere about the recommendation.
type stance struct {
	corner  corner
	request func(lower, target, upper int64) int64
}

var (
	onTarget   = stance{"request on target", func(_, target, _ int64) int64 { return target }}
	nearTarget = stance{
		"request near the target", func(_, target, upper int64) int64 { return min(upper, target*104/100) },
	}
	// Two resources that are each this far off add up to more than the updater's threshold.
	offTarget = stance{"request 7% off", func(_, target, upper int64) int64 { return min(upper, target*107/100) }}
)

var stances = []stance{
	onTarget, nearTarget, nearTarget, offTarget, offTarget,
	{"request on the lower bound", func(lower, _, _ int64) int64 { return lower }},
	{"request on the upper bound", func(_, target, upper int64) int64 { return min(upper, 50*target) }},
	{"request just under the lower bound", func(lower, _, _ int64) int64 { return max(1, lower-1) }},
	{"request just over the upper bound", func(_, target, upper int64) int64 { return min(upper+1, 50*target) }},
	{"request far below", func(lower, _, _ int64) int64 { return max(1, lower/3) }},
}

func (c *vpaCase) makePods() []client.Object {
	var objects []client.Object
	usual, age := oneOf(c.dice, stances...), oneOf(c.dice, 20*time.Minute, 5*time.Hour, 30*time.Hour)
	oddChance := oneOf(c.dice, 0, 25, 50)
	// Giving such pods requests would change their QoS class, which a resize may not do.
	bestEffort := c.resizes() && !c.podLimitRange && c.chance(18)
	for _, owner := range c.owners {
		count := int(owner.replicas)
		if c.chance(12) {
			count += oneOf(c.dice, -1, 1)
			c.corners["pod count differs"] = true
		}
		for i := range count {
			pod := owner.pod(strconv.Itoa(i), age)
			if chosen := usual; !c.podsFirst {
				if c.chance(20) {
					chosen = oneOf(c.dice, stances...)
				}
				c.placeRequests(pod, chosen)
			}
			pod.Spec.Resources = nil // It is newer than the pods, or their requests would have to fit it.
			if bestEffort {
				dropResources(pod)
				c.corners["BestEffort pod"] = true
			}
			reportContainers(pod)
			if c.chance(oddChance) {
				c.makeOdd(pod)
			}
			if c.vpa.Spec.StartupBoost != nil {
				c.perhapsStillBoosted(pod, age)
			}
			c.pods, objects = append(c.pods, pod), append(objects, pod)
		}
	}
	return objects
}

// placeRequests keeps each limit in proportion, as the webhook would have.
func (c *vpaCase) placeRequests(pod *corev1.Pod, chosen stance) {
	c.corners[chosen.corner] = true
	for _, each := range pod.Spec.Containers {
		recommended := c.recommended(each.Name)
		if recommended == nil {
			continue
		}
		for name, target := range recommended.Target {
			request := chosen.request(unitsOf(name, recommended.LowerBound[name]),
				unitsOf(name, target), unitsOf(name, recommended.UpperBound[name]))
			if limit, limited := each.Resources.Limits[name]; limited {
				percent := int64(100)
				if old, requested := each.Resources.Requests[name]; requested {
					percent = 100 * unitsOf(name, limit) / unitsOf(name, old)
				}
				each.Resources.Limits[name] = amount(name, request*percent/100)
			}
			each.Resources.Requests[name] = amount(name, request)
		}
	}
}

func dropResources(pod *corev1.Pod) {
	pod.Spec.InitContainers = nil
	for i := range pod.Spec.Containers {
		pod.Spec.Containers[i].Resources = corev1.ResourceRequirements{}
	}
}

// reportContainers does a kubelet's part. The API server resizes no pod whose status lacks resources.
func reportContainers(pod *corev1.Pod) {
	for _, each := range pod.Spec.Containers {
		for name, limit := range each.Resources.Limits {
			if _, requested := each.Resources.Requests[name]; !requested {
				each.Resources.Requests[name] = limit
			}
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: each.Name, Image: each.Image, Ready: true, Resources: each.Resources.DeepCopy(),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: *pod.Status.StartTime}},
		})
	}
}

func (c *vpaCase) makeOdd(pod *corev1.Pod) {
	if c.resizes() && c.chance(50) || c.chance(6) {
		c.beResizing(pod)
		return
	}
	switch roll := c.IntN(100); {
	case roll < 45:
		c.beKilledForMemory(pod)
	case roll < 58:
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending}
		if c.chance(40) {
			pod.Spec.NodeName = ""
		}
		c.corners["Pending pod"] = true
	case roll < 66:
		pod.DeletionTimestamp = new(metav1.Now())
	case roll < 72:
		pod.Status.Phase = oneOf(c.dice, corev1.PodSucceeded, corev1.PodFailed)
	case roll < 82:
		pod.Annotations = map[string]string{"vpaObservedContainers": oneOf(c.dice, "app", "proxy")}
		c.corners["unobserved container"] = true
	case roll < 87:
		pod.OwnerReferences = nil
	case len(c.owners) == 1:
		// Across two owners and one budget, the count would hang on how the updater breaks ties.
		setReady(pod, corev1.ConditionFalse, time.Minute)
		c.corners["unready pod"] = true
	}
}

func (c *vpaCase) beKilledForMemory(pod *corev1.Pod) {
	ago, lasted := time.Second, time.Minute
	switch c.IntN(5) {
	case 0:
		ago = 15 * time.Minute
	case 1:
		lasted = 15 * time.Minute
	default:
		c.corners["quick OOM"] = true
	}
	finished := time.Now().Add(-ago)
	status := &pod.Status.ContainerStatuses[c.IntN(len(pod.Status.ContainerStatuses))]
	status.RestartCount = 1
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		Reason: "OOMKilled", ExitCode: 137, StartedAt: metav1.NewTime(finished.Add(-lasted)),
		FinishedAt: metav1.NewTime(finished),
	}
}

// beResizing dates the condition now, because the updater's timers start when it first sees one.
func (c *vpaCase) beResizing(pod *corev1.Pod) {
	condition := oneOf(c.dice,
		corev1.PodCondition{Type: corev1.PodResizePending, Reason: corev1.PodReasonDeferred},
		corev1.PodCondition{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible},
		corev1.PodCondition{Type: corev1.PodResizeInProgress},
		corev1.PodCondition{
			Type: corev1.PodResizeInProgress, Reason: corev1.PodReasonError, Message: "cannot write the cgroup",
		},
	)
	condition.Status, condition.LastTransitionTime = corev1.ConditionTrue, metav1.Now()
	pod.Status.Conditions = append(pod.Status.Conditions, condition)
	c.corners[corner(string(condition.Type)+condition.Reason)] = true
}

// perhapsStillBoosted marks a pod as the webhook does when it boosts one. An expired boost is undone
// outside the updater's loop, which would then find a pod that no kubelet has resized, so those are
// kept to the modes in which the loop does nothing.
func (c *vpaCase) perhapsStillBoosted(pod *corev1.Pod, age time.Duration) {
	expired := age > boostSeconds*time.Second
	if expired && !c.leavesPodsAlone() || !c.chance(50) {
		return
	}
	first := pod.Spec.Containers[0]
	original, _ := json.Marshal(first.Resources) // It is plain data.
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "vpaCpuStartupBoost/"+first.Name, string(original))
	if expired {
		c.corners["expired boost"] = true
	}
	c.corners["boosted pod"] = true
}
