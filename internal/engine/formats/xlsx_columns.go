package formats

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// sheetColumn is what a column's cells were stored as, which their text does not show.
type sheetColumn struct {
	lastNumber  int     // the last row with a true number or date
	noResult    []int32 // the rows of formulas that were saved without a result
	zeroResult  []int32 // and of those saved with 0
	otherResult bool
}

// note records a cell and its stored value.
func (c *sheetColumn) note(row int, value string, kind cellType, formula bool) {
	if kind == numberType && value != "" {
		c.lastNumber = row
	}
	switch {
	case !formula:
	case value == "" && kind != formulaTextType:
		c.noResult = append(c.noResult, int32(row))
	case value == "0" && kind == numberType:
		c.zeroResult = append(c.zeroResult, int32(row))
	default:
		c.otherResult = true
	}
}

// checkFormulas refuses a column with formulas that were never calculated. Libraries that
// write formulas save no result, or save 0 and ask the spreadsheet to calculate on opening.
func (r *sheetReader) checkFormulas(name string, c sheetColumn, calculatesOnLoad bool) error {
	rows := c.noResult
	if calculatesOnLoad && !c.otherResult {
		rows = slices.Concat(rows, c.zeroResult)
	}
	for _, row := range rows {
		if _, skipped := slices.BinarySearch(r.skipped, row); int(row) >= r.firstRow && !skipped {
			return usererr.InvalidCell.Errorf("",
				"row %d, column %s: the formula was never calculated, so the workbook holds no value for it; "+
					"open the workbook in a spreadsheet, calculate it and save it, or write values in place of formulas",
				row, quote(name))
		}
	}
	return nil
}
