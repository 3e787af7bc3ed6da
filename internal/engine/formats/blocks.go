package formats

import (
	"context"
	"slices"
)

// A block ends once it has so many bytes of text, or so many cells in the columns that are read.
var blockBytes, blockCells = 16 << 20, 1 << 20

// blockFile is a file whose rows can be read a block at a time, and again.
type blockFile interface {
	blocks() int
	// readBlock gives the cells of some columns as text, where the format would otherwise decide that by the block.
	readBlock(ctx context.Context, k int, asText map[string]bool) (*rawTable, error)
	// describe returns a table with no columns, and with the notes on the blocks that have been read.
	describe() *rawTable
	close()
}

type divider func(context.Context, source, Options) (blockFile, error)

// csvBlocks has a run of chunks for each block.
type csvBlocks struct {
	*csvReader
	runs    [][]chunk
	tallies [][rowKinds]skipTally // by block
}

func divideDelimited(ctx context.Context, file source, o Options) (blockFile, error) {
	src, err := file.text(ctx, o)
	if err != nil {
		return nil, err
	}
	r, err := newCSVReader(ctx, src, o)
	if err != nil {
		src.close()
		return nil, err
	}
	f := &csvBlocks{csvReader: r}
	var from, size, cells int
	for k, c := range r.chunks {
		size += c.size
		cells += c.rows * len(o.Only)
		if size >= blockBytes || cells >= blockCells || k == len(r.chunks)-1 {
			f.runs = append(f.runs, r.chunks[from:k+1])
			from, size, cells = k+1, 0, 0
		}
	}
	f.tallies = make([][rowKinds]skipTally, len(f.runs))
	return f, nil
}

func (f *csvBlocks) blocks() int { return len(f.runs) }
func (f *csvBlocks) close()      { f.src.close() }

func (f *csvBlocks) readBlock(ctx context.Context, k int, asText map[string]bool) (*rawTable, error) {
	r := *f.csvReader
	r.layout = new(*f.layout)
	r.chunks, r.asText = f.runs[k], asText
	r.firstRow = max(f.firstRow, r.chunks[0].firstRow)
	err := r.read(ctx)
	f.tallies[k] = r.skips
	return &r.rawTable, err
}

func (f *csvBlocks) describe() *rawTable {
	whole := *f.layout
	whole.notes = slices.Clone(whole.notes)
	for _, tallies := range f.tallies {
		for kind, tally := range tallies {
			whole.skips[kind].add(tally)
		}
	}
	return whole.finish()
}
