package api_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/zstd"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/erasures"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func (f *fixture) erase(t *testing.T, request string) (e erasures.Erasure) {
	f.as[access.Admin].Expect(202, "POST /erasures", request, &e)
	if err := f.Erasures.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	f.as[access.Admin].Expect(200, fmt.Sprint("GET /erasures/", e.ID), "", &e)
	return e
}

// traces names the columns that hold an id: as text, as bytes, compressed, or in a dataset's chunk.
func (f *fixture) traces(t *testing.T, id string) (found []string) {
	const columns = `SELECT table_name::text, column_name::text, data_type = 'bytea' FROM information_schema.columns
		WHERE table_schema = 'public' AND table_name IN (SELECT tablename FROM pg_tables)`
	type column struct {
		Table, Name string
		Binary      bool
	}
	rows, _ := f.pool.Query(t.Context(), columns)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[column])
	if err != nil {
		t.Fatal(err)
	}
	unpacker, _ := zstd.NewReader(nil)
	defer unpacker.Close()
	holds := func(value []byte) bool {
		if c, err := table.Decode(value); err == nil {
			return slices.Contains(c.Levels(), id)
		}
		unpacked, _ := unpacker.DecodeAll(value, nil)
		return bytes.Contains(value, []byte(id)) || bytes.Contains(unpacked, []byte(id))
	}
	for _, c := range all {
		value := pgx.Identifier{c.Name}.Sanitize()
		if !c.Binary {
			value = "convert_to(" + value + "::text, 'UTF8')"
		}
		rows, _ := f.pool.Query(t.Context(), "SELECT "+value+" FROM "+c.Table)
		values, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(values, holds) {
			found = append(found, c.Table+"."+c.Name)
		}
	}
	return found
}

// finish keeps a runner until every row of a table has finished.
func (f *fixture) finish(t *testing.T, table string) {
	defer f.work(t)()
	for start := time.Now(); pgtest.Count(t, f.pool, table+" WHERE finished_at IS NULL") > 0 && time.Since(start) < time.Minute; {
		time.Sleep(20 * time.Millisecond)
	}
}

// reproduction returns what an attempt to reproduce version 1 says.
func (f *fixture) reproduction(t *testing.T) string {
	f.as[access.Validator].Expect(202, "POST /models/pd/versions/1/reproductions", "")
	f.finish(t, "reproductions")
	return f.as[access.Viewer].Expect(200, "GET /models/pd/versions/1/reproductions?limit=1", "").Body
}

func TestAnErasedPersonIsGoneAndStaysGone(t *testing.T) {
	f := newFixture(t)
	f.promote()
	modeller, admin := f.as[access.Modeller], f.as[access.Admin]
	loans := book.Generate(fixtureBook)
	id, file := loans.ByName()["loan_id"].String(5), string(book.CSV(loans))
	lines := strings.SplitAfter(file, "\n")
	modeller.Expect(201, "POST /datasets/loans/versions?confirm=true", file+lines[6]) // whose notice quotes the repeated id
	f.as[access.Validator].Expect(200, "PUT "+champion+"/settings", `{"log": true}`)
	f.as[access.Client].Expect(200, "POST "+champion+"/score", applicant(`"`+id+`"`))
	f.as[access.Client].Expect(200, "POST "+champion+"/score", applicant(`"another"`))
	predictions := modeller.Expect(200, "GET /runs/1/files/predictions.csv", "").Body
	model := modeller.Expect(200, "GET "+champion+"/export?format=json", "").Body
	if before := f.traces(t, id); len(before) < 4 {
		t.Fatalf("the search finds the id only in %v", before)
	}

	e := f.erase(t, fmt.Sprintf(`{"ids": [%q], "reason": "Request of %[1]s."}`, id))
	if e.State != "done" || e.Decisions != 1 || e.DatasetRows != 3 || e.Predictions != 1 || len(f.logged("").Items) != 1 {
		t.Errorf("got %+v", e)
	}
	want := slices.Delete(strings.SplitAfter(predictions, "\n"), 6, 7)
	if modeller.Expect(200, "GET /runs/1/files/predictions.csv", "").Body != strings.Join(want, "") {
		t.Error("predictions.csv is not the same less one line")
	}
	// The version is now just what a file without the person would have made.
	var first, clean, again datasets.Result
	modeller.Expect(200, "GET /datasets/loans/versions/1", "", &first)
	modeller.Expect(201, "POST /datasets/clean/versions?id=loan_id", strings.Join(slices.Delete(lines, 6, 7), ""), &clean)
	if first.SHA256 != clean.SHA256 || first.Rows != loans.Rows()-1 || first.ErasedRows != 1 {
		t.Errorf("got %+v", first)
	}

	if reply := modeller.Expect(200, "POST /datasets/loans/versions", file, &again); !strings.Contains(reply.Body, "erased_ids") {
		t.Errorf("the upload does not say that it left someone out: %s", reply.Body)
	}
	modeller.Expect(201, "POST /datasets/loans/revert", `{"version": 1}`)
	modeller.Expect(201, "POST /datasets/copy/versions", file)
	if left := f.traces(t, id); left != nil {
		t.Errorf("the id is still in %v", left)
	}
	if detail := f.reproduction(t); !strings.Contains(detail, "an erasure took rows out of version 1") {
		t.Errorf("got %s", detail)
	}
	f.run(t, "2")

	admin.Expect(204, "DELETE /datasets/loans", "")
	modeller.Expect(404, "GET /datasets/loans", "")
	modeller.Expect(404, "GET /runs/2/files/predictions.csv", "")
	modeller.Expect(409, "POST /datasets/loans/versions", file)
	if detail := f.reproduction(t); !strings.Contains(detail, "has been deleted") || pgtest.Count(t, f.pool, "chunks WHERE dataset = 'loans'") > 0 {
		t.Errorf("chunks are left, or the reproduction does not say why it failed: %s", detail)
	}
	verified := admin.Expect(200, "GET /audit/verify", "").Body
	if modeller.Expect(200, "GET "+champion+"/export?format=json", "").Body != model || !strings.Contains(verified, `"ok":true`) {
		t.Errorf("the model changed, or the audit log broke: %s", verified)
	}
}

