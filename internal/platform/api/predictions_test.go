package api_test

import (
	"encoding/csv"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestPredictionsAreThoseOfTheServedModelAndOnlyForItsMakersAndValidators(t *testing.T) {
	const request = "GET /runs/1/files/predictions.csv"
	f := newFixture(t)
	f.promote()
	f.nobody.Expect(401, request, "")
	for role, status := range map[string]int{access.Modeller: 200, access.Validator: 200, access.Viewer: 403, access.Client: 403, access.Admin: 403} {
		f.as[role].Expect(status, request, "")
		entries := pgtest.Count(t, f.pool, "audit_log WHERE action = 'predictions.fetched' AND subject = 'runs/1' AND actor = '"+role+"-1'")
		if status == 200 && entries != 1 || status != 200 && entries != 0 {
			t.Errorf("the %s got %d, and has %d entries in the audit log", role, status, entries)
		}
	}
	f.as[access.Validator].Expect(404, "GET /runs/2/files/predictions.csv", "")

	loans := book.Generate(fixtureBook)
	scores := f.as[access.Client].Send("POST "+champion+"/score", string(book.CSV(loans)), "Content-Type", "text/csv")
	served := map[string]string{}
	for _, line := range csvLines(t, scores.Body) {
		served[line["loan_id"]] = line["prediction"]
	}
	reply := f.as[access.Validator].Expect(200, request, "")
	testkit.Equal(t, "the type is CSV", strings.HasPrefix(reply.Header.Get("Content-Type"), "text/csv"), true)
	var summary struct{ Rows map[string]int }
	f.as[access.Validator].Expect(200, "GET /runs/1/files/summary.json", "", &summary)
	counts := map[string]int{}
	for _, line := range csvLines(t, reply.Body) {
		counts["read"]++
		counts[line["sample"]]++
		if line["sample"] == "development" || line["sample"] == "holdout" {
			got, _ := strconv.ParseFloat(line["prediction"], 64)
			want, err := strconv.ParseFloat(served[line["loan_id"]], 64)
			testkit.Equal(t, "error", err, nil)
			testkit.Near(t, "the prediction of "+line["loan_id"], got, want, 1e-12)
		}
	}
	testkit.Equal(t, "lines", counts["read"], loans.Rows())
	testkit.Equal(t, "there is a holdout", counts["holdout"] > 0, true)
	for sample, want := range summary.Rows {
		testkit.Equal(t, sample, counts[sample], want)
	}
}

// csvLines returns each line's cells by the names of their columns.
func csvLines(t *testing.T, text string) (lines []map[string]string) {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		line := map[string]string{}
		for j, name := range rows[0] {
			line[name] = row[j]
		}
		lines = append(lines, line)
	}
	return lines
}
