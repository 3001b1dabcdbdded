package install

import "testing"

func TestGoInstall(t *testing.T) {
	checkout, bin := clone(t), t.TempDir()
	t.Setenv("GOBIN", bin)
	// "auto" is the default, but GOFLAGS may say otherwise.
	install := func(stamp string) { run(t, checkout, "go", "install", "-buildvcs="+stamp, "./cmd/...") }

	install("auto")
	wantVersion(t, bin, pseudoVersion(t, checkout))

	run(t, checkout, "git", "tag", tag)
	install("auto")
	wantVersion(t, bin, tag)

	install("false")
	wantVersion(t, bin, "devel")
}
