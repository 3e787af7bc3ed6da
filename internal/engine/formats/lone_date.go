package formats

import "strconv"

// Date reads a lone date, in the forms that a file may have, as days since 1970-01-01.
// With no column to tell by, 02/03/2024 needs DateOrder, and counts of days are refused.
func (o Options) Date(cell string) (days float64, ok bool) {
	d, ok := parseDate(cell)
	if !ok {
		d, ok = declaredDate(cell)
	}
	if !ok {
		v, err := strconv.Atoi(cell)
		days, ok = compactDays(float64(v))
		return days, ok && err == nil
	}
	if d.order == "" && o.DateOrder == "" {
		return 0, false
	}
	return d.days(o.DateOrder)
}
