package formats

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// chunkBytes keeps a chunk and the positions of its cells in a core's cache.
var chunkBytes = 256 << 10

const segmentBytes = 8 << 20

// chunk is a run of whole rows, which can be parsed without the others.
type chunk struct {
	offset         int64
	size           int
	firstRow, rows int
}

// readLines reads up to size bytes into buffer, and cuts them after their last line
// end. Lone carriage returns become line feeds, and the file's last line gets one.
func (s source) readLines(buffer []byte, offset int64, size int) ([]byte, error) {
	size = int(min(int64(size), s.Size()-offset))
	data := slices.Grow(buffer[:0], size+1+padding)[:size]
	if n, err := s.ReadAt(data, offset); n < size {
		return nil, fmt.Errorf("the file changed or failed while it was read: %w", err)
	}
	if offset+int64(size) == s.Size() && size > 0 && data[size-1] != '\n' {
		data = append(data, '\n')
	}
	for at := indexFrom(data, 0, '\r'); at >= 0 && at+1 < len(data); at = indexFrom(data, at+1, '\r') {
		if data[at+1] != '\n' {
			data[at] = '\n'
		}
	}
	return data[:bytes.LastIndexByte(data, '\n')+1], nil
}

// findChunks cuts the file between rows, and counts them. Knowing where each
// chunk's rows go lets every core write straight into the finished columns.
//
// Segments of the file are scanned side by side, on the guess that no quoted cell
// crosses from one to the next. If one does, its segment ends in an open quote.
func findChunks(ctx context.Context, src source, delimiter byte) ([]chunk, error) {
	cuts := []int64{0}
	probe := make([]byte, 16<<10)
	for at := int64(segmentBytes); at < src.Size(); at += segmentBytes {
		n, _ := src.ReadAt(probe, at) // the scan reports a failure
		if end := bytes.IndexByte(probe[:n], '\n'); end >= 0 {
			cuts = append(cuts, at+int64(end)+1)
		}
	}
	cuts = append(cuts, src.Size())
	segments := make([][]chunk, len(cuts)-1)
	var failed atomic.Bool
	parallel.For(len(segments), func(i int) {
		if failed.Load() {
			return
		}
		upToCut := source{SectionReader: io.NewSectionReader(src, 0, cuts[i+1])}
		chunks, err := scanChunks(ctx, upToCut, cuts[i], delimiter)
		if err != nil {
			failed.Store(true)
		}
		segments[i] = chunks
	})
	if failed.Load() {
		return scanChunks(ctx, src, 0, delimiter)
	}
	chunks := slices.Concat(segments...)
	row := 1
	for k := range chunks {
		chunks[k].firstRow = row
		row += chunks[k].rows
	}
	return chunks, nil
}

// scanChunks finds the chunks from an offset on, and numbers their rows from 1.
func scanChunks(ctx context.Context, src source, offset int64, delimiter byte) ([]chunk, error) {
	var (
		chunks []chunk
		data   []byte
		err    error
	)
	next := chunk{offset: offset, firstRow: 1}
	window := chunkBytes
	for next.offset < src.Size() {
		if data, err = src.readLines(data, next.offset, window); err != nil {
			return nil, err
		}
		closed := outsideQuotes(data, delimiter, func(from, to int) {
			if count := bytes.Count(data[from:to], []byte{'\n'}); count > 0 {
				next.rows += count
				next.size = from + bytes.LastIndexByte(data[from:to], '\n') + 1
			}
		})
		switch {
		case next.rows > 0:
			chunks = append(chunks, next)
			next = chunk{offset: next.offset + int64(next.size), firstRow: next.firstRow + next.rows}
			window = chunkBytes
		case window < maxRowBytes && next.offset+int64(window) < src.Size():
			window *= 2
		case closed:
			return nil, fmt.Errorf("row %d: %w", next.firstRow, tooLarge(maxRowBytes, "bytes in a row"))
		default:
			return nil, usererr.InvalidFile.Errorf("",
				"row %d opens a quote that does not close at the end of a cell; "+
					"close it, and double any quote inside a quoted cell", next.firstRow)
		}
		if next.firstRow-1 > maxRows && !src.inBlocks {
			return nil, tooLarge(maxRows, "rows")
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return chunks, nil
}

// chunkBuffers is one core's working memory.
type chunkBuffers struct {
	cells
	rows []int32 // the first cell of each row of data
}

// eachChunk calls f on every core, with chunk k's lines in b.data. Its error is that of the earliest chunk.
func eachChunk(ctx context.Context, src source, chunks []chunk, f func(k int, b *chunkBuffers) error) error {
	buffers := sync.Pool{New: func() any { return new(chunkBuffers) }}
	failures := make([]error, len(chunks))
	var failed atomic.Int64
	failed.Store(math.MaxInt64)
	parallel.For(len(chunks), func(k int) {
		if int64(k) > failed.Load() || ctx.Err() != nil {
			return
		}
		b := buffers.Get().(*chunkBuffers)
		defer buffers.Put(b)
		// One byte more shows whether a last carriage return stands alone.
		var err error
		b.data, err = src.readLines(b.data, chunks[k].offset, chunks[k].size+1)
		if err == nil {
			err = f(k, b)
		}
		if err != nil {
			failures[k] = err
			failed.Store(int64(k))
		}
	})
	return cmp.Or(ctx.Err(), cmp.Or(failures...))
}
