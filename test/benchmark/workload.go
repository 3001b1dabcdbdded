package main

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

const (
	workloadsPerNamespace = 10
	podsPerWorkload       = 10
	variablesPerContainer = 20
	revision              = "5d9c7b6f4"
)

var containerNames = []string{"app", "proxy"}

// workload is a Deployment with its ReplicaSet, pods and autoscalers.
type workload struct {
	index, pods int
	// nodes is how many nodes its pods are spread over.
	nodes int
}

func (w workload) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: fmt.Sprintf("team-%04d", w.index/workloadsPerNamespace),
		Name:      fmt.Sprintf("service-%d", w.index%workloadsPerNamespace),
	}
}

func resources(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
	}
}

func podTemplate(podLabels labels.Set) corev1.PodTemplateSpec {
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}}
	for _, name := range containerNames {
		container := corev1.Container{
			Name:      name,
			Image:     "registry.example.com/" + name + ":1.2.3",
			Resources: corev1.ResourceRequirements{Requests: resources("500m", "512Mi"), Limits: resources("1", "1Gi")},
		}
		for i := range variablesPerContainer {
			container.Env = append(container.Env, corev1.EnvVar{
				Name: fmt.Sprintf("SERVICE_SETTING_%02d", i), Value: fmt.Sprintf("value-of-setting-number-%02d", i),
			})
		}
		template.Spec.Containers = append(template.Spec.Containers, container)
	}
	return template
}

// uid only matters in a file. In a cluster, the API server's own takes its place.
func uid(meta metav1.ObjectMeta) types.UID { return types.UID(meta.Namespace + "." + meta.Name) }

// ownedMeta returns the metadata of an object that owner made.
func ownedMeta(ownerKind string, owner metav1.ObjectMeta, suffix string, own labels.Set) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: owner.Namespace, Name: owner.Name + "-" + suffix, Labels: own}
	meta.UID = uid(meta)
	meta.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "apps/v1", Kind: ownerKind, Name: owner.Name, UID: uid(owner), Controller: new(true),
	}}
	return meta
}

// controllers returns the Deployment and its ReplicaSet.
func (w workload) controllers() (*appsv1.Deployment, *appsv1.ReplicaSet) {
	meta, count := w.meta(), int32(w.pods)
	meta.UID = uid(meta)
	selected := labels.Set{"app": meta.Name}
	revised := labels.Merge(selected, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: revision})
	deployment := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: meta,
		Spec: appsv1.DeploymentSpec{
			Replicas: &count, Selector: &metav1.LabelSelector{MatchLabels: selected}, Template: podTemplate(selected),
		},
		Status: appsv1.DeploymentStatus{
			Replicas: count, UpdatedReplicas: count, ReadyReplicas: count, AvailableReplicas: count,
		},
	}
	return deployment, &appsv1.ReplicaSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"},
		ObjectMeta: ownedMeta("Deployment", meta, revision, revised),
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &count, Selector: &metav1.LabelSelector{MatchLabels: revised}, Template: podTemplate(revised),
		},
		Status: appsv1.ReplicaSetStatus{Replicas: count, ReadyReplicas: count, AvailableReplicas: count},
	}
}

func (w workload) pod(owner *appsv1.ReplicaSet, index int) *corev1.Pod {
	started := metav1.NewTime(time.Now().Add(-24 * time.Hour))
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: ownedMeta("ReplicaSet", owner.ObjectMeta, fmt.Sprintf("%05d", index), owner.Spec.Template.Labels),
		Spec:       owner.Spec.Template.Spec,
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, StartTime: &started,
			Conditions: []corev1.PodCondition{{
				Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: started,
			}},
		},
	}
	pod.Spec.NodeName = nodeName((w.index*w.pods + index) % w.nodes)
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
		})
	}
	return pod.DeepCopy()
}

