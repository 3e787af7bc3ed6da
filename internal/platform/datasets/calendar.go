package datasets

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// checkCalendar asks for confirmation of a new month that lies apart from the dataset's others, as one with a mistyped year does.
func (d *draft) checkCalendar(months []table.Month) {
	dated := func(b blocks) []table.Month {
		return slices.DeleteFunc(b.months(), func(m table.Month) bool { return m == 0 })
	}
	past := dated(d.stored)
	if len(past) < 3 || d.previous.Rows < fewestRows {
		return
	}
	usualGap := table.Month(1)
	for i := 1; i < len(past); i++ {
		usualGap = max(usualGap, past[i]-past[i-1])
	}
	first, last := past[0], past[len(past)-1]
	all := dated(d.blocks)
	for i, month := range all {
		var gap table.Month
		switch {
		case month > last && i > 0:
			gap = month - max(all[i-1], last)
		case month < first && i+1 < len(all):
			gap = min(all[i+1], first) - month
		}
		rows := d.blocks[month].size
		stray := gap > 2*usualGap && 20*rows*len(past) < d.previous.Rows
		if stray || gap > max(6, 2*usualGap) {
			d.unusual = append(d.unusual, changef(
				"%s, with %s from data row %d, lies %s from any other month, and the dataset runs from %s to %s",
				month, words.Count(rows, "row"), slices.Index(months, month)+1, words.Count(int(gap), "month"), first, last,
			).advise("check the year, or send the months between"))
			return
		}
	}
}
