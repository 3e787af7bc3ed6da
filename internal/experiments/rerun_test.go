package experiments

import (
	"bytes"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestARerunUsesTheResolvedSpec(t *testing.T) {
	f := newFixture(t, small)
	f.runner(nil)
	f.startRun()
	f.finished(1)
	want, err := f.file(1, "model.json")
	f.must(err)

	// The text now resolves to another seed, as it would if the default had changed.
	pgtest.Exec(t, f.pool, `ALTER TABLE spec_revisions DISABLE TRIGGER permanent;
		UPDATE spec_revisions SET spec = spec || 'validation: {seed: 2}'`)
	again, err := f.Worker(1<<30).Rerun(t.Context(), 1)
	f.must(err)
	if !bytes.Equal(again.Model.JSON(), want) {
		t.Errorf("got %s, want %s", again.Model.JSON(), want)
	}
}