func TestAnIDThatANoticeOrAnErrorQuotedIsErasedToo(t *testing.T) {
	f := newFixture(t)
	modeller := f.as[access.Modeller]
	// The reader quotes the one id with leading zeros, as its reason to keep the column as text.
	const id = "00987654321"
	file := strings.NewReplacer("\nL", "\n", "-0", "0", "-1", "1", "-2", "2", "-3", "3").Replace(string(book.CSV(book.Generate(fixtureBook))))
	_, rest, _ := strings.Cut(strings.SplitAfter(file, "\n")[1], ",")
	modeller.Expect(201, "POST /datasets/coded/versions?id=loan_id", file+id+","+rest+id+","+rest)
	coded := strings.Replace(smallSpec, "loans", "coded", 1)
	modeller.Expect(200, "PUT /experiments/pd", coded)
	f.run(t, "2")
	// As a panel, it has the id twice in a month.
	modeller.Expect(200, "PUT /experiments/pd", strings.NewReplacer(
		"id: loan_id", "entity: loan_id, time: issued", "column: default", "event: late_90 > 0, within_months: 3").Replace(coded))
	modeller.Expect(202, "POST /experiments/pd/runs", "")
	f.finish(t, "runs")
	before := f.traces(t, id)
	if !slices.Contains(before, "runs.error") || !slices.Contains(before, "dataset_versions.notices") || !slices.Contains(before, "run_files.data") {
		t.Fatalf("the search finds the id only in %v", before)
	}
	f.erase(t, `{"ids": ["`+id+`"], "reason": "Asked."}`)
	if left := f.traces(t, id); left != nil {
		t.Errorf("the id is still in %v", left)
	}
}

func TestARunUnderWayStoresNoOneWhoIsErasedMeanwhile(t *testing.T) {
	f := newFixture(t)
	f.as[access.Modeller].Expect(202, "POST /experiments/pd/runs", "")
	pgtest.Exec(t, f.pool, "UPDATE runs SET started_at = now() WHERE id = 2")
	f.erase(t, fmt.Sprintf(`{"ids": [%q], "reason": "Asked."}`, book.Generate(fixtureBook).Columns[0].String(0)))
	f.finish(t, "runs")
	if pgtest.Count(t, f.pool, "runs WHERE id = 2 AND error LIKE 'an erasure took rows%'") != 1 || pgtest.Count(t, f.pool, "run_files WHERE run_id = 2") > 0 {
		t.Error("the run did not fail for the erasure, or it stored files")
	}
}

func TestErasureEmptiesMonthsAndFollowsRenames(t *testing.T) {
	f := newFixture(t)
	modeller := f.as[access.Modeller]
	modeller.Expect(201, "POST /datasets/small/versions?id=n&time=day", "n,day,x\n1,2024-01-05,10\n")
	const appending = "POST /datasets/small/versions?mode=append&confirm=true"
	modeller.Expect(201, appending, "n,day,x\n2,2024-02-05,20\n3,2024-02-06,30\n")
	modeller.Expect(201, appending+"&rename=number:n", "number,day,x\n4,2024-03-05,40\n")
	modeller.Expect(201, "POST /datasets/other/versions?id=n", "n,x\n1,10\n")
	modeller.Expect(201, "POST /datasets/nameless/versions", "k,x\n1,10\n")

	f.erase(t, `{"ids": ["1", 3], "reason": "Asked.", "dataset": "small"}`)
	modeller.Expect(201, appending, "n,day,x\n3,2024-02-06,30\n2,2024-02-05,21\n")
	modeller.Expect(201, "POST /datasets/small/revert", `{"version": 2}`)
	for version, want := range []string{"[]", "[20]", "[20 40]", "[21 40]", "[20]"} {
		data, err := f.Datasets.Load(t.Context(), &spec.Spec{Dataset: "small"}, version+1)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(data.Table.ByName()["x"].Floats()); got != want {
			t.Errorf("version %d has %s, want %s", version+1, got, want)
		}
	}
	if e := f.erase(t, `{"ids": ["1"], "reason": "Asked."}`); fmt.Sprint(e.Datasets, e.Unsearched) != "[other] [nameless]" {
		t.Errorf("got %+v", e)
	}
	modeller.Expect(422, "POST /datasets/other/versions", "n,x\n1,10\n")
	modeller.Expect(201, "POST /datasets/other/versions", "n,x\n1,10\n5,50\n")
}
