package monitoring_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const behaviouralSpec = `
name: cards
dataset: cards
outcome: {event: days_late >= 90, within_months: 3, ended: status == "paid"}
columns: {time: month, entity: account, id: account}
derive: {utilisation: balance / credit_limit, usual: "mean_last(utilisation, 6)"}
features: {include: [usual, payment]}
validation: {folds: 0}
grid: {method: unpenalized}`

func TestEachAppendedMonthMaturesAPanelsOutcomes(t *testing.T) {
	start, end := month("2024-12"), month("2025-05")
	all := book.Accounts(book.Options{Rows: 2900, Months: 29, Seed: 1, End: end})
	months, _ := all.ByName()["month"].Months()
	s := newServer(t, "cards")
	upload := func(from, to table.Month) (v datasets.Version) {
		rows := slices.DeleteFunc(table.Sequence(all.Rows()), func(row int32) bool { return months[row] < from || months[row] > to })
		s.modeller.Expect(201, "POST /datasets/cards/versions?mode=append&time=month&as_of="+to.String(), string(book.CSV(all.Take(rows))), &v)
		return v
	}
	upload(0, start)
	s.modeller.Expect(201, "PUT /experiments/cards", behaviouralSpec)
	s.promote(s.retrain())
	s.check(s.Monitoring.Sweep(t.Context()))

	var fetched struct{ Inputs []model.Input }
	s.client.Expect(200, "GET "+s.champion(), "", &fetched)
	sent := fetched.Inputs[slices.IndexFunc(fetched.Inputs, func(in model.Input) bool { return in.Past != "" })]
	testkit.Equal(t, "the input", sent.Name == "utilisation_mean_last_6" && strings.Contains(sent.Past, "last 6 months"), true)
	s.client.Expect(200, "POST "+s.champion()+"/score", `{"records": [{"utilisation_mean_last_6": 0.4, "payment": 300}]}`)

	for now := start + 1; now <= end; now++ {
		testkit.Equal(t, "notices of the upload", fmt.Sprint(upload(now, now).Notices), "[]")
		for _, m := range s.report().Months {
			testkit.Equal(t, fmt.Sprint(m.Month, " has outcomes in ", now), m.Outcomes != nil, m.Month+3 <= now)
		}
	}

	var vintages experiments.Vintages
	s.modeller.Expect(200, "GET /experiments/cards/vintages", "", &vintages)
	testkit.Equal(t, "curves", len(vintages.Curves), 6)
	var record monitoring.TrackRecord
	s.modeller.Expect(200, "GET "+s.champion()+"/track-record", "", &record)
	tested := 0
	for _, m := range record.Months {
		if m.Outcomes != nil {
			v := vintages.Months[slices.IndexFunc(vintages.Months, func(v experiments.Vintage) bool { return v.Month == m.Month })]
			testkit.Equal(t, "rows and bads", fmt.Sprint(m.Outcomes.Rows, m.Outcomes.Bads), fmt.Sprint(v.Known, v.Bads))
			testkit.Near(t, "predicted", *m.Outcomes.Predicted, *m.Outcomes.Observed, 0.015)
			tested++
		}
	}
	testkit.Equal(t, "months of the track record with outcomes", tested, 2)

	// A retrain and an online update both learn from the months that have matured.
	var summary struct{ Holdout struct{ To table.Month } }
	for id, kind := range []string{"updates", "runs"} {
		s.modeller.Expect(202, "POST /experiments/cards/"+kind, "")
		s.finish()
		s.modeller.Expect(200, fmt.Sprintf("GET /runs/%d/files/summary.json", id+2), "", &summary)
		testkit.Equal(t, "the holdout's end", summary.Holdout.To, end-3)
	}
}
