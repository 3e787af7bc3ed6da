package api_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/serving"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	pgtest.Main(m)
}

const smallSpec = "{name: pd, dataset: loans, outcome: {column: default}, columns: {id: loan_id}, features: {include: [dti, purpose]}, grid: [{method: unpenalized}]}"

var fixtureBook = book.Options{Rows: 2000, Months: 40, Seed: 1, End: 2024 * 12}

// fixture is a server with a user in each role, on which run 1 has made version 1 of "pd". No runner is left.
type fixture struct {
	*app.App
	pool   *pgxpool.Pool
	nobody apitest.Client
	as     map[string]apitest.Client
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{pool: pgtest.New(t), as: map[string]apitest.Client{}}
	f.App, f.nobody = f.serve(t)
	admin := f.nobody
	var err error
	if admin.Token, err = f.CreateAdmin(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, role := range access.Roles {
		f.as[role] = admin.NewUser(role)
	}

	modeller := f.as[access.Modeller]
	modeller.Expect(201, "POST /datasets/loans/versions", string(book.CSV(book.Generate(fixtureBook))))
	modeller.Expect(201, "PUT /experiments/pd", smallSpec)
	f.run(t, "1")
	return f
}

// serve starts what an API process does, on the fixture's database.
func (f *fixture) serve(t testing.TB) (*app.App, apitest.Client) {
	a, err := app.Open(t.Context(), f.pool.Config().ConnString(), pgtest.Keys)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(a.Close)
	listener, err := app.Front{}.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error, 1)
	go func() { stopped <- a.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return a, apitest.Client{T: t, URL: listener.URL()}
}

// run starts the run that will have this id, and keeps a runner until it ends.
func (f *fixture) run(t testing.TB, id string) {
	f.as[access.Modeller].Expect(202, "POST /experiments/pd/runs", "")
	defer f.work(t)()
	f.as[access.Modeller].AwaitRun(id)
}

func (f *fixture) work(t testing.TB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- f.Work(ctx) }()
	return func() {
		cancel()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	}
}

const approval = `{"decision": "approve", "override": "It is small on purpose."}`

func (f *fixture) promote() {
	f.as[access.Validator].Expect(201, "POST /models/pd/versions/1/reviews", approval)
	f.as[access.Validator].Expect(200, "PUT /models/pd/aliases/champion", `{"version": 1}`)
}

const champion = "/models/pd/aliases/champion"

func TestProblemsHaveACodeAndAField(t *testing.T) {
	f := newFixture(t)
	f.promote()
	const upload = "POST /datasets/new/versions"
	f.as[access.Modeller].Expect(201, upload, "x,y\n1,2\n")
	for _, c := range []struct {
		role, request, body string
		status              int
		want                string // the code, field and settings
	}{
		{"modeller", upload, "x,z\n1,2\n", 409, "needs_confirmation confirm [{rename z:y} {confirm true} {mode append}]"},
		{"modeller", upload + "?mode=append", "x,y\n1,2\n", 422, "missing_setting time [{time }]"},
		{"modeller", upload + "?mode=add", "x,y\n1,2\n", 422, "invalid mode []"},
		{"modeller", upload + "?decimal=x", "x,y\n1,2\n", 422, "invalid_setting decimal [{decimal }]"},
		{"modeller", upload, "day\n01/02/2024\n", 422, "ambiguous_cell date_order [{date_order }]"},
		{"modeller", upload, "\x1f\x8bnot gzip", 422, "invalid_file  []"},
		{"modeller", "PUT /experiments/pd", "name: pd\noutcome: {column: y, type: flag}", 422, "invalid_spec outcome.type []"},
		{"validator", "PUT /models/pd/policy", `{"gates": {"max_psi": 99}}`, 422, "invalid_setting gates.max_psi [{gates.max_psi }]"},
		{"client", "POST " + champion + "/score", `{"records": [{"dti": "x", "purpose": "car"}]}`, 422, "invalid_records records[0].dti []"},
		{"client", "GET /runs", "", 403, "forbidden  []"},
		{"viewer", "GET /nothing", "", 404, "not_found  []"},
	} {
		var problem struct {
			Code, Field string
			Settings    []struct{ Name, Value string }
		}
		f.as[c.role].Expect(c.status, c.request, c.body, &problem)
		if got := fmt.Sprintf("%s %s %v", problem.Code, problem.Field, problem.Settings); got != c.want {
			t.Errorf("%s: got %s, want %s", c.request, got, c.want)
		}
	}
	schema := api.OpenAPI().Components.Schemas.Map()["huma.ErrorModel"]
	for _, member := range []string{"title", "status", "detail", "errors", "code", "field", "settings"} {
		if schema.Properties[member] == nil {
			t.Errorf("the OpenAPI document's problem lacks %s", member)
		}
	}
}

