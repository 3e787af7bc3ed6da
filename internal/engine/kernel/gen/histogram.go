package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// histogram needs no vectors. It beats compiled Go by asking early for the
// cells of a later row, whose place no processor can guess.
func histogram() {
	const stripe = 8
	build.TEXT("histogramAMD64", build.NOSPLIT, "func(table *int64, cells *uint16, rows, later *int32, values *int64, count int)")
	build.Pragma("noescape")
	table, cells, rows, later, values := pointer("table"), pointer("cells"), pointer("rows"), pointer("later"), pointer("values")
	cellsOf := func(list operand.Mem) operand.Mem {
		row := build.GP64()
		build.MOVLQSX(list, row)
		build.ADDQ(row, row)
		build.ADDQ(operand.Imm(4), list.Base)
		return cells.Idx(row, stripe)
	}
	repeat(argument("count"), func() {
		build.PREFETCHT0(cellsOf(later))
		row, value, cell := cellsOf(rows), build.GP64(), build.GP64()
		build.MOVQ(values, value)
		for k := range stripe {
			build.MOVWQZX(row.Offset(2*k), cell)
			build.ADDQ(value, table.Idx(cell, 8))
		}
		build.ADDQ(operand.Imm(8), values.Base)
	})
	build.RET()
}
