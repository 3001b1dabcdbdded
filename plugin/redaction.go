package plugin

import (
	"bytes"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/capture"
)

// redacted returns the state with every name replaced, those of the question included.
func (o *options) redacted(s *state) (*state, error) {
	hidden := &state{question: s.question}
	subjects := subjectsOf(s.question)
	var err error
	if hidden.snapshot, err = o.redactedSnapshot(s.snapshot, subjects); err != nil {
		return nil, err
	}
	if s.question.Edits != nil {
		if hidden.question.Edits, err = o.redactedSnapshot(s.question.Edits, subjects); err != nil {
			return nil, err
		}
	}
	alias := o.redactor.Name
	rename := func(names []types.NamespacedName) []types.NamespacedName {
		renamed := make([]types.NamespacedName, len(names))
		for i, name := range names {
			renamed[i] = types.NamespacedName{Namespace: alias(name.Namespace), Name: alias(name.Name)}
		}
		return renamed
	}
	hidden.question.HPAs, hidden.question.VPAs = rename(s.question.HPAs), rename(s.question.VPAs)
	if workload := s.question.Workload; workload != nil {
		hidden.question.Workload = &explain.Workload{Namespace: alias(workload.Namespace), Kind: workload.Kind, Name: alias(workload.Name)}
	}
	hidden.question.WhatIf = nil
	for _, pair := range s.question.WhatIf {
		// A key ends in a metric, which may hold dots itself, or in a resource and a container.
		key, value, _ := strings.Cut(pair, "=")
		if stem, rest, found := strings.Cut(key, "."); found && alias(rest) != rest {
			key = stem + "." + alias(rest)
		} else if name, container, found := strings.Cut(rest, "."); found {
			key = stem + "." + name + "." + alias(container)
		}
		hidden.question.WhatIf = append(hidden.question.WhatIf, key+"="+value)
	}
	return hidden, nil
}

func (o *options) redactedSnapshot(s *snapshot.Snapshot, subjects capture.Subjects) (*snapshot.Snapshot, error) {
	encoded, err := capture.Encode(s, subjects, o.version)
	if err != nil {
		return nil, err
	}
	if encoded, err = o.redactor.Document(encoded); err != nil {
		return nil, err
	}
	input, err := capture.Read([]string{"-"}, bytes.NewReader(encoded), "")
	if err != nil {
		return nil, err
	}
	return input.Snapshot, nil
}
