package validation

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// unit is rows that must stay together: an entity, a region, or a single row.
type unit struct {
	rows []int32
	bads int
}

// unitKeys gives each row a seeded random key, shared by the rows of one
// entity. Copies of a row get different keys.
func (b *book) unitKeys(order []int32, hashes []uint64) ([]uint64, error) {
	seed := mix(b.spec.Validation.Seed)
	keys := make([]uint64, len(order))
	copies := uint64(0)
	for i, row := range order {
		if copies++; i == 0 || hashes[row] != hashes[order[i-1]] {
			copies = 0
		}
		keys[row] = mix(hashes[row] + copies + seed)
	}
	if name := b.spec.Columns.Entity; name != "" {
		c, err := b.column("columns.entity", name)
		if err != nil {
			return nil, err
		}
		for row, hash := range HashRows([]*table.Column{c}, len(keys)) {
			if !c.Missing(row) {
				keys[row] = mix(hash + seed)
			}
		}
	}
	return keys, nil
}

func (b *book) developmentRows() []int32 {
	return slices.DeleteFunc(table.Sequence(len(b.parts)), func(row int32) bool { return b.parts[row] != development })
}

// units groups development by key, in the keys' random order.
func (b *book) units(keys []uint64) []unit {
	rows := sortByHash(b.developmentRows(), keys, cmp.Compare)
	units := make([]unit, 0, len(rows))
	for start, end := 0, 0; start < len(rows); start = end {
		for end < len(rows) && keys[rows[end]] == keys[rows[start]] {
			end++
		}
		units = append(units, unit{rows[start:end], b.bads(rows[start:end])})
	}
	return units
}

func (b *book) bads(rows []int32) (n int) {
	if b.spec.Outcome.Binary() {
		for _, row := range rows {
			n += int(b.y[row])
		}
	}
	return n
}

// holdOutUnits moves the spec's fraction of the rows to the holdout, from the
// units with a bad and from the others alike. Neither kind is ever used up.
func (b *book) holdOutUnits(units []unit) {
	var total, taken [2]int
	for _, u := range units {
		total[min(u.bads, 1)] += len(u.rows)
	}
	for _, u := range units {
		kind, size := min(u.bads, 1), len(u.rows)
		if float64(taken[kind])+float64(size)/2 > b.spec.Validation.HoldoutFraction*float64(total[kind]) || taken[kind]+size == total[kind] {
			continue
		}
		taken[kind] += size
		for _, row := range u.rows {
			b.parts[row] = holdout
		}
	}
}

// deal gives each row a group. Units with a bad go first, each to the group
// with the fewest bads; then the others, each to the group with the fewest rows.
func deal(units []unit, groups, rows int) []int32 {
	group := make([]int32, rows)
	bads, sizes := make([]int, groups), make([]int, groups)
	for _, withBads := range []bool{true, false} {
		load := sizes
		if withBads {
			load = bads
		}
		for _, u := range units {
			if (u.bads > 0) != withBads {
				continue
			}
			g := slices.Index(load, slices.Min(load))
			bads[g] += u.bads
			sizes[g] += len(u.rows)
			for _, row := range u.rows {
				group[row] = int32(g)
			}
		}
	}
	return group
}

// dealRegions gives each row its region's group, and names each group's
// regions. The largest go first, which evens out the groups' sizes.
func (b *book) dealRegions() (group []int32, names [][]string, err error) {
	c, err := b.column("columns.region", b.spec.Columns.Region)
	if err != nil {
		return nil, nil, err
	}
	regions := groupRows(valuesOf(c), b.developmentRows())
	if len(regions) < 2 {
		return nil, nil, b.spec.Errorf("validation.scheme", "leave_region_out needs two regions or more, and development has only %q; use another scheme", regions[0].name)
	}
	slices.SortStableFunc(regions, func(x, y namedRows) int { return len(y.rows) - len(x.rows) })
	units := make([]unit, len(regions))
	for i, region := range regions {
		units[i].rows = region.rows
	}
	names = make([][]string, min(len(units), b.spec.Validation.Folds))
	group = deal(units, len(names), len(b.parts))
	for _, region := range regions {
		g := group[region.rows[0]]
		names[g] = append(names[g], region.name)
	}
	return group, names, nil
}
