// Package phrase words counts, lists, amounts and commands the same way everywhere.
package phrase

import (
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// Count gives "1 pod" or "3 pods".
func Count[N int | int32 | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, Pick(n, noun, noun+"s"))
}

// Pick chooses the singular or the plural wording.
func Pick[N int | int32 | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// And joins all items: "a, b and c".
func And(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Names joins up to three names, and folds a longer list: "a, b and 5 more".
func Names(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s, %s and %d more", names[0], names[1], len(names)-2)
	}
	return And(names)
}

// Sentence closes text with a full stop, unless it has one. It leaves the first
// letter alone, which often belongs to a name.
func Sentence(text string) string {
	if text == "" || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

// Duration drops the zero units of Go's form: "5m" for "5m0s".
func Duration(d time.Duration) string {
	if d >= 48*time.Hour {
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
	if d >= time.Hour {
		d = d.Truncate(time.Minute)
	}
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Seconds is Duration for a count of seconds.
func Seconds[N int32 | int64](n N) string { return Duration(time.Duration(n) * time.Second) }

// Clock gives a time of day in UTC, with the date unless it is that of now.
func Clock(t, now time.Time) string {
	if t.UTC().Format(time.DateOnly) == now.UTC().Format(time.DateOnly) {
		return t.UTC().Format("15:04:05Z")
	}
	return t.UTC().Format(time.RFC3339)
}

// Percent gives a fraction as a percentage with the decimals that it needs, up to one.
func Percent(fraction float64) string { return decimal(fraction*100, 1) + "%" }

// PolicyStep words how far a rate policy of this type lets the count move: "2 pods" or "50%".
func PolicyStep(policyType string, value int32) string {
	if policyType == string(autoscalingv2.PodsScalingPolicy) {
		return Count(value, "pod")
	}
	return fmt.Sprintf("%d%%", value)
}

// Kubectl builds a command line that is safe to paste into a POSIX shell.
func Kubectl(namespace string, args ...string) string {
	words := []string{"kubectl"}
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	return shellescape.QuoteCommand(append(words, args...))
}

// Clip shortens text from the cluster, whose errors end with what matters.
func Clip(text string) string {
	const most = 160
	if runes := []rune(text); len(runes) > most {
		return "..." + string(runes[len(runes)-most:])
	}
	return text
}
