// Package redact replaces names with aliases. It works on the saved form of a snapshot, and
// replaces every string that is not known to be harmless, so that a field which nobody
// thought of is hidden too. The report is then made from that form, and so equals its replay.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// node is a decoded JSON value.
type node = any

// category is the prefix of an alias. A name that is used for several things takes the first.
type category int

const (
	workload category = iota
	pod
	namespace
	container
	machine
	metric
	kubeContext
	label
	value
)

var prefixes = [...]string{"workload", "pod", "namespace", "container", "node", "metric", "context", "label", "value"}

// Redactor gives a name the same alias each time that it sees it.
type Redactor struct {
	aliases map[string]string
	// seen holds the names of the current document that have no alias yet.
	seen   map[string]category
	counts [len(prefixes)]int
}

// New returns a redactor that has seen no name.
func New() *Redactor { return &Redactor{aliases: map[string]string{}} }

// Document redacts a saved file in JSON.
func (r *Redactor) Document(encoded []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var tree node
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	r.seen = map[string]category{}
	walker{name: r.collect, text: func(text string) string { return text }}.walk(tree, place{})
	r.assign()
	return json.Marshal(walker{name: r.replace, text: r.message}.walk(tree, place{}))
}

// Name returns the alias of a name that a document held, or the name if none did.
func (r *Redactor) Name(name string) string { return cmp.Or(r.aliases[name], name) }

func (r *Redactor) collect(name string, as category) string {
	if known, ok := r.seen[name]; !harmless(name) && r.aliases[name] == "" && (!ok || as < known) {
		r.seen[name] = as
	}
	return name
}

// assign numbers the names in their own order, since ties between autoscalers and the
// order of pods go by name.
func (r *Redactor) assign() {
	digits := len(strconv.Itoa(len(r.seen)))
	for _, name := range slices.Sorted(maps.Keys(r.seen)) {
		r.aliases[name] = r.fresh(name, r.seen[name], digits)
	}
	// A ReplicaSet that was not read is traced to its owner by its name.
	derived := map[string]string{}
	for name, as := range r.seen {
		if cut := strings.LastIndex(name, "-"); as == workload && cut > 0 && r.seen[name[cut+1:]] == value && r.aliases[name[:cut]] != "" && r.aliases[name[cut+1:]] != "" {
			derived[name] = r.aliases[name[:cut]] + "-" + r.aliases[name[cut+1:]]
		}
	}
	maps.Copy(r.aliases, derived)
}

func (r *Redactor) fresh(name string, as category, digits int) string {
	r.counts[as]++
	alias := fmt.Sprintf("%s-%0*d", prefixes[as], digits, r.counts[as])
	// Two findings go by these words.
	for _, word := range []string{"canary", "keda"} {
		if strings.Contains(name, word) {
			alias += "-" + word
		}
	}
	return alias
}

func (r *Redactor) replace(name string, _ category) string { return r.Name(name) }
