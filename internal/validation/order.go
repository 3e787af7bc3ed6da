package validation

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/table"
)

// HashRows hashes each row's content. A row's hash is a sum over its cells, so
// it depends on neither the columns' order nor the numbering of their levels.
// The registry stores these hashes, so they must not change.
func HashRows(columns []*table.Column, rows int) []uint64 {
	hashes := make([]uint64, rows)
	salts := make([]uint64, len(columns))
	levels := make([][]uint64, len(columns))
	parallel.For(len(columns), func(j int) {
		c := columns[j]
		salts[j] = hashText(c.Name) | 1
		levels[j] = append(levels[j], hashNumber(math.NaN(), salts[j]))
		for _, level := range c.Levels() {
			levels[j] = append(levels[j], hashLevel(level, salts[j]))
		}
	})
	const block = 4096 // hashes that stay in the first cache while the columns stream past
	parallel.For((rows+block-1)/block, func(i int) {
		from, to := i*block, min(rows, (i+1)*block)
		sums := hashes[from:to]
		for j, c := range columns {
			salt := salts[j]
			if at, values, ok := c.Sparse(); ok {
				for k, _ := slices.BinarySearch(at, int32(from)); k < len(at) && int(at[k]) < to; k++ {
					hashes[at[k]] += hashNumber(values[k], salt)
				}
			} else if c.Type == table.Text {
				for k, code := range c.Codes()[from:to] {
					sums[k] += levels[j][code+1]
				}
			} else {
				for k, v := range c.Floats()[from:to][:len(sums)] {
					sums[k] += hashNumber(v, salt)
				}
			}
		}
		for k, sum := range sums {
			sums[k] = mix(sum)
		}
	})
	return hashes
}

// hashNumber is 0 for either zero, so that a sparse column equals a dense one.
func hashNumber(v float64, salt uint64) uint64 {
	pattern := math.Float64bits(v + 0)
	if math.IsNaN(v) {
		pattern = math.MaxUint64 >> 1
	}
	return scramble(pattern, salt)
}

// hashLevel agrees with hashNumber, so that reading codes as text moves no row.
func hashLevel(level string, salt uint64) uint64 {
	if level != "" && level[0] <= '9' {
		if v, err := strconv.ParseFloat(level, 64); err == nil && table.FormatNumber(v) == level {
			return hashNumber(v, salt)
		}
	}
	return scramble(hashText(level), salt)
}

func hashText(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return mix(h.Sum64())
}

func scramble(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// mix is SplitMix64's output function.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// contentOrder sorts the rows by their content, and returns their hashes too.
// The outcome and the weight only break ties, so that a change of units in
// them moves no row to another fold.
func (b *book) contentOrder() (order []int32, hashes []uint64) {
	columns := slices.DeleteFunc(slices.Clone(b.table.Columns), func(c *table.Column) bool {
		return c.Name == b.spec.Outcome.Column || c.Name == b.spec.Columns.Weight
	})
	hashes = HashRows(columns, len(b.parts))
	return sortByHash(kernel.Sequence(len(hashes)), hashes, func(i, j int32) int {
		return cmp.Or(cmp.Compare(b.y[i], b.y[j]), cmp.Compare(b.w[i], b.w[j]))
	}), hashes
}

// sortByHash returns rows by rising hash. Hashes are spread evenly, so their
// leading bits leave only a few rows at a time to compare.
func sortByHash(rows []int32, hashes []uint64, tie func(i, j int32) int) []int32 {
	width := bits.Len(uint(len(rows) / 4))
	sorted, ends := sortByKey(rows, 1<<width, func(row int32) int { return int(hashes[row] >> (64 - width)) })
	compare := func(i, j int32) int {
		if hashes[i] != hashes[j] {
			return cmp.Compare(hashes[i], hashes[j])
		}
		return tie(i, j)
	}
	start := int32(0)
	for _, end := range ends {
		slices.SortFunc(sorted[start:end], compare)
		start = end
	}
	return sorted
}

// sortByKey is a stable counting sort on keys in [0, keys). It also returns
// where each key's rows end.
func sortByKey(rows []int32, keys int, key func(row int32) int) (sorted, ends []int32) {
	next := make([]int32, keys+1)
	found := make([]int32, len(rows))
	for i, row := range rows {
		found[i] = int32(key(row))
		next[found[i]+1]++
	}
	for k := range keys {
		next[k+1] += next[k]
	}
	sorted = make([]int32, len(rows))
	for i, k := range found {
		sorted[next[k]] = rows[i]
		next[k]++
	}
	return sorted, next[:keys]
}
