package registry_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/validation"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	validator = access.User{Name: "validator-1", Roles: []string{access.Validator}}
	second    = access.User{Name: "validator-2", Roles: []string{access.Validator}}
	modeller  = access.User{Name: "modeller-1", Roles: []string{access.Modeller}}
	author    = access.User{Name: "author", Roles: access.Roles}
	client    = access.User{Name: "client-1", Roles: []string{access.Client}}
	champion  = registry.Ref{Model: "pd", Alias: registry.Champion}
)

// Lists of inputs. The first two pass every default gate, and the last fails some.
const (
	plain  = "dti, late_30"
	richer = "dti, late_30, inquiries"
	noise  = "app_logins"
)

type fixture struct {
	*registry.Service
	t    testing.TB
	pool *pgxpool.Pool
}

// newFixture registers a version of "pd" for each list of inputs. Whatever the
// test then does through the registry, the audit log must verify at its end.
func newFixture(t testing.TB, inputs ...string) fixture {
	f := unchecked(t, inputs...)
	t.Cleanup(func() {
		if v := f.verify(); !v.OK {
			t.Errorf("the audit log does not verify: %q", v.Problems)
		}
	})
	return f
}

func unchecked(t testing.TB, inputs ...string) fixture {
	pool := pgtest.New(t)
	f := fixture{registry.New(pool), t, pool}
	for i, include := range inputs {
		d := f.draft(include)
		if slices.Contains(inputs[:i], include) {
			d = distinct(d)
		}
		f.add(d)
	}
	return f
}

var padding atomic.Int64

// distinct gives a draft a hash that no other has, as a month's new data would.
func distinct(d registry.Draft) registry.Draft {
	d.Document = append(d.Document, strings.Repeat(" ", int(padding.Add(1)))...)
	return d
}

type fitted struct {
	result *validation.Result
	loans  *table.Table
}

var fits sync.Map

func (f fixture) fit(include string) fitted {
	if known, ok := fits.Load(include); ok {
		return known.(fitted)
	}
	loans := book.Generate(book.Options{Rows: 20_000, Months: 40, Seed: 1, End: 2024 * 12})
	run := fitted{f.run(include, loans), loans}
	fits.Store(include, run)
	return run
}

func (f fixture) run(include string, loans *table.Table) *validation.Result {
	s, err := spec.Parse([]byte(`{name: pd, outcome: {column: default, known_after_months: 12}, columns: {time: issued},
  grid: [{method: unpenalized}], features: {include: [` + include + "]}}"))
	f.must(err)
	r, err := validation.Run(f.t.Context(), s, loans, validation.Options{})
	f.must(err)
	return r
}

func (f fixture) draft(include string) registry.Draft { return f.draftOf(f.fit(include).result) }

func (f fixture) draftOf(r *validation.Result) registry.Draft {
	d, err := f.Draft(f.t.Context(), r)
	f.must(err)
	d.Contributors = []string{author.Name, modeller.Name}
	d.Lineage = registry.Lineage{Dataset: "loans", SpecSHA256: "first", DatasetVersion: 1, EngineRevision: record.EngineRevision}
	return d
}

func (f fixture) register(d registry.Draft) (number int, err error) {
	err = pgx.BeginFunc(f.t.Context(), f.pool, func(tx pgx.Tx) error {
		number, err = d.Register(f.t.Context(), tx)
		return err
	})
	return number, err
}

func (f fixture) add(d registry.Draft) registry.Version {
	f.t.Helper()
	number, err := f.register(d)
	f.must(err)
	return f.version(number)
}

func (f fixture) version(number int) registry.Version {
	f.t.Helper()
	v, err := f.Version(f.t.Context(), validator, registry.Ref{Model: "pd", Version: number})
	f.must(err)
	return v
}

func (f fixture) failed(number int) string {
	return strings.Join(gates.Failures(f.version(number).Gates), " ")
}

func (f fixture) say(by access.User, version int, verdict registry.Verdict) error {
	_, err := f.Review(f.t.Context(), by, "pd", version, verdict)
	return err
}

func (f fixture) review(by access.User, version int, decision string) error {
	return f.say(by, version, registry.Verdict{Decision: decision, Comment: "Read."})
}

// override reads a version, and gives a decision over whatever stands against it.
func (f fixture) override(by access.User, version int, decision string) error {
	return f.say(by, version, registry.Verdict{Decision: decision, Override: "Needed.", Basis: f.version(version).Basis})
}

func (f fixture) move(version int, acceptNewInputs bool) error {
	_, err := f.SetAlias(f.t.Context(), validator, "pd", registry.Champion, registry.Target{Version: version, AcceptNewInputs: acceptNewInputs})
	return err
}

// crown approves each version, and makes it the champion in turn.
func (f fixture) crown(versions ...int) {
	f.t.Helper()
	for _, version := range versions {
		f.must(errors.Join(f.override(validator, version, registry.Approve), f.move(version, true)))
	}
}

func (f fixture) edit(by access.User, edits string) error {
	_, err := f.EditPolicy(f.t.Context(), by, "pd", []byte(edits))
	return err
}

// served returns the version that a client of the champion gets.
func (f fixture) served() int {
	f.t.Helper()
	v, _, err := f.Open(f.t.Context(), client, champion)
	f.must(err)
	return v.Version
}

func (f fixture) entries(action string) int {
	return pgtest.Count(f.t, f.pool, "audit_log WHERE action = '"+action+"'")
}

func (f fixture) verify() audit.Verdict {
	f.t.Helper()
	v, err := audit.New(f.pool, registry.Seals).Verify(context.Background(), validator) // the test's has ended by its cleanup
	f.must(err)
	return v
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) refused(err error, kind refusal.Kind, words string) {
	f.t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		f.t.Errorf("got %v, want %s with %q", err, kind, words)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
