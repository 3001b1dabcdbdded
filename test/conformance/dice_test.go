package conformance

import (
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

const seedVariable = "AUTOSCALE_EXPLAIN_TEST_SEED"

// dice is the source of every random choice.
type dice struct{ *rand.Rand }

// newDice gives each case of each test a stream of its own, so that running one test alone, or
// changing how one case is made, leaves the other cases as they were.
func newDice(t *testing.T, caseName string) dice {
	t.Helper()
	seed := uint64(1)
	if text := os.Getenv(seedVariable); text != "" {
		var err error
		if seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			t.Fatalf("%s: %v", seedVariable, err)
		}
	}
	stream := fnv.New64a()
	stream.Write([]byte(t.Name() + "/" + caseName))
	return dice{rand.New(rand.NewPCG(seed, stream.Sum64()))}
}

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

// oneOf picks evenly. Listing a choice twice doubles its weight.
func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
