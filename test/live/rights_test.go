package live

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

const (
	shippedFile = "../../docs/rbac.yaml"
	shippedName = "autoscale-explain"
)

// applyShipped applies the shipped file as its head says, with the Role in bazaar.
func applyShipped(t *testing.T, cluster *testcluster.Cluster) {
	t.Helper()
	// On the server, since several tests may do this at once.
	result, err := cluster.Kubectl(guarded(t), "apply", "--server-side", "-n", "bazaar", "-f", shippedFile)
	if must(t, err); result.ExitCode != 0 {
		t.Fatal(result.Stderr)
	}
}

// bind gives a new user a role, in one namespace or with "" in all, and returns the user's name.
func bind(t *testing.T, cluster *testcluster.Cluster, kind, role, namespace string) string {
	t.Helper()
	name := strings.ToLower(rand.Text())
	meta, to := metav1.ObjectMeta{Name: name, Namespace: namespace}, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: role}
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}}
	var binding client.Object = &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: to, Subjects: subjects}
	if namespace == "" {
		binding = &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: to, Subjects: subjects}
	}
	must(t, cluster.Create(t.Context(), binding))
	must(t, testcluster.Await(guarded(t), "the binding to take effect", func() (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Resource: "limitranges"},
		}}
		err := cluster.Client.Create(t.Context(), review)
		return review.Status.Allowed, err
	}))
	return name
}

func logIn(t *testing.T, cluster *testcluster.Cluster, name string) testcluster.User {
	t.Helper()
	user, err := cluster.AddUser(name)
	must(t, err)
	return user
}

// readable is every resource that matters here, as kubectl names it. RBAC cannot deny, so a
// user who lacks one is given all the others.
var readable = []string{
	"horizontalpodautoscalers.autoscaling", "verticalpodautoscalers.autoscaling.k8s.io", "verticalpodautoscalercheckpoints.autoscaling.k8s.io",
	"deployments.apps", "deployments/scale.apps", "replicasets.apps", "daemonsets.apps", "rollouts.argoproj.io", "rollouts/scale.argoproj.io",
	"pods", "events", "nodes", "namespaces", "limitranges", "resourcequotas", "poddisruptionbudgets.policy", "leases.coordination.k8s.io",
	"pods.metrics.k8s.io", "*.custom.metrics.k8s.io", "*.external.metrics.k8s.io", "scaledobjects.keda.sh", "apiservices.apiregistration.k8s.io",
}

// userWithout lacks the resources that are named, or with a "get " or "list " before one, that verb.
func userWithout(t *testing.T, cluster *testcluster.Cluster, forbidden ...string) testcluster.User {
	t.Helper()
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "partial-"}}
	for _, name := range readable {
		verbs := slices.DeleteFunc([]string{"get", "list"}, func(verb string) bool {
			return slices.Contains(forbidden, name) || slices.Contains(forbidden, verb+" "+name)
		})
		if resource, group, _ := strings.Cut(name, "."); len(verbs) > 0 {
			role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs})
		}
	}
	must(t, cluster.Create(t.Context(), role))
	return logIn(t, cluster, bind(t, cluster, "ClusterRole", role.Name, ""))
}

func TestShippedClusterRoleGivesAnAdministratorsAnswers(t *testing.T) {
	cluster := sharedCluster(t)
	applyShipped(t, cluster)
	user := logIn(t, cluster, bind(t, cluster, "ClusterRole", shippedName, ""))
	for _, line := range []string{"hpa -A", "vpa -A", "hpa checkout ledger courier warehouse -n bazaar", "workload deploy/checkout -n bazaar"} {
		same(t, line, explain(t, cluster.User, line), explain(t, user, line), clockAside)
	}
	const line = "max-allowed -o json"
	same(t, line, decode[report.MaxAllowed](t, output(t, cluster.User, line)), decode[report.MaxAllowed](t, output(t, user, line)), clockAside)
}

