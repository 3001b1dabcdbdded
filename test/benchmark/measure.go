package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// stopwatchArg makes this program run another and print its usage. A child's peak memory starts
// from that of its parent, so the parent must be a fresh process and not the one that holds the fleet.
const stopwatchArg = "stopwatch"

// usage is what one run of a command cost.
type usage struct {
	Elapsed   time.Duration
	PeakBytes int64
}

func runAsStopwatch(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	used := usage{Elapsed: time.Since(started), PeakBytes: cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss}
	if runtime.GOOS != "darwin" {
		used.PeakBytes *= 1024
	}
	return json.NewEncoder(os.Stdout).Encode(used)
}

// measureOnce takes only the program, arguments and environment from command, which can be used again.
func measureOnce(ctx context.Context, command *exec.Cmd) (usage, error) {
	self, err := os.Executable()
	if err != nil {
		return usage{}, err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, self, append([]string{stopwatchArg, command.Path}, command.Args[1:]...)...)
	cmd.Env, cmd.Stderr = command.Env, &stderr
	output, err := cmd.Output()
	if err != nil {
		return usage{}, fmt.Errorf("%s: %w\n%s", command, err, stderr.String())
	}
	var used usage
	return used, json.Unmarshal(output, &used)
}

// measure runs the commands in turn, and returns the median time and median peak memory of each.
func (b *bench) measure(ctx context.Context, commands ...*exec.Cmd) ([]usage, error) {
	times, peaks := make([][]time.Duration, len(commands)), make([][]int64, len(commands))
	for run := range b.runs + 1 {
		for i, command := range commands {
			used, err := measureOnce(ctx, command)
			if err != nil {
				return nil, err
			}
			if warmUp := run == 0; !warmUp {
				times[i], peaks[i] = append(times[i], used.Elapsed), append(peaks[i], used.PeakBytes)
			}
		}
	}
	medians := make([]usage, len(commands))
	for i := range medians {
		medians[i] = usage{Elapsed: median(times[i]), PeakBytes: median(peaks[i])}
	}
	return medians, nil
}

func median[T ~int64](values []T) T {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