// sample makes most HPAs healthy, some capped and some held by their window. None of them rescales,
// so the real controller can write their status without changing the fleet.
func (w workload) sample(pod *corev1.Pod) metricsv1beta1.PodMetrics {
	cpu := []string{"250m", "240m", "260m", "450m", "100m"}[w.index%5]
	return testcluster.Sample(pod, resources(cpu, "400Mi"))
}

// build returns the objects down to the pods, owners first, and a sample for each pod.
func (w workload) build() ([]client.Object, []metricsv1beta1.PodMetrics) {
	deployment, replicaSet := w.controllers()
	objects := []client.Object{deployment, replicaSet}
	var samples []metricsv1beta1.PodMetrics
	for i := range w.pods {
		pod := w.pod(replicaSet, i)
		objects, samples = append(objects, pod), append(samples, w.sample(pod.DeepCopy()))
	}
	return objects, samples
}

func (w workload) hpa() *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		TypeMeta:   metav1.TypeMeta{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler"},
		ObjectMeta: w.meta(),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{
				APIVersion: "apps/v1", Kind: "Deployment", Name: w.meta().Name,
			},
			MaxReplicas: int32(w.pods),
			Metrics: []autoscalingv2.MetricSpec{{
				Type: autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{
					Name: corev1.ResourceCPU,
					Target: autoscalingv2.MetricTarget{
						Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(50)),
					},
				},
			}},
		},
	}
}

// vpa returns the VPA and its checkpoints. One in ten also moves CPU, and so conflicts with its HPA.
func (w workload) vpa() []client.Object {
	meta := w.meta()
	policy := vpav1.ContainerResourcePolicy{
		ContainerName: vpav1.DefaultContainerResourcePolicy, MaxAllowed: resources("2", "1Gi"),
	}
	if w.index%workloadsPerNamespace != workloadsPerNamespace-1 {
		policy.ControlledResources = &[]corev1.ResourceName{corev1.ResourceMemory}
	}
	objects := []client.Object{&vpav1.VerticalPodAutoscaler{
		ObjectMeta: meta,
		Spec: vpav1.VerticalPodAutoscalerSpec{
			TargetRef: &autoscalingv1.CrossVersionObjectReference{
				APIVersion: "apps/v1", Kind: "Deployment", Name: meta.Name,
			},
			ResourcePolicy: &vpav1.PodResourcePolicy{ContainerPolicies: []vpav1.ContainerResourcePolicy{policy}},
		},
	}}
	now, history := metav1.Now(), 8*24*time.Hour
	histogram := vpav1.HistogramCheckpoint{ReferenceTimestamp: now, TotalWeight: 5000, BucketWeights: map[int]uint32{}}
	for i := range 30 {
		histogram.BucketWeights[w.index%20+i] = uint32(10000 - 330*i)
	}
	for _, container := range containerNames {
		objects = append(objects, &vpav1.VerticalPodAutoscalerCheckpoint{
			ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name + "-" + container},
			Spec:       vpav1.VerticalPodAutoscalerCheckpointSpec{VPAObjectName: meta.Name, ContainerName: container},
			Status: vpav1.VerticalPodAutoscalerCheckpointStatus{
				Version: "v3", LastUpdateTime: now, FirstSampleStart: metav1.NewTime(now.Add(-history)),
				LastSampleStart:   now,
				TotalSamplesCount: int(history.Minutes()) * w.pods,
				CPUHistogram:      *histogram.DeepCopy(), MemoryHistogram: *histogram.DeepCopy(),
			},
		})
	}
	return objects
}

func nodeName(index int) string { return fmt.Sprintf("node-%04d", index) }

// node belongs to one of three pools of different sizes.
func node(index int) *corev1.Node {
	cores := 32 << (index % 3)
	room := resources(fmt.Sprint(cores), fmt.Sprint(4*cores, "Gi"))
	room[corev1.ResourcePods] = resource.MustParse("110")
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName(index), Labels: labels.Set{
			corev1.LabelHostname: nodeName(index), corev1.LabelInstanceTypeStable: fmt.Sprint("standard-", cores),
		}},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}
