package controllerflags

import (
	"fmt"
	"testing"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
)

func TestKnownKeepsOnlyWhatMatters(t *testing.T) {
	for name, test := range map[string]struct {
		role snapshot.Role
		line []string
		want string
	}{
		"every spelling": {
			snapshot.Recommender,
			[]string{"/recommender", "--v", "4", "--recommendation_margin_fraction=0.05", "--password", "hunter2", "--humanize-memory", "--round-cpu-millicores", "50"},
			"[{recommendation-margin-fraction 0.05} {humanize-memory true} {round-cpu-millicores 50}]",
		},
		"a value that is none of ours": {snapshot.Updater, []string{"--min-replicas=$(SECRET)", "-v=2", "--eviction-tolerance"}, "[]"},
		"a shell script": {
			snapshot.ControllerManager,
			[]string{"sh", "-c", "exec kube-controller-manager --horizontal-pod-autoscaler-tolerance=0.2 --feature-gates=Other=true,HPAScaleToZero=true 2>&1"},
			"[{horizontal-pod-autoscaler-tolerance 0.2} {feature-gates HPAScaleToZero=true}]",
		},
	} {
		if got := fmt.Sprint(Known(test.role, test.line)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
