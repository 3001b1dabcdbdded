package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// report restates the documented JSON instead of importing the plugin's types, so that renaming a
// field breaks these tests as it would break a user's script.
type report struct {
	HPAs []hpaEntry `json:"hpas"`
	VPAs []vpaEntry `json:"vpas"`
}

type entry struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	Summary   string    `json:"summary"`
	Findings  []finding `json:"findings"`
}

type finding struct {
	ID string `json:"id"`
}

type hpaEntry struct {
	entry
	CurrentReplicas  *int32 `json:"currentReplicas"`
	ProposedReplicas *int32 `json:"proposedReplicas"`
	DesiredReplicas  *int32 `json:"desiredReplicas"`
	Metrics          []struct {
		Utilization *int32 `json:"utilization"`
	} `json:"metrics"`
}

type vpaEntry struct {
	entry
	Containers []containerEntry `json:"containers"`
	Pods       []struct {
		Name   string `json:"name"`
		Update string `json:"update"`
	} `json:"pods"`
}

type containerEntry struct {
	Name           string                      `json:"name"`
	UncappedTarget corev1.ResourceList         `json:"uncappedTarget"`
	Target         corev1.ResourceList         `json:"target"`
	LowerBound     corev1.ResourceList         `json:"lowerBound"`
	UpperBound     corev1.ResourceList         `json:"upperBound"`
	NewPod         corev1.ResourceRequirements `json:"newPod"`
}

func (e entry) name() string { return e.Name }

func (e entry) has(findingID string) bool { return slices.Contains(e.Findings, finding{findingID}) }

func explain(t *testing.T, cluster *testcluster.Cluster, args ...string) report {
	t.Helper()
	result, err := cluster.Explain(t.Context(), append(slices.Clip(args), "-o", "json")...)
	must(t, err)
	if result.ExitCode != 0 {
		t.Fatalf("kubectl autoscale-explain %q: exit status %d\n%s", args, result.ExitCode, result.Stderr)
	}
	var parsed report
	must(t, json.Unmarshal([]byte(result.Stdout), &parsed))
	return parsed
}

func explainHPA(t *testing.T, cluster *testcluster.Cluster, namespace, name string) hpaEntry {
	t.Helper()
	return byName(t, explain(t, cluster, "hpa", name, "-n", namespace).HPAs, 1)[name]
}

// byName indexes entries whose names are unique across namespaces, and requires one for each case.
func byName[Entry interface{ name() string }](t *testing.T, entries []Entry, want int) map[string]Entry {
	t.Helper()
	index := map[string]Entry{}
	for _, e := range entries {
		index[e.name()] = e
	}
	if len(entries) != want || len(index) != want {
		t.Fatalf("the report has %d entries under %d names, want %d", len(entries), len(index), want)
	}
	return index
}

// show writes a nullable number as the JSON does, which also makes two of them easy to compare.
func show(number *int32) string {
	if number == nil {
		return "null"
	}
	return strconv.Itoa(int(*number))
}

// differences lists where a prediction and the real components disagree.
type differences []string

func (d *differences) addf(format string, args ...any) { *d = append(*d, fmt.Sprintf(format, args...)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
