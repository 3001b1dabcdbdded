package scenarios

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const incidentsDir = "testdata/incidents"

// incident is a dump from a real API server, and what the report on it must hold.
type incident struct {
	Story  string          `json:"story"`
	Args   []string        `json:"args"`
	Has    []string        `json:"has"`
	Lacks  []string        `json:"lacks"`
	Expect map[string]node `json:"expect"`
}

func TestIncidents(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(incidentsDir, "expected.json"))
	must(t, err)
	var incidents map[string]incident
	must(t, json.Unmarshal(text, &incidents))
	if len(incidents) == 0 {
		t.Fatal("expected.json lists no incident")
	}
	for name, incident := range incidents {
		t.Run(name, incident.check)
	}
}

func (i incident) check(t *testing.T) {
	t.Parallel()
	report, err := launcher(offline).output(t.Context(), incidentsDir, append(i.Args, "-o", "json")...)
	must(t, err)
	first := node(report).firstEntry()
	got, err := first.entry()
	must(t, err)
	t.Logf("%s\n%s", i.Story, got.describe())

	expectFindings(t, &got, i.Has)
	for _, id := range i.Lacks {
		if _, found := got.find(id); found {
			t.Errorf("false alarm: %s", id)
		}
	}
	for path, want := range i.Expect {
		if path == "whatIf.has" {
			var ids []string
			must(t, json.Unmarshal(want, &ids))
			expectFindings(t, got.WhatIf, ids)
		} else {
			expectValue(t, first, path, want)
		}
	}
}

func expectFindings(t *testing.T, got *entry, ids []string) {
	t.Helper()
	if got == nil {
		t.Fatalf("there is no entry to have %v", ids)
	}
	for _, id := range ids {
		if _, found := got.find(id); !found {
			t.Errorf("no finding %s in: %s", id, got.describe())
		}
	}
}

// expectValue compares a resource map key by key, since one amount has many spellings.
func expectValue(t *testing.T, root node, path string, want node) {
	t.Helper()
	var wantFields, gotFields map[string]node
	if json.Unmarshal(want, &wantFields) != nil || wantFields == nil {
		if err := root.expect(path, want.String()); err != nil {
			t.Error(err)
		}
		return
	}
	got, err := root.at(path)
	must(t, err)
	must(t, json.Unmarshal(got, &gotFields))
	if !slices.Equal(slices.Sorted(maps.Keys(gotFields)), slices.Sorted(maps.Keys(wantFields))) {
		t.Errorf("%s is %s, want %s", path, got, want)
	}
	for key, value := range wantFields {
		expectValue(t, root, path+"."+key, value)
	}
}
