package formats

import (
	"errors"
	"fmt"
)

// The limits of one file, as docs/files.md states them.
const (
	maxBytes    = 8 << 30 // after decompression
	maxRows     = 50_000_000
	maxColumns  = 20_000
	maxCells    = 1_000_000_000 // 8 GB as numbers
	maxRowBytes = 16 << 20

	maxSparseColumns = 1_000_000
	maxWorkbookBytes = 2 << 30 // after decompression
	maxWorkbookCells = 100_000_000
)

// ErrTooLarge marks a file that is past one of the limits.
var ErrTooLarge = errors.New("the file is too large")

var errNoRows = errors.New("the file has no rows of data; check the export that made it")

func tooLarge(limit int64, unit string) error {
	return fmt.Errorf("%w: the limit is %d %s; split it, or leave out rows or columns", ErrTooLarge, limit, unit)
}

// checkShape is called before the cells are allocated.
func checkShape(rows int64, columns int) error {
	switch {
	case rows > maxRows:
		return tooLarge(maxRows, "rows")
	case columns > maxColumns:
		return tooLarge(maxColumns, "columns")
	case rows*int64(columns) > maxCells:
		return tooLarge(maxCells, "cells")
	}
	return nil
}
