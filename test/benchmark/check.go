package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// report is as much of the plugin's JSON as it takes to see that it did the work.
type report struct {
	HPAs []struct {
		ProposedReplicas *int32 `json:"proposedReplicas"`
	} `json:"hpas"`
	VPAs []struct {
		Pods []struct{} `json:"pods"`
	} `json:"vpas"`
}

// checkWork runs a plugin command once more for its JSON, since a quick failure would also be quick.
func checkWork(command *exec.Cmd, wantAutoscalers int) error {
	cmd := exec.Command(command.Path, slices.Concat(command.Args[1:], []string{"-o", "json"})...)
	cmd.Env, cmd.Stderr = command.Env, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	var parsed report
	if err := json.Unmarshal(output, &parsed); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	recomputed := 0
	for _, hpa := range parsed.HPAs {
		if hpa.ProposedReplicas != nil {
			recomputed++
		}
	}
	for _, vpa := range parsed.VPAs {
		if len(vpa.Pods) == podsPerWorkload {
			recomputed++
		}
	}
	if recomputed != wantAutoscalers {
		return fmt.Errorf("%s recomputed %d autoscalers, not %d", cmd, recomputed, wantAutoscalers)
	}
	return nil
}
