package table

import (
	"math"
	"reflect"
	"slices"
	"testing"
)

// inParts stores a table in parts of three rows, and lists the parts that are read.
func inParts(t *Table, read *[]int) *Table {
	rows := slices.Collect(slices.Chunk(Sequence(t.Rows()), 3))
	store := &Store{Read: func(name string, parts []int) (pieces []*Column) {
		for _, k := range parts {
			*read = append(*read, k)
			pieces = append(pieces, t.Take(rows[k]).WithUsedLevels().ByName()[name])
		}
		return pieces
	}}
	for _, part := range rows {
		store.Sizes = append(store.Sizes, len(part))
	}
	return store.Table(t.Columns)
}

func everyRow(c *Column) (cells []string) {
	for row := range c.Len() {
		cells = append(cells, c.String(row))
	}
	return cells
}

func TestAStoredTableActsAsOneInMemory(t *testing.T) {
	held := &Table{Columns: []*Column{
		NewNumbers("x", []float64{1, 2, math.NaN(), 4, 5, 6, 7, 8}),
		NewStrings("s", []string{"a", "", "b", "b", "c", "a", "d", "e"}),
	}}
	var read []int
	order, some := []int32{7, 2, 5, 0, 1, 6, 3, 4}, []int32{1, 3, 4}
	stored, want := inParts(held, &read).Move(order).Take(some), held.Take(order).Take(some)
	if len(read) > 0 || !slices.Equal(HashRows(stored.Columns, 3), HashRows(want.Columns, 3)) {
		t.Errorf("the hashes differ, or parts were read too soon: %v", read)
	}
	read = nil
	for j, c := range stored.LoadRows([]int32{0, 1, 2}).Columns {
		if !slices.Equal(everyRow(c), everyRow(want.Columns[j])) {
			t.Errorf("%s is %q", c.Name, everyRow(c))
		}
	}
	if !slices.Equal(read, []int{0, 0}) {
		t.Errorf("rows of part 0 took the parts %v", read)
	}
	for j, c := range stored.Columns {
		if !reflect.DeepEqual(c.Blanks(), want.Columns[j].Blanks()) || len(c.Load().Levels()) != len(want.Columns[j].Levels()) {
			t.Errorf("%s has the blanks %v and the levels %q", c.Name, c.Blanks(), c.Load().Levels())
		}
	}
	if stored.Bytes() != 0 || stored.Columns[0].Float(1) != 1 || stored.Bytes() != 3*8 {
		t.Errorf("the table holds %d bytes", stored.Bytes())
	}
}
