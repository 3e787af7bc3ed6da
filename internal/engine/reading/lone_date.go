package reading

import "strconv"

// Date reads a lone date, in the forms that a file may have, as days since 1970-01-01.
// With no column to tell by, 02/03/2024 needs DateOrder, and counts of days are refused.
func (o Options) Date(cell string) (days float64, ok bool) {
	d, ok := ParseDate(cell)
	if !ok {
		d, ok = DeclaredDate(cell)
	}
	if !ok {
		v, err := strconv.Atoi(cell)
		days, ok = CompactDays(float64(v))
		return days, ok && err == nil
	}
	if d.Order == "" && o.DateOrder == "" {
		return 0, false
	}
	return d.Days(o.DateOrder)
}
