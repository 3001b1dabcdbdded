package scene

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// longAgo is the age of whatever has no age of its own.
const longAgo = 30 * 24 * time.Hour

var apiVersions = map[string]string{
	"CronJob":                 "batch/v1",
	"DaemonSet":               "apps/v1",
	"Deployment":              "apps/v1",
	"Event":                   "v1",
	"HorizontalPodAutoscaler": "autoscaling/v2",
	"Job":                     "batch/v1",
	"Lease":                   "coordination.k8s.io/v1",
	"Node":                    "v1",
	"Pod":                     "v1",
	"PodMetrics":              "metrics.k8s.io/v1beta1",
	"ReplicaSet":              "apps/v1",
	"Rollout":                 "argoproj.io/v1alpha1",
	"ScaledObject":            "keda.sh/v1alpha1",
	"Service":                 "v1",
	"StatefulSet":             "apps/v1",
	"VerticalPodAutoscaler":   "autoscaling.k8s.io/v1",
}

// World is an expanded scene.
type World struct {
	// Objects come after their owners.
	Objects  []client.Object
	Samples  []metricsv1beta1.PodMetrics
	Custom   []testcluster.CustomValue
	External []testcluster.ExternalValue
}

// builder adds one workload to a world.
type builder struct {
	Workload
	world *World
	now   time.Time
}

// Expand makes the objects as they are at the moment now.
func (s Scene) Expand(namespace string, now time.Time) (*World, error) {
	world := &World{}
	for _, workload := range s {
		workload.Namespace = cmp.Or(workload.Namespace, namespace)
		if err := (builder{workload, world, now}).build(); err != nil {
			return nil, err
		}
	}
	builder{Workload{Namespace: namespace}, world, now}.addBystander()
	return world, nil
}

func (b builder) build() error {
	for _, literal := range b.Objects {
		object := literal.DeepCopy()
		object.SetNamespace(cmp.Or(object.GetNamespace(), b.Namespace))
		object.SetUID(uidOf(object.GetKind(), object.GetName()))
		b.add(object)
	}
	b.addNodes()
	if len(b.Containers) > 0 {
		if err := b.addWorkload(); err != nil {
			return err
		}
	}
	if err := b.addPods(); err != nil {
		return err
	}
	if b.HPA != nil {
		b.addHPA()
	}
	b.addEvents()
	b.addVPAComponents()
	if b.VPA != nil {
		return b.addVPA()
	}
	return nil
}

// addBystander adds a measured pod that nothing selects. Its sample sets the clock of a dump, and
// shows that pods and samples were captured even where the workload has none.
func (b builder) addBystander() {
	pod := &corev1.Pod{
		TypeMeta: typeOf("Pod"), ObjectMeta: b.meta("Pod", "bystander"),
		Spec: podSpec([]Container{{Name: "idle"}}), Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
	b.add(pod)
	b.addSample(pod, map[string]Amounts{"idle": {}})
}

func (b builder) add(objects ...client.Object) { b.world.Objects = append(b.world.Objects, objects...) }

func (b builder) ago(age time.Duration) metav1.Time { return metav1.NewTime(b.now.Add(-age)) }

func (b builder) meta(kind, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: b.Namespace, Name: name, UID: uidOf(kind, name), CreationTimestamp: b.ago(longAgo)}
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: apiVersions[kind], Kind: kind}
}

func uidOf(kind, name string) types.UID { return types.UID(strings.ToLower(kind) + "-" + name) }

// reference resolves "Kind/name".
func reference(text string) corev1.ObjectReference {
	kind, name, _ := strings.Cut(text, "/")
	return corev1.ObjectReference{APIVersion: apiVersions[kind], Kind: kind, Name: name, UID: uidOf(kind, name)}
}

func ownedBy(owner string) []metav1.OwnerReference {
	ref := reference(owner)
	return []metav1.OwnerReference{
		{APIVersion: ref.APIVersion, Kind: ref.Kind, Name: ref.Name, UID: ref.UID, Controller: new(true)},
	}
}

// Dump returns the world as a stream of JSON documents, as kubectl would print them.
func (w *World) Dump() ([]byte, error) {
	var documents []runtime.Object
	for _, object := range w.Objects {
		documents = append(documents, object)
	}
	for _, sample := range w.Samples {
		documents = append(documents, &sample)
	}
	for _, value := range w.Custom {
		kind := map[string]string{"pods": "Pod", "services": "Service"}[value.Resource]
		documents = append(documents, &customv1beta2.MetricValueList{
			TypeMeta: metav1.TypeMeta{APIVersion: customv1beta2.SchemeGroupVersion.String(), Kind: "MetricValueList"},
			Items: []customv1beta2.MetricValue{{
				DescribedObject: corev1.ObjectReference{Kind: kind, Namespace: value.Namespace, Name: value.Name},
				Metric:          customv1beta2.MetricIdentifier{Name: value.Metric},
				Value:           value.Value,
			}},
		})
	}
	for _, value := range w.External {
		documents = append(documents, &externalv1beta1.ExternalMetricValueList{
			TypeMeta: metav1.TypeMeta{APIVersion: externalv1beta1.SchemeGroupVersion.String(), Kind: "ExternalMetricValueList"},
			Items:    []externalv1beta1.ExternalMetricValue{{MetricName: value.Metric, MetricLabels: value.Labels, Value: value.Value}},
		})
	}
	var dump []byte
	for _, document := range documents {
		text, err := json.Marshal(document)
		if err != nil {
			return nil, err
		}
		dump = append(append(dump, text...), "\n---\n"...)
	}
	return dump, nil
}
