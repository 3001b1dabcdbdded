package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// corner names a situation in which a simple formula and the real controller part ways.
type corner string

// corners is the set that one case touches.
type corners map[corner]bool

func (c corners) String() string { return fmt.Sprintf("%q", slices.Sorted(maps.Keys(c))) }

// tally counts the cases that reached each corner.
type tally map[corner]int

func (counts tally) add(reached corners) {
	for name := range reached {
		counts[name]++
	}
}

// require guards the test itself: agreement on cases that miss the corners would prove little.
func (counts tally) require(t *testing.T, wanted ...corner) {
	t.Helper()
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%s: %d", name, counts[name]))
	}
	t.Logf("corners reached: %s", strings.Join(lines, "; "))
	for _, name := range wanted {
		if counts[name] == 0 {
			t.Errorf("no case reached the corner %q", name)
		}
	}
}
