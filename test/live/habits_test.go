package live

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	credentialv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

// complete returns what kubectl offers for the last word, with the plugin linked as its own helper.
func complete(t *testing.T, user testcluster.User, words ...string) []string {
	t.Helper()
	plugin, err := testcluster.PluginPath()
	must(t, err)
	helpers := t.TempDir()
	must(t, os.Symlink(plugin, filepath.Join(helpers, "kubectl_complete-autoscale_explain")))
	cmd := user.KubectlCommand(guarded(t), append([]string{"__complete", "autoscale-explain"}, words...)...)
	cmd.Env, err = user.Env()
	must(t, err)
	for i, variable := range cmd.Env {
		if strings.HasPrefix(variable, "PATH=") {
			cmd.Env[i] = strings.Replace(variable, "=", "="+helpers+string(os.PathListSeparator), 1)
		}
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	must(t, err)
	// These lines are kubectl's own, and the shells' scripts discard it.
	for line := range strings.Lines(stderr.String()) {
		if !strings.HasPrefix(line, "Completion ended with directive") && !strings.HasPrefix(line, "[Debug] ") {
			t.Errorf("completing %q says: %s", words, line)
		}
	}
	var offered []string
	for line := range strings.Lines(string(stdout)) {
		if word, _, _ := strings.Cut(strings.TrimSpace(line), "\t"); !strings.HasPrefix(word, ":") {
			offered = append(offered, word)
		}
	}
	slices.Sort(offered)
	return offered
}

func TestCompletion(t *testing.T) {
	cluster := sharedCluster(t)
	// The last word is the one to complete, and is empty after a space.
	for line, want := range map[string]string{
		"w":                              "workload",
		"hpa --what":                     "--what-if --what-if-file",
		"hpa -n bazaar ":                 "basket checkout courier ledger warehouse",
		"-n bazaar hpa c":                "checkout courier",
		"hpa -n bazaar checkout c":       "courier",
		"vpa --namespace=bazaar ":        "checkout",
		"workload dep":                   "deployment/",
		"workload -n bazaar deploy/b":    "deploy/basket",
		"workload -n bazaar rollout ":    "courier",
		"hpa -n fleet-":                  "fleet-large fleet-queues fleet-small",
		"hpa --context ":                 testcluster.ContextName,
		"hpa -o j":                       "jira json jsonpath=",
		"hpa --fail-on ":                 "error warning",
		"hpa --what-if m":                "max-replicas= min-replicas=",
		"vpa --what-if max-":             "max-allowed.cpu= max-allowed.memory=",
		"findings succeeded":             "succeeded-pods-counted",
		"hpa -n no-such-namespace check": "",
	} {
		same(t, line, want, strings.Join(complete(t, cluster.User, strings.Split(line, " ")...), " "))
	}
	contains(t, strings.Join(complete(t, cluster.User, ""), " "), "hpa", "vpa", "workload", "max-allowed", "findings", "completion", "version")
}

func TestCompletionIsSilentWhenTheClusterIsAway(t *testing.T) {
	proxy := startProxy(t, sharedCluster(t))
	away, _ := awayKubeconfig(t, proxy.User)
	same(t, "names from a closed port", nil, complete(t, proxy.User, "hpa", away, "-n", "bazaar", ""))
	same(t, "formats", []string{"wide"}, complete(t, proxy.User, "hpa", away, "-o", "w"))
	proxy.SetHook(stall)
	same(t, "names from a stalled server", nil, complete(t, proxy.User, "hpa", "--request-timeout=10m", "-n", "bazaar", ""))
}

func TestAnExecCredentialPlugin(t *testing.T) {
	cluster := sharedCluster(t)
	credential, err := json.Marshal(credentialv1.ExecCredential{
		TypeMeta: metav1.TypeMeta{APIVersion: credentialv1.SchemeGroupVersion.String(), Kind: "ExecCredential"},
		Status:   &credentialv1.ExecCredentialStatus{ClientCertificateData: string(cluster.Config.CertData), ClientKeyData: string(cluster.Config.KeyData)},
	})
	must(t, err)
	directory := t.TempDir()
	answer, calls := filepath.Join(directory, "credential.json"), filepath.Join(directory, "calls")
	must(t, os.WriteFile(answer, credential, 0o600))
	withScript := func(script string) string {
		return editedKubeconfig(t, cluster.User, func(config *clientcmdapi.Config) {
			config.AuthInfos[testcluster.ContextName] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
				APIVersion: credentialv1.SchemeGroupVersion.String(), InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
				Command: "sh", Args: []string{"-c", `echo call >> "$1"; ` + script, answer, calls},
			}}
		})
	}
	same(t, "replicas", counts{3, 3, 3}, countsOf(explainHPA(t, cluster.User, "lighthouse -n harbour", withScript(`cat "$0"`))))
	// Each call may open a browser.
	same(t, "calls of the credential plugin", "call\n", readFile(t, calls))

	// A login may take longer than any side read is given, and is no stall of the cluster.
	patient := explainHPA(t, cluster.User, "lighthouse -n harbour", withScript(`sleep 8; cat "$0"`))
	same(t, "gaps after a slow login", nil, patient.Gaps)
	same(t, "the tolerance after a slow login", "0.15 observed", settingOf(patient.Entry, "tolerance"))

	contains(t, refusal(t, cluster.User, "hpa lighthouse -n harbour", withScript("exit 7")), "credentials", "exit code 7")
}

func TestImpersonation(t *testing.T) {
	cluster := sharedCluster(t)
	applyShipped(t, cluster)
	as := "--as=" + bind(t, cluster, "Role", shippedName, "bazaar")
	same(t, "the tolerance, which that user cannot read", "0.1 assumed", settingOf(explainHPA(t, cluster.User, "basket -n bazaar", as).Entry, "tolerance"))
	contains(t, refusal(t, cluster.User, "hpa lighthouse -n harbour", as), "forbidden")
}

func TestContextChoosesTheNamespaceAndIsNamed(t *testing.T) {
	cluster := sharedCluster(t)
	kubeconfig := editedKubeconfig(t, cluster.User, func(config *clientcmdapi.Config) {
		config.Contexts["coast"] = &clientcmdapi.Context{Cluster: testcluster.ContextName, AuthInfo: testcluster.ContextName, Namespace: "harbour"}
	})
	result := explain(t, cluster.User, "hpa --context coast", kubeconfig)
	same(t, "the context", "coast", result.Source.Context)
	same(t, "the HPA of its namespace", "lighthouse", only(t, result.HPAs).Name)
	contains(t, refusal(t, cluster.User, "hpa --context inland", kubeconfig), "inland")
}
