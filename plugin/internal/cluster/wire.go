package cluster

import (
	"bytes"
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
)

// message is an object that decodes itself from protobuf.
type message interface {
	metav1.Object
	Unmarshal([]byte) error
}

// cuts names the fields to drop from a message, by number. A nil entry drops the field,
// and any other goes into it.
type cuts map[protowire.Number]cuts

// Environment variables, volumes and managedFields are most of a pod, and would be
// decoded only to be thrown away. Cutting them from the bytes costs next to nothing.
var (
	containerCuts = cuts{6: nil, 7: nil, 9: nil, 10: nil, 11: nil, 12: nil, 15: nil, 19: nil, 22: nil}
	podSpecCuts   = cuts{1: nil, 2: containerCuts, 14: nil, 20: containerCuts}
	withoutOwners = cuts{17: nil}
	templateCuts  = cuts{3: {2: podSpecCuts}}
)

// wireKinds are those that come in numbers, and are listed as protobuf.
var wireKinds = map[kinds.Kind]struct {
	empty func() message
	cuts  cuts
}{
	kinds.Pod:         {func() message { return &corev1.Pod{} }, cuts{1: withoutOwners, 2: podSpecCuts}},
	kinds.Deployment:  {func() message { return &appsv1.Deployment{} }, cuts{2: templateCuts}},
	kinds.ReplicaSet:  {func() message { return &appsv1.ReplicaSet{} }, cuts{2: templateCuts}},
	kinds.StatefulSet: {func() message { return &appsv1.StatefulSet{} }, cuts{2: templateCuts}},
	kinds.HPA:         {func() message { return &autoscalingv2.HorizontalPodAutoscaler{} }, cuts{1: withoutOwners}},
	kinds.PodMetrics:  {func() message { return &metricsv1.PodMetrics{} }, nil},
	kinds.Event:       {func() message { return &corev1.Event{} }, cuts{1: withoutOwners}},
	// Field 8 of a node's status lists its images.
	kinds.Node: {func() message { return &corev1.Node{} }, cuts{1: withoutOwners, 3: {8: nil}}},
}

func decodeWire(kind kinds.Kind, item []byte, scratch *[]byte) (message, error) {
	object := wireKinds[kind].empty()
	var err error
	if *scratch, err = cut((*scratch)[:0], item, wireKinds[kind].cuts); err != nil {
		return object, err
	}
	return object, object.Unmarshal(*scratch)
}

// fields calls visit with each field of a message: all its bytes, and its content if it is length-delimited.
func fields(data []byte, visit func(number protowire.Number, whole, content []byte) error) error {
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return protowire.ParseError(size)
		}
		var content []byte
		if kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(data[protowire.SizeTag(number):])
		}
		if err := visit(number, data[:size], content); err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}

// cut appends a message to out, less the fields that are named.
func cut(out, data []byte, drop cuts) ([]byte, error) {
	err := fields(data, func(number protowire.Number, whole, content []byte) (err error) {
		inner, named := drop[number]
		if !named {
			out = append(out, whole...)
		} else if inner != nil {
			out = protowire.AppendTag(out, number, protowire.BytesType)
			start := len(out)
			out, err = cut(out, content, inner)
			var length [binaryMaxVarint]byte
			out = slices.Insert(out, start, protowire.AppendVarint(length[:0], uint64(len(out)-start))...)
		}
		return err
	})
	return out, err
}

const binaryMaxVarint = 10

// page is one answer to a list request, split into its items.
type page struct {
	items    [][]byte
	next     string
	protobuf bool
}

// splitPage reads protobuf or JSON: the server chooses, and a metrics adapter may know only JSON.
func splitPage(body []byte) (page, error) {
	envelope, protobuf := bytes.CutPrefix(body, []byte("k8s\x00"))
	result := page{protobuf: protobuf}
	if !protobuf {
		var list struct {
			Metadata metav1.ListMeta
			Items    []json.RawMessage
		}
		err := json.Unmarshal(body, &list)
		for _, item := range list.Items {
			result.items = append(result.items, item)
		}
		result.next = list.Metadata.Continue
		return result, err
	}
	// Field 2 of the envelope is the list, whose field 1 is its metadata and field 2 its items.
	err := fields(envelope, func(number protowire.Number, _, list []byte) error {
		if number != 2 {
			return nil
		}
		return fields(list, func(number protowire.Number, _, content []byte) error {
			if number == 2 {
				result.items = append(result.items, content)
				return nil
			}
			var meta metav1.ListMeta
			err := meta.Unmarshal(content)
			result.next = meta.Continue
			return err
		})
	})
	return result, err
}
