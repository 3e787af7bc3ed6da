package features

import (
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// chunkRows is the length of the aligned chunks whose moments folds share.
const chunkRows = 1024

// chunk is an aligned run of rows. Where a fold has only some of them, w has their weights and 0 for the others.
type chunk struct {
	number int
	w      []float64
}

// training is one fold's rows, arranged for the passes over each column.
type training struct {
	y, w   []float64
	rows   []int32
	chunks []chunk // those that have any of the rows
	// inherited counts the rows of the fold that is fitted just before, if these begin with all of those.
	inherited int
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
	t.chunks = chunksOf(rows, e.w)
	return t
}

// chunksOf takes ascending rows.
func chunksOf(rows []int32, w []float64) (chunks []chunk) {
	for len(rows) > 0 {
		c := chunk{number: int(rows[0]) / chunkRows}
		n, _ := slices.BinarySearch(rows, int32((c.number+1)*chunkRows))
		if n < chunkRows {
			c.w = make([]float64, chunkRows)
			for _, row := range rows[:n] {
				c.w[row%chunkRows] = w[row]
			}
		}
		chunks = append(chunks, c)
		rows = rows[n:]
	}
	return chunks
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
