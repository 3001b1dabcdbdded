package install

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

const manifestName = "autoscale-explain.yaml"

type manifestSpec struct {
	Version   string
	Platforms []platform
}

type platform struct{ URI, SHA256, Bin string }

func readManifest(t *testing.T, dir string) manifestSpec {
	t.Helper()
	var manifest struct{ Spec manifestSpec }
	must(t, yaml.Unmarshal([]byte(read(t, dir, manifestName)), &manifest))
	return manifest.Spec
}

// renderManifest returns the directory of the manifest, and what the script printed.
func renderManifest(t *testing.T, checksums string) (dir, output string, err error) {
	t.Helper()
	needs(t, "sh", "awk")
	dir = t.TempDir()
	script, input := filepath.Join(dir, "krew", "render-manifest"), filepath.Join(dir, "checksums.txt")
	// Copying reads the files, which tells the go command that a cached result depends on them.
	must(t, os.CopyFS(filepath.Dir(script), os.DirFS("../../krew")))
	must(t, os.WriteFile(input, []byte(checksums), 0o600))
	printed, err := exec.CommandContext(t.Context(), script, tag, input, filepath.Join(dir, manifestName)).CombinedOutput()
	return dir, string(printed), err
}

func TestEachPlatformGetsItsOwnChecksum(t *testing.T) {
	want := readManifest(t, "../../krew")
	want.Version = tag
	var checksums string
	for i := range want.Platforms {
		p := &want.Platforms[i]
		p.URI, p.SHA256 = strings.Replace(p.URI, "v0.0.0", tag, 1), strings.Repeat(string(rune('1'+i)), 64)
		checksums = p.SHA256 + "  " + path.Base(p.URI) + "\n" + checksums
	}
	dir, output, err := renderManifest(t, checksums)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if diff := cmp.Diff(want, readManifest(t, dir)); diff != "" {
		t.Errorf("manifest (-want +got):\n%s", diff)
	}
}

func TestChecksumsThatDoNotFitTheManifestAreRefused(t *testing.T) {
	for checksums, want := range map[string]string{
		"":                       "lists no archive",
		"1234  renamed.tar.gz\n": "no platform has the archive renamed.tar.gz",
	} {
		if _, output, err := renderManifest(t, checksums); err == nil || !strings.Contains(output, want) {
			t.Errorf("%q gave %q and %v, want a failure that says %q", checksums, output, err, want)
		}
	}
}
