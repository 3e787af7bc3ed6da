package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The size of a sheet, by the xlsx standard.
const (
	sheetRows    = 1 << 20
	sheetColumns = 1 << 14
)

// sheetCursor streams a sheet's rows as clean cells. It reads the XML itself
// because only there does a cell show both its exact value and its format.
type sheetCursor struct {
	*workbook
	tags   *tagScanner
	mark   byte // the decimal mark that numbers are written with
	number int  // of the last row read

	columns []sheetColumn
	hidden  []int32 // the numbers of hidden rows
	merged  []cellRange

	row    []string
	texts  []byte // which the row's strings may be views of
	column int    // of the last cell read
}

// next returns the next stored row, which is row c.number, or io.EOF. The row
// is valid until the next call.
func (c *sheetCursor) next() ([]string, error) {
	c.row = c.row[:0]
	c.texts = c.texts[:0]
	c.column = -1
	for {
		err := c.tags.next()
		switch {
		case err != nil:
			return nil, err
		case c.tags.opens && c.tags.name == "c":
			err = c.readCell()
		case c.tags.opens && c.tags.name == "row":
			err = c.startRow()
		case c.tags.opens && c.tags.name == "mergeCell":
			err = c.readMerge()
		}
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", c.number, err)
		}
		if c.tags.closes && c.tags.name == "row" {
			return c.row, nil
		}
	}
}

func (c *sheetCursor) startRow() (err error) {
	number := c.number + 1
	hidden := false
	for name, value := c.tags.nextAttribute(); name != ""; name, value = c.tags.nextAttribute() {
		switch name {
		case "r":
			number, err = strconv.Atoi(value)
		case "hidden":
			hidden = value == "1" || value == "true"
		}
	}
	if err != nil || number <= c.number || number > sheetRows {
		return errors.New("the next row's number is out of order")
	}
	c.number = number
	if hidden {
		c.hidden = append(c.hidden, int32(number))
	}
	return nil
}

// cellType is a cell's t attribute, as an index into cellTypes. Any other is text.
type cellType int

var cellTypes = []string{"n", "s", "b", "str", "e"}

const (
	numberType cellType = iota
	sharedType
	booleanType
	formulaTextType
	errorType
)

var errBadCell = errors.New("a cell has a bad address or style")

// readCell reads the cell that has just opened into the row.
func (c *sheetCursor) readCell() (err error) {
	column := 0 // from 1, where the cell has an address
	style := 0
	kind := numberType
	for name, value := c.tags.nextAttribute(); name != ""; name, value = c.tags.nextAttribute() {
		switch name {
		case "r":
			var ok bool
			if column, _, ok = splitAddress(value); !ok {
				return errBadCell
			}
		case "s":
			style, err = strconv.Atoi(cmp.Or(value, "0"))
		case "t":
			kind = cellType(slices.Index(cellTypes, cmp.Or(value, "n")))
		}
	}
	if column > 0 {
		c.column = column - 1
	} else {
		c.column++
	}
	if err != nil || style < 0 || c.column >= sheetColumns {
		return errBadCell
	}
	start := len(c.texts)
	texts, formula, err := c.tags.content(c.texts)
	if err != nil {
		return err
	}
	c.texts = texts
	value := strings.TrimSpace(unsafeString(texts[start:]))
	c.columns = extendTo(c.columns, c.column+1)
	c.columns[c.column].note(c.number, value, kind, formula)
	if len(texts) == start {
		return nil
	}
	c.row = extendTo(c.row, c.column+1)
	c.row[c.column], err = c.text(value, kind, style)
	return err
}

// text writes a cell as it would stand in a CSV file, so that one logic reads both.
func (c *sheetCursor) text(value string, kind cellType, style int) (string, error) {
	if value == "" {
		return "", nil
	}
	switch kind {
	case sharedType:
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(c.strings) {
			return "", fmt.Errorf("there is no shared string %s", quote(value))
		}
		return c.strings[i], nil
	case booleanType:
		return strings.ToUpper(strconv.FormatBool(value == "1" || strings.EqualFold(value, "true"))), nil
	case errorType:
		if !isMissingMarker(value) {
			return "#N/A", nil // an error that is newer than the list
		}
	case numberType:
		display := asNumber
		if style < len(c.styles) {
			display = c.styles[style]
		}
		if display == asNumber && len(value) <= exactDigits && allDigits(value) && (value[0] != '0' || value == "0") {
			return value, nil // as numberText would write it
		}
		if v, err := strconv.ParseFloat(value, 64); err == nil {
			return c.numberText(v, display), nil
		}
	}
	return cleanString(value), nil
}

func (c *sheetCursor) numberText(v float64, display displayKind) string {
	const lastDay = 2958465 // 9999-12-31
	if display != asNumber && v >= 0 && v <= lastDay {
		// Half a second makes up for times that are stored a hair short.
		day, fraction := math.Modf(v + 0.5/reading.SecondsPerDay)
		clock := clockTime(time.Duration(fraction * 24 * float64(time.Hour)))
		if display == asTime {
			return clock
		}
		return table.FormatDate(day-c.epoch) + " " + clock
	}
	text := table.FormatNumber(v)
	if point := strings.IndexByte(text, '.'); point >= 0 {
		if len(text)-point == 4 && !strings.Contains(text, "e") {
			// Three decimals could be taken for thousands.
			text += "0"
		}
		if c.mark == ',' {
			text = strings.Replace(text, ".", ",", 1)
		}
	}
	return text
}

// head returns the sheet's first count rows, with those that are not stored as
// empty. It may read one stored row further, which it returns apart.
func (c *sheetCursor) head(count int) (rows [][]string, beyond []string, err error) {
	for {
		row, err := c.next()
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil, nil
		case err != nil:
			return nil, nil, err
		case c.number > count:
			return rows, row, nil
		}
		row = slices.Clone(row)
		for j := range row {
			row[j] = strings.Clone(row[j])
		}
		rows = append(extendTo(rows, c.number-1), row)
	}
}
