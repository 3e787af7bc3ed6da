package features

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/words"
)

const (
	maxPredictors = 1_000_000
	// maxDense bounds the work on pairs of columns, which grows as the square.
	maxDense = 5000
	// MaxCells bounds the rows times the columns that are written out in full.
	MaxCells = 1_000_000_000
)

// entries are the non-zeros of a column, by ascending row.
type entries struct {
	rows   []int32
	values []float64
}

// between returns the entries from one row up to another.
func (e entries) between(from, to int32) entries {
	lo, _ := slices.BinarySearch(e.rows, from)
	n, _ := slices.BinarySearch(e.rows[lo:], to)
	return entries{e.rows[lo : lo+n], e.values[lo : lo+n]}
}

// among yields the entries that fall in some ascending rows, by their place there.
func (e entries) among(rows []int32) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if len(rows) == 0 {
			return
		}
		near := e.between(rows[0], rows[len(rows)-1]+1)
		for k, row := range near.rows {
			place, found := slices.BinarySearch(rows, row)
			if found && !yield(place, near.values[k]) {
				return
			}
		}
	}
}

// placed is among for many columns of the same rows, whose places are looked up.
func (e entries) placed(places []int32) iter.Seq2[int32, float64] {
	return func(yield func(int32, float64) bool) {
		for k, row := range e.rows {
			if int(row) >= len(places) {
				return
			}
			if places[row] >= 0 && !yield(places[row], e.values[k]) {
				return
			}
		}
	}
}

// placesOf gives each of the first n rows its place among rows, or -1.
func placesOf(rows []int32, n int) []int32 {
	places := slices.Repeat([]int32{-1}, n)
	for place, row := range rows {
		places[row] = int32(place)
	}
	return places
}

// keepSparse leaves a column sparse if it is mostly zeros, and no step needs to see them.
func (e *Encoder) keepSparse(s *source) {
	rows, values, sparse := s.column.Sparse()
	if !sparse || !e.needsOnlyMoments(s) || e.settings.Screen.MaxCorrelation < 1 {
		return
	}
	developed := entries{rows, values}.between(0, int32(len(e.w)))
	if 2*len(developed.rows) <= len(e.w) && !slices.ContainsFunc(developed.values, math.IsNaN) {
		s.sparse = &developed
	}
}

// checkSize refuses predictors that are too many, before any is written out.
func (e *Encoder) checkSize() error {
	dense := 0
	remedy := "narrow features.include"
	for _, s := range e.sources {
		if s.sparse != nil {
			continue
		}
		terms := 1
		if s.rule.Levels > 0 {
			terms = max(1, min(s.rule.Levels, len(s.column.Load().Levels())))
		}
		dense += terms
		if _, _, sparse := s.column.Sparse(); sparse {
			remedy = "sparse columns are written out in full for woe, steps, cuts, special, clip, min_iv, iv_weighted " +
				"and max_correlation; leave those out, or narrow features.include"
		}
	}
	switch {
	case len(e.sources) > maxPredictors:
		return fmt.Errorf("there are %s predictors, and the limit is %s; narrow features.include",
			words.Whole(len(e.sources)), words.Whole(maxPredictors))
	case dense > maxDense:
		return fmt.Errorf("there are %s dense predictors, and the limit is %s; %s",
			words.Whole(dense), words.Whole(maxDense), remedy)
	case dense*len(e.w) > MaxCells && e.stored == nil:
		return fmt.Errorf("the dense predictors have %s cells, and the limit is %s; %s",
			words.Whole(dense*len(e.w)), words.Whole(MaxCells), remedy)
	}
	return nil
}

// sparseMoments takes all the zeros as one row.
func (t *training) sparseMoments(e *entries) moments {
	x, w := make([]float64, 0, len(e.rows)), make([]float64, 0, len(e.rows))
	zeros := t.weight
	for place, v := range e.placed(t.places()) {
		weight := t.w[t.rows[place]]
		x = append(x, v)
		w = append(w, weight)
		zeros -= weight
	}
	m := momentsOf(x, w)
	if len(x) < len(t.rows) {
		m.add(moments{weight: max(zeros, 1e-16*t.weight)})
	}
	return m
}
