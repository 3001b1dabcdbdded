package intake

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/metricapi"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

func trimHPA(object *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	trimmed := &autoscalingv2.HorizontalPodAutoscaler{TypeMeta: kinds.HPA.TypeMeta(), ObjectMeta: identity(object), Spec: *object.Spec.DeepCopy(), Status: *object.Status.DeepCopy()}
	trimmed.UID, trimmed.Generation, trimmed.Labels, trimmed.OwnerReferences = object.UID, object.Generation, object.Labels, controller(object)
	for i, spec := range trimmed.Spec.Metrics {
		trimmed.Spec.Metrics[i] = MaskMetric(spec)
	}
	for _, entry := range trimmed.Status.CurrentMetrics {
		switch {
		case entry.Pods != nil:
			maskIdentifier(&entry.Pods.Metric)
		case entry.Object != nil:
			maskIdentifier(&entry.Object.Metric)
		case entry.External != nil:
			maskIdentifier(&entry.External.Metric)
		}
	}
	for i := range trimmed.Status.Conditions {
		condition := &trimmed.Status.Conditions[i]
		if condition.Status == corev1.ConditionTrue || condition.Type == autoscalingv2.ScalingLimited {
			condition.Message = ""
		}
		condition.Reason, condition.Message = untrusted.Printable(condition.Reason), controllerMessage(condition.Message)
	}
	return trimmed
}

// selectorDump is how the controller prints a metric's selector, whose values may be secrets.
var selectorDump = regexp.MustCompile(`&LabelSelector\{.*\},\}`)

func controllerMessage(message string) string {
	return untrusted.Message(selectorDump.ReplaceAllString(message, "selector"))
}

// MaskMetric returns a metric's spec without the credentials that its name or selector may hold.
func MaskMetric(spec autoscalingv2.MetricSpec) autoscalingv2.MetricSpec {
	spec = *spec.DeepCopy()
	if spec.Pods != nil {
		maskIdentifier(&spec.Pods.Metric)
	}
	if spec.Object != nil {
		maskIdentifier(&spec.Object.Metric)
	}
	if spec.External != nil {
		maskIdentifier(&spec.External.Metric)
	}
	return spec
}

func maskIdentifier(metric *autoscalingv2.MetricIdentifier) {
	if metric.Name = untrusted.Message(metric.Name); metric.Selector == nil {
		return
	}
	maskLabels(metric.Selector.MatchLabels)
	for _, requirement := range metric.Selector.MatchExpressions {
		for i, value := range requirement.Values {
			requirement.Values[i] = untrusted.MaskValue(requirement.Key, value)
		}
	}
}

func maskLabels(set labels.Set) {
	for key, value := range set {
		set[key] = untrusted.MaskValue(key, value)
	}
}

func trimVPA(object *snapshot.VPA) *snapshot.VPA {
	trimmed := &snapshot.VPA{MemoryPerCPU: object.MemoryPerCPU}
	trimmed.TypeMeta, trimmed.ObjectMeta, trimmed.Spec, trimmed.Status = kinds.VPA.TypeMeta(), identity(object), object.Spec, *object.Status.DeepCopy()
	trimmed.Generation, trimmed.Labels, trimmed.Annotations = object.Generation, object.Labels, annotationsWith(object, "vpa-post-processor.kubernetes.io/")
	// All that is wanted of these is when the mode may last have changed.
	for _, entry := range object.ManagedFields {
		if entry.FieldsV1 != nil && entry.Time != nil && strings.Contains(entry.FieldsV1.GetRawString(), "f:updateMode") {
			trimmed.ManagedFields = append(trimmed.ManagedFields, metav1.ManagedFieldsEntry{
				Time: entry.Time, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:updatePolicy":{"f:updateMode":{}}}}`),
			})
		}
	}
	for i := range trimmed.Status.Conditions {
		trimmed.Status.Conditions[i].Message = untrusted.Message(trimmed.Status.Conditions[i].Message)
	}
	return trimmed
}

