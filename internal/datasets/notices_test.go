package datasets

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/refusal"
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
		{update("2205-06"), "id,bad a1,0", []string{"observed_in_future"}},
		{appending("2205-06"), header + "a3,2024-01-21,10,0 a4,2024-01-22,20,1", []string{"observed_in_future", "ids_dropped id"}},
	} {
		wantNotices(t, f.upload(step.upload, step.lines).Notices, step.want...)
	}
}

func TestAWordAmongAMonthsNumbersIsPointedAt(t *testing.T) {
	f := newFixture(t)
	f.upload(appending(""), header+january)
	f.refuse(appending(""), header+"b1,2024-02-05,1e2, b2,2024-02-20,oops,", refusal.Conflict, `data row 2 holds "oops"`)
	f.refuse(appending(""), header+"b1,2024-02-05,42, b2,2024-02-20,0042,", refusal.Conflict, `data row 2 holds "0042"`)
}
