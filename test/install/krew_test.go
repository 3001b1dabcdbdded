package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/testcluster"
)

func TestInstallLocal(t *testing.T) {
	needs(t, "git")
	cluster := testcluster.New(t, testcluster.Options{})
	createBusyHPA(t, cluster)
	checkout, krewRoot := clone(t), filepath.Join(t.TempDir(), "krew root")
	bin := filepath.Join(krewRoot, "bin")
	t.Setenv("KREW_ROOT", krewRoot)
	script := filepath.Join(checkout, "krew", "install-local")

	output := run(t, t.TempDir(), script)
	version := pseudoVersion(t, checkout)
	wantVersion(t, bin, version)
	store := filepath.Join(krewRoot, "store", "autoscale-explain", version)
	if changes := run(t, checkout, "git", "status", "--porcelain", "--ignored"); changes != "" {
		t.Errorf("the checkout has changed:\n%s", changes)
	}
	if read(t, store, "LICENSE") != read(t, checkout, "LICENSE") {
		t.Error("the installed licence is not the checkout's")
	}

	t.Run("explains a live HPA", func(t *testing.T) {
		report := kubectl(t, cluster, []string{bin}, "autoscale-explain", "hpa", "web", "-n", "shop")
		headline, _, _ := strings.Cut(report, "\n")
		if !regexp.MustCompile(`shop/web\b.*\b3\b`).MatchString(headline) {
			t.Errorf("want shop/web to go to 3 replicas, got:\n%s", report)
		}
	})
	t.Run("completes through the shipped script", func(t *testing.T) {
		// In krew's bin, where the next install has to put up with it.
		must(t, os.Symlink(filepath.Join(store, helperName), filepath.Join(bin, helperName)))
		wantCompletion(t, cluster, bin)
	})

	t.Run("upgrades, and still completes as the caveats say", func(t *testing.T) {
		localBin := followCaveats(t, output)
		run(t, checkout, "git", "tag", tag)
		run(t, t.TempDir(), script)
		wantVersion(t, bin, tag)
		if _, err := os.Stat(store); err == nil {
			t.Errorf("%s was left behind", store)
		}
		wantCompletion(t, cluster, localBin, bin)
	})
	t.Run("installs sources that git does not know", func(t *testing.T) {
		must(t, os.RemoveAll(filepath.Join(checkout, ".git")))
		run(t, filepath.Join(checkout, "krew"), "./install-local")
		wantVersion(t, bin, "devel")
	})
}

// followCaveats runs the command that krew printed, in a new home, and returns its ~/.local/bin.
func followCaveats(t *testing.T, printed string) string {
	t.Helper()
	link := regexp.MustCompile(`ln -s.*`).FindString(printed)
	if link == "" {
		t.Fatalf("the caveats give no command for completion:\n%s", printed)
	}
	home := t.TempDir()
	bin := filepath.Join(home, ".local", "bin")
	must(t, os.MkdirAll(bin, 0o755))
	run(t, home, "env", "HOME="+home, "sh", "-c", link)
	return bin
}
