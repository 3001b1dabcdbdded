package install

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

// TestRelease makes a tagged release of this platform alone, and publishes nothing.
func TestRelease(t *testing.T) {
	needs(t, "goreleaser", "tar")
	checkout := clone(t)
	run(t, checkout, "git", "tag", tag)
	// Only the linker flag may supply the version.
	t.Setenv("GOFLAGS", run(t, checkout, "go", "env", "GOFLAGS")+" -buildvcs=false")
	run(t, checkout, "goreleaser", "release", "--skip=publish,announce", "--config", configForThisPlatform(t, checkout))

	dist, unpacked := filepath.Join(checkout, "dist"), t.TempDir()
	archive := fmt.Sprintf("kubectl-autoscale-explain_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	run(t, unpacked, "tar", "-xzf", filepath.Join(dist, archive))
	wantVersion(t, unpacked, tag)
	if read(t, unpacked, "LICENSE") != read(t, checkout, "LICENSE") {
		t.Error("the archive's licence is not the checkout's")
	}
	t.Setenv("PATH", unpacked)
	if got := run(t, "", helperName, "vers"); !strings.HasPrefix(got, "version") {
		t.Errorf("the archive's completion helper offered %q", got)
	}

	want := manifestSpec{Version: tag, Platforms: []platform{{
		URI:    "https://github.com/autoscale-explain/kubectl-autoscale-explain/releases/download/" + tag + "/" + archive,
		SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, dist, archive)))),
		Bin:    pluginName,
	}}}
	if diff := cmp.Diff(want, readManifest(t, dist)); diff != "" {
		t.Errorf("manifest (-want +got):\n%s", diff)
	}
}

// configForThisPlatform narrows the matrix, which "goreleaser release" has no flag for.
func configForThisPlatform(t *testing.T, checkout string) string {
	t.Helper()
	var config map[string]any
	must(t, yaml.Unmarshal([]byte(read(t, checkout, ".goreleaser.yaml")), &config))
	build := config["builds"].([]any)[0].(map[string]any)
	build["goos"], build["goarch"] = []string{runtime.GOOS}, []string{runtime.GOARCH}
	narrowed, err := yaml.Marshal(config)
	must(t, err)
	path := filepath.Join(t.TempDir(), "goreleaser.yaml")
	must(t, os.WriteFile(path, narrowed, 0o600))
	return path
}