func TestShippedRoleGivesTheFullHPAAnswer(t *testing.T) {
	cluster := sharedCluster(t)
	applyShipped(t, cluster)
	user := logIn(t, cluster, bind(t, cluster, "Role", shippedName, "bazaar"))

	// The flags stand in for what an administrator reads in kube-system.
	const told = " -n bazaar --tolerance 0.15 --vpa-flag recommendation-margin-fraction=0.25 --vpa-flag min-replicas=5"
	for _, line := range []string{"hpa checkout", "hpa basket", "hpa ledger", "hpa courier", "hpa checkout basket ledger courier"} {
		same(t, line, explain(t, cluster.User, line+told), explain(t, user, line+told), clockAside, cmpopts.IgnoreFields(report.Entry{}, "Settings"))
	}

	t.Run("kube-system", func(t *testing.T) {
		entry := explainHPA(t, user, "basket -n bazaar")
		same(t, "replicas", counts{6, 6, 6}, countsOf(entry))
		same(t, "the tolerance", "0.1 assumed", settingOf(entry.Entry, "tolerance"))
	})
	t.Run("nodes", func(t *testing.T) {
		full, partial := explainHPA(t, cluster.User, "warehouse"+told), explainHPA(t, user, "warehouse"+told)
		same(t, "the pass", full.Pass, partial.Pass)
		same(t, "findings", findingsOf(full.Entry), findingsOf(partial.Entry))
		contains(t, full.Findings[0].Message, "fits no node")
		lacks(t, "a report without nodes", partial.Findings[0].Message, "fits no node")
	})
	t.Run("other namespaces", func(t *testing.T) {
		contains(t, refusal(t, user, "hpa lighthouse -n harbour"), "forbidden", "horizontalpodautoscalers", "harbour")
		contains(t, refusal(t, user, "hpa -A"), "forbidden", "-n")
	})
}

func settingOf(entry report.Entry, name string) string {
	for _, setting := range entry.Settings {
		if setting.Name == name {
			return setting.Value + " " + string(setting.Basis)
		}
	}
	return ""
}

func TestAForbiddenReadCostsAnHPAOnlyItsOwnLines(t *testing.T) {
	cluster := sharedCluster(t)
	for _, c := range []struct {
		forbidden []string
		hpa       string
		// named is the right that a gap must name. Without it, the report must have no gap.
		named string
		// borrowed are the metrics whose values must come from the controller's status.
		borrowed []string
	}{
		{forbidden: []string{"get horizontalpodautoscalers.autoscaling"}, hpa: "checkout"},
		{forbidden: []string{"list horizontalpodautoscalers.autoscaling"}, hpa: "courier", named: "list on horizontalpodautoscalers"},
		{forbidden: []string{"deployments/scale.apps"}, hpa: "checkout"},
		{forbidden: []string{"list deployments.apps"}, hpa: "basket"},
		{forbidden: []string{"deployments.apps"}, hpa: "basket", named: "deployments.apps"},
		{forbidden: []string{"rollouts.argoproj.io"}, hpa: "courier", named: "rollouts.argoproj.io"},
		{forbidden: []string{"rollouts/scale.argoproj.io"}, hpa: "courier", named: "scale"},
		{forbidden: []string{"deployments.apps", "deployments/scale.apps"}, hpa: "courier"},
		{forbidden: []string{"replicasets.apps"}, hpa: "courier", named: "replicasets.apps"},
		{forbidden: []string{"events"}, hpa: "checkout", named: "events"},
		{forbidden: []string{"nodes"}, hpa: "warehouse", named: "nodes"},
		{forbidden: []string{"pods"}, hpa: "courier", named: "list on pods", borrowed: []string{"cpu"}},
		{forbidden: []string{"pods.metrics.k8s.io"}, hpa: "checkout", named: "pods.metrics.k8s.io", borrowed: []string{"cpu", "memory"}},
		{forbidden: []string{"*.custom.metrics.k8s.io"}, hpa: "checkout", named: "get on *.custom.metrics.k8s.io", borrowed: []string{"purchases", "footfall"}},
		{forbidden: []string{"*.external.metrics.k8s.io"}, hpa: "checkout", named: "list on *.external.metrics.k8s.io", borrowed: []string{"parcels_waiting"}},
		// This one does fail for the controller, and its status says so.
		{forbidden: []string{"*.external.metrics.k8s.io"}, hpa: "ledger", named: "external.metrics.k8s.io"},
	} {
		t.Run(c.hpa+" without "+strings.Join(c.forbidden, " and "), func(t *testing.T) {
			full := explainHPA(t, cluster.User, c.hpa+" -n bazaar")
			partial := explainHPA(t, userWithout(t, cluster, c.forbidden...), c.hpa+" -n bazaar")
			same(t, "replicas", countsOf(full), countsOf(partial))
			same(t, "findings", findingsOf(full.Entry), findingsOf(partial.Entry))
			var borrowed []string
			for _, metric := range partial.Metrics {
				if metric.FromStatus {
					borrowed = append(borrowed, metric.Name)
				}
			}
			same(t, "metrics taken from the status", c.borrowed, borrowed)
			if gaps := gapsOf(t, partial.Entry, "forbidden"); c.named == "" {
				same(t, "gaps", "", gaps)
			} else {
				contains(t, gaps, c.named)
			}
		})
	}
}

