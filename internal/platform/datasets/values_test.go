package datasets

import (
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// wantColumns takes each column of the latest version as "name:type=cell|cell".
func (f fixture) wantColumns(want string) {
	f.t.Helper()
	data, err := f.Load(f.t.Context(), &spec.Spec{Dataset: f.dataset}, Latest)
	check(f.t, err)
	var columns []string
	for _, c := range data.Table.Columns {
		var cells []string
		for row := range c.Len() {
			cells = append(cells, c.String(row))
		}
		columns = append(columns, c.Name+":"+c.Type.String()+"="+strings.Join(cells, "|"))
	}
	if got := strings.Join(columns, " "); got != want {
		f.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAnAppendKeepsTheDatasetsSpellings(t *testing.T) {
	f := newFixture(t)
	const names = "id,issued,owner,branch,flag "
	f.upload(appending(""), names+"a,2024-01,True,007,0 b,2024-01,False,012,1")
	f.upload(appending(""), names+"c,2024-02,f,7.0,TRUE d,2024-02,t,12.0,FALSE")
	f.wantColumns("id:text=a|b|c|d issued:date=2024-01-01|2024-01-01|2024-02-01|2024-02-01 " +
		"owner:text=True|False|False|True branch:text=007|012|007|012 flag:number=0|1|1|0")
}

func TestAQueryKeepsItsTypesAndRows(t *testing.T) {
	f := newFixture(t)
	warehouse := pgtest.New(t)
	refresh := func(url, query string) {
		_, err := f.SaveConnection(t.Context(), admin, "warehouse", warehouse.Config().ConnString()+url)
		check(t, err)
		_, err = f.SaveSource(t.Context(), modeller, f.dataset, Source{Connection: "warehouse", Query: query})
		check(t, err)
		_, err = f.Refresh(t.Context(), modeller, f.dataset, 0, true)
		check(t, err)
	}
	refresh("", `SELECT * FROM (VALUES ('Total', '1.10', 202401, '2024-01', 'NA'), ('employer', '1.1', 202402, '2024-02', '5%'),
		(NULL, NULL, NULL, NULL, NULL), ('Source: a bank of ours', NULL, NULL, NULL, NULL)) AS t (employer, plan, amount, label, region)`)
	f.wantColumns("employer:text=Total|employer||Source: a bank of ours plan:text=1.10|1.1|| amount:number=202401|202402|| " +
		"label:text=2024-01|2024-02|| region:text=NA|5%||")

	f.dataset = "times"
	const times = "SELECT at::timestamptz FROM (VALUES ('2024-03-01 00:00+01'), ('infinity'), (NULL)) AS t (at)"
	refresh("", times)
	f.wantColumns("at:date=2024-02-29||")
	refresh("&timezone=Europe/Berlin", times)
	f.wantColumns("at:date=2024-03-01||")
}

func TestAnUploadWithAnImpossibleDateIsRefused(t *testing.T) {
	f := newFixture(t)
	f.refuse(appending("2205-06"), header+january, refusal.Invalid, "2205-06 is in the future")
	f.refuse(appending("2024-06"), header+january+"x,2204-01-05,1,0", refusal.Invalid, `(id "x"): 2204-01-05 is in the future`)
	stray := header + strings.Repeat("a,2023-01-05,1,0 ", 30) + "x,2024-01-05,1,0"
	f.refuse(appending(""), stray, refusal.Invalid, `data row 31 (id "x"): 2024-01-05 is 12 months after 2023-01`)
}
