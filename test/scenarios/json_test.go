package scenarios

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// node is part of a JSON report. The tests read it by path, as a user's script would, and not
// through the plugin's own types, so that a renamed field fails them.
type node json.RawMessage

func (n *node) UnmarshalJSON(text []byte) error {
	*n = slices.Clone(text)
	return nil
}

type entry struct {
	Namespace       string    `json:"namespace"`
	Name            string    `json:"name"`
	Summary         string    `json:"summary"`
	Severity        string    `json:"severity"`
	Findings        []finding `json:"findings"`
	DesiredReplicas *int32    `json:"desiredReplicas"`
	Metrics         []struct {
		Utilization *int32 `json:"utilization"`
	} `json:"metrics"`
	WhatIf *entry `json:"whatIf"`
}

type finding struct {
	ID       string `json:"id"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Advice   string `json:"advice"`
	Command  string `json:"command"`
}

// matches takes an id, or an id and a severity as ID:SEVERITY.
func (f finding) matches(want string) bool { return want == f.ID || want == f.ID+":"+f.Severity }

func (e entry) find(want string) (finding, bool) {
	i := slices.IndexFunc(e.Findings, func(f finding) bool { return f.matches(want) })
	if i < 0 {
		return finding{}, false
	}
	return e.Findings[i], true
}

func (e entry) describe() string {
	lines := []string{e.Summary}
	for _, f := range e.Findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s:%s %s %s %s", f.ID, f.Severity, f.Message, f.Advice, f.Command)))
	}
	return strings.Join(lines, "\n  ")
}

func (n node) entry() (entry, error) {
	var e entry
	err := json.Unmarshal(n, &e)
	return e, err
}

// firstEntry is the report's first HPA, or else its first VPA. That of max-allowed is its own entry.
func (n node) firstEntry() node {
	if _, ownEntry := n.child("summary"); ownEntry {
		return n
	}
	for _, path := range []string{"hpas.0", "vpas.0"} {
		if found, err := n.at(path); err == nil {
			return found
		}
	}
	return n
}

func (n node) at(path string) (node, error) {
	step, rest, more := strings.Cut(path, ".")
	if step == "*" {
		return n.gather(rest)
	}
	child, found := n.child(step)
	if !found {
		return nil, fmt.Errorf("there is no %q", step)
	}
	if !more {
		return child, nil
	}
	return child.at(rest)
}

func (n node) child(step string) (node, bool) {
	var fields map[string]node
	if json.Unmarshal(n, &fields) == nil {
		child, found := fields[step]
		return child, found
	}
	var items []node
	if json.Unmarshal(n, &items) != nil {
		return nil, false
	}
	for i, item := range items {
		name, _ := item.child("name")
		id, _ := item.child("id")
		if slices.Contains([]string{strconv.Itoa(i), name.String(), id.String()}, step) {
			return item, true
		}
	}
	return nil, false
}

func (n node) gather(path string) (node, error) {
	var items []node
	if err := json.Unmarshal(n, &items); err != nil {
		return nil, err
	}
	values := make([]string, len(items))
	for i, item := range items {
		value, err := item.at(path)
		if err != nil {
			return nil, err
		}
		values[i] = value.String()
	}
	slices.Sort(values)
	return json.Marshal(strings.Join(values, ","))
}

// String is the value as a script writes it: JSON, but without the quotes around a string.
func (n node) String() string {
	if text, err := strconv.Unquote(string(n)); err == nil {
		return text
	}
	return string(n)
}

// expect takes the word "absent" for a path that must lead nowhere.
func (n node) expect(path, want string) error {
	got, err := n.at(path)
	switch {
	case err != nil && want == "absent":
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	case !sameValue(got.String(), want):
		return fmt.Errorf("%s is %s, want %s", path, got, want)
	}
	return nil
}

func sameValue(got, want string) bool {
	gotAmount, gotErr := resource.ParseQuantity(got)
	wantAmount, wantErr := resource.ParseQuantity(want)
	return got == want || gotErr == nil && wantErr == nil && gotAmount.Equal(wantAmount)
}
