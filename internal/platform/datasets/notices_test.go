package datasets

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

func TestAFileThatUndoesEarlierOnesSaysSo(t *testing.T) {
	f := newFixture(t)
	f.upload(appending("2025-06"), header+january)
	f.addExperiment()
	update := func(asOf string) Upload { return Upload{Mode: Update, AsOf: month(asOf)} }
	for _, step := range []struct {
		upload Upload
		lines  string
		want   []string
	}{
		{update("2025-06"), "id,bad a2,1", nil},
		{appending("2025-06"), header + january, []string{"outcomes_erased bad"}},
		{update("2025-06"), "id,bad,dti a1,,10", []string{"outcomes_erased bad"}},
		{update("2024-06"), "id,bad a1,0 a2,1", []string{"observed_earlier"}},
		{appending("2025-06"), header + "a3,2024-01-21,10,0 a4,2024-01-22,20,1", []string{"ids_dropped id"}},
	} {
		wantNotices(t, f.upload(step.upload, step.lines).Notices, step.want...)
	}
}

func TestAppendingOnlyNewLoansSaysThatNothingMatured(t *testing.T) {
	f := newFixture(t)
	pgtest.Exec(t, f.pool, `INSERT INTO experiments VALUES ('pd', 1); INSERT INTO spec_revisions VALUES ('pd', 1,
		'{name: pd, outcome: {column: bad, known_after_months: 12}, columns: {time: issued}}', '', 'loans', 'bad', '', 'id', 'modeller-1')`)
	wantNotices(t, f.upload(appending("2024-01"), header+january).Notices)
	wantNotices(t, f.upload(appending(""), header+february).Notices, "nothing_matured")
	wantNotices(t, f.upload(appending("2025-02"), header+"c1,2024-03-05,30,").Notices, "nothing_matured")
	wantNotices(t, f.upload(appending("2025-04"), header+"d1,2024-04-05,30,0").Notices)
	wantNotices(t, f.upload(appending("2025-05"), header+january+"e1,2025-05-05,30,").Notices)
}

func TestAWordAmongAMonthsNumbersIsPointedAt(t *testing.T) {
	f := newFixture(t)
	f.upload(appending(""), header+january)
	f.refuse(appending(""), header+"b1,2024-02-05,1e2, b2,2024-02-20,oops,", refusal.Conflict, `data row 2 holds "oops"`)
	f.refuse(appending(""), header+"b1,2024-02-05,42, b2,2024-02-20,0042,", refusal.Conflict, `data row 2 holds "0042"`)
}
