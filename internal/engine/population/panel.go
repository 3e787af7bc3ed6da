package population

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/panel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// followed is a panel with its outcome's conditions, by row.
type followed struct {
	*panel.Panel
	event, ended []float64
}

// readPanel labels each row by what came of its entity. It follows an entity
// through all of its rows, so that no filter can hide an event.
func (r reader) readPanel() error {
	o := r.spec.Outcome
	entity, err := Column(r.spec, r.table, "columns.entity", r.spec.Columns.Entity)
	if err != nil {
		return err
	}
	var f followed
	if f.Panel, err = panel.New(entity, r.Months); err != nil {
		return r.spec.Errorf("columns.entity", "%v", err)
	}
	if f.event, err = r.condition("outcome.event"); err != nil {
		return err
	}
	if f.ended, err = r.condition("outcome.ended"); err != nil {
		return err
	}
	r.leaveOut("no_entity", "with no "+entity.Name, entity.Missing)
	r.leaveOut("in_default", "in which outcome.event holds already", func(row int) bool { return f.event[row] == 1 })
	r.leaveOut("ended", "in which outcome.ended holds already", func(row int) bool { return f.ended[row] == 1 })
	r.Curves = r.vintageCurves(f)

	futures := f.Futures(f.event, f.ended, o.WithinMonths)
	r.Y = slices.Repeat([]float64{math.NaN()}, len(futures))
	for row, future := range futures {
		switch {
		case f.event[row] == 1, f.ended[row] == 1, future.Fate == panel.Censored:
		case future.Fate == panel.Event:
			r.Y[row] = 1
		default:
			r.Y[row] = 0
		}
	}
	r.allowForCensoring(f.Panel, futures)
	return nil
}

// condition tests each row. One that the spec does not give holds in none.
func (r reader) condition(key string) ([]float64, error) {
	e := r.spec.Outcome.Conditions()[key]
	if e == nil {
		return make([]float64, len(r.Samples)), nil
	}
	holds, err := e.Test(r.table)
	if err != nil {
		return nil, r.spec.Errorf(key, "%v", err)
	}
	r.Notices = append(r.Notices, absentLevels(key, e, r.table)...)
	open := 0
	for _, value := range holds {
		if math.IsNaN(value) {
			open++
		}
	}
	if open > 0 {
		r.Notices.Add("blank_in_outcome", "", "In %s a blank leaves %s neither true nor false, and it is taken as false.", words.Count(open, "row"), key)
	}
	return holds, nil
}

func (r reader) leaveOut(code, why string, out func(row int) bool) {
	if n := r.drop(out); n > 0 {
		r.Notices.Add(code, "", "Left out %s %s.", words.Count(n, "row"), why)
	}
}

// panelEnd is the month up to which a panel's entities have been followed. Each month's
// rows tell the outcomes of earlier ones, so it is of no account when those were uploaded.
func (r reader) panelEnd() table.Month {
	last, strays := lastBeforeStrays(r.Months)
	if !strays {
		last = slices.Max(r.Months)
	}
	return max(last, r.spec.Outcome.AsOf)
}

// noteShortPast tells of the rows whose past reaches back before the data does. A book
// that starts small has no such rows, since its entities are as young as they seem.
func (r reader) noteShortPast() {
	reach := 0
	for _, h := range r.spec.Derived().History() {
		reach = max(reach, h.Reach())
	}
	if reach == 0 || len(r.Vintages) == 0 {
		return
	}
	first := r.Vintages[0].Month
	for _, m := range r.Months {
		if m != 0 {
			first = min(first, m)
		}
	}
	whole := first + table.Month(reach)
	rowsIn := map[table.Month]int{}
	for _, m := range r.Months {
		if m == first || m == whole {
			rowsIn[m]++
		}
	}
	if r.Vintages[0].Month < whole && 2*rowsIn[first] > rowsIn[whole] {
		r.Notices.Add("short_past", "", "The data starts in %s, so rows before %s have less of their past than they would have when live. "+
			"To leave them out, set rows.from to %[2]s; later rows will still see them.", first, whole)
	}
}
