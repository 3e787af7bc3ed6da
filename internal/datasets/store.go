package datasets

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/datasets/db"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/table"
)

const (
	// partRows bounds a chunk. Changing it changes versions' hashes.
	partRows = 1 << 16
	// batchCells bounds what one query carries, and so the memory used beside the table itself.
	batchCells = 1 << 22
)

// part is a run of rows, stored as one chunk for each column.
type part = db.PartsRow

// store reads and writes one dataset's chunks.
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
			failures[i] = fmt.Errorf("dataset %q, chunk %x: %w; restore the database from a backup", s.dataset, hashes[i], failures[i])
		}
	})
	return columns, cmp.Or(failures...)
}

// write stores some rows of t as the parts of a month.
func (s store) write(ctx context.Context, month table.Month, t *table.Table, rows []int32) ([]part, error) {
	var parts []part
	for run := range slices.Chunk(rows, partRows) {
		p := part{Month: int(month), RowCount: len(run)}
		for batch := range slices.Chunk(t.Columns, batchWidth(len(run))) {
			hashes, err := s.put(ctx, (&table.Table{Columns: batch}).Take(run).Columns)
			if err != nil {
				return nil, err
			}
			p.Chunks = append(p.Chunks, hashes...)
		}
		parts = append(parts, p)
	}
	return parts, nil
}

// put returns the columns' hashes, and compresses only those not yet stored.
func (s store) put(ctx context.Context, columns []*table.Column) ([][]byte, error) {
	hashes := make([][]byte, len(columns))
	parallel.For(len(columns), func(j int) {
		hash := columns[j].Hash()
		hashes[j] = hash[:]
	})
	found, err := s.q.StoredChunks(ctx, db.StoredChunksParams{Dataset: s.dataset, Hashes: hashes})
	if err != nil {
		return nil, err
	}
	stored := map[string]bool{}
	for _, hash := range found {
		stored[string(hash)] = true
	}
	fresh := db.CreateChunksParams{Dataset: s.dataset}
	var unseen []*table.Column
	for j, hash := range hashes {
		if !stored[string(hash)] {
			fresh.Hashes, unseen = append(fresh.Hashes, hash), append(unseen, columns[j])
		}
	}
	fresh.Data = make([][]byte, len(unseen))
	parallel.For(len(unseen), func(i int) { fresh.Data[i] = table.Encode(unseen[i]) })
	return hashes, s.q.CreateChunks(ctx, fresh)
}
