package formats

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

// chunkBytes keeps a chunk and the positions of its cells in a core's cache.
const chunkBytes = 256 << 10

// chunk is a run of whole rows, which can be parsed without the others.
type chunk struct {
	offset         int64
	size           int
	firstRow, rows int
}

// lines reads up to size bytes into buffer, and cuts them after their last line
// end. Lone carriage returns become line feeds, and the file's last line gets one.
func (s source) lines(buffer []byte, offset int64, size int) ([]byte, error) {
	size = int(min(int64(size), s.Size()-offset))
	data := slices.Grow(buffer[:0], size+1+slack)[:size]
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
func findChunks(ctx context.Context, src source, delimiter byte) ([]chunk, error) {
	var (
		chunks []chunk
		data   []byte
		err    error
	)
	next := chunk{firstRow: 1}
	for window := chunkBytes; next.offset < src.Size(); {
		if data, err = src.lines(data, next.offset, window); err != nil {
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
			next, window = chunk{offset: next.offset + int64(next.size), firstRow: next.firstRow + next.rows}, chunkBytes
		case window < maxRowBytes && next.offset+int64(window) < src.Size():
			window *= 2
		case closed:
			return nil, fmt.Errorf("row %d: %w", next.firstRow, tooLarge(maxRowBytes, "bytes in a row"))
		default:
			return nil, fmt.Errorf("row %d opens a quote that does not close at the end of a cell; close it, and double any quote inside a quoted cell", next.firstRow)
		}
		if next.firstRow-1 > maxRows {
			return nil, tooLarge(maxRows, "rows")
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return chunks, nil
}
