package features

import (
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// chunkRows is the length of the aligned chunks whose moments folds share.
const chunkRows = 1024

// training is one fold's rows, arranged for the passes over each column.
type training struct {
	y, w      []float64
	rows      []int32
	chunks    []int   // the chunks that rows cover whole
	remainder []int32 // the other rows
	// unit is the weight that counts as one row: 1, unless weights were scaled
	// to average less. Rules on "enough rows" then still hold.
	unit float64

	counts bool // see areCounts
	weight float64
	places func() []int32 // of each development row among rows
}

func (e *Encoder) training(rows []int32) *training {
	t := &training{y: e.y, w: e.w, rows: rows, unit: 1, counts: e.counts}
	total := 0.0
	for _, row := range rows {
		total += e.w[row]
	}
	t.weight = total
	t.places = sync.OnceValue(func() []int32 { return placesOf(rows, len(e.w)) })
	if total > 0 {
		t.unit = min(1, total/float64(len(t.rows)))
	}
	if e.settings.Encoding == spec.Steps { // which need no moments
		return t
	}
	for i := 0; i < len(rows); {
		last := i + chunkRows - 1
		if rows[i]%chunkRows == 0 && last < len(rows) && rows[last] == rows[i]+chunkRows-1 {
			t.chunks = append(t.chunks, int(rows[i]/chunkRows))
			i += chunkRows
		} else {
			t.remainder = append(t.remainder, rows[i])
			i++
		}
	}
	return t
}

// Spread returns at most n of rows, evenly spaced.
func Spread(rows []int32, n int) []int32 {
	if len(rows) <= n {
		return rows
	}
	sample := make([]int32, n)
	for i := range sample {
		sample[i] = rows[(2*i+1)*len(rows)/(2*n)]
	}
	return sample
}