func TestBadRequestsGetProblemsThatNameTheCause(t *testing.T) {
	f := newFixture(t)
	f.promote()
	const file, upload = "x,y\n1,2\n", "POST /datasets/new/versions"
	for _, c := range []struct {
		role, request, body string
		status              int
		words               string
	}{
		{"admin", "POST /users", `{"name": "x", "roles": ["modeler"]}`, 422, `did you mean \"modeller\"`},
		{"admin", "POST /users", `{"name": "Admin", "roles": ["viewer"]}`, 409, "already"},
		{"admin", "POST /users", `{"name": "(scheduler)", "roles": ["viewer"]}`, 422, "not a valid name"},
		{"admin", "PUT /connections/c", `{"uri": "postgres://u:hush@/d"}`, 422, "url"},
		{"admin", "PUT /connections/c", `{"url": "postgres://u:hush@/d`, 400, "JSON"},
		{"modeller", upload + "?asof=2024-01", file, 422, "query.asof: unknown"},
		{"modeller", upload + "?as_of=202401", file, 422, "YYYY-MM"},
		{"modeller", upload + "?missing=5%", file, 422, "%25"},
		{"modeller", upload + "?types=x", file, 422, "a colon"},
		{"modeller", upload + "?date_order=dym", file, 422, "dmy"},
		{"modeller", "PUT /experiments/pd", strings.Repeat("#", 2<<20), 413, "too large"},
		{"modeller", "POST /runs/1/cancel", "", 409, "already ended"},
		{"viewer", "GET /runs/1/files/fit.csv", "", 404, "fits.csv"},
		{"viewer", "GET /datasets/a%00", "", 422, "NUL"},
		{"viewer", "GET /models/pd/versions/99999999999", "", 422, "path.n"},
		{"viewer", "GET /runs?limit=NaN", "", 422, "query.limit"},
		{"viewer", "GET /nothing", "", 404, "openapi.json"},
		{"viewer", "DELETE /runs/1", "", 405, "GET"},
		{"client", "POST " + champion + "/score", `{"records": [{"dti": NaN}]}`, 422, "null"},
		{"client", "POST " + champion + "/score", `{"dti": 1}`, 422, "records"},
		{"client", "POST " + champion + "/score", `{"records": [{"dti": 1, "purpose": "car"}, {"dti": "hush"}]}`, 422, "body.records[1].purpose"},
		{"client", "POST " + champion + "/score", `{"records": [` + strings.Repeat("{},", serving.MaxRecords) + `{}]}`, 413, "batches"},
	} {
		reply := f.as[c.role].Send(c.request, c.body)
		if reply.Status != c.status || reply.Header.Get("Content-Type") != "application/problem+json" ||
			!strings.Contains(reply.Body, c.words) || strings.Contains(reply.Body, "hush") {
			t.Errorf("%s: got %d %s, want %d with %q", c.request, reply.Status, reply.Body, c.status, c.words)
		}
	}

	pgtest.Exec(t, f.pool, "UPDATE runs SET progress = 'NaN'; ALTER TABLE reviews RENAME TO hush")
	for _, request := range []string{"GET /runs/1", "GET /models/pd/versions/1/reviews"} {
		var problem struct{ Detail string }
		if f.as[access.Viewer].Expect(500, request, "", &problem); problem.Detail != "the server failed, and its log says why" {
			t.Errorf("%s shows %q", request, problem.Detail)
		}
	}
}

