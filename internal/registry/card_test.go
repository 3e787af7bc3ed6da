package registry_test

import (
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/validation"
)

func TestAnyChangeToAKeptCardIsHeld(t *testing.T) {
	f := newFixture(t)
	s, err := spec.Parse([]byte(`{name: pd, outcome: {column: default, known_after_months: 12}, columns: {time: issued},
  grid: [{method: unpenalized}], features: {include: [dti, late_30], encoding: woe, bins: {keep: champion}}}`))
	f.must(err)
	loans := f.fit(plain).loans
	first, err := validation.Run(t.Context(), s, loans, validation.Options{})
	f.must(err)
	f.add(f.draftOf(first))
	f.crown(1)
	f.must(f.edit(validator, `{"routine": {"approve": true}}`))

	next, err := validation.Run(t.Context(), s, loans, validation.Options{Champion: &record.Champion{File: first.Model.JSON()}})
	f.must(err)
	scheduled := func(kept int) registry.Draft {
		d := distinct(f.draftOf(next))
		d.Scheduled, d.Lineage.Kept = true, kept
		return d
	}
	f.routine(scheduled(1))
	f.held(scheduled(0), "did not start from the scorecard of the champion")

	p := next.Model.InCard(record.Others, "dti")
	p.Bins = slices.Clone(p.Bins)
	p.Bins[0].Label = "(-inf, 1)"
	f.held(scheduled(1), "Its scorecard differs from that of version 1 in dti.")
}
