package datasets

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// loans writes 100 loans for each month of 2024. Loan i of month m has the outcome that bad gives it.
func loans(bad func(m, i int) string) string {
	var file strings.Builder
	file.WriteString(header)
	for m := 1; m <= 12; m++ {
		for i := range 100 {
			fmt.Fprintf(&file, "L%d-%d,2024-%02[1]d-10,%[2]d,%s ", m, i, bad(m, i))
		}
	}
	return file.String()
}

func flag(set bool) string { return map[bool]string{true: "1", false: "0"}[set] }

func (f fixture) saveExperiment(outcome string) {
	pgtest.Exec(f.t, f.pool, `INSERT INTO experiments VALUES ('pd', 1); INSERT INTO spec_revisions VALUES ('pd', 1,
		'{name: pd, outcome: {column: bad, `+outcome+`}, columns: {time: issued}}', '', 'loans', 'bad', '', '', 'modeller-1')`)
}

func hasNotice(notes []notice.Notice, code string) bool {
	return slices.ContainsFunc(notes, func(n notice.Notice) bool { return n.Code == code })
}

func TestOutcomesThatChangeInBulkNeedConfirming(t *testing.T) {
	// At 2024-12, January to June are mature with 20 bads each, and the rest have 2 so far.
	was := func(m, i int) bool { return i < 2 || m <= 6 && i < 20 }
	changes := map[string]func(m, i int) string{
		"swapped":             func(m, i int) string { return flag(!was(m, i)) },
		"one month swapped":   func(m, i int) string { return flag(was(m, i) != (m == 3)) },
		"half the bads good":  func(m, i int) string { return flag(was(m, i) && i%2 == 0) },
		"as many other bads":  func(m, i int) string { return flag(was(m, 99-i)) },
		"mature bads doubled": func(m, i int) string { return flag(was(m, i) || m <= 6 && i >= 80) },
		"goods blanked":       func(m, i int) string { return strings.TrimPrefix(flag(was(m, i)), "0") },
	}
	matured := func(m, i int) string { return flag(i < 20 && (m != 1 || i > 0) || m <= 6 && i == 50) }
	for _, u := range []Upload{{}, appending(""), {Mode: Update, ID: "id"}} {
		f := newFixture(t)
		f.saveExperiment("known_after_months: 6")
		original := loans(func(m, i int) string { return flag(was(m, i)) })
		f.upload(Upload{}, original)
		for name, change := range changes {
			t.Log(u.Mode, name)
			f.refuse(u, loans(change), refusal.Conflict, `known outcomes in column "bad" change in bulk`)
		}
		if r := f.upload(u, loans(matured)); r.Confirmed || hasNotice(r.Notices, OutcomesChanged) {
			t.Errorf("maturing, with a cure and late defaults: %+v", r.Notices)
		}
		u.Confirm = true
		f.upload(u, loans(changes["swapped"]))
		if v := f.data(Latest).Version; !v.Confirmed || !hasNotice(v.Notices, OutcomesChanged) {
			t.Errorf("a confirmed swap: %+v", v)
		}
	}
}

func TestOutcomesAreWatchedWithoutAnExperimentOrPairedRows(t *testing.T) {
	f := newFixture(t)
	f.upload(appending(""), loans(func(_, i int) string { return flag(i < 20) }))
	swapped := loans(func(_, i int) string { return flag(i >= 20) })
	f.refuse(appending(""), swapped, refusal.Conflict, "240 of 240 bads would no longer be bad")
	f.refuse(appending(""), strings.ReplaceAll(swapped, "L", "M"), refusal.Conflict, "would turn bad")
}

func TestAmountsThatChangeInBulkNeedConfirming(t *testing.T) {
	f := newFixture(t)
	f.saveExperiment("type: numeric, known_after_months: 0")
	f.upload(appending(""), loans(func(_, i int) string { return fmt.Sprint(i) }))
	f.refuse(appending(""), loans(func(_, i int) string { return fmt.Sprint(99 - i) }), refusal.Conflict, "would be changed or lost")
	f.upload(appending(""), loans(func(_, i int) string { return fmt.Sprint(i + 1) }))
}
