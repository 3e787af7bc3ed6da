package datasets

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// OutcomesChanged is the code of the notice on a version that changed known outcomes in bulk.
const OutcomesChanged = "outcomes_changed"

// outcomeWatch follows one definition of the outcome through an upload.
type outcomeWatch struct {
	spec    *spec.Spec // holds the outcome and the time column, and no filter
	guessed bool       // no experiment names it, so nothing is known of when it matures
	months  map[table.Month]*outcomeChanges
}

// outcomeChanges counts what an upload does to the outcomes of rows that the dataset had.
type outcomeChanges struct {
	bads, badsLost       int // a lost bad is now good or unknown
	youngGoods, youngBad int // goods in immature months, and those of them now bad
	matureBads, lateBad  int // bads in mature months, and goods there that are now bad
	matureKnown, revised int // known outcomes in mature months, and those now unknown or, if amounts, far from what they were
}

func (c *outcomeChanges) add(other *outcomeChanges) {
	c.bads += other.bads
	c.badsLost += other.badsLost
	c.youngGoods += other.youngGoods
	c.youngBad += other.youngBad
	c.matureBads += other.matureBads
	c.lateBad += other.lateBad
	c.matureKnown += other.matureKnown
	c.revised += other.revised
}

// inBulk reports whether n changes among so many rows are more than corrections and cures would be.
func inBulk(n, of int) bool { return n >= 5 && 3*n >= of || n >= 20 && 10*n >= of }

// bulk describes the change that maturing does not explain, or returns "".
func (c *outcomeChanges) bulk() string {
	switch {
	case inBulk(c.badsLost, c.bads):
		return fmt.Sprintf("%s of %s would no longer be bad", words.Whole(c.badsLost), words.Count(c.bads, "bad"))
	case inBulk(c.lateBad/2, c.matureBads): // some loans do default late, so twice as many are allowed
		return fmt.Sprintf("%s would turn bad after maturing, beside %s",
			words.Count(c.lateBad, "good"), words.Count(c.matureBads, "earlier bad"))
	case c.youngBad >= 20 && 4*c.youngBad >= 3*c.youngGoods:
		return fmt.Sprintf("%s of %s would turn bad", words.Whole(c.youngBad), words.Count(c.youngGoods, "good"))
	case inBulk(c.revised, c.matureKnown):
		return fmt.Sprintf("%s of %s would be changed or lost", words.Whole(c.revised), words.Count(c.matureKnown, "mature outcome"))
	}
	return ""
}

// watchOutcomes returns a watch for each definition that the experiments use. Until there
// is an experiment, any column of zeros and ones in the file may be the outcome.
func watchOutcomes(specs []*spec.Spec, file *table.Table) (watches []*outcomeWatch) {
	add := func(outcome spec.Outcome, time string, derive map[string]string, guessed bool) {
		s := &spec.Spec{Derive: derive, Outcome: outcome, Columns: spec.Columns{Time: time}}
		if !slices.ContainsFunc(watches, func(w *outcomeWatch) bool { return !guessed && reflect.DeepEqual(w.spec, s) }) {
			watches = append(watches, &outcomeWatch{spec: s, guessed: guessed, months: map[table.Month]*outcomeChanges{}})
		}
	}
	for _, s := range specs {
		if !s.Outcome.Panel() { // its outcomes are in no one month's rows, whose columns the contract holds as it does any others
			add(s.Outcome, s.Columns.Time, s.Derive, false)
		}
	}
	for _, c := range file.Columns {
		if len(specs) == 0 && isFlag(c) {
			add(spec.Outcome{Column: c.Name, Bad: []string{"1"}, Good: []string{"0"}}, "", nil, true)
		}
	}
	return watches
}

func isFlag(c *table.Column) bool {
	if _, _, sparse := c.Sparse(); sparse || c.Type != table.Number || c.IsBlank() {
		return false
	}
	return !slices.ContainsFunc(c.Floats(), func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) })
}

// compareOutcomes counts the changes between some rows as they were, with their stamps, and as they will be.
func (d *draft) compareOutcomes(before, after *table.Table, stamps []float64) {
	partners := d.partners(before, after)
	for _, w := range d.watches {
		w.compare(before, after, stamps, partners)
	}
}

// partners gives each row of before its row in after, or -1. Without ids, a row is known by its values other than outcomes.
// It counts the rows that after lacks as unmatched.
func (d *draft) partners(before, after *table.Table) []int32 {
	if before == after {
		return table.Sequence(before.Rows())
	}
	keys := func(t *table.Table) []uint64 {
		return table.HashRows(slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool {
			if d.next.ID != "" {
				return c.Name != d.next.ID
			}
			return d.outcomeColumns[c.Name]
		}), t.Rows())
	}
	// Rows that share a key are left to be compared by their counts.
	inBefore, inAfter := uniqueKeys(keys(before)), uniqueKeys(keys(after))
	partners := slices.Repeat([]int32{-1}, before.Rows())
	for key, row := range inBefore {
		switch other, ok := inAfter[key]; {
		case !ok:
			d.unmatched++
		case row >= 0:
			partners[row] = other
		}
	}
	return partners
}

