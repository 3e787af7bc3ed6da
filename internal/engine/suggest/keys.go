package suggest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// keyKind is what a column of repeated values seems to be. The later kinds are the surer entities.
type keyKind int

const (
	noKey      keyKind = iota
	duplicated         // a row's id, in a file that has some rows twice
	recurring          // an id whose rows are alike in other columns
	periodic           // the id of a panel, which has one row in a period
	ofBorrower         // by its name
)

var whyEntity = map[keyKind]string{
	recurring:  "an id that recurs, so its rows are not independent",
	periodic:   "a panel: each value recurs, once in a period, so its rows are not independent",
	ofBorrower: "seems to name a borrower, whose rows are not independent",
}

// key is a column that may be an id though its values repeat.
type key struct {
	table.Summary
	column *table.Column
	groups [][]int32 // the rows of a sample of its values, each of which has two or more
	idLike bool      // by its name or its form
	kind   keyKind
}

// findRepeatedKeys names the entity of a panel or of repeat borrowers, and an id that is merely duplicated.
func (d *draft) findRepeatedKeys() {
	periods := d.periods()
	keys := make([]key, len(d.columns))
	parallel.For(len(keys), func(j int) {
		k := &keys[j]
		k.Summary = d.columns[j]
		k.column = d.table.Columns[j]
		k.kind = d.kindOf(k, periods)
	})
	keys = slices.DeleteFunc(keys, func(k key) bool { return k.kind == noKey })
	// A loan's fixed attributes repeat just as its id does, so only the likeliest of each role is taken.
	slices.SortStableFunc(keys, func(a, b key) int {
		return cmp.Or(b.likeness()-a.likeness(), int(b.kind-a.kind), b.Distinct-a.Distinct)
	})
	for _, k := range keys {
		switch {
		case k.kind == periodic && d.isFixedPanel(k, periods):
			d.fixedPanels[k.Name] = true
		case k.kind == periodic && grouping(k.Name):
		case k.kind == duplicated && d.roles["id"].text == "":
			d.assign("id", k.Name, "an id, though some rows share one")
		case k.kind == duplicated, k.kind != ofBorrower && k.Distinct <= maxCodes:
		case d.roles["entity"].text == "" && (k.idLike || len(d.fixedPanels) == 0):
			d.assign("entity", k.Name, whyEntity[k.kind])
		}
	}
}

// likeness ranks keys by how much they look like ids.
func (k *key) likeness() int {
	switch {
	case identifier(k.Name) || serial(k.Name):
		return 2
	case k.idLike:
		return 1
	}
	return 0
}

func (d *draft) kindOf(k *key, periods [][]uint64) keyKind {
	const (
		mostRowsEach = 20  // of an id that has only its name to show for it
		nearlyUnique = 0.9 // the share of its rows that have an id's distinct values, where a few are repeated
	)
	filled := d.table.Rows() - k.Missing
	if d.decided[k.Name] || isSparse(k.column) || k.Distinct < 3 || k.Distinct == filled {
		return noKey
	}
	least, most, whole := wholeRange(k.column, k.Summary)
	if k.Type != table.Text && !whole || names.Protected(k.Name) || postcode(k.Name) {
		return noKey
	}
	many := k.Distinct > maxCodes || 2*k.Distinct > filled
	if many && identifier(k.Name) && borrower(k.Name) {
		k.idLike = true
		return ofBorrower
	}
	if !many && !d.numeric {
		return noKey
	}
	k.groups = repeats(k.column)
	k.idLike = identifier(k.Name) || formedAsID(k, least, most)
	if slices.ContainsFunc(periods, k.oncePerPeriod) {
		return periodic
	}
	if !many || !k.idLike || grouping(k.Name) {
		return noKey
	}
	fixed, others := d.fixedWithin(k)
	switch {
	case fixed == others:
		return duplicated
	case identifier(k.Name) && float64(k.Distinct) >= nearlyUnique*float64(filled):
		return duplicated
	case identifier(k.Name) && filled <= mostRowsEach*k.Distinct:
		return recurring
	case fixed >= max(2, others/5) && filled <= 3*mostRowsEach*k.Distinct:
		return recurring
	}
	return noKey
}

