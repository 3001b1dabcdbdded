package intake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// Decode reads one object from JSON, with the defaults that an API server would give it.
// It returns nil for a kind that no explanation uses.
func Decode(kind metav1.TypeMeta, raw []byte) (metav1.Object, error) {
	if err := CheckQuantities(raw); err != nil {
		return nil, err
	}
	is := func(known kinds.Kind) bool {
		return kind.Kind == known.Name && (kind.APIVersion == "" || kinds.GroupOf(kind.APIVersion) == known.Group)
	}
	switch {
	case is(kinds.HPA):
		return decodeHPA(kind.APIVersion, raw)
	case is(kinds.VPA):
		return decodeVPA(raw)
	case is(kinds.Pod):
		pod := &corev1.Pod{}
		err := json.Unmarshal(raw, pod)
		if pod.UID == "" && pod.CreationTimestamp.IsZero() {
			kinds.DefaultRequests(&pod.Spec)
		}
		return pod, err
	case kind.Kind == kinds.Event.Name && kinds.GroupOf(kind.APIVersion) == eventsv1.GroupName:
		return decodeNewEvent(raw)
	case is(kinds.ConfigMap) || is(kinds.MutatingWebhook):
		sign := &gardenerSign{}
		if json.Unmarshal(raw, sign) != nil || sign.Name != ShootWebhook && (sign.Name != ShootInfo || sign.Namespace != metav1.NamespaceSystem) {
			return nil, nil
		}
		return sign, nil
	}
	for _, plain := range plainKinds {
		if is(plain.kind) {
			object := plain.empty()
			return object, json.Unmarshal(raw, object)
		}
	}
	if known, builtIn := kinds.Named(kind.Kind); builtIn && kind.APIVersion == "" {
		kind = known.TypeMeta()
	}
	_, builtIn := kinds.BuiltIn(kind.APIVersion, kind.Kind)
	if group := kinds.GroupOf(kind.APIVersion); builtIn || strings.Contains(group, ".") && (!strings.HasSuffix(group, ".k8s.io") || strings.HasSuffix(group, "x-k8s.io")) {
		return decodeWorkload(kind, raw)
	}
	return nil, nil
}

// plainKinds decode as they are.
var plainKinds = []struct {
	kind  kinds.Kind
	empty func() metav1.Object
}{
	{kinds.PodMetrics, func() metav1.Object { return &metricsv1.PodMetrics{} }},
	{kinds.Event, func() metav1.Object { return &corev1.Event{} }},
	{kinds.Node, func() metav1.Object { return &corev1.Node{} }},
	{kinds.Namespace, func() metav1.Object { return &corev1.Namespace{} }},
	{kinds.Scale, func() metav1.Object { return &autoscalingv1.Scale{} }},
	{kinds.LimitRange, func() metav1.Object { return &corev1.LimitRange{} }},
	{kinds.Quota, func() metav1.Object { return &corev1.ResourceQuota{} }},
	{kinds.Budget, func() metav1.Object { return &policyv1.PodDisruptionBudget{} }},
	{kinds.Lease, func() metav1.Object { return &coordinationv1.Lease{} }},
	{kinds.Checkpoint, func() metav1.Object { return &vpav1.VerticalPodAutoscalerCheckpoint{} }},
	{kinds.ScaledObject, func() metav1.Object { return &snapshot.ScaledObject{} }},
	{kinds.APIService, func() metav1.Object { return &apiService{} }},
}

var quantityWithExponent = regexp.MustCompile(`"(?:cpu|memory|[\w./-]*(?:storage|Value|tolerance|PerCPU|gpu|[qQ]uantity))"\s*:\s*"?([+-]?[\d.]+[eE][+-]?\d{4,})|"value"\s*:\s*"?([+-]?[\d.]+[eE][+-]?\d{7,})["\s,}]`)

// CheckQuantities refuses JSON with a quantity such as 1e999999999, on which the parser would work for hours.
func CheckQuantities(raw []byte) error {
	// The pattern is slow, so a plain scan first looks for an exponent that ends a value.
	for end := 6; end < len(raw); end++ {
		if c := raw[end]; c != '"' && c != ',' && c != '}' {
			continue
		}
		start := end
		for start > 2 && raw[start-1]-'0' <= 9 {
			start--
		}
		if before := bytes.TrimRight(raw[:start], "+-"); end-start < 4 || len(before) < 2 || before[len(before)-1]|0x20 != 'e' {
			continue
		}
		if match := quantityWithExponent.FindSubmatch(raw[max(start-200, 0):min(end+200, len(raw))]); match != nil {
			return fmt.Errorf("the quantity %s%s is out of range", match[1], match[2])
		}
	}
	return nil
}

// decodeVPA also picks up memoryPerCPU, which upstream's types drop.
func decodeVPA(raw []byte) (metav1.Object, error) {
	object := &snapshot.VPA{}
	if err := json.Unmarshal(raw, &object.VerticalPodAutoscaler); err != nil || !bytes.Contains(raw, []byte("memoryPerCPU")) {
		return object, err
	}
	var fork struct {
		Spec struct {
			ResourcePolicy struct {
				ContainerPolicies []struct{ MemoryPerCPU *resource.Quantity }
			}
		}
	}
	err := json.Unmarshal(raw, &fork)
	object.MemoryPerCPU = map[int]resource.Quantity{}
	for i, policy := range fork.Spec.ResourcePolicy.ContainerPolicies {
		if policy.MemoryPerCPU != nil {
			object.MemoryPerCPU[i] = *policy.MemoryPerCPU
		}
	}
	return object, err
}

func decodeNewEvent(raw []byte) (metav1.Object, error) {
	var event eventsv1.Event
	err := json.Unmarshal(raw, &event)
	return &corev1.Event{
		ObjectMeta: event.ObjectMeta, InvolvedObject: event.Regarding, Reason: event.Reason, Message: event.Note, EventTime: event.EventTime,
		Count: event.DeprecatedCount, FirstTimestamp: event.DeprecatedFirstTimestamp, LastTimestamp: event.DeprecatedLastTimestamp,
		Series: (*corev1.EventSeries)(event.Series),
	}, err
}

// MetricValues reads the items of a custom metrics list, in either version, or of an external one.
func MetricValues(raw []byte) ([]snapshot.MetricValue, error) {
	if err := CheckQuantities(raw); err != nil {
		return nil, err
	}
	var list struct {
		Items []struct {
			DescribedObject corev1.ObjectReference
			MetricName      string
			Metric          struct{ Name string }
			MetricLabels    labels.Set
			Value           resource.Quantity
		}
	}
	if err := json.Unmarshal(raw, &list); err != nil {
		return nil, err
	}
	values := make([]snapshot.MetricValue, len(list.Items))
	for i, item := range list.Items {
		maskLabels(item.MetricLabels)
		values[i] = snapshot.MetricValue{
			Metric: untrusted.Message(cmp.Or(item.MetricName, item.Metric.Name)), Labels: item.MetricLabels, Value: item.Value,
			Kind: item.DescribedObject.Kind, Namespace: item.DescribedObject.Namespace, Name: item.DescribedObject.Name,
		}
	}
	return values, nil
}