func trimScaledObject(object *snapshot.ScaledObject) *snapshot.ScaledObject {
	trimmed := *object
	trimmed.TypeMeta, trimmed.ObjectMeta = kinds.ScaledObject.TypeMeta(), identity(object)
	trimmed.Annotations, trimmed.Spec.Triggers, trimmed.Status.Conditions = annotationsWith(object, "autoscaling.keda.sh/paused"), nil, nil
	for _, trigger := range object.Spec.Triggers {
		trimmed.Spec.Triggers = append(trimmed.Spec.Triggers, snapshot.Trigger{Type: untrusted.Message(trigger.Type), Name: untrusted.Message(trigger.Name)})
	}
	for _, condition := range object.Status.Conditions {
		trimmed.Status.Conditions = append(trimmed.Status.Conditions, snapshot.Condition{Type: condition.Type, Status: condition.Status, Reason: untrusted.Message(condition.Reason)})
	}
	return &trimmed
}

func trimNode(node *corev1.Node) *corev1.Node {
	trimmed := &corev1.Node{
		TypeMeta: kinds.Node.TypeMeta(), ObjectMeta: identity(node),
		Spec: corev1.NodeSpec{Taints: node.Spec.Taints, Unschedulable: node.Spec.Unschedulable}, Status: corev1.NodeStatus{Allocatable: node.Status.Allocatable},
	}
	trimmed.Namespace, trimmed.Labels = "", node.Labels
	return trimmed
}

// telling reports whether an explanation can use an event.
func telling(event *corev1.Event) bool {
	return event.InvolvedObject.Kind == kinds.HPA.Name || event.InvolvedObject.Kind == kinds.VPA.Name ||
		slices.Contains([]string{"FailedCreate", "ScalingReplicaSet", "EvictedByVPA", "InPlaceResizedByVPA"}, event.Reason)
}

func trimEvent(event *corev1.Event) *corev1.Event {
	about := event.InvolvedObject
	trimmed := &corev1.Event{
		TypeMeta: kinds.Event.TypeMeta(), ObjectMeta: identity(event),
		InvolvedObject: corev1.ObjectReference{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, UID: about.UID},
		Reason:         event.Reason, Message: controllerMessage(event.Message), Count: event.Count,
		FirstTimestamp: seconds(metav1.NewTime(cmp.Or(event.FirstTimestamp.Time, event.EventTime.Time))), LastTimestamp: seconds(event.LastTimestamp),
	}
	if series := event.Series; series != nil {
		trimmed.Count, trimmed.LastTimestamp = series.Count, seconds(metav1.NewTime(series.LastObservedTime.Time))
	}
	return trimmed
}

// trimLimitRange also applies the API's defaults, which a manifest lacks.
func trimLimitRange(object *corev1.LimitRange) *corev1.LimitRange {
	trimmed := &corev1.LimitRange{TypeMeta: kinds.LimitRange.TypeMeta(), ObjectMeta: identity(object), Spec: *object.Spec.DeepCopy()}
	for i := range trimmed.Spec.Limits {
		if item := &trimmed.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
			kinds.FillIn(&item.Default, item.Max)
			kinds.FillIn(&item.DefaultRequest, item.Default)
			kinds.FillIn(&item.DefaultRequest, item.Min)
		}
	}
	return trimmed
}

func trimBudget(object *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	trimmed := &policyv1.PodDisruptionBudget{TypeMeta: kinds.Budget.TypeMeta(), ObjectMeta: identity(object), Spec: object.Spec, Status: object.Status}
	trimmed.Generation, trimmed.Status.Conditions, trimmed.Status.DisruptedPods = object.Generation, nil, nil
	return trimmed
}

// apiService is the part of an APIService that says who serves a group.
type apiService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Group   string
		Service struct{ Namespace, Name string }
	}
}

func (s *apiService) provider() snapshot.Provider {
	if s.Spec.Group != metricapi.ExternalGroup {
		return snapshot.Provider{}
	}
	return snapshot.Provider{Group: s.Spec.Group, Namespace: s.Spec.Service.Namespace, Service: s.Spec.Service.Name}
}

// gardenerSign is an object whose mere presence shows a Gardener shoot.
type gardenerSign struct {
	metav1.ObjectMeta `json:"metadata"`
}

// The names of those objects.
const (
	ShootInfo    = "shoot-info"
	ShootWebhook = "zzz-vpa-webhook-config-target"
)
