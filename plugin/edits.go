package plugin

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/autoscale-explain/kubectl-autoscale-explain/explain"
	"github.com/autoscale-explain/kubectl-autoscale-explain/explain/snapshot"
	"github.com/autoscale-explain/kubectl-autoscale-explain/plugin/internal/capture"
)

// noNamespace marks the edits that name none, until it is known which is meant.
const noNamespace = "-"

func (o *options) readEdits(files []string) (*snapshot.Snapshot, error) {
	input, err := capture.Read(files, o.In, cmp.Or(o.selection.Namespace, noNamespace))
	if err != nil {
		return nil, fmt.Errorf("--what-if-file: %w", err)
	}
	for _, gap := range input.Gaps {
		if gap.Cause == snapshot.Malformed {
			return nil, fmt.Errorf("--what-if-file: %s %s is malformed: %s", gap.Kind, gap.Name, gap.Message)
		}
	}
	return input.Snapshot, nil
}

// placeEdits puts manifests without a namespace into that of the first autoscaler.
func (o *options) placeEdits(question explain.Question) *snapshot.Snapshot {
	if asked := slices.Concat(question.HPAs, question.VPAs); o.edits != nil && len(asked) > 0 {
		for _, object := range capture.Objects(o.edits) {
			if object.GetNamespace() == noNamespace {
				object.SetNamespace(asked[0].Namespace)
			}
		}
	}
	return o.edits
}
