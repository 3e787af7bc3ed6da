package model

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Blocks visits some rows in order, a table at a time. It may be called again.
type Blocks func(visit func(*table.Table) error) error

// OneBlock gives a table that is all in memory.
func OneBlock(t *table.Table) Blocks {
	return func(visit func(*table.Table) error) error { return visit(t) }
}

// eachBatch binds and checks each block. first counts the rows before it.
func (m *Model) eachBatch(blocks Blocks, visit func(b *batch, first int, t *table.Table) error) error {
	first := 0
	return blocks(func(t *table.Table) error {
		b, err := m.bind(t)
		if err != nil {
			return err
		}
		if err := b.checkSizes(first); err != nil {
			return err
		}
		err = visit(b, first, t)
		first += t.Rows()
		return err
	})
}

// CheckBlocks refuses so many rows if WriteBlocks could not score them all or, unless they
// are confirmed, if CheckBatch would refuse them as one table.
func (m *Model) CheckBlocks(blocks Blocks, rows int, confirmed bool) error {
	sampled := sampleRows(rows)
	ascending := slices.Sorted(slices.Values(sampled))
	rest := ascending
	var parts []*table.Table
	err := m.eachBatch(blocks, func(_ *batch, first int, t *table.Table) error {
		var own []int32
		for ; len(rest) > 0 && rest[0] < first+t.Rows(); rest = rest[1:] {
			own = append(own, int32(rest[0]-first))
		}
		if own != nil {
			parts = append(parts, t.Take(own).WithUsedLevels())
		}
		return nil
	})
	if err != nil || confirmed {
		return err
	}
	sample, err := table.Concat(parts...)
	if err != nil {
		return err
	}
	order := make([]int32, len(sampled))
	for i, row := range sampled {
		place, _ := slices.BinarySearch(ascending, row)
		order[i] = int32(place)
	}
	return m.CheckBatch(sample.Take(order))
}
