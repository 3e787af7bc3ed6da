// Package testkit holds what the tests of several packages share.
package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Data returns the path of a public data file under BALLAST_TEST_DATA. Without
// that folder the test is skipped, except in CI, where it fails.
func Data(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("BALLAST_TEST_DATA")
	if dir == "" {
		if os.Getenv("CI") != "" {
			t.Fatal("BALLAST_TEST_DATA must name the folder of public data")
		}
		t.Skip("set BALLAST_TEST_DATA to the folder of public data to run this test")
	}
	return filepath.Join(dir, name)
}
