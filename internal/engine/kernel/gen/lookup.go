package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// addByCode emits a loop that adds one vector for each code: from the code's row of a
// table to the next row of a block, or the other way. Rows of both are a cache line apart.
func (t target) addByCode(name string, toTable bool) {
	t.begin(name, "block, table *byte, codes *uint8, count int")
	block, table, codes := pointer("block"), pointer("table"), pointer("codes")
	repeat(argument("count"), func() {
		offset := build.GP64()
		build.MOVBQZX(codes, offset)
		build.SHLQ(operand.Imm(6), offset)
		if toTable {
			t.accumulate(table.Idx(offset, 1), t.load(block))
		} else {
			t.accumulate(block, t.load(table.Idx(offset, 1)))
		}
		build.ADDQ(operand.Imm(64), block.Base)
		build.INCQ(codes.Base)
	})
	t.end()
}