// formedAsID is true of text with digits and no spaces, of long numbers, and of a long run of numbers with few gaps.
func formedAsID(k *key, least, most float64) bool {
	if k.Type == table.Number {
		return least >= 1e7 && most < 100*least || k.Distinct >= 500 && most-least < 1.25*float64(k.Distinct) || serial(k.Name)
	}
	formed := 0
	for _, level := range k.column.Levels() {
		if strings.ContainsFunc(level, unicode.IsDigit) && !strings.Contains(level, " ") {
			formed++
		}
	}
	return 10*formed >= 9*len(k.column.Levels())
}

// periods gives the ways to tell the rows' periods: by month, and by the exact time for panels
// that are finer. Without a time column, any column of dates may be the panel's.
func (d *draft) periods() (all [][]uint64) {
	const mostColumns = 4
	for _, c := range d.table.Columns {
		if c.Name != d.Time && (d.Time != "" || c.Type != table.Date) || len(all) == 2*mostColumns {
			continue
		}
		months, err := c.Months()
		if err != nil {
			continue // the plan refuses it, with the cause
		}
		byMonth := make([]uint64, len(months))
		for row, month := range months {
			byMonth[row] = uint64(month)
		}
		all = append(all, byMonth, valueHashes(c))
	}
	return all
}

func valueHashes(c *table.Column) []uint64 { return table.HashRows([]*table.Column{c}, c.Len()) }

// repeats groups the rows of the values that repeat. In a large table it takes a sample of the values.
func repeats(c *table.Column) (groups [][]int32) {
	const sampledRows = 50_000
	every := uint64(c.Len()/sampledRows + 1)
	places := map[uint64]int{}
	for row, hash := range valueHashes(c) {
		if hash%every != 0 || c.Missing(row) {
			continue
		}
		place, found := places[hash]
		if !found {
			place = len(groups)
			places[hash] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], int32(row))
	}
	return slices.DeleteFunc(groups, func(rows []int32) bool { return len(rows) < 2 })
}

// oncePerPeriod reports whether two rows of one value share a period far less often than any two rows do.
// The rows of a category or an amount share one at least that often.
func (k *key) oncePerPeriod(period []uint64) bool {
	const leastExpected, timesRarer = 20, 20
	var pairs, shared, rows, sharedByAny float64
	all, own := map[uint64]float64{}, map[uint64]float64{}
	for _, group := range k.groups {
		clear(own)
		for i, row := range group {
			p := period[row]
			pairs += float64(i)
			shared += own[p]
			sharedByAny += all[p]
			own[p]++
			all[p]++
			rows++
		}
	}
	expected := pairs * sharedByAny / (rows * (rows - 1) / 2)
	return expected >= leastExpected && shared <= expected/timesRarer
}

// fixedWithin counts the other columns that vary, and those of them that keep their value through
// the rows of a key's value: their Cohen's kappa between such rows is at least 0.9. A column
// that is different in every row, as a row counter is, says nothing and is not counted.
func (d *draft) fixedWithin(k *key) (fixed, others int) {
	const mostPairs, leastKappa = 1000, 0.9
	groups := k.groups[:min(len(k.groups), mostPairs)]
	for j, c := range d.table.Columns {
		if c == k.column || d.columns[j].Distinct == d.table.Rows() {
			continue
		}
		var differ, differByChance float64
		for g, rows := range groups {
			stranger := groups[(g+len(groups)/2)%len(groups)][0]
			last := c.String(int(rows[len(rows)-1]))
			if last != c.String(int(rows[0])) {
				differ++
			}
			if last != c.String(int(stranger)) {
				differByChance++
			}
		}
		if differ+differByChance > 0 {
			others++
			if differ <= (1-leastKappa)*differByChance {
				fixed++
			}
		}
	}
	return fixed, others
}

// isFixedPanel reports whether a panel's members are a fixed set, such as a chain's stores, whose
// number can predict a numeric outcome. Loans come and go, so theirs cannot.
func (d *draft) isFixedPanel(k key, periods [][]uint64) bool {
	if !d.numeric || !d.canBeCategory(k.Summary) || names.OfAThing(k.Name) && !grouping(k.Name) {
		return false
	}
	period := periods[slices.IndexFunc(periods, k.oncePerPeriod)]
	count := len(slices.Compact(slices.Sorted(slices.Values(period))))
	return grouping(k.Name) || 5*(d.table.Rows()-k.Missing) >= 4*count*k.Distinct
}
