package scene

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
)

// VPA is a VerticalPodAutoscaler, with its status.
type VPA struct {
	// Name defaults to the workload's, and Target, as Kind/name, to the workload.
	Name   string `json:"name"`
	Target string `json:"target"`
	// Age defaults to a month, and Mode to Recreate.
	Age         metav1.Duration  `json:"age"`
	Mode        vpav1.UpdateMode `json:"mode"`
	MinReplicas *int32           `json:"minReplicas"`
	// Policy is for all containers, unless it names one.
	Policy     *Policy          `json:"policy"`
	Recommends []Recommendation `json:"recommends"`
}

// Policy is a container policy, with the field that only forks store.
type Policy struct {
	vpav1.ContainerResourcePolicy
	MemoryPerCPU *resource.Quantity `json:"memoryPerCPU,omitempty"`
}

// Recommendation is one container's entry in the status. Amounts are its target, which is also the
// default of each resource in the other three values.
type Recommendation struct {
	Name string `json:"name"`
	Amounts
	Uncapped Amounts `json:"uncapped"`
	Lower    Amounts `json:"lower"`
	Upper    Amounts `json:"upper"`
}

func (r Recommendation) status() vpav1.RecommendedContainerResources {
	orTarget := func(given Amounts) corev1.ResourceList {
		return Amounts{CPU: cmp.Or(given.CPU, r.CPU), Memory: cmp.Or(given.Memory, r.Memory)}.list()
	}
	return vpav1.RecommendedContainerResources{
		ContainerName: r.Name, Target: r.list(),
		UncappedTarget: orTarget(r.Uncapped), LowerBound: orTarget(r.Lower), UpperBound: orTarget(r.Upper),
	}
}

func (b builder) vpaName() string { return cmp.Or(b.VPA.Name, b.Name) }

func (b builder) addVPA() error {
	target := reference(cmp.Or(b.VPA.Target, b.Kind+"/"+b.Name))
	vpa := &vpav1.VerticalPodAutoscaler{
		TypeMeta: typeOf("VerticalPodAutoscaler"), ObjectMeta: b.meta("VerticalPodAutoscaler", b.vpaName()),
		Spec: vpav1.VerticalPodAutoscalerSpec{
			TargetRef: &autoscalingv1.CrossVersionObjectReference{APIVersion: target.APIVersion, Kind: target.Kind, Name: target.Name},
			UpdatePolicy: &vpav1.PodUpdatePolicy{
				UpdateMode: new(cmp.Or(b.VPA.Mode, vpav1.UpdateModeRecreate)), MinReplicas: b.VPA.MinReplicas,
			},
		},
	}
	vpa.CreationTimestamp = b.ago(cmp.Or(b.VPA.Age.Duration, longAgo))
	if len(b.VPA.Recommends) > 0 {
		vpa.Status.Recommendation = &vpav1.RecommendedPodResources{}
		vpa.Status.Conditions = []vpav1.VerticalPodAutoscalerCondition{
			{Type: vpav1.RecommendationProvided, Status: corev1.ConditionTrue, LastTransitionTime: vpa.CreationTimestamp},
		}
	}
	for _, container := range b.VPA.Recommends {
		vpa.Status.Recommendation.ContainerRecommendations = append(vpa.Status.Recommendation.ContainerRecommendations, container.status())
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(vpa)
	if err != nil {
		return err
	}
	b.add(&unstructured.Unstructured{Object: fields})
	if b.VPA.Policy == nil {
		return nil
	}
	policy := *b.VPA.Policy
	policy.ContainerName = cmp.Or(policy.ContainerName, vpav1.DefaultContainerResourcePolicy)
	policyFields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&policy.ContainerResourcePolicy)
	if err != nil {
		return err
	}
	if policy.MemoryPerCPU != nil {
		policyFields["memoryPerCPU"] = policy.MemoryPerCPU.String()
	}
	return unstructured.SetNestedSlice(fields, []any{policyFields}, "spec", "resourcePolicy", "containerPolicies")
}

// admissionMarks are the annotations that the webhook leaves on a pod.
func (b builder) admissionMarks(pod *corev1.Pod, changed bool) map[string]string {
	var names []string
	for _, container := range pod.Spec.Containers {
		names = append(names, container.Name)
	}
	marks := map[string]string{"vpaObservedContainers": strings.Join(names, ", ")}
	if changed {
		marks["vpaUpdates"] = "Pod resources updated by " + b.vpaName() + ": container 0: cpu request, memory request"
	}
	return marks
}

// addVPAComponents adds them as upstream's manifests name and label them.
func (b builder) addVPAComponents() {
	system := b
	system.Namespace = metav1.NamespaceSystem
	for _, role := range slices.Sorted(maps.Keys(b.VPAComponents)) {
		system.Name = "vpa-" + role
		template := corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: system.selector()},
			Spec: corev1.PodSpec{Containers: []corev1.Container{
				{Name: role, Image: "example.com/autoscaling/" + system.Name + ":1.8.1", Args: b.VPAComponents[role]},
			}},
		}
		b.add(&appsv1.Deployment{
			TypeMeta: typeOf("Deployment"), ObjectMeta: system.meta("Deployment", system.Name),
			Spec:   appsv1.DeploymentSpec{Replicas: new(int32(1)), Selector: metav1.SetAsLabelSelector(template.Labels), Template: template},
			Status: appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1},
		})
	}
	if b.WebhookLease != nil {
		b.add(&coordinationv1.Lease{
			TypeMeta: typeOf("Lease"), ObjectMeta: system.meta("Lease", "vpa-admission-controller"),
			Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: b.ago(b.WebhookLease.Duration).Time}},
		})
	}
}
