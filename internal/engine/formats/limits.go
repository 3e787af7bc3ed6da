package formats

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// The limits of one file, as docs/reference/files.md states them.
const (
	maxBytes    = 8 << 30 // after decompression
	maxRows     = 50_000_000
	maxColumns  = 20_000
	maxCells    = 1_000_000_000 // 8 GB as numbers
	maxRowBytes = 16 << 20

	// Loan data compresses about 5 to 20 times. A file that has grown past both
	// of these is refused without waiting for maxBytes.
	maxExpansion       = 200
	freeExpansionBytes = 256 << 20

	maxSparseColumns = 1_000_000
	maxWorkbookBytes = 2 << 30 // after decompression
	maxWorkbookCells = 100_000_000
)

// ErrTooLarge marks a file that is past one of the limits.
var ErrTooLarge = errors.New("the file is too large")

var errNoRows = usererr.InvalidFile.Errorf("", "the file has no rows of data; check the export that made it")

func tooLarge(limit int, unit string) error {
	return fmt.Errorf("%w: the limit is %s %s; split it, or leave out rows or columns", ErrTooLarge, words.Whole(limit), unit)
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
	case 10*rows*int64(columns) > debug.SetMemoryLimit(-1): // a server sets that to what it has
		return fmt.Errorf(
			"%w: its %s cells would not fit in this process's %s MB of memory; append it in parts, or leave out columns",
			ErrTooLarge, words.Whole(int(rows)*columns), words.Whole(int(debug.SetMemoryLimit(-1)/1e6)))
	}
	return nil
}
