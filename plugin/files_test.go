package plugin_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/capture"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asJSON(documents string) []string {
	var items []string
	for document := range strings.SplitSeq(documents, "---\n") {
		items = append(items, string(must(yaml.YAMLToJSON([]byte(document)))))
	}
	return items
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		name = filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := hpaManifest + busy
	items, crlf := asJSON(clean), strings.ReplaceAll(clean, "\n", "\r\n")
	array := "[" + strings.Join(items, ",\n") + "]"
	version := func(name, metrics string) string {
		return strings.Replace(hpaManifest, "/v2", "/"+name, 1) + metrics + busy
	}
	want := decoded(t, clean, "hpa", "web").HPAs
	if ptr.Deref(want[0].DesiredReplicas, 0) != 3 {
		t.Fatalf("the clean file: %s", want[0].Summary)
	}
	for name, input := range map[string]string{
		"CRLF":                crlf,
		"a byte-order mark":   "\ufeff" + clean,
		"UTF-16":              must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16 JSON":         must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(array)),
		"a bare array":        array,
		"a list":              `{"apiVersion": "v1", "kind": "List", "items": ` + array + `}`,
		"JSON, one by one":    strings.Join(items, "\n"),
		"JSON between dashes": strings.Join(items, "\n---\n"),
		"comments and gaps":   "# saved by hand\n---\n\n---\n" + clean + "---\n# the end\n",
		"repeated objects":    clean + "---\n" + clean,
		"unrelated kinds":     clean + "---\n{apiVersion: v1, kind: Secret, metadata: {name: web}}\n---\n{apiVersion: example.com/v1, kind: Pod, spec: 7}\n",
		"an anchor":           strings.Replace(clean, "{name: web, namespace: shop}\nspec:\n  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}", "{name: &n web, namespace: shop}\nspec:\n  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: *n}", 1),
		"newer fields":        strings.ReplaceAll(clean, "\nspec:", "\nfuture: {a: 1}\nspec:"),
		"autoscaling/v1":      version("v1", "  targetCPUUtilizationPercentage: 80\n"),
		"v2beta1":             version("v2beta1", "  metrics: [{type: Resource, resource: {name: cpu, targetAverageUtilization: 80}}]\n"),
		"v2beta2":             version("v2beta2", "  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]\n"),
	} {
		if got := decoded(t, input, "hpa", "web").HPAs; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %s", name, got[0].Summary)
		}
	}
}

func TestV1AnnotationsHoldTheRest(t *testing.T) {
	old := strings.NewReplacer("/v2", "/v1", "namespace: shop}", `namespace: shop, annotations: {
  autoscaling.alpha.kubernetes.io/metrics: '[{"type":"External","external":{"metricName":"queue","targetAverageValue":"10"}}]',
  autoscaling.alpha.kubernetes.io/behavior: '{"ScaleUp":{"Policies":[{"Type":"Pods","Value":5,"PeriodSeconds":60}]}}'}}`).Replace(hpaManifest)
	entry := decoded(t, old+busy+queueOf("200"), "hpa", "web").HPAs[0]
	// 200 / 10 asks for 20, and 2 + 5 pods are allowed.
	if ptr.Deref(entry.ProposedReplicas, 0) != 20 || ptr.Deref(entry.DesiredReplicas, 0) != 7 {
		t.Error(entry.Summary)
	}
}

func queueOf(value string) string {
	return "---\n{apiVersion: external.metrics.k8s.io/v1beta1, kind: ExternalMetricValueList, items: [{metricName: queue, value: " + value + "}]}\n"
}

const onQueue = "  metrics: [{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 10}}}]\n"

func TestADumpDirectory(t *testing.T) {
	shop := hpaManifest + onQueue + deployment(2)
	root := writeFiles(t, map[string]string{
		"shop/all.yaml": shop + queueOf("30"), "shop/twin.yml": shop + queueOf("30"), "mall/all.yaml": strings.ReplaceAll(shop, "shop", "mall") + queueOf("40"),
		"shop/web-0/logs.txt": "kind: [", "shop/web-0/log.json": `{"level":"info"}` + "\nplain text: [", "errors.json": `["forbidden"]`,
	})
	result := run(t, "", "hpa", "-f", root, "-o", "jsonpath={.hpas[*].proposedReplicas}")
	// Each namespace has its own queue, and the twin's does not add to it.
	if result.out != "4 3" || !strings.Contains(result.errors, "log.json") {
		t.Errorf("got %q with %q, want 4 3 and a warning about the log", result.out, result.errors)
	}
}

