package registry_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

var empty = registry.Draft{Name: "pd", Document: []byte("{}")}

func TestRegistrationsAtOnceMakeOneModel(t *testing.T) {
	f := newFixture(t)
	var group errgroup.Group
	for range 20 {
		group.Go(func() error { _, err := f.register(empty); return err })
	}
	f.must(group.Wait())
	equal(t, "models and policies", pgtest.Count(t, f.pool, "models, policies"), 1)
	equal(t, "versions 1 to 20", pgtest.Count(t, f.pool, "model_versions WHERE version BETWEEN 1 AND 20"), 20)
}

func TestTiedRowsArePagedOnceEach(t *testing.T) {
	f := newFixture(t)
	// One transaction gives all five the same time, and they have the same hash.
	f.must(pgx.BeginFunc(t.Context(), f.pool, func(tx pgx.Tx) (err error) {
		for i := 0; i < 5 && err == nil; i++ {
			_, err = empty.Register(t.Context(), tx)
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
		f.add(empty) // a newer row must not shift the pages
	}
	equal(t, "pages", fmt.Sprint(pages), "[[5 4] [3 2] [1]]")
	_, err := f.Versions(t.Context(), validator, "pd", "", page.Request{Cursor: "?"})
	f.refused(err, refusal.Invalid, "cursor")
}

func TestARunIsComparedWithTheChampionUnlessThatIsRevoked(t *testing.T) {
	f := newFixture(t, richer, plain)
	f.crown(1)
	equal(t, "the comparison of a version that ran before there was a champion", f.version(2).Evidence.Champion, nil)
	c := f.add(f.draft(noise)).Evidence.Champion
	equal(t, "the comparison", fmt.Sprint(c.Version, c.Added, c.Test.Result, c.Test.Rows), "1 [app_logins]worse2000")

	f.must(f.review(validator, 1, registry.Revoke))
	equal(t, "the comparison", f.add(f.draft(plain)).Evidence.Champion, nil)
}

func TestRetrainsShowTurnoverAcrossPages(t *testing.T) {
	f := newFixture(t, plain, richer, noise)
	p, err := f.Retrains(t.Context(), validator, "pd", page.Request{Limit: 2})
	f.must(err)
	equal(t, "nothing in common", p.Items[0].Change.Jaccard, 0)
	equal(t, "two of three in common", fmt.Sprintf("%.3f %v", p.Items[1].Change.Jaccard, p.Items[1].Change.Added), "0.667 [inquiries]")
	p, err = f.Retrains(t.Context(), validator, "pd", page.Request{Cursor: *p.Next})
	f.must(err)
	equal(t, "the first version's change", p.Items[0].Change, nil)

	f.must(f.review(validator, 2, registry.Reject))
	awaiting, err := f.Awaiting(t.Context(), validator)
	f.must(err)
	equal(t, "awaiting", fmt.Sprint(len(awaiting), awaiting[0].Version, awaiting[1].Version), "2 3 1")

	other := f.draft(plain)
	other.Name = "other"
	f.add(other)
	f.add(f.draft(plain))
	f.add(f.draft(plain))
	awaiting, err = f.Awaiting(t.Context(), validator)
	f.must(err)
	equal(t, "the model after the newest of a backlog", awaiting[1].Name, "other")
}

func BenchmarkAThousandVersions(b *testing.B) {
	f := newFixture(b)
	d, ctx := f.draft(richer), b.Context()
	for n := 1; n <= 1000; n++ {
		if f.add(d); n%10 != 0 {
			f.crown(n)
		}
	}
	for _, query := range []struct {
		name string
		run  func() (any, error)
	}{
		{"Open", func() (any, error) { v, _, err := f.Open(ctx, client, champion); return v, err }},
		{"Versions", func() (any, error) { return f.Versions(ctx, validator, "pd", "", page.Request{}) }},
		{"Retrains", func() (any, error) { return f.Retrains(ctx, validator, "pd", page.Request{Limit: 24}) }},
		{"Awaiting", func() (any, error) { return f.Awaiting(ctx, validator) }},
		{"Expiring", func() (any, error) { return f.Expiring(ctx, validator) }},
		{"Live", func() (any, error) { return f.Live(ctx, validator, "pd", registry.Champion, "2100-01-01") }},
		{"Verify", func() (any, error) { return f.verify(), nil }},
		{"Register", func() (any, error) { return f.register(d) }},
	} {
		b.Run(query.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := query.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
