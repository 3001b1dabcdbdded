package scenarios

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/autoscale-explain/kubectl-autoscale-explain/test/scenarios/scene"
)

// dumpTime is the clock of every dump. Scripts that spell out a time rely on it.
var dumpTime = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)

// script is one file under testdata.
type script struct {
	path     string
	commands string
	scenes   map[string]*placedScene
}

// placedScene is a scene with a namespace of its own.
type placedScene struct {
	scene.Scene
	namespace string
	// rescaled is set once the real controller has changed the replicas.
	rescaled bool
}

func (s *placedScene) hasHPA() bool {
	return slices.ContainsFunc(s.Scene, func(w scene.Workload) bool { return w.HPA != nil })
}

func loadScripts(t *testing.T) []script {
	paths, err := filepath.Glob("testdata/*/*.txtar")
	must(t, err)
	var scripts []script
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		must(t, err)
		loaded := script{path: path, commands: string(archive.Comment), scenes: map[string]*placedScene{}}
		for _, file := range archive.Files {
			name, isScene := strings.CutSuffix(file.Name, ".scene")
			if !isScene {
				continue
			}
			parsed, err := scene.Parse(file.Data)
			if err != nil {
				t.Fatalf("%s: %s: %v", path, file.Name, err)
			}
			loaded.scenes[name] = &placedScene{Scene: parsed, namespace: namespaceFor(filepath.Base(path) + name)}
		}
		scripts = append(scripts, loaded)
	}
	return scripts
}

// namespaceFor makes a name without words or digits, which a script could find in the report.
func namespaceFor(key string) string {
	sum := sha256.Sum256([]byte(key))
	letters := sum[:6]
	for i := range letters {
		letters[i] = 'a' + letters[i]%26
	}
	return string(letters)
}

// stage is one way to put scenes before the plugin.
type stage struct {
	launch launcher
	// plays reports whether a scene command applies here. If not, the lines up to the next are passed over.
	plays func(s *placedScene, wantRescaled bool) bool
	// source prepares the scene, and returns the arguments that make the plugin read it.
	source func(s *placedScene, dir string) ([]string, error)
}

// perform runs those of the scripts that have something to do on this stage.
func (st stage) perform(t *testing.T, scripts []script) {
	byName := map[string]script{}
	var paths []string
	for _, s := range scripts {
		if st.takesPart(s) {
			byName["script-"+strings.TrimSuffix(filepath.Base(s.path), ".txtar")] = s
			paths = append(paths, s.path)
		}
	}
	if len(paths) == 0 || len(paths) != len(byName) {
		t.Fatalf("got %d scripts with %d names, want some, each with a name of its own", len(paths), len(byName))
	}
	testscript.Run(t, testscript.Params{
		Files: paths,
		Cmds:  scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Values[performanceKey{}] = &performance{
				ctx: t.Context(), stage: st, dir: env.WorkDir, script: byName[filepath.Base(env.WorkDir)],
			}
			return nil
		},
	})
}

func (st stage) takesPart(s script) bool {
	for line := range strings.Lines(s.commands) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "scene" {
			// An unknown scene takes part, so that the script reports it.
			if placed := s.scenes[words[len(words)-1]]; placed == nil || st.plays(placed, words[1] == "-rescaled") {
				return true
			}
		}
	}
	return false
}

func TestScriptsOnDumps(t *testing.T) {
	stage{
		launch: offline,
		plays:  func(_ *placedScene, wantRescaled bool) bool { return !wantRescaled },
		source: writeDump,
	}.perform(t, loadScripts(t))
}

func writeDump(s *placedScene, dir string) ([]string, error) {
	world, err := s.Expand(s.namespace, dumpTime)
	if err != nil {
		return nil, err
	}
	dump, err := world.Dump()
	if err != nil {
		return nil, err
	}
	return []string{"-f", "dump.yaml", "--kubernetes-version", "1.34"}, os.WriteFile(filepath.Join(dir, "dump.yaml"), dump, 0o600)
}

func TestEveryFindingHasAScript(t *testing.T) {
	list, err := launcher(offline).output(t.Context(), "", "findings")
	must(t, err)
	_, rows, _ := strings.Cut(list, "\n") // The first line is the heading.
	commandsOf := map[string]string{}
	for _, s := range loadScripts(t) {
		if slices.Contains([]string{"hpa", "vpa", "both"}, filepath.Base(filepath.Dir(s.path))) {
			commandsOf[strings.TrimSuffix(filepath.Base(s.path), ".txtar")] = s.commands
		}
	}
	for line := range strings.Lines(rows) {
		id, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !asserts(commandsOf[id], id, "has", "leads") || !asserts(commandsOf[id], id, "lacks") {
			t.Errorf("%s.txtar must have a scene with that finding and one without", id)
		}
		delete(commandsOf, id)
	}
	for id := range commandsOf {
		t.Errorf("%s has a script, but is not listed as a finding", id)
	}
}

// asserts reports whether a line of the script applies one of the commands to the id.
func asserts(commands, id string, names ...string) bool {
	for line := range strings.Lines(commands) {
		words := strings.Fields(strings.ReplaceAll(line, ":", " "))
		if len(words) > 0 && slices.Contains(names, words[0]) && slices.Contains(words, id) {
			return true
		}
	}
	return false
}
