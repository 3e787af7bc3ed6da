package datasets

import "testing"

func TestMonthsWithManyGapsAreCounted(t *testing.T) {
	var c MonthChanges
	for _, m := range []string{"1970-07", "1971-01", "1972-08", "1972-12", "1973-10", "1974-12", "2006-11", "2006-12"} {
		c.Added = append(c.Added, month(m))
	}
	c.Restated = c.Added[5:]
	if got := c.String(); got != "adds 8 months from 1970-07 to 2006-12; restates 1974-12 and 2006-11 to 2006-12" {
		t.Error(got)
	}
}