// classCounts counts one month's rows that have no partner.
type classCounts struct{ bad, good, unknown int }

func (c *classCounts) add(y float64, n int) {
	switch y {
	case 1:
		c.bad += n
	case 0:
		c.good += n
	default:
		c.unknown += n
	}
}

func (w *outcomeWatch) compare(before, after *table.Table, stamps []float64, partners []int32) {
	before, err := w.spec.WithDerived(before, population.Columns(w.spec)...)
	if err != nil {
		return
	}
	months, err := monthsOf(before, w.spec.Columns.Time)
	if err != nil {
		return // the experiment could not use these rows, so it knew none of their outcomes
	}
	old, err := population.Read(w.spec, before, observations(months, stamps))
	if err != nil {
		return
	}
	newer, err := population.Read(w.spec, after, nil)
	if err != nil {
		newer = &population.Population{Y: slices.Repeat([]float64{math.NaN()}, after.Rows())}
	}
	far := standardDeviation(old.Y) / 2
	paired := make([]bool, after.Rows())
	gained := map[table.Month]*classCounts{}
	mature := map[table.Month]bool{}
	for row, y := range old.Y {
		month := monthAt(old, row)
		mature[month] = !w.guessed && old.Samples[row] != population.Immature
		c := entry(w.months, month)
		c.countKnown(y, old.Binary, mature[month])
		other := partners[row]
		switch {
		case other < 0:
			entry(gained, month).add(y, -1)
			continue
		case old.Binary:
			c.countChange(y, newer.Y[other], mature[month], 1)
		case mature[month] && !math.IsNaN(y) && !(math.Abs(newer.Y[other]-y) <= far):
			c.revised++
		}
		paired[other] = true
	}
	if !old.Binary {
		return
	}
	for row, y := range newer.Y {
		if !paired[row] {
			entry(gained, monthAt(newer, row)).add(y, 1)
		}
	}
	// Among rows without partners, what one class lost and another gained has moved between them.
	for month, g := range gained {
		c := entry(w.months, month)
		c.countChange(1, 0, mature[month], max(0, min(-g.bad, g.good+g.unknown)))
		c.countChange(0, 1, mature[month], max(0, min(-g.good, g.bad)))
		c.countChange(0, math.NaN(), mature[month], max(0, min(-g.good, g.unknown)))
	}
}

func (c *outcomeChanges) countKnown(y float64, binary, mature bool) {
	if mature && !math.IsNaN(y) {
		c.matureKnown++
	}
	switch {
	case !binary:
	case y == 1 && mature:
		c.bads++
		c.matureBads++
	case y == 1:
		c.bads++
	case y == 0 && !mature:
		c.youngGoods++
	}
}

// countChange counts n rows that went from one class to another.
func (c *outcomeChanges) countChange(from, to float64, mature bool, n int) {
	switch {
	case from == 1 && to != 1:
		c.badsLost += n
	case from == 0 && to == 1 && mature:
		c.lateBad += n
	case from == 0 && to == 1:
		c.youngBad += n
	case from == 0 && math.IsNaN(to) && mature:
		c.revised += n
	}
}

// bulkChange describes a change in bulk over all the months, or else in any one of them.
func (w *outcomeWatch) bulkChange() string {
	var total outcomeChanges
	for _, c := range w.months {
		total.add(c)
	}
	if text := total.bulk(); text != "" {
		return text
	}
	for _, month := range slices.Sorted(maps.Keys(w.months)) {
		if text := w.months[month].bulk(); text != "" {
			return fmt.Sprintf("in %s, %s", month, text)
		}
	}
	return ""
}

// checkOutcomes asks for confirmation of each outcome that changes in bulk.
func (d *draft) checkOutcomes() {
	for _, w := range d.watches {
		if text := w.bulkChange(); text != "" {
			d.reportOutcomes(w.spec.Outcome.Column, text)
		}
	}
}

func (d *draft) reportOutcomes(column, how string) {
	if slices.ContainsFunc(d.next.Notices, func(n notice.Notice) bool { return n.Code == OutcomesChanged && n.Column == column }) {
		return
	}
	d.unusual = slices.Insert(d.unusual, 0, changef("known outcomes in column %q change in bulk: %s", column, how).
		advise("check that the extract codes good and bad as before"))
	d.note(OutcomesChanged, column, "Known outcomes changed in bulk from version %d: %s.", d.previous.Version, how)
}

func monthAt(p *population.Population, row int) table.Month {
	if !p.Dated() {
		return 0
	}
	return p.Months[row]
}

// entry returns a map's value, which it adds if there is none.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

func standardDeviation(values []float64) float64 {
	var n, mean, squares float64
	for _, v := range values {
		if !math.IsNaN(v) { // Welford's update
			n++
			step := v - mean
			mean += step / n
			squares += step * (v - mean)
		}
	}
	return math.Sqrt(squares / max(n, 1))
}
