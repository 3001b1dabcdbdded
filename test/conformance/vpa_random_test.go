package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpav1 "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

func TestRandomVPAs(t *testing.T) {
	t.Parallel()
	for _, run := range vpaRuns {
		t.Run(run.name, func(t *testing.T) {
			t.Parallel()
			cluster := testcluster.New(t, testcluster.Options{})
			must(t, cluster.InstallVPA())
			must(t, cluster.Create(t.Context(), roomyNode()))
			var cases []*vpaCase
			for i := range vpaCasesPerRun {
				name := fmt.Sprintf("case%03d", i)
				cases = append(cases, newVPACase(newDice(t, name), run, name))
			}
			predict := func() map[string]vpaEntry {
				return byName(t, explain(t, cluster, run.pluginArgs()...).VPAs, len(cases))
			}

			createForEach(t, cluster, cases, (*vpaCase).objectsForRecommender)
			fromCheckpoints := predict()
			recommend(t, cluster, run, cases)

			// The webhook starts after the pods exist, or it would undo the placing of their requests.
			createForEach(t, cluster, cases, (*vpaCase).objectsForUpdater)
			_, err := cluster.StartAdmissionController(t.Context(), run.args("--", run.admission...)...)
			must(t, err)
			fromStatus := predict()
			admissions := admitNextPods(t, cluster, cases)
			updated := firstUpdaterLoop(t, cluster, run)

			agreed, reached := 0, tally{}
			for _, c := range cases {
				name := c.vpa.Name
				var found differences
				found.recommendation("checkpoints", fromCheckpoints[name], c)
				found.recommendation("the status", fromStatus[name], c)
				found.newPod(fromStatus[name], admissions[name])
				found.updates(fromStatus[name], updated[c.vpa.Namespace])
				c.noteOutcome(admissions[name], updated[c.vpa.Namespace])
				if len(found) > 0 {
					t.Errorf("%s:\n%s\nplugin: %s\ncase: %v", name,
						strings.Join(found, "\n"), fromStatus[name].Summary, c.corners)
				} else {
					agreed++
				}
				reached.add(c.corners)
			}
			t.Logf("%d of %d agree", agreed, len(cases))
			reached.require(t, slices.Concat(commonVPACorners, run.corners)...)
		})
	}
}

func roomyNode() *corev1.Node {
	room := corev1.ResourceList{
		cpu: amount(cpu, 1e8), memory: amount(memory, 1<<48), corev1.ResourcePods: amount(corev1.ResourcePods, 1000),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName}, Status: corev1.NodeStatus{Capacity: room, Allocatable: room},
	}
}

func createForEach(t *testing.T, cluster *testcluster.Cluster, cases []*vpaCase, objects func(*vpaCase) []client.Object) {
	t.Helper()
	var groups [][]client.Object
	for _, c := range cases {
		groups = append(groups, objects(c))
	}
	must(t, cluster.CreateGroups(t.Context(), groups))
}

// recommend runs the real recommender until every VPA has a status. With no samples to add, that is
// exactly what the checkpoints imply.
func recommend(t *testing.T, cluster *testcluster.Cluster, run vpaRun, cases []*vpaCase) {
	t.Helper()
	recommender, err := cluster.StartRecommender(run.args("--", run.recommender...)...)
	must(t, err)
	defer recommender.Stop()
	for _, c := range cases {
		must(t, recommender.Await(t.Context(), "a recommendation for "+c.vpa.Name, func() (bool, error) {
			var stored vpav1.VerticalPodAutoscaler
			err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(c.vpa), &stored)
			c.vpa.Status = stored.Status
			return stored.Status.Recommendation != nil, err
		}))
	}
}

func admitNextPods(t *testing.T, cluster *testcluster.Cluster, cases []*vpaCase) map[string]admission {
	t.Helper()
	admissions := map[string]admission{}
	for _, c := range cases {
		pod := c.nextPod()
		err := cluster.Client.Create(t.Context(), pod, client.DryRunAll)
		if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
			must(t, err)
		}
		admissions[c.vpa.Name] = admission{pod: pod, refusal: err}
	}
	return admissions
}
