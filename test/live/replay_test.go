package live

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// entries are a report's entries, byte for byte.
type entries struct{ Workload, HPAs, VPAs json.RawMessage }

func entriesIn(t *testing.T, text string) string {
	t.Helper()
	found := decode[entries](t, text)
	return string(found.Workload) + string(found.HPAs) + string(found.VPAs)
}

func TestAReplayGivesTheLiveEntries(t *testing.T) {
	cluster := sharedCluster(t)
	away, _ := awayKubeconfig(t, cluster.User)
	for _, c := range []struct {
		name, subject, file string
		// live are flags that the replay does without.
		live      string
		forbidden []string
	}{
		{name: "every type of metric", subject: "hpa checkout", file: "saved.yaml"},
		{name: "as JSON", subject: "hpa checkout", file: "saved.json"},
		{name: "a failing metric", subject: "hpa ledger", file: "saved.yaml"},
		{name: "a custom kind", subject: "hpa courier", file: "saved.yaml"},
		{name: "nodes", subject: "hpa warehouse", file: "saved.yaml"},
		{name: "forbidden metrics", subject: "hpa checkout", file: "saved.yaml", forbidden: []string{"*.custom.metrics.k8s.io", "pods.metrics.k8s.io", "events"}},
		{name: "a forbidden target", subject: "hpa basket", file: "saved.yaml", forbidden: []string{"deployments.apps"}},
		{name: "given settings", subject: "hpa basket", file: "saved.yaml", live: "--tolerance 0.25 --kubernetes-version 1.30 --downscale-stabilization 1m"},
		{name: "a namespace", subject: "hpa", file: "saved.yaml"},
		{name: "all namespaces", subject: "hpa -A", file: "saved.yaml"},
		{name: "a VPA", subject: "vpa checkout", file: "saved.yaml"},
		{name: "a VPA with few rights", subject: "vpa checkout", file: "saved.yaml", live: "--vpa-flag min-replicas=1", forbidden: []string{"nodes", "leases.coordination.k8s.io"}},
		{name: "all VPAs", subject: "vpa -A", file: "saved.json"},
		{name: "a workload", subject: "workload deploy/checkout", file: "saved.yaml"},
	} {
		t.Run(c.name, func(t *testing.T) {
			user, saved := cluster.User, filepath.Join(t.TempDir(), c.file)
			if c.forbidden != nil {
				user = userWithout(t, cluster, c.forbidden...)
			}
			live := output(t, user, c.subject+" -n bazaar -o json "+c.live, "--save", saved)
			same(t, "entries", entriesIn(t, live), entriesIn(t, output(t, user, c.subject+" -o json", "-f", saved, away)))
		})
	}
}

func TestWhatIfsWorkOnASavedFile(t *testing.T) {
	cluster := sharedCluster(t)
	saved := filepath.Join(t.TempDir(), "saved.yaml")
	output(t, cluster.User, "hpa -n bazaar --save", saved)
	for line, want := range map[string]int32{
		"basket --what-if succeeded-pods=ignored":      3, // ceil(20% / 50% x 6)
		"checkout --what-if usage.parcels_waiting=180": 6, // 180 / 30
		"checkout --what-if target.purchases=5":        8, // 10 / 5 x 4
		"checkout --what-if target.footfall=80":        5, // 100 / 80 x 4
	} {
		same(t, line, want, countsOf(explainHPA(t, cluster.User, line, "-f", saved).WhatIf).Proposed)
	}

	output(t, cluster.User, "vpa checkout -n bazaar --save", saved)
	raised := explainVPA(t, cluster.User, "--what-if max-allowed.memory=4Gi -f", saved)
	same(t, "the capped target", "1Gi", raised.Containers[0].Target.Memory().String())
	same(t, "the target under a higher cap", "2Gi", raised.WhatIf.Containers[0].Target.Memory().String())
}

func TestMaxAllowedReplays(t *testing.T) {
	cluster := sharedCluster(t)
	saved := filepath.Join(t.TempDir(), "saved.yaml")
	live := decode[report.MaxAllowed](t, output(t, cluster.User, "max-allowed -o json --save", saved))
	same(t, "the result", live, decode[report.MaxAllowed](t, output(t, cluster.User, "max-allowed -o json -f", saved)))
}

// addressOf returns the ways in which a user's server could show.
func addressOf(t *testing.T, user testcluster.User) []string {
	t.Helper()
	server, err := url.Parse(user.Config.Host)
	must(t, err)
	return []string{server.Hostname(), ":" + server.Port()}
}

func TestNoSecretIsShownOrSaved(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	secrets := append(addressOf(t, proxy.User), proxy.Config.BearerToken, secretMark, "last-applied", "GREETING")
	check := func(line, format string) {
		saved := filepath.Join(t.TempDir(), "saved.yaml")
		lacks(t, line+" -o "+format, output(t, proxy.User, line, "--output="+format, "--save", saved), secrets...)
		lacks(t, "the file of "+line, readFile(t, saved), secrets...)
	}
	for _, format := range formats {
		check("hpa checkout ledger courier warehouse -n bazaar", format)
	}
	for _, line := range []string{"workload deploy/checkout -n bazaar", "vpa -A", "max-allowed"} {
		check(line, "wide")
		check(line, "json")
	}

	// The error of a broken connection holds the whole URL.
	proxy.SetHook(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if strings.Contains(r.URL.Path, "metrics.k8s.io") {
			hangUp(w, r, upstream)
		}
		upstream.ServeHTTP(w, r)
	})
	check("hpa checkout -n bazaar", "json")
}
