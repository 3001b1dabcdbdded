package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const (
	pluginName = "kubectl-autoscale_explain"
	helperName = "kubectl_complete-autoscale_explain"
	tag        = "v1.2.3"
)

// needs skips the test unless it may build, and these programs are there.
func needs(t *testing.T, programs ...string) {
	t.Helper()
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("builds the plugin and runs shell scripts")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns what a command, which must succeed, printed on both streams.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return strings.TrimSpace(string(output))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

// clone commits the working tree to a new repository, and returns an untagged clone of that.
func clone(t *testing.T) string {
	t.Helper()
	needs(t, "git")
	// Neither the developer's settings nor the variables of a git hook may reach these repositories.
	for _, name := range strings.Fields(run(t, "", "git", "rev-parse", "--local-env-vars")) {
		t.Setenv(name, "")
		must(t, os.Unsetenv(name))
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")

	root, err := filepath.Abs("../..")
	must(t, err)
	origin := t.TempDir()
	git := func(args ...string) string {
		return run(t, root, "git", append([]string{"--git-dir", origin, "--work-tree", root}, args...)...)
	}
	run(t, origin, "git", "init", "--bare")
	git("add", "--all")
	git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--message", "Test")
	// The go command reuses a test's result until a file that the test itself touched has changed.
	for name := range strings.SplitSeq(git("ls-files", "-z"), "\x00") {
		_, err := os.Stat(filepath.Join(root, name))
		must(t, err)
	}

	dir := filepath.Join(t.TempDir(), "a clone")
	run(t, "", "git", "clone", "file://"+origin, dir)
	return dir
}

// pseudoVersion is what the go command calls the commit of an untagged clone.
func pseudoVersion(t *testing.T, checkout string) string {
	t.Helper()
	t.Setenv("TZ", "UTC")
	return run(t, checkout, "git", "log", "-1", "--abbrev=12", "--date=format-local:%Y%m%d%H%M%S", "--format=v0.0.0-%cd-%h")
}

func wantVersion(t *testing.T, dir, want string) {
	t.Helper()
	if got := run(t, "", filepath.Join(dir, pluginName), "version"); got != "autoscale-explain "+want {
		t.Errorf("version printed %q, want %s", got, want)
	}
}
