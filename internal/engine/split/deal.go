package split

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// unit is rows that must stay together: an entity, a region, or a single row.
type unit struct {
	rows []int32
	bads int
}

// drawKeys gives each row a seeded random key, shared by the rows of one
// entity. Copies of a row get different keys.
func (p *planner) drawKeys(t *table.Table, order []int32, hashes []uint64) error {
	seed := table.Mix(p.spec.Validation.Seed)
	p.keys = make([]uint64, len(order))
	copies := uint64(0)
	for i, row := range order {
		if i > 0 && hashes[row] == hashes[order[i-1]] {
			copies++
		} else {
			copies = 0
		}
		p.keys[row] = table.Mix(hashes[row] + copies + seed)
	}
	if p.spec.Columns.Entity == "" {
		return nil
	}
	c, err := population.Column(p.spec, t, "columns.entity", p.spec.Columns.Entity)
	if err != nil {
		return err
	}
	for row, hash := range table.HashRows([]*table.Column{c}, len(p.keys)) {
		if !c.Missing(row) {
			p.keys[row] = table.Mix(hash + seed)
		}
	}
	return nil
}

// units groups development by key, in the keys' random order.
func (p *planner) units() []unit {
	rows := sortByHash(p.Rows(population.Development), p.keys, cmp.Compare)
	units := make([]unit, 0, len(rows))
	for len(rows) > 0 {
		n := 1
		for n < len(rows) && p.keys[rows[n]] == p.keys[rows[0]] {
			n++
		}
		units = append(units, unit{rows[:n], p.Bads(rows[:n])})
		rows = rows[n:]
	}
	return units
}

// holdOutUnits moves the spec's fraction of the rows to the holdout. It is
// stratified by whether a unit has a bad, and never uses a stratum up.
func (p *planner) holdOutUnits() {
	units := p.units()
	var total, taken [2]int
	for _, u := range units {
		total[u.stratum()] += len(u.rows)
	}
	for _, u := range units {
		stratum := u.stratum()
		size := len(u.rows)
		quota := p.spec.Validation.HoldoutFraction * float64(total[stratum])
		if float64(taken[stratum])+float64(size)/2 > quota || taken[stratum]+size == total[stratum] {
			continue
		}
		taken[stratum] += size
		for _, row := range u.rows {
			p.Samples[row] = population.Holdout
		}
	}
}

func (u unit) stratum() int { return min(u.bads, 1) }

// dealGroups gives each development row the fold that tests it, under the
// schemes that ignore time. It returns each fold's regions, if it has any.
func (p *planner) dealGroups(t *table.Table) (regions [][]string, err error) {
	v := p.spec.Validation
	switch {
	case v.Folds == 0:
	case v.Scheme == spec.KFold:
		p.groups = deal(p.units(), v.Folds, t.Rows())
	case v.Scheme == spec.LeaveRegionOut:
		return p.dealRegions(t)
	}
	return nil, nil
}

// deal gives each row a group. Units with a bad go first, each to the group
// with the fewest bads; then the others, each to the group with the fewest rows.
func deal(units []unit, groups, rows int) []int32 {
	group := make([]int32, rows)
	bads := make([]int, groups)
	sizes := make([]int, groups)
	dealStratum := func(stratum int, load []int) {
		for _, u := range units {
			if u.stratum() != stratum {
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
	dealStratum(1, bads)
	dealStratum(0, sizes)
	return group
}

// dealRegions deals whole regions, and names those of each group. The largest
// go first, which evens out the groups' sizes.
func (p *planner) dealRegions(t *table.Table) ([][]string, error) {
	c, err := population.Column(p.spec, t, "columns.region", p.spec.Columns.Region)
	if err != nil {
		return nil, err
	}
	regions := c.Factor().Groups(p.Rows(population.Development))
	if len(regions) < 2 {
		return nil, p.spec.Errorf("validation.scheme",
			"leave_region_out needs two regions or more, and development has only %q; use another scheme", regions[0].Name)
	}
	slices.SortStableFunc(regions, func(a, b table.Group) int { return len(b.Rows) - len(a.Rows) })
	units := make([]unit, len(regions))
	for i, region := range regions {
		units[i].rows = region.Rows
	}
	names := make([][]string, min(len(units), p.spec.Validation.Folds))
	p.groups = deal(units, len(names), t.Rows())
	for _, region := range regions {
		g := p.groups[region.Rows[0]]
		names[g] = append(names[g], region.Name)
	}
	return names, nil
}
