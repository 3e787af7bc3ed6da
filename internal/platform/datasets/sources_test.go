package datasets

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

var admin = access.User{Name: "admin", Roles: []string{access.Admin}}

const secret = "not-to-be-shown"

func TestADatasetFromAQuery(t *testing.T) {
	f, warehouse, ctx := newFixture(t), pgtest.New(t), t.Context()
	pgtest.Exec(t, warehouse, `CREATE TABLE loans (id bigint, issued timestamp, dti numeric, bad int);
		INSERT INTO loans VALUES (9007199254740992, '2024-01-05 23:59', 1.250, 0), (9007199254740993, '2024-02-05', NULL, NULL)`)
	if _, err := f.SaveConnection(ctx, admin, "warehouse", warehouse.Config().ConnString()+"&password="+secret); err != nil {
		t.Fatal(err)
	}
	save := func(query string) error {
		_, err := f.SaveSource(ctx, modeller, "loans", Source{Connection: "warehouse", Query: query, Time: "issued"})
		return err
	}
	refresh := func(query string) error {
		if err := save(query); err != nil {
			return err
		}
		return f.RefreshOnSchedule(ctx, "loans")
	}

	for _, query := range []string{"SELECT * FROM loans;", "SELECT * FROM loans ORDER BY id DESC -- newest first"} {
		if err := refresh(query); err != nil {
			t.Fatal(err)
		}
	}
	f.wantRows(1, header+"9007199254740992,2024-01-05,1.25,0 9007199254740993,2024-02-05,,")
	if v := f.data(Latest).Version; v.Version != 1 || fmt.Sprint(v.Contributors) != "[(scheduler) modeller-1]" {
		t.Errorf("the same rows make no version, and the query's author had a hand in them: %+v", v)
	}

	wantRefusal(t, save("SELECT * FROM laons"), refusal.Invalid, "laons")
	wantRefusal(t, save("DELETE FROM loans"), refusal.Invalid, "one SELECT")
	wantRefusal(t, save("SELECT 1; DELETE FROM loans"), refusal.Invalid, "multiple commands")
	wantRefusal(t, refresh("DELETE FROM loans RETURNING *"), refusal.Invalid, "read-only")
	wantRefusal(t, refresh("SELECT id, issued, dti, 1 / (id - 9007199254740993) AS bad FROM loans"), refusal.Invalid, "division by zero")
	wantRefusal(t, refresh("SELECT * FROM loans LIMIT 1"), refusal.Conflict, "2024-02 would go")
	if pgtest.Count(t, warehouse, "loans") != 2 || f.data(Latest).Version.Version != 1 {
		t.Error("a refused query must change nothing on either side")
	}
	if r, err := f.Refresh(ctx, modeller, "loans", 0, true); err != nil || r.Rows != 1 {
		t.Errorf("a confirmed refresh: %+v, %v", r, err)
	}
	wantRefusal(t, f.DeleteConnection(ctx, admin, "warehouse"), refusal.Conflict, "source of loans")

	listed, err := f.Connections(ctx, modeller, page.Request{})
	if err != nil || strings.Contains(fmt.Sprint(listed), secret) || pgtest.Count(t, f.pool, "audit_log WHERE detail::text LIKE '%"+secret+"%'") > 0 {
		t.Errorf("the password is shown: %v, %v", listed, err)
	}
}

func TestABadConnectionIsRefusedWithoutItsPassword(t *testing.T) {
	f := newFixture(t)
	for _, url := range []string{
		"",
		"postgres://reader:" + secret + "%zz@/loans?host=" + t.TempDir(),
		"postgres://reader:" + secret + "@/loans?host=" + t.TempDir(),
		"postgres://reader:12/" + secret + "@/loans?host=" + t.TempDir(),
		"postgres://reader:a@b/" + secret + "@/loans?host=" + t.TempDir(),
	} {
		_, err := f.SaveConnection(t.Context(), admin, "warehouse", url)
		if wantRefusal(t, err, refusal.Invalid, `connection "warehouse"`); strings.Contains(fmt.Sprint(err), secret) {
			t.Errorf("the password is shown: %v", err)
		}
	}
}

func TestBallastsOwnDatabaseIsRefusedHoweverItIsSpelt(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	own := f.pool.Config().ConnConfig
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(own.Host, link); err != nil {
		t.Fatal(err)
	}
	// With no database in the URL, Postgres takes the role's name.
	pgtest.Exec(t, f.pool, "CREATE ROLE "+own.Database+" LOGIN")
	for _, url := range []string{
		own.ConnString(),
		"postgresql://ballast@/template1?host=" + own.Host + "/.&dbname=" + own.Database,
		"postgres://" + own.Database + "@/?host=" + link,
	} {
		_, err := f.SaveConnection(ctx, admin, "own", url)
		wantRefusal(t, err, refusal.Invalid, "leads to Ballast's own database")
	}

	// One that was saved before the rule, or whose name has come to lead here.
	if _, err := f.SaveConnection(ctx, admin, "own", pgtest.Empty(t)); err != nil {
		t.Fatal(err)
	}
	if err := pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		return f.keys.Put(ctx, tx, secrets.OfConnection("own"), []byte(own.ConnString()))
	}); err != nil {
		t.Fatal(err)
	}
	_, err := f.SaveSource(ctx, modeller, "loans", Source{Connection: "own", Query: "SELECT * FROM users"})
	wantRefusal(t, err, refusal.Invalid, "leads to Ballast's own database")
	if err := f.DeleteConnection(ctx, admin, "own"); err != nil || pgtest.Count(t, f.pool, "secrets") > 0 {
		t.Errorf("deleting it must delete its secret: %v", err)
	}
}
