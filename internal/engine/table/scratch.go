package table

import (
	"slices"
	"sync"
)

// scratch keeps working memory from one column for the next.
var scratch = sync.Pool{New: func() any { return new([]uint64) }}

// borrow returns n words, which may hold anything.
func borrow(n int) *[]uint64 {
	words := scratch.Get().(*[]uint64)
	*words = slices.Grow((*words)[:0], n)[:n]
	return words
}

func release(words *[]uint64) { scratch.Put(words) }
