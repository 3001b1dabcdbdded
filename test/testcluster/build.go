package testcluster

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
)

const (
	pluginName = "kubectl-autoscale_explain"
	vpaModule  = "k8s.io/autoscaler/vertical-pod-autoscaler"
)

// startDir is noted early because tests may change directory before they need a build.
var startDir, _ = os.Getwd()

var moduleRoot = sync.OnceValues(func() (string, error) { return goTool("list", "-m", "-f", "{{.Dir}}") })

// PluginPath returns the plugin under test, which is built once for each process.
func PluginPath() (string, error) {
	if given := os.Getenv(pluginVariable); given != "" {
		return filepath.Abs(given)
	}
	return builtPlugin()
}

var builtPlugin = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	return build(filepath.Join(root, "cmd", pluginName))
})

// dependOnSources looks at every source file. The go command reuses a test's result until a file
// that the test itself touched has changed, and it cannot see what a child process compiled.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case filepath.Ext(name) == ".go" || entry.Name() == "go.mod":
			_, err = os.Stat(name)
		}
		return err
	})
}

// build compiles a main package. The result has a fixed place for each checkout, so that the go
// command can skip linking it again.
func build(pkg string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	checkout := sha256.Sum256([]byte(root))
	program := filepath.Join(cache, fmt.Sprintf("build-%x", checkout[:6]), path.Base(pkg))
	unlock, err := lock(program + ".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	_, err = goTool("build", "-o", program, pkg)
	return program, err
}

func goTool(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = startDir, &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(output)), nil
}
