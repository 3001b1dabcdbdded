package scene

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const (
	defaultPodAge = 3 * time.Hour
	sampleWindow  = 15 * time.Second
)

// Pods is a group of pods that are alike.
type Pods struct {
	// Name is the prefix of their names, NAME-0 and so on. It defaults to the name of their owner.
	Name string `json:"name"`
	// Count defaults to 1.
	Count int32 `json:"count"`
	State State `json:"state"`
	// Age defaults to three hours.
	Age metav1.Duration `json:"age"`
	// Revision numbers the workload's ReplicaSets: 1, the default, is NAME-a, and 2 is NAME-b.
	Revision int `json:"revision"`
	// Owner, as Kind/name, makes them pods of something else that carry the workload's labels.
	Owner string `json:"owner"`
	// Labels are laid over the workload's.
	Labels labels.Set `json:"labels"`
	// Containers stand in for the template's, as after a webhook has changed the pod.
	Containers []Container `json:"containers"`

	// Amounts are the usage of the first container, and Usage that of any other, by name. Pods
	// with neither have no sample.
	Amounts
	Usage map[string]Amounts `json:"usage"`

	// OOMKilled is the last end of the first container.
	OOMKilled *Kill `json:"oomKilled"`
	// Resize is why an in-place resize has been pending for two minutes: Deferred or Infeasible.
	Resize string `json:"resize"`
	// Unadmitted pods were not seen by the VPA's webhook.
	Unadmitted bool `json:"unadmitted"`
}

// Kill is the end of a container that had run for a while.
type Kill struct {
	Ago   metav1.Duration `json:"ago"`
	After metav1.Duration `json:"after"`
}

func (p Pods) count() int32       { return cmp.Or(p.Count, 1) }
func (p Pods) revision() int      { return cmp.Or(p.Revision, 1) }
func (p Pods) age() time.Duration { return cmp.Or(p.Age.Duration, defaultPodAge) }

func (b builder) addPods() error {
	taken := map[string]int{}
	for _, group := range b.Pods {
		owner := cmp.Or(group.Owner, "ReplicaSet/"+b.replicaSetName(group.revision()))
		prefix := cmp.Or(group.Name, reference(owner).Name)
		for range group.count() {
			pod := b.newPod(group, fmt.Sprintf("%s-%d", prefix, taken[prefix]))
			taken[prefix]++
			pod.OwnerReferences = ownedBy(owner)
			if err := b.setStatus(pod, group); err != nil {
				return err
			}
			b.add(pod)
			b.measure(pod, group)
		}
	}
	return nil
}

func (b builder) newPod(group Pods, name string) *corev1.Pod {
	containers := group.Containers
	if containers == nil {
		containers = b.Containers
	}
	template := b.template(containers)
	pod := &corev1.Pod{TypeMeta: typeOf("Pod"), ObjectMeta: b.meta("Pod", name), Spec: template.Spec}
	pod.CreationTimestamp = b.ago(group.age())
	pod.Labels = labels.Merge(template.Labels, group.Labels)
	if group.Owner == "" {
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = revisionHash(group.revision())
	}
	if group.State != Unschedulable {
		pod.Spec.NodeName = b.homeNode()
	}
	if b.VPA != nil && b.VPA.Mode != "Off" && !group.Unadmitted {
		pod.Annotations = b.admissionMarks(pod, group.Containers != nil)
	}
	return pod
}

func (b builder) measure(pod *corev1.Pod, group Pods) {
	usage := map[string]Amounts{}
	maps.Copy(usage, group.Usage)
	if group.Amounts != (Amounts{}) {
		usage[pod.Spec.Containers[0].Name] = group.Amounts
	}
	if len(usage) > 0 {
		b.addSample(pod, usage)
	}
	if b.HPA != nil && group.State == Ready {
		b.addPodsMetrics(pod)
	}
}

// addSample fills in what the scene does not care about, since real samples hold both resources.
func (b builder) addSample(pod *corev1.Pod, usage map[string]Amounts) {
	sample := metricsv1beta1.PodMetrics{
		TypeMeta:   typeOf("PodMetrics"),
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Timestamp:  b.ago(0), Window: metav1.Duration{Duration: sampleWindow},
	}
	for _, name := range slices.Sorted(maps.Keys(usage)) {
		amounts := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1m"), corev1.ResourceMemory: resource.MustParse("8Mi")}
		maps.Copy(amounts, usage[name].list())
		sample.Containers = append(sample.Containers, metricsv1beta1.ContainerMetrics{Name: name, Usage: amounts})
	}
	b.world.Samples = append(b.world.Samples, sample)
}