func TestADumpWithoutMetricsGoesByTheStatus(t *testing.T) {
	status := "status: {currentReplicas: 2, desiredReplicas: 3, currentMetrics: [{type: Resource, resource: {name: cpu, current: {averageUtilization: 120}}}]}\n"
	input := hpaManifest + status + deployment(2) + pod("web-0", "Running", "True", "") + pod("web-1", "Running", "True", "")
	text := explained(t, input, "hpa", "web")
	for _, words := range []string{"scales up from 2 to 3", "from the status", "not an independent check", "hpa web -n shop --save"} {
		if !strings.Contains(text, words) {
			t.Errorf("no %q in:\n%s", words, text)
		}
	}
}

func TestBadFilesGetOneLine(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, test := range map[string][2]string{
		"nothing":          {"", "no Kubernetes objects"},
		"prose":            {"NAME REFERENCE TARGETS\nweb Deployment/web 5%/50%\n", "no Kubernetes objects"},
		"broken YAML":      {hpaManifest + "  oops: [", "document 1 is not valid"},
		"cut-off JSON":     {asJSON(hpaManifest)[0][:60], "not valid"},
		"binary":           {"\x00\x01\x02\xff", "not valid"},
		"a wrong type":     {strings.Replace(hpaManifest, "100", "many", 1) + busy, "maxReplicas"},
		"no maximum":       {strings.Replace(hpaManifest, "maxReplicas", "maxRepilcas", 1) + busy, "maxReplicas"},
		"a broken pod":     {hpaManifest + strings.Replace(busy, "1Gi", "1GB", 1), "Pod shop/web-0 is malformed"},
		"a vast exponent":  {hpaManifest + strings.Replace(busy, "1200m", `"1e-999999999"`, 1), "out of range"},
		"nested aliases":   {laughs, "aliases"},
		"repeated aliases": {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 5000) + "]\n", "aliases"},
		"deep nesting":     {strings.Repeat("[", 100_000), "not valid"},
		"nested lists":     {strings.Repeat(`{"kind":"List","items":[`, 50) + strings.Repeat("]}", 50), "nested"},
		"a newer format":   {"{apiVersion: autoscale-explain/v1, kind: Capture, format: 2, capturedAt: [new]}", "upgrade the plugin"},
	} {
		t.Run(name, func(t *testing.T) { run(t, test[0], "hpa", "web", "-f", "-").refused(t, test[1]) })
	}
	root := writeFiles(t, map[string]string{"huge.yaml": ""})
	if err := os.Truncate(filepath.Join(root, "huge.yaml"), capture.SizeLimit+1); err != nil {
		t.Fatal(err)
	}
	run(t, "", "hpa", "-f", filepath.Join(root, "huge.yaml")).refused(t, "limit of 1 GiB")
	run(t, "", "hpa", "-f", filepath.Join(root, "absent.yaml")).refused(t, "absent.yaml")
}

func TestOneBrokenObjectSpoilsNoOther(t *testing.T) {
	other := strings.ReplaceAll(hpaManifest+strings.Replace(busy, "1Gi", "1GB", 1), "shop", "mall")
	entries := decoded(t, hpaManifest+busy+"---\n"+other, "hpa").HPAs
	if len(entries) != 2 || len(entries[0].Gaps) != 1 || len(entries[1].Gaps) != 0 || ptr.Deref(entries[1].DesiredReplicas, 0) != 3 {
		t.Errorf("want a gap for mall and the full answer for shop, got %+v", entries)
	}
}

