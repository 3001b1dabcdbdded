package explain_test

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

func FuzzWhatIf(f *testing.F) {
	for _, seed := range []string{
		"target.cpu=70%", "target.queue=5", "usage.cpu=+30%", "usage.queue=1Ti", "request.cpu.app=0", "replicas=2147483647", "min-replicas=0",
		"kubernetes-version=1.99", "utilization-of=limits", "memory-per-cpu=1n", "max-allowed.memory=1e999999999", "usage.cpu=NaN%", "=",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pair string) {
		s := newScene(3, utilization(50), external(perPod("30"))).pods(3, "400m").queue("90").recommending(size(1000, 1<<30), vpav1.ContainerResourcePolicy{})
		both := []types.NamespacedName{web}
		result, err := explain.Explain(s.Snapshot, explain.Question{HPAs: both, VPAs: both, WhatIf: []string{pair}})
		if err != nil {
			return
		}
		for _, entry := range []report.Entry{result.HPAs[0].Entry, result.HPAs[0].WhatIf.Entry, result.VPAs[0].WhatIf.Entry} {
			if strings.Contains(entry.Summary, "internal error") {
				t.Error(entry.Summary)
			}
		}
		if _, err := json.Marshal(result); err != nil {
			t.Error(err)
		}
	})
}

func TestUsageCanBeSetOutright(t *testing.T) {
	s := newScene(2, utilization(50)).pods(1, "100m").pods(1, "333m")
	for _, pair := range []string{"usage.cpu=750m", "usage.cpu=75%"} {
		result, err := explain.Explain(s.Snapshot, explain.Question{HPAs: []types.NamespacedName{web}, WhatIf: []string{pair}})
		// ceil(75 / 50 x 2) = 3.
		if err != nil || *result.HPAs[0].WhatIf.Metrics[0].Utilization != 75 || *result.HPAs[0].WhatIf.ProposedReplicas != 3 {
			t.Errorf("%s: %v, %+v", pair, err, result)
		}
	}
}
