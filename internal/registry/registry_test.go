package registry_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/book"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/validation"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	validator = access.User{Name: "validator-1", Roles: []string{access.Validator}}
	author    = access.User{Name: "author", Roles: access.Roles}
	client    = access.User{Name: "client-1", Roles: []string{access.Client}}
	champion  = registry.Ref{Model: "pd", Alias: "champion"}
)

type fixture struct {
	*registry.Service
	t    *testing.T
	pool *pgxpool.Pool
}

// newFixture registers a version of "pd" for each list of inputs.
func newFixture(t *testing.T, inputs ...string) fixture {
	pool := pgtest.New(t)
	f := fixture{registry.New(pool), t, pool}
	for _, include := range inputs {
		f.must(f.register(f.fit(include)))
	}
	return f
}

func (f fixture) fit(include string) []byte {
	s, err := spec.Parse([]byte("{name: pd, outcome: {column: default}, grid: [{method: unpenalized}], features: {include: [" + include + "]}}"))
	f.must(err)
	r, err := validation.Run(f.t.Context(), s, book.Generate(book.Options{Rows: 2000, Months: 40, Seed: 1, End: 2024 * 12}), validation.Options{})
	f.must(err)
	return r.Model.JSON()
}

func (f fixture) register(document []byte) error {
	return pgx.BeginFunc(f.t.Context(), f.pool, func(tx pgx.Tx) error {
		_, err := registry.Register(f.t.Context(), tx, "pd", document, registry.Lineage{}, []string{author.Name})
		return err
	})
}

func (f fixture) review(by access.User, version int, decision string) error {
	_, err := f.Review(f.t.Context(), by, "pd", version, registry.Verdict{Decision: decision, Override: "test"})
	return err
}

func (f fixture) move(version int, acceptNewInputs bool) error {
	_, err := f.SetAlias(f.t.Context(), validator, "pd", "champion", registry.Target{Version: version, AcceptNewInputs: acceptNewInputs})
	return err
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

func TestRegistrationsAtOnceMakeOneModel(t *testing.T) {
	f := newFixture(t)
	var group errgroup.Group
	for range 20 {
		group.Go(func() error { return f.register([]byte("{}")) })
	}
	f.must(group.Wait())
	if pgtest.Count(t, f.pool, "models") != 1 || pgtest.Count(t, f.pool, "model_versions WHERE version BETWEEN 1 AND 20") != 20 {
		t.Error("want one model, with versions 1 to 20")
	}
}

func TestTiedRowsArePagedOnceEach(t *testing.T) {
	f := newFixture(t)
	// One transaction gives all five the same time, and they have the same hash.
	f.must(pgx.BeginFunc(t.Context(), f.pool, func(tx pgx.Tx) (err error) {
		for i := 0; i < 5 && err == nil; i++ {
			_, err = registry.Register(t.Context(), tx, "pd", []byte("{}"), registry.Lineage{}, []string{})
		}
		return err
	}))
	var pages [][]int
	for r := (page.Request{Limit: 2}); ; {
		p, err := f.Versions(t.Context(), validator, "pd", "", r)
		f.must(err)
		var numbers []int
		for _, v := range p.Items {
			numbers = append(numbers, v.Version)
		}
		if pages = append(pages, numbers); p.Next == nil {
			break
		}
		r.Cursor = *p.Next
		f.must(f.register([]byte("{}"))) // a newer row must not shift the pages
	}
	if got := fmt.Sprint(pages); got != "[[5 4] [3 2] [1]]" {
		t.Errorf("got %s", got)
	}
	_, err := f.Versions(t.Context(), validator, "pd", "", page.Request{Cursor: "?"})
	f.refused(err, refusal.Invalid, "cursor")
}

func TestOnlyAnIndependentValidatorApproves(t *testing.T) {
	f := newFixture(t, "dti", "dti")
	f.refused(f.review(author, 1, registry.Approve), refusal.Forbidden, "had a hand")
	f.refused(f.review(validator, 1, registry.Revoke), refusal.Conflict, "is pending")
	f.refused(f.move(1, true), refusal.Conflict, "is pending")
	_, err := f.Fetch(t.Context(), client, registry.Ref{Model: "pd", Version: 1})
	f.refused(err, refusal.Forbidden, "not approved")

	f.must(f.review(author, 2, registry.Reject))
	f.refused(f.review(validator, 2, registry.Approve), refusal.Conflict, "is rejected")

	var group errgroup.Group
	for range 5 {
		group.Go(func() error { return f.review(validator, 1, registry.Approve) })
	}
	f.refused(group.Wait(), refusal.Conflict, "is approved")
	if n := pgtest.Count(t, f.pool, "reviews WHERE version = 1"); n != 1 {
		t.Errorf("five approvals at once left %d reviews", n)
	}
}

func TestARevokedChampionStopsOnEveryProcess(t *testing.T) {
	f := newFixture(t, "dti")
	f.must(errors.Join(f.review(validator, 1, registry.Approve), f.move(1, false)))
	other := registry.New(f.pool)
	_, _, err := other.Open(t.Context(), client, champion)
	f.must(err)

	f.must(f.review(validator, 1, registry.Revoke))
	first := registry.Ref{Model: "pd", Version: 1}
	for _, ref := range []registry.Ref{champion, first} {
		_, _, err = other.Open(t.Context(), validator, ref)
		f.refused(err, refusal.Gone, "revoked")
		_, err = other.Fetch(t.Context(), client, ref)
		f.refused(err, refusal.Gone, "revoked")
	}
	_, err = other.Fetch(t.Context(), validator, first)
	f.must(err)
}

func TestAnAliasKeepsItsHistoryAndGuardsItsInputs(t *testing.T) {
	f := newFixture(t, "dti", "dti, income")
	f.must(errors.Join(f.review(validator, 1, registry.Approve), f.review(validator, 2, registry.Approve), f.move(1, false)))
	f.refused(f.move(2, false), refusal.Conflict, `needs "income"`)
	f.must(errors.Join(f.move(2, true), f.move(1, false), f.move(1, false)))

	history := func(at time.Time) (versions []int, moves []registry.Move) {
		p, err := f.History(t.Context(), validator, "pd", "champion", at, page.Request{})
		f.must(err)
		for _, m := range p.Items {
			versions = append(versions, m.Version)
		}
		return versions, p.Items
	}
	versions, moves := history(time.Time{})
	if !slices.Equal(versions, []int{1, 2, 1}) {
		t.Fatalf("the moves are %v", versions)
	}
	if then, _ := history(moves[1].MovedAt); then[0] != 2 {
		t.Errorf("version %d was live after the second move", then[0])
	}
}

func TestAnAlteredModelIsNotServed(t *testing.T) {
	f := newFixture(t, "dti")
	const alter = "UPDATE model_versions SET document = document || ' '"
	if _, err := f.pool.Exec(t.Context(), alter); err == nil {
		t.Error("a version's document can be changed")
	}
	pgtest.Exec(t, f.pool, "ALTER TABLE model_versions DISABLE TRIGGER permanent; "+alter)
	if _, err := f.Fetch(t.Context(), validator, registry.Ref{Model: "pd", Version: 1}); err == nil {
		t.Error("it was served")
	}
}
