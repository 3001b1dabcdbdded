// Package conformance proves the plugin against the real controllers. It treats the plugin as a
// black box: the built binary runs through kubectl and only its JSON is read.
//
// Each random test creates seeded cases, has the plugin predict them before the controller has
// acted, starts the controller, and requires every prediction to hold. It also fails if the cases
// missed one of the corners that it is meant to reach.
//
// AUTOSCALE_EXPLAIN_TEST_SEED picks other cases:
//
//	AUTOSCALE_EXPLAIN_TEST_SEED=7 go test ./test/conformance -run 'TestRandomHPAs/1.34$' -v
//
// Package testcluster says where the binaries come from, and when these tests are skipped.
package conformance
