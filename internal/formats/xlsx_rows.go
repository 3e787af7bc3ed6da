package formats

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/table"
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
	decoder    *xml.Decoder
	mark       byte // the decimal mark that numbers are written with
	number     int  // of the last row read
	depth      int  // of open elements, which RawToken leaves unchecked
	uncomputed int  // formulas that were saved without a value
}

// xlsxCell is a cell as stored.
type xlsxCell struct {
	column, style int
	kind          string
	value         []byte
	formula       bool
}

// next returns the next stored row, which is row c.number, or io.EOF.
func (c *sheetCursor) next() ([]string, error) {
	var (
		row      []string
		cell     = xlsxCell{column: -1}
		inValue  bool
		phonetic bool
	)
	for {
		token, err := c.decoder.RawToken()
		if errors.Is(err, io.EOF) && c.depth != 0 {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			c.depth++
			switch t.Name.Local {
			case "row":
				err = c.startRow(t)
			case "c":
				err = cell.start(t)
			case "v", "t":
				inValue = !phonetic
			case "f":
				cell.formula = true
			case "rPh":
				phonetic = true
			}
		case xml.CharData:
			if inValue {
				cell.value = append(cell.value, t...)
			}
		case xml.EndElement:
			c.depth, inValue = c.depth-1, false
			switch t.Name.Local {
			case "row":
				return row, nil
			case "rPh":
				phonetic = false
			case "c":
				var text string
				if text, err = c.text(cell); text != "" && cell.column >= 0 {
					row = append(row, make([]string, max(0, cell.column+1-len(row)))...)
					row[cell.column] = text
				}
			}
		}
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", c.number, err)
		}
	}
}

func attribute(t xml.StartElement, name string) string {
	for _, a := range t.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (c *sheetCursor) startRow(t xml.StartElement) error {
	number, err := strconv.Atoi(cmp.Or(attribute(t, "r"), strconv.Itoa(c.number+1)))
	if err != nil || number <= c.number || number > sheetRows {
		return errors.New("the next row's number is out of order")
	}
	c.number = number
	return nil
}

func (cell *xlsxCell) start(t xml.StartElement) (err error) {
	column := 0
	for _, letter := range strings.TrimRight(attribute(t, "r"), "0123456789") {
		column = min(column, sheetColumns)*26 + int(letter-'A') + 1
	}
	*cell = xlsxCell{column: cmp.Or(column, cell.column+2) - 1, kind: attribute(t, "t"), value: cell.value[:0]}
	cell.style, err = strconv.Atoi(cmp.Or(attribute(t, "s"), "0"))
	if err != nil || cell.style < 0 || cell.column < 0 || cell.column >= sheetColumns {
		return errors.New("a cell has a bad address or style")
	}
	return nil
}

// text writes a cell as it would stand in a CSV file, so that one logic reads both.
func (c *sheetCursor) text(cell xlsxCell) (string, error) {
	value := string(cell.value)
	if value == "" {
		if cell.formula && cell.kind != "str" {
			c.uncomputed++
		}
		return "", nil
	}
	switch cell.kind {
	case "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(c.strings) {
			return "", fmt.Errorf("there is no shared string %s", quote(value))
		}
		return c.strings[i], nil
	case "b":
		return strings.ToUpper(strconv.FormatBool(value == "1")), nil
	case "", "n":
		if v, err := strconv.ParseFloat(value, 64); err == nil {
			return c.numberText(v, cell.style), nil
		}
	}
	return richText{Text: value}.clean(), nil
}

func (c *sheetCursor) numberText(v float64, style int) string {
	const lastDay = 2958465 // 9999-12-31
	if style < len(c.shows) && c.shows[style] != asNumber && v >= 0 && v <= lastDay {
		// Half a second makes up for times that are stored a hair short.
		day, fraction := math.Modf(v + 0.5/(24*60*60))
		clock := clockTime(time.Duration(fraction * 24 * float64(time.Hour)))
		if c.shows[style] == asTime {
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
		text = text[:point] + string(rune(c.mark)) + text[point+1:]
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
		rows = append(append(rows, make([][]string, max(0, c.number-1-len(rows)))...), row)
	}
}
