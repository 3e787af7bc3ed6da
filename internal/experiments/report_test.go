package experiments

import (
	"context"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

// CheckTheReportFollowsItsVersion is given the function that draws the report, whose package imports this one.
func CheckTheReportFollowsItsVersion(
	t *testing.T, file func(context.Context, *Service, access.User, int64, string) (Download, error),
) {
	f, ctx := newFixture(t, small), t.Context()
	validator, models := access.User{Name: "validator-1", Roles: []string{access.Validator}}, registry.New(f.pool)
	expect := func(run int64, texts ...string) {
		t.Helper()
		f.finished(run)
		download, err := file(ctx, f.Service, validator, run, results.Report)
		f.must(err)
		page, err := download.Bytes()
		f.must(err)
		for _, want := range texts {
			if !strings.Contains(string(page), want) {
				t.Errorf("the report of run %d lacks %q", run, want)
			}
		}
	}
	f.startRun()
	f.runner(nil)
	expect(1, "Version 1", ">pending</span>", "There was no champion", "Nobody has reviewed", "loans, version 1", "author, starter, uploader")

	_, err := models.Review(ctx, validator, "pd", 1, registry.Verdict{Decision: registry.Approve, Comment: "Sound.", Override: "A trial."})
	f.must(err)
	_, err = models.SetAlias(ctx, validator, "pd", "champion", registry.Target{Version: 1})
	f.must(err)
	expect(1, ">approved</span>", ">by override</span>", "by validator-1", "Sound.")

	f.must(f.save("author", strings.Replace(small, "[dti]", "[dti, late_30]", 1)))
	f.startRun()
	expect(2, "Beside the champion, version 1, it adds late_30.")

	if _, err := file(ctx, f.Service, validator, 1, results.Packed); err == nil {
		t.Error("the packed result is served")
	}
}
