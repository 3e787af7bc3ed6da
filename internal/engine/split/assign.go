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

// units groups some rows by key, in the keys' random order.
func (p *Plan) units(rows []int32) []unit {
	units := make([]unit, 0, len(rows))
	for together := range runs(sortByHash(rows, p.keys, cmp.Compare), p.keys) {
		units = append(units, unit{together, p.Bads(together)})
	}
	return units
}

// holdOutUnits moves the spec's fraction of the rows to the holdout. It is
// stratified by whether a unit has a bad, and never uses a stratum up.
func (p *planner) holdOutUnits() {
	units := p.units(p.Rows(population.Development))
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

// assignFolds gives each development row the fold that tests it, under the
// schemes that ignore time. It returns each fold's regions, if it has any.
func (p *planner) assignFolds(t *table.Table) (regions [][]string, err error) {
	v := p.spec.Validation
	switch {
	case v.Folds == 0:
	case v.Scheme == spec.KFold:
		p.groups = assignUnits(p.units(p.Rows(population.Development)), v.Folds, t.Rows())
	case v.Scheme == spec.LeaveRegionOut:
		return p.assignRegions(t)
	}
	return nil, nil
}

// assignUnits gives each row a group. Units with a bad go first, each to the group
// with the fewest bads; then the others, each to the group with the fewest rows.
func assignUnits(units []unit, groups, rows int) []int32 {
	group := make([]int32, rows)
	bads := make([]int, groups)
	sizes := make([]int, groups)
	assignStratum := func(stratum int, load []int) {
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
	assignStratum(1, bads)
	assignStratum(0, sizes)
	return group
}

// assignRegions gives whole regions to groups, and names those of each group. The largest
// go first, which evens out the groups' sizes.
func (p *planner) assignRegions(t *table.Table) ([][]string, error) {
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
	p.groups = assignUnits(units, len(names), t.Rows())
	for _, region := range regions {
		g := p.groups[region.Rows[0]]
		names[g] = append(names[g], region.Name)
	}
	return names, nil
}
