package table

import (
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// HashRows hashes each row's content. A row's hash is a sum over its cells, so
// it depends on neither the columns' order nor the numbering of their levels.
// The registry stores these hashes, so they must not change.
func HashRows(columns []*Column, rows int) []uint64 { return HashRowsWith(nil, columns, rows) }

// HashRowsWith is HashRows for a team, which shares out the parts of stored columns.
func HashRowsWith(team *parallel.Team, columns []*Column, rows int) []uint64 {
	hashes := make([]uint64, rows)
	addHashes(hashes, slices.DeleteFunc(slices.Clone(columns), (*Column).IsStored))
	stored := slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return !c.IsStored() })
	for len(stored) > 0 {
		s := stored[0].stored.selection
		var names []string
		for ; len(stored) > 0 && stored[0].stored.selection == s; stored = stored[1:] {
			names = append(names, stored[0].Name)
		}
		for row, sum := range s.sumHashes(team, names) {
			hashes[row] += sum
		}
	}
	for row, sum := range hashes {
		hashes[row] = Mix(sum)
	}
	return hashes
}

// sumHashes adds up the hashes of some columns' cells in each selected row.
func (s *selection) sumHashes(team *parallel.Team, names []string) []uint64 {
	parts := s.parts(false)
	byPart := parallel.Share(team, "hashes", parallel.For, len(parts), func(i int) []uint64 {
		sums := make([]uint64, s.store.Sizes[parts[i]])
		for _, name := range names {
			addHashes(sums, s.store.Read(name, parts[i:i+1]))
		}
		return sums
	})
	all := make([]uint64, s.length)
	for i, k := range parts {
		place(s, k, all, byPart[i])
	}
	return all
}

// addHashes adds the hashes of some columns' cells to those of their rows.
func addHashes(hashes []uint64, columns []*Column) {
	rows := len(hashes)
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
		var numbers []int
		for j, c := range columns {
			salt := salts[j]
			if at, values, ok := c.Sparse(); ok {
				for k, _ := slices.BinarySearch(at, int32(from)); k < len(at) && int(at[k]) < to; k++ {
					hashes[at[k]] += hashNumber(values[k], salt)
				}
			} else if c.Type == Text {
				for k, code := range c.Codes()[from:to] {
					sums[k] += levels[j][code+1]
				}
			} else {
				numbers = append(numbers, j)
			}
		}
		cells := func(j int) ([]float64, uint64) { return columns[j].Floats()[from:][:len(sums)], salts[j] }
		for ; len(numbers) >= 4; numbers = numbers[4:] { // memory serves four streams faster than one
			a, saltA := cells(numbers[0])
			b, saltB := cells(numbers[1])
			c, saltC := cells(numbers[2])
			d, saltD := cells(numbers[3])
			for k := range sums {
				sums[k] += hashNumber(a[k], saltA) + hashNumber(b[k], saltB) + hashNumber(c[k], saltC) + hashNumber(d[k], saltD)
			}
		}
		for _, j := range numbers {
			x, salt := cells(j)
			for k, v := range x {
				sums[k] += hashNumber(v, salt)
			}
		}
	})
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
		if v, err := strconv.ParseFloat(level, 64); err == nil && FormatNumber(v) == level {
			return hashNumber(v, salt)
		}
	}
	return scramble(hashText(level), salt)
}

func hashText(s string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(s))
	return Mix(h.Sum64())
}

func scramble(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// Mix is the output function of SplitMix64 (Steele, Lea and Flood 2014).
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
