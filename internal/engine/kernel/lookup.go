package kernel

// CodeTable has a row for every value of a byte, so that no code needs its bounds checked.
// A row is one cache line, of which Cols lanes are used.
type CodeTable[T Float] struct{ Matrix[T] }

// CodeLanes is the most columns that a CodeTable has.
func CodeLanes[T Float]() int { return lanes[T]() }

// NewCodeTable returns a table of zeros.
func NewCodeTable[T Float](cols int) CodeTable[T] {
	if cols > lanes[T]() {
		panic("kernel: a code table is one line wide")
	}
	return CodeTable[T]{NewMatrix[T](256, cols)}
}

// AddTo adds the table's row codes[i] to row i of a block. That is the product of a one-hot matrix and the table.
func (t *CodeTable[T]) AddTo(block *Matrix[T], codes []uint8) { t.addByCode(block, codes, false) }

// AddFrom adds row i of a block to the table's row codes[i]. That is a histogram of each column.
func (t *CodeTable[T]) AddFrom(block *Matrix[T], codes []uint8) { t.addByCode(block, codes, true) }

func (t *CodeTable[T]) addByCode(block *Matrix[T], codes []uint8, toTable bool) {
	if block.Cols != t.Cols || block.Rows != len(codes) {
		panic("kernel: shapes do not match")
	}
	if len(codes) == 0 || fastAddByCode(block, &t.Matrix, codes, toTable) {
		return
	}
	for i, code := range codes {
		to, from := block.Row(i)[:t.Cols], t.Row(int(code))[:t.Cols]
		if toTable {
			to, from = from, to
		}
		for j, v := range from {
			to[j] += v
		}
	}
}
