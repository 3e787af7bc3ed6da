package kernel

// Cells are the places in a Table that one row adds to.
type Cells [8]uint16

// Table has a place for every cell.
type Table [1 << 16]int64

// Histogram adds values[i] to each cell of row rows[i]. Rows must ascend.
func Histogram(table *Table, cells []Cells, rows []int32, values []int64) {
	done := histogramHead(table, cells, rows, values[:len(rows)])
	portableHistogram(table, cells, rows[done:], values[done:])
}

func portableHistogram(table *Table, cells []Cells, rows []int32, values []int64) {
	for i, row := range rows {
		c, v := &cells[row], values[i]
		table[c[0]] += v
		table[c[1]] += v
		table[c[2]] += v
		table[c[3]] += v
		table[c[4]] += v
		table[c[5]] += v
		table[c[6]] += v
		table[c[7]] += v
	}
}