func TestAForbiddenTargetIsNotAMissingOne(t *testing.T) {
	cluster := sharedCluster(t)
	entry := explainHPA(t, userWithout(t, cluster, "deployments.apps", "deployments/scale.apps"), "lighthouse -n harbour")
	same(t, "replicas, from the status", counts{3, 3, 3}, countsOf(entry))
	same(t, "severity", report.OK, entry.Severity)
	contains(t, gapsOf(t, entry.Entry, "forbidden"), "deployments")
}

func TestAForbiddenReadCostsAVPAOnlyItsOwnLines(t *testing.T) {
	cluster := sharedCluster(t)
	full := explainVPA(t, cluster.User, "checkout -n bazaar")
	for _, forbidden := range []string{"verticalpodautoscalercheckpoints.autoscaling.k8s.io", "nodes", "events", "pods", "poddisruptionbudgets.policy", "leases.coordination.k8s.io", "resourcequotas"} {
		t.Run(forbidden, func(t *testing.T) {
			partial := explainVPA(t, userWithout(t, cluster, forbidden), "checkout -n bazaar")
			contains(t, gapsOf(t, partial.Entry, "forbidden"), forbidden)
			same(t, "the containers", full.Containers, partial.Containers, cmpopts.IgnoreFields(report.Container{}, "Steps", "History", "Current"))
			for _, finding := range findingsOf(partial.Entry) {
				if !slices.Contains(findingsOf(full.Entry), finding) {
					t.Errorf("%s appears only because a read is forbidden", finding)
				}
			}
		})
	}
}

func TestAllNamespacesFallsBackOnThoseThatAreAllowed(t *testing.T) {
	cluster := sharedCluster(t)
	applyShipped(t, cluster)
	name := bind(t, cluster, "ClusterRole", shippedName, "harbour")
	role := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"list"}}},
	}
	must(t, cluster.Create(t.Context(), role, &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	}))
	user := logIn(t, cluster, name)
	must(t, testcluster.Await(guarded(t), "the right to list namespaces", func() (bool, error) {
		_, err := user.Get(t.Context(), "/api/v1/namespaces")
		return err == nil, nil
	}))
	result := run(t, user, "hpa -A -o json")
	same(t, "replicas", counts{3, 3, 3}, countsOf(only(t, decode[report.Report](t, result.Stdout).HPAs)))
	// Or else the list would pass for the whole cluster's.
	contains(t, result.Stderr, "forbidden", "bazaar")
}