func TestUploadParametersReachTheReader(t *testing.T) {
	modeller := newFixture(t).as[access.Modeller]
	const upload = "POST /datasets/german/versions?delimiter=;&decimal=,&date_order=dmy&header_row=2&types=a:b:text&missing=-1,5&missing=?&mode=append&time=t&as_of=2025-06"
	const file = "Titel\nt;a:b;x;y\n02/03/2024;7;-1,5;0\n03/03/2024;8;?;1\n"
	var got struct{ Columns any }
	modeller.Expect(201, upload, file, &got)
	if want := "[map[name:t type:date] map[name:a:b type:text] map[blank:true name:x "; !strings.HasPrefix(fmt.Sprint(got.Columns), want) {
		t.Errorf("got %v", got.Columns)
	}
	modeller.Expect(200, upload, file)
	modeller.Expect(201, "PUT /experiments/de", "{name: de, dataset: german, outcome: {column: y, known_after_months: 12}, columns: {time: t}}")
	const want = `"months":[{"month":"2024-03","observed":"2025-06","mature":true,"rows":2,"known":2,"bads":1,"bad_rate":0.5}]`
	if reply := modeller.Expect(200, "GET /experiments/de/vintages", ""); !strings.Contains(reply.Body, want) {
		t.Errorf("got %s", reply.Body)
	}
}

func TestAnUploadThatBreaksOffStoresNothing(t *testing.T) {
	f := newFixture(t)
	modeller := f.as[access.Modeller]
	conn, err := net.Dial("tcp", strings.Split(modeller.URL, "/")[2])
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST %s/datasets/cut/versions HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Length: 99\r\n\r\nx,y\n1,2\n", api.Prefix, modeller.Token)
	err = conn.(*net.TCPConn).CloseWrite()
	_, readErr := conn.Read(make([]byte, 1)) // the reply
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	modeller.Expect(404, "GET /datasets/cut", "")
}

func TestAClientRevalidatesScoresAndIsToldOfARevocation(t *testing.T) {
	f := newFixture(t)
	f.promote()
	client := f.as[access.Client]
	fetched := client.Expect(200, "GET "+champion, "")
	tag := fetched.Header.Get("ETag")
	if strings.Contains(fetched.Body, "modeller-1") {
		t.Error("a client is shown staff's names")
	}
	for header, want := range map[string]int{tag: 304, `"other", W/` + tag: 304, `"other"`: 200} {
		if reply := client.Send("GET "+champion, "", "If-None-Match", header); reply.Status != want || reply.Header.Get("ETag") != tag {
			t.Errorf("If-None-Match %s: got %d", header, reply.Status)
		}
	}

	// 2^53 + 1 is no float64.
	scored := client.Expect(200, "POST "+champion+"/score", `{"records": [{"loan_id": 9007199254740993, "dti": null, "purpose": "yacht", "extra": []}]}`)
	if !strings.Contains(scored.Body, `"id":9007199254740993`) || !strings.Contains(scored.Body, `"warnings":[{`) {
		t.Errorf("got %s", scored.Body)
	}

	f.as[access.Validator].Expect(201, "POST /models/pd/versions/1/reviews", `{"decision": "revoke", "comment": "Unsound."}`)
	if reply := client.Send("GET "+champion, "", "If-None-Match", tag); reply.Status != http.StatusGone {
		t.Errorf("got %d once revoked", reply.Status)
	}
}

func TestTokensAreStoredHashedAndCanBeReplaced(t *testing.T) {
	f := newFixture(t)
	viewer := f.as[access.Viewer]
	if n := pgtest.Count(t, f.pool, "tokens WHERE hash = sha256('"+viewer.Token+"')"); n != 1 {
		t.Errorf("%d tokens have the hash", n)
	}
	replaced := viewer
	f.as[access.Admin].Expect(201, "POST /users/viewer-1/token", "", &replaced)
	viewer.Expect(401, "GET /me", "")
	replaced.Expect(200, "GET /me", "")
}

func BenchmarkScoreOneRecord(b *testing.B) {
	f := newFixture(b)
	f.promote()
	for b.Loop() {
		f.as[access.Client].Expect(200, "POST "+champion+"/score", `{"records": [{"dti": 20, "purpose": "car"}]}`)
	}
}

func TestWhatCouldNotBeStoredOrShownAgainIsRefused(t *testing.T) {
	f := newFixture(t)
	f.as[access.Modeller].Expect(422, "POST /datasets/nul/versions", "a\x00b,c\n1,2\n")
	f.as[access.Admin].Expect(422, "POST /users/admin/tokens", `{"name": "far", "expires_at": "9999-12-31T23:59:59-10:00"}`)
}
