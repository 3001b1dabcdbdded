package docs_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"testing"

	reflector "github.com/invopop/jsonschema"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/report"
)

const schemaFile = "docs/report.schema.json"

func TestSchemaMatchesTheTypes(t *testing.T) {
	quantity := &reflector.Schema{Ref: "#/$defs/Quantity"}
	// Later releases add fields, so a reader must allow for more than it knows.
	types := reflector.Reflector{Anonymous: true, AllowAdditionalProperties: true, Mapper: func(goType reflect.Type) *reflector.Schema {
		if goType == reflect.TypeFor[resource.Quantity]() || goType == reflect.TypeFor[report.Milli]() {
			return &reflector.Schema{Ref: quantity.Ref}
		}
		return nil
	}}
	if err := types.AddGoComments("github.com/autoscale-explain/kubectl-autoscale-explain", "explain/report"); err != nil {
		t.Fatal(err)
	}
	root, other := types.Reflect(&report.Report{}), types.Reflect(&report.MaxAllowed{})
	maps.Copy(root.Definitions, other.Definitions)
	root.Definitions["Quantity"] = &reflector.Schema{Type: "string", Pattern: `^-?[0-9.]+([numkMGTPE]|[KMGTPE]i|e-?[0-9]+)?$`, Description: "A Kubernetes quantity."}
	for _, kind := range []string{report.Kind, report.MaxAllowedKind} {
		root.Definitions[kind].Properties.Value("kind").Const = kind
		root.Definitions[kind].Properties.Value("apiVersion").Const = report.APIVersion
	}
	root.OneOf, root.Ref = []*reflector.Schema{{Ref: root.Ref}, {Ref: other.Ref}}, ""
	encoded, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	keepCurrent(t, schemaFile, string(encoded)+"\n")
}

func TestReportsObeyTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(document string) error {
		parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
		if err != nil {
			return err
		}
		return schema.Validate(parsed)
	}
	lines := []string{"max-allowed -f examples/capped-vpa.yaml", "workload deploy/web -f examples/both-on-cpu.yaml --what-if request.cpu=2"}
	for _, file := range append(glob(t, "test/scenarios/testdata/incidents/*.yaml"), glob(t, "examples/*.yaml")...) {
		lines = append(lines, "hpa --what-if kubernetes-version=1.23 -f "+file, "vpa --what-if memory-per-cpu=3Gi -f "+file)
	}
	for _, line := range lines {
		if err := validate(output(t, append(strings.Fields(line), "-o", "json")...)); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	good := output(t, "hpa", "-f", "examples/succeeded-pods.yaml", "-o", "json")
	if validate(strings.Replace(good, `"desiredReplicas": 6`, `"desiredReplicas": "6"`, 1)) == nil {
		t.Error("the schema accepts a count that is a string")
	}
}
