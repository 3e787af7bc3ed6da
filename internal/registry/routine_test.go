package registry_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const letThrough = `{"routine": {"approve": true, "alias": "champion"}}`

func (f fixture) scheduled(include string) registry.Draft {
	d := distinct(f.draft(include))
	d.Scheduled = true
	return d
}

func TestARoutineRetrainIsLetThroughOnItsPrecedentsTerms(t *testing.T) {
	f := newFixture(t, plain)
	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	f.must(errors.Join(f.say(validator, 1, registry.Verdict{Decision: registry.Approve, Comment: "Read.", Conditions: "Cars only.", ExpiresAt: &soon}), f.move(1, false)))
	equal(t, "by default", f.add(f.scheduled(plain)).State, registry.Pending)

	f.must(f.edit(validator, `{"routine": {"approve": true}}`))
	v := f.add(f.scheduled(plain))
	equal(t, "the version", fmt.Sprintln(v.State, v.Approvers, v.Conditions, v.ExpiresAt.Equal(soon)), "approved ["+access.Runner+"] [Cars only.] true\n")
	equal(t, "served where the policy names no alias", f.served(), 1)

	f.must(f.edit(validator, letThrough))
	equal(t, "started by hand", f.add(f.draft(plain)).State, registry.Pending)
	f.add(f.scheduled(plain))
	equal(t, "served", f.served(), 5)
}

func TestARetrainThatRaisesAQuestionIsHeld(t *testing.T) {
	f := newFixture(t, plain, plain)
	f.must(f.edit(validator, letThrough))
	held := f.held
	held(f.scheduled(plain), "no champion")
	f.crown(1)
	held(f.scheduled(richer), `needs "inquiries"`)
	held(f.scheduled(noise), "holdout_auc")
	for reason, change := range map[string]func(*registry.Draft){
		"under features":           func(d *registry.Draft) { d.Profile.Settings["features"] = []byte(`{"max_bins": 7}`) },
		"Engine revision":          func(d *registry.Draft) { d.Lineage.EngineRevision++ },
		"mean prediction":          func(d *registry.Draft) { d.Profile.MeanPrediction = new(*d.Profile.MeanPrediction * 1.15) },
		"has a finding":            func(d *registry.Draft) { d.Evidence.Findings = []notice.Notice{{Code: "new", Message: "Look."}} },
		"AUC has fallen":           func(d *registry.Draft) { d.Evidence.Champion.Test.Champion -= 0.1 },
		"more than a month brings": func(d *registry.Draft) { d.Evidence.Champion.Test.Gain.Value = 0.1 },
		"changed in bulk":          func(d *registry.Draft) { d.Profile.Outcomes[3].Mean = 1 - d.Profile.Outcomes[3].Mean },
		"data is older":            func(d *registry.Draft) { d.Lineage.DatasetVersion = 0 },
		"online update":            func(d *registry.Draft) { d.Lineage.Parent = 1 },
		"had a hand":               func(d *registry.Draft) { d.Contributors = []string{validator.Name} },
	} {
		d := f.scheduled(plain)
		change(&d)
		held(d, reason)
	}

	overtaken := f.scheduled(plain)
	f.crown(2)
	held(overtaken, "champion changed")
	f.must(f.review(validator, 2, registry.Revoke))
	held(f.scheduled(plain), "is revoked")
}

func (f fixture) held(d registry.Draft, reason string) {
	f.t.Helper()
	if v := f.add(d); v.State != registry.Pending || !strings.Contains(v.Held, reason) {
		f.t.Errorf("want it held for %q; it is %s, with %q", reason, v.State, v.Held)
	}
}

func (f fixture) routine(d registry.Draft) {
	f.t.Helper()
	if v := f.add(d); v.State != registry.Approved {
		f.t.Errorf("version %d is held: %s", v.Version, v.Held)
	}
}

// withRoutine has a champion, and a policy that lets routine retrains through.
func withRoutine(t *testing.T) fixture {
	f := newFixture(t, plain)
	f.crown(1)
	f.must(f.edit(validator, letThrough))
	return f
}

// redAlert opens a red calibration alert on a version. It replaces monitoring's view, which is all that the registry reads.
func (f fixture) redAlert(version int) {
	pgtest.Exec(f.t, f.pool, fmt.Sprintf(`DROP VIEW red_outcome_alerts; CREATE VIEW red_outcome_alerts AS
		SELECT 1::bigint AS id, 'pd' AS model, %d AS version, 'calibration' AS kind, 'Twice the bads.' AS message`, version))
}

