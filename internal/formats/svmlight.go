package formats

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/table"
)

// svmlightStart matches comments and bare labels, then a label with an index:value pair.
var svmlightStart = regexp.MustCompile(`^(?:(?:#.*|[-+.\d]*\s*)\n)*[-+]?[.\d][-+.\deE]*[ \t]+(?:qid:\d+[ \t]+)?\d+:[-+]?[.\d][-+.\deE]*(?:[ \t]+(?:\d+:|#)|[ \t]*(?:\r?\n|$))`)

// svmlightReader gathers the columns label, x1, x2 and so on, keeping only non-zeros.
type svmlightReader struct {
	labels  []float64
	columns []sparseColumn // by index
	hasZero bool           // indexes count from 0
	hasQID  bool
}

type sparseColumn struct {
	rows    []int32
	values  []float64
	written int // 1 + the last row that named this index
}

func readSvmlight(ctx context.Context, src source, o Options) (*grid, error) {
	if o.Delimiter != "" {
		return readDelimited(ctx, src, o)
	}
	var r svmlightReader
	lines := bufio.NewScanner(src.stream())
	lines.Buffer(make([]byte, 64<<10), maxRowBytes)
	for number := 1; lines.Scan(); number++ {
		if err := r.readLine(lines.Text()); err != nil {
			return nil, fmt.Errorf("row %d: %w", number, err)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, tooLarge(maxRowBytes, "bytes in a row")
	} else if err != nil {
		return nil, err
	}
	// A column that the caller expects is all zeros if the file never names it.
	for _, name := range slices.AppendSeq(slices.Clone(o.Only), maps.Keys(o.Hints)) {
		digits, ok := strings.CutPrefix(name, "x")
		if index, err := strconv.Atoi(digits); ok && err == nil && index >= 0 && index <= maxSparseColumns {
			r.column(index)
		}
	}
	return r.grid(o), nil
}

func (r *svmlightReader) readLine(line string) error {
	line, _, _ = strings.Cut(line, "#")
	fields := strings.Fields(line)
	if len(fields) == 0 {
		return nil
	}
	label, ok := parseNumber(fields[0], '.')
	if !ok {
		return fmt.Errorf("the label %s is not a number; an svmlight row is a label, then index:value pairs", quote(fields[0]))
	}
	row := len(r.labels)
	if r.labels = append(r.labels, label.value); row >= maxRows {
		return tooLarge(maxRows, "rows")
	}
	for _, pair := range fields[1:] {
		key, text, _ := strings.Cut(pair, ":")
		if key == "qid" {
			r.hasQID = true
			continue
		}
		index, err := strconv.ParseUint(key, 10, 63)
		n, ok := parseNumber(text, '.')
		switch {
		case err != nil || !ok:
			return fmt.Errorf("%s is not an index:value pair; correct it", quote(pair))
		case index > maxSparseColumns:
			return tooLarge(maxSparseColumns, "sparse columns")
		}
		c := r.column(int(index))
		if c.written > row {
			return fmt.Errorf("index %d is given twice; keep one", index)
		}
		if c.written = row + 1; n.value != 0 {
			c.rows, c.values = append(c.rows, int32(row)), append(c.values, n.value)
		}
	}
	return nil
}

func (r *svmlightReader) column(index int) *sparseColumn {
	r.columns = append(r.columns, make([]sparseColumn, max(0, index+1-len(r.columns)))...)
	r.hasZero = r.hasZero || index == 0
	return &r.columns[index]
}

func (r *svmlightReader) grid(o Options) *grid {
	g := &grid{firstRow: 1, names: []string{"label"}}
	all := []*table.Column{table.NewNumbers("label", r.labels)}
	for index, c := range r.columns {
		if index > 0 || r.hasZero {
			name := "x" + strconv.Itoa(index)
			g.names, all = append(g.names, name), append(all, table.NewSparse(name, len(r.labels), c.rows, c.values))
		}
	}
	for _, j := range o.pick(g.names) {
		g.columns = append(g.columns, &rawColumn{Column: all[j]})
	}
	if r.hasQID {
		g.note("skipped_column", "Left out the qid fields.")
	}
	return g
}
