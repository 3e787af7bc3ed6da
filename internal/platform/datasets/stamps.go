package datasets

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Each row carries a stamp: when the upload that last wrote it was observed.
// It is +month for a stated as_of, -month for the latest month in the upload's
// file, and 0 where neither is known. Stamps are kept by row, in a last column
// that compresses to almost nothing, because a dataset need not say which of
// its columns is time.
var stampColumn = Column{Name: "\x00observed", Type: table.Number}

func withStamps(columns []Column) []Column { return append(slices.Clip(columns), stampColumn) }

// stampOf returns the stamp of a file that has rows in these months.
func stampOf(asOf table.Month, months []table.Month) float64 {
	if asOf != 0 || len(months) == 0 {
		return float64(asOf)
	}
	return float64(-slices.Max(months))
}

// restamp returns the stamp of a row that a newer upload holds too.
// Only a stated date can move it back.
func restamp(old, newer float64) float64 {
	if newer > 0 || -newer > math.Abs(old) {
		return newer
	}
	return old
}

// observedAt returns the latest date among a month's stamps.
func observedAt(stamps []float64) float64 { return max(slices.Max(stamps), -slices.Min(stamps)) }

func stampsOf(t *table.Table) []float64 { return t.Columns[len(t.Columns)-1].Floats() }

func setStamps(t *table.Table, stamps []float64) {
	t.Columns[len(t.Columns)-1] = table.NewNumbers(stampColumn.Name, stamps)
}

// observations returns what the stamps say of each month.
func observations(months []table.Month, stamps []float64) map[table.Month]population.Observation {
	observed := map[table.Month]population.Observation{}
	for row, m := range months {
		if row > 0 && m == months[row-1] && stamps[row] == stamps[row-1] {
			continue
		}
		o, stamp := observed[m], table.Month(stamps[row])
		observed[m] = population.Observation{AsOf: max(o.AsOf, stamp), Latest: max(o.Latest, -stamp)}
	}
	return observed
}
