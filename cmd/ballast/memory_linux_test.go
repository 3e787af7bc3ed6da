package main

import (
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"testing"
)

func TestARunThatCannotFitIsRefused(t *testing.T) {
	loans := generatedLoans(t, 2000)
	spec := save(t, "spec.yaml", "{name: pd, outcome: {column: default}, features: {include: [dti]}, grid: [{method: unpenalized}]}")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(30e6))
	if got := invoke(t, "run", spec, "--data", loans, "--out", t.TempDir()); !strings.Contains(got.stderr, "its process has 30.0 MB") {
		t.Errorf("got %+v", got)
	}
}

// The test runs itself again, under a limit of 4 GB on its address space.
func TestUlimitLowersTheMemoryThatIsCountedOn(t *testing.T) {
	if os.Getenv("BALLAST_TEST_UNDER_ULIMIT") != "" {
		succeed(t, "version")
		if limit := debug.SetMemoryLimit(-1); limit < 500e6 || limit > 2e9 {
			t.Errorf("the process counts on %d bytes", limit)
		}
		return
	}
	again := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -v 4000000 && exec "$0" -test.run "$1"`, os.Args[0], t.Name())
	again.Env = append(os.Environ(), "BALLAST_TEST_UNDER_ULIMIT=1", "GOMEMLIMIT=off")
	if output, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
