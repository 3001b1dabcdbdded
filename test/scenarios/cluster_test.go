package scenarios

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// controllerFlags are the settings of every scene, as flags of the controller or of the plugin.
// With the usual window, a new controller would hold every scale-down for five minutes. The long
// initialization period keeps a young pod young however slowly the test runs.
func controllerFlags(prefix string) []string {
	return []string{prefix + "downscale-stabilization=0s", prefix + "cpu-initialization-period=30m"}
}

func (s *placedScene) playsOnCluster() bool { return s.hasHPA() && s.FilesOnly() == "" }

// TestScriptsOnTheRealController plays each scene before the controller has seen it, and again with
// the status that the controller wrote. A scene that was rescaled in between is no longer the one
// that its script describes, but the plugin must have foreseen the rescale.
func TestScriptsOnTheRealController(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Options{})
	scripts := loadScripts(t)
	var scenes []*placedScene
	for _, s := range scripts {
		for _, placed := range s.scenes {
			if placed.playsOnCluster() {
				scenes = append(scenes, placed)
			}
		}
	}
	createScenes(t, cluster, scenes)
	live := stage{
		launch: cluster.ExplainCommand,
		plays:  func(s *placedScene, wantRescaled bool) bool { return s.playsOnCluster() && s.rescaled == wantRescaled },
		source: func(*placedScene, string) ([]string, error) { return nil, nil },
	}

	foreseen := explainAll(t, live.launch)
	t.Run("before its first pass", func(t *testing.T) { live.perform(t, scripts) })

	firstRescale, atRest := runController(t, cluster)
	origin := map[string]string{}
	for _, s := range scripts {
		for name, placed := range s.scenes {
			origin[placed.namespace] = s.path + ", " + name
			for key := range firstRescale {
				placed.rescaled = placed.rescaled || key.Namespace == placed.namespace
			}
			if strings.Contains(s.commands, "scene -rescaled "+name+"\n") && !placed.rescaled {
				t.Errorf("%s: the controller did not rescale it", origin[placed.namespace])
			}
		}
	}
	t.Run("decisions agree", func(t *testing.T) {
		explained := explainAll(t, live.launch)
		for key, status := range atRest {
			first, rescaled := firstRescale[key]
			if !rescaled {
				first = status
			}
			if diff := cmp.Diff(decisionIn(first), foreseen[key]); diff != "" {
				t.Errorf("%s: first pass (-controller +plugin):\n%s", origin[key.Namespace], diff)
			}
			if diff := cmp.Diff(decisionIn(status), explained[key]); diff != "" {
				t.Errorf("%s: at rest (-controller +plugin):\n%s", origin[key.Namespace], diff)
			}
		}
		t.Logf("compared %d HPAs, of which %d were rescaled", len(atRest), len(firstRescale))
	})
	t.Run("at rest", func(t *testing.T) { live.perform(t, scripts) })
}

// decision is what the plugin and the controller must agree on.
type decision struct {
	Failed   bool
	Replicas int32
	// Utilization maps a metric's index to its percentage, where it has one.
	Utilization map[int]int32
}

func explainAll(t *testing.T, launch launcher) map[types.NamespacedName]decision {
	text, err := launch.output(t.Context(), "", append(controllerFlags("--"), "hpa", "-A", "-o", "json")...)
	must(t, err)
	var report struct {
		HPAs []entry `json:"hpas"`
	}
	must(t, json.Unmarshal([]byte(text), &report))
	decisions := map[types.NamespacedName]decision{}
	for _, hpa := range report.HPAs {
		d := decision{Failed: hpa.DesiredReplicas == nil, Utilization: map[int]int32{}}
		if !d.Failed {
			d.Replicas = *hpa.DesiredReplicas
		}
		for i, metric := range hpa.Metrics {
			if metric.Utilization != nil {
				d.Utilization[i] = *metric.Utilization
			}
		}
		decisions[types.NamespacedName{Namespace: hpa.Namespace, Name: hpa.Name}] = d
	}
	return decisions
}

func decisionIn(status hpaStatus) decision {
	d := decision{Utilization: map[int]int32{}}
	for _, condition := range status.Conditions {
		if condition.Type != autoscalingv2.ScalingLimited && condition.Status == corev1.ConditionFalse && condition.Reason != "ScalingDisabled" {
			d.Failed = true
		}
	}
	if !d.Failed {
		d.Replicas = status.DesiredReplicas
	}
	for i, metric := range status.CurrentMetrics {
		var current autoscalingv2.MetricValueStatus
		switch {
		case metric.Resource != nil:
			current = metric.Resource.Current
		case metric.ContainerResource != nil:
			current = metric.ContainerResource.Current
		}
		if current.AverageUtilization != nil {
			d.Utilization[i] = *current.AverageUtilization
		}
	}
	return d
}