// upload records a version of the dataset "loans", with a notice.
func (f fixture) upload(version int, code string) {
	pgtest.Exec(f.t, f.pool, fmt.Sprintf(`INSERT INTO datasets (name) VALUES ('loans') ON CONFLICT DO NOTHING;
		INSERT INTO dataset_versions
			(dataset, version, sha256, row_count, mode, time_column, id_column, columns, read_options, notices, contributors, created_by)
		VALUES ('loans', %d, '', 0, 'append', '', '', '[]', '{}', '[{"code": "%s"}]', '{}', '')`, version, code))
}

// Nothing tells the registry of these changes but the run itself.
func TestAnExtractWithItsOutcomesAlteredIsHeld(t *testing.T) {
	for name, alter := range map[string]func(row int, bad bool) bool{
		"0 and 1 swapped":           func(_ int, bad bool) bool { return !bad },
		"half the bads turned good": func(row int, bad bool) bool { return bad && row%2 == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			f := withRoutine(t)
			run := f.fit(plain)
			loans := withOutcomes(t, run.loans, alter)
			d := f.draftOf(f.run(plain, loans))
			d.Scheduled = true
			f.held(d, "changed in bulk")
			f.held(d, "mean prediction")
			equal(t, "served", f.served(), 1)
		})
	}
}

func withOutcomes(t *testing.T, loans *table.Table, alter func(row int, bad bool) bool) *table.Table {
	rows, err := csv.NewReader(bytes.NewReader(book.CSV(loans))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	outcome := slices.Index(rows[0], "default")
	for i, row := range rows[1:] {
		if row[outcome] != "" {
			row[outcome] = map[bool]string{false: "0", true: "1"}[alter(i, row[outcome] == "1")]
		}
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		t.Fatal(err)
	}
	altered, _, err := formats.Read(t.Context(), bytes.NewReader(text.Bytes()), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return altered
}

func TestAnUploadThatWasConfirmedAsUnusualHoldsEveryRetrainUntilAPersonApproves(t *testing.T) {
	for _, code := range []string{"outcomes_changed", "confirmed"} {
		f := withRoutine(t)
		on := func(version int) registry.Draft {
			d := f.scheduled(plain)
			d.Lineage.DatasetVersion = version
			return d
		}
		f.upload(2, "blank_rows")
		f.upload(3, code)
		f.routine(on(2))
		f.held(on(3), "Version 3 of the dataset")
		f.held(on(4), "Version 3 of the dataset")
		f.crown(4)
		f.routine(on(5))
	}
}

func TestARedOutcomeAlertOnWhatWasServedHoldsARetrain(t *testing.T) {
	f := withRoutine(t)
	f.routine(f.scheduled(plain))
	for _, version := range []int{2, 1} { // the champion, and the one that it replaced
		f.redAlert(version)
		f.held(f.scheduled(plain), "Twice the bads.")
	}
}

func TestSmallShiftsAddUpAndKnownFindingsDoNot(t *testing.T) {
	f := newFixture(t)
	month := func(shift float64, slope string) registry.Draft {
		d := f.scheduled(plain)
		d.Profile.MeanPrediction = new(*d.Profile.MeanPrediction * shift)
		d.Evidence.Findings = []notice.Notice{{Code: "calibration", Message: "The slope is " + slope + "."}}
		d.Lineage.SpecSHA256 = slope // as a comment in the spec would change it
		return d
	}
	f.add(month(1, "1.31"))
	f.crown(1)
	f.must(f.edit(validator, letThrough))
	f.routine(month(1.09, "1.28"))
	f.routine(month(1.18, "1.30"))
	f.held(month(1.27, "1.29"), "version 1's was")
}

func TestARetrainIsHeldWhereThePolicyNowAsksForMorePeople(t *testing.T) {
	f := withRoutine(t)
	f.must(f.edit(validator, `{"approvals": 2}`))
	f.held(f.scheduled(plain), "asks for 2 approvals")
}

func TestARejectionStandsForItsModelAndStopsRoutineApproval(t *testing.T) {
	f := withRoutine(t)
	rejected := distinct(f.draft(plain))
	f.add(rejected)
	f.must(f.review(validator, 2, registry.Reject))
	rejected.Scheduled = true
	f.held(rejected, "the same model.json")
	f.held(f.scheduled(plain), "no person has approved a version since")

	f.refused(f.review(second, 3, registry.Approve), refusal.Conflict, "Earlier decision")
	f.crown(4)
	again := f.scheduled(plain)
	again.Document = rejected.Document
	f.held(again, "the same model.json")
	f.routine(f.scheduled(plain))

	f.must(f.override(second, 5, registry.Approve))
	again.Evidence = f.draft(plain).Evidence
	f.routine(again)
}