func TestOddValuesGiveAReport(t *testing.T) {
	clean := hpaManifest + busy
	for name, input := range map[string]string{
		"zero requests":    strings.ReplaceAll(clean, `cpu: "1"`, `cpu: "0"`),
		"huge usage":       strings.ReplaceAll(clean, "1200m", "9E"),
		"huge requests":    strings.ReplaceAll(clean, `cpu: "1"`, `cpu: 9E`),
		"negative usage":   strings.ReplaceAll(clean, "1200m", "-5"),
		"a new phase":      strings.Replace(clean, "Running", "Hibernating", 1),
		"a new metric":     hpaManifest + "  metrics: [{type: Forecast}]\n" + busy,
		"a zero target":    hpaManifest + strings.Replace(onQueue, "10", "0", 1) + busy + queueOf("5"),
		"a new policy":     hpaManifest + "  behavior: {scaleUp: {selectPolicy: Median, policies: [{type: Steps, value: 1, periodSeconds: 0}]}}\n" + busy,
		"an empty pod":     clean + "---\n{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: shop, labels: {app: web}}}\n",
		"a lone HPA":       hpaManifest,
		"an odd selector":  strings.Replace(clean, "{matchLabels: {app: web}}", "{matchExpressions: [{key: app, operator: Like}]}", 1),
		"a negative count": strings.Replace(clean, "replicas: 2", "replicas: -3", 1),
	} {
		for _, format := range []string{"", "wide", "json"} {
			if result := run(t, input, "hpa", "web", "-f", "-", "-o", format); result.status != 0 {
				t.Errorf("%s, -o %s: %s", name, format, result.errors)
			}
		}
	}
}

// The file was saved by the first release. It must never be written again.
func TestFormat1StillOpens(t *testing.T) {
	result := decoded(t, string(must(os.ReadFile("testdata/format-1.yaml"))), "workload", "deploy/web")
	horizontal, vertical := result.HPAs[0], result.VPAs[0]
	// 1800m of 4000m is the 45% target, and the queue's 90 of 30 a pod asks for 3.
	if *horizontal.DesiredReplicas != 4 || *horizontal.Metrics[0].Utilization != 45 || *horizontal.Metrics[1].ProposedReplicas != 3 || horizontal.Metrics[0].ToleranceHigh != 1.2 {
		t.Error(horizontal.Summary)
	}
	if target := vertical.Containers[0].Target; target.Cpu().String() != "500m" || vertical.Fit == nil || vertical.Gaps[0].Cause != "forbidden" {
		t.Error(vertical.Summary)
	}
}

func TestSavingLosesNothingAndBreaksNothing(t *testing.T) {
	root := writeFiles(t, map[string]string{"input.yaml": hpaManifest + busy})
	input := filepath.Join(root, "input.yaml")
	for _, name := range []string{"saved.yaml", "saved.json"} {
		first := run(t, "", "hpa", "-f", input, "--tolerance", "0.6", "--save", filepath.Join(root, name), "-o", "json")
		if again := run(t, "", "hpa", "-f", filepath.Join(root, name), "-o", "json"); again != first || !strings.Contains(first.out, "within-tolerance") {
			t.Errorf("%s replays as:\n%s%s", name, again.out, again.errors)
		}
	}
	run(t, "", "hpa", "-f", input, "--save", input).refused(t, "would overwrite")
	if result := run(t, "", "hpa", "web", "-f", input, "--save", filepath.Join(root, "absent", "saved.yaml")); result.status != 1 || result.out == "" {
		t.Errorf("a file that cannot be written must cost the exit status and not the report: %+v", result)
	}
	if left := must(os.ReadDir(root)); len(left) != 3 {
		t.Errorf("files left behind: %v", left)
	}
}

func FuzzFile(f *testing.F) {
	f.Add(hpaManifest + busy)
	f.Add(strings.Join(asJSON(hpaManifest+onQueue+busy+queueOf("7")), ""))
	for _, name := range []string{"testdata/format-1.yaml", "../examples/capped-vpa.yaml"} {
		f.Add(string(must(os.ReadFile(name))))
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, line := range []string{"hpa -o json", "vpa -o json", "workload deploy/web -o wide", "vpa api -o wide"} {
			result := run(t, input, append(strings.Fields(line), "-f", "-")...)
			if all := result.out + result.errors; strings.Contains(all, "internal error") && !strings.Contains(input, "internal error") || strings.ContainsAny(all, "\x1b\r\u009b") {
				t.Errorf("%s:\n%s", line, all)
			}
		}
	})
}
