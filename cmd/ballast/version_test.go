package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/platform/build"
)

func TestVersionNamesTheBuildAsALineageDoes(t *testing.T) {
	printed := strings.Join(strings.Fields(succeed(t, "version").stdout), " ")
	want := fmt.Sprintf("Ballast %s Build %s Engine revision %d Database schema ", build.Release, build.Name(), record.EngineRevision)
	if !strings.HasPrefix(printed, want) {
		t.Errorf("got %q, want it to begin %q", printed, want)
	}
}
