package datasets

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
)

const (
	// partRows bounds a chunk. Changing it changes versions' hashes.
	partRows = 1 << 16
	// batchCells bounds what one query carries, and so the memory used beside the table itself.
	batchCells = 1 << 22
)

// part is a run of rows, stored as one chunk for each column.
type part = db.PartsRow

// store reads one dataset's chunks.
type store struct {
	q       *db.Queries
	dataset string
	cache   *cache
}

func batchWidth(rows int) int { return max(batchCells/max(rows, 1), 1) }

// read returns the columns at these positions, from parts that hold so many rows.
func (s store) read(ctx context.Context, parts []part, rows int, positions []int) (*table.Table, error) {
	t := &table.Table{}
	for batch := range slices.Chunk(positions, batchWidth(rows)) {
		var hashes [][]byte
		for _, p := range parts {
			for _, j := range batch {
				hashes = append(hashes, p.Chunks[j])
			}
		}
		columns, err := s.fetch(ctx, hashes)
		if err != nil {
			return nil, err
		}
		if len(parts) == 1 {
			t.Columns = append(t.Columns, columns...)
			continue
		}
		var pieces []*table.Table
		for piece := range slices.Chunk(columns, len(batch)) {
			pieces = append(pieces, &table.Table{Columns: piece})
		}
		stacked, err := table.Concat(pieces...)
		if err != nil {
			return nil, err
		}
		t.Columns = append(t.Columns, stacked.Columns...)
	}
	return t, nil
}

func (s store) fetch(ctx context.Context, hashes [][]byte) ([]*table.Column, error) {
	data, err := s.chunks(ctx, hashes)
	if err != nil {
		return nil, err
	}
	columns, failures := make([]*table.Column, len(hashes)), make([]error, len(hashes))
	parallel.For(len(hashes), func(i int) {
		if columns[i], failures[i] = table.Decode(data[string(hashes[i])]); failures[i] != nil {
			failures[i] = fmt.Errorf("dataset %q, chunk %x: %w; restore the database from a backup",
				s.dataset, hashes[i], failures[i])
		}
	})
	return columns, cmp.Or(failures...)
}
