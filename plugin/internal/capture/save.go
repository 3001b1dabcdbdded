package capture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/internal/kinds"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/intake"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/untrusted"
)

// format is the version of the saved file. A change that an older release would misread
// needs a new one, and a migration from this one.
const format = 1

const recordKind = "Capture"

// Subjects are the autoscalers that a file was saved for. It may hold others, as their neighbours.
type Subjects struct {
	HPAs []Name `json:"hpas,omitempty"`
	VPAs []Name `json:"vpas,omitempty"`
	// Workload is set if the question was about one.
	Workload *Name `json:"workload,omitempty"`
}

// Name is a namespaced name as the file spells it.
type Name struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// record is the one item of a saved file that is no Kubernetes object.
type record struct {
	metav1.TypeMeta `json:",inline"`
	Format          int      `json:"format"`
	PluginVersion   string   `json:"pluginVersion,omitempty"`
	Subjects        Subjects `json:"subjects"`
	snapshot.Record `json:",inline"`
}

var errRecord = errors.New("cannot use this saved file")

func (l *loader) takeRecord(raw json.RawMessage) error {
	var head struct {
		APIVersion string
		Format     json.Number
	}
	// The rest of a newer file may have any shape, so the version is read on its own.
	if err := json.Unmarshal(raw, &head); err != nil || head.APIVersion != report.APIVersion || head.Format.String() != strconv.Itoa(format) {
		return fmt.Errorf("%w: it is in format %s of %s, newer than format %d, which this release reads; upgrade the plugin", errRecord, head.Format, head.APIVersion, format)
	}
	var read record
	if err := intake.CheckQuantities(raw); err != nil {
		return fmt.Errorf("%w: %w", errRecord, err)
	}
	if err := json.Unmarshal(raw, &read); err != nil {
		return fmt.Errorf("%w: its Capture record is malformed (%s); save it again", errRecord, syntaxError(err))
	}
	if l.record != nil && !reflect.DeepEqual(l.record, &read) {
		return fmt.Errorf("%w together with another: each has its own clock, so give one at a time", errRecord)
	}
	l.record = &read
	return nil
}

// Encode writes a snapshot as a JSON List of ordinary objects, led by the record. It
// leaves out the namespaces that none of the subjects is in.
func Encode(s *snapshot.Snapshot, subjects Subjects, pluginVersion string) ([]byte, error) {
	namespaces := sets.New("")
	for _, name := range slices.Concat(subjects.HPAs, subjects.VPAs) {
		namespaces.Insert(name.Namespace)
	}
	if subjects.Workload != nil {
		namespaces.Insert(subjects.Workload.Namespace)
	}
	head := record{TypeMeta: metav1.TypeMeta{APIVersion: report.APIVersion, Kind: recordKind}, Format: format, PluginVersion: pluginVersion, Subjects: subjects, Record: s.Record}
	first, err := json.Marshal(head)
	if err != nil {
		return nil, err
	}
	items, wanted := []json.RawMessage{first}, referred(s)
	for _, object := range Objects(s) {
		workload, isWorkload := object.(*snapshot.Workload)
		_, isLease := object.(*coordinationv1.Lease)
		elsewhere := !namespaces.Has(object.GetNamespace()) && !isLease && (!isWorkload || workload.Kind != kinds.DaemonSet.Name)
		if elsewhere || isWorkload && !wanted(workload) {
			continue
		}
		item, err := ordinary(object)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return json.Marshal(struct {
		metav1.TypeMeta `json:",inline"`
		Items           []json.RawMessage `json:"items"`
	}{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, items})
}

// referred tells workloads from the other custom resources of a dump, which look the same on the way in.
func referred(s *snapshot.Snapshot) func(*snapshot.Workload) bool {
	named := sets.New(kinds.Rollout.Name)
	for _, object := range Objects(s) {
		for _, owner := range object.GetOwnerReferences() {
			named.Insert(owner.Kind)
		}
	}
	for _, autoscaler := range s.HPAs {
		named.Insert(autoscaler.Spec.ScaleTargetRef.Kind)
	}
	for _, autoscaler := range s.VPAs {
		named.Insert(ptr.Deref(autoscaler.Spec.TargetRef, autoscalingv1.CrossVersionObjectReference{}).Kind)
	}
	return func(w *snapshot.Workload) bool {
		_, builtIn := kinds.Named(w.Kind)
		return builtIn || named.Has(w.Kind)
	}
}

// Objects lists all the objects of a snapshot.
func Objects(s *snapshot.Snapshot) []metav1.Object {
	return slices.Concat(each(s.HPAs), each(s.VPAs), each(s.ScaledObjects), each(s.Workloads), each(s.Scales), each(s.Pods), each(s.PodMetrics),
		each(s.Checkpoints), each(s.Events), each(s.LimitRanges), each(s.Quotas), each(s.Budgets), each(s.Leases), each(s.Nodes))
}

func each[T metav1.Object](list []T) []metav1.Object {
	all := make([]metav1.Object, len(list))
	for i, object := range list {
		all[i] = object
	}
	return all
}

// ordinary encodes an object with each field where its kind has it, and without the
// empty fields that Go's types cannot leave out.
func ordinary(object metav1.Object) (json.RawMessage, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	var tree unstructured.Unstructured
	if err := tree.UnmarshalJSON(raw); err != nil {
		return nil, err
	}
	move := func(from []string, to ...string) {
		if value, found, _ := unstructured.NestedFieldNoCopy(tree.Object, from...); found {
			unstructured.RemoveNestedField(tree.Object, from...)
			err = cmp.Or(err, unstructured.SetNestedField(tree.Object, value, to...))
		}
	}
	switch o := object.(type) {
	case *corev1.Node:
		unstructured.RemoveNestedField(tree.Object, "status", "nodeInfo")
		unstructured.RemoveNestedField(tree.Object, "status", "daemonEndpoints")
	case *snapshot.Workload:
		if o.Kind == kinds.CronJob.Name {
			unstructured.RemoveNestedField(tree.Object, "spec", "selector")
			move([]string{"spec", "template"}, "spec", "jobTemplate", "spec", "template")
		} else if intake.HasPlainSelector(o.Kind) {
			move([]string{"spec", "selector", "matchLabels"}, "spec", "selector")
		}
	case *snapshot.VPA:
		policies, _, _ := unstructured.NestedFieldNoCopy(tree.Object, "spec", "resourcePolicy", "containerPolicies")
		for index, ratio := range o.MemoryPerCPU {
			policies.([]any)[index].(map[string]any)["memoryPerCPU"] = ratio.String()
		}
	default:
		return raw, nil
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(tree.Object)
}

// Write saves what Encode gave, as YAML unless the name ends in .json. The file appears
// whole or not at all.
func Write(name string, encoded []byte) error {
	var content bytes.Buffer
	var err error
	if strings.EqualFold(filepath.Ext(name), ".json") {
		err = json.Indent(&content, append(encoded, '\n'), "", "  ")
	} else if encoded, err = yaml.JSONToYAML(untrusted.Document(encoded)); err == nil {
		content.Write(encoded)
	}
	if info, missing := os.Stat(name); missing == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot save to %s: it is not a regular file; give --save a file name", name)
	}
	if err == nil {
		err = atomic.WriteFile(name, bytes.NewReader(untrusted.Document(content.Bytes())))
	}
	if err != nil {
		return fmt.Errorf("cannot save to %s: %w", name, err)
	}
	return nil
}
