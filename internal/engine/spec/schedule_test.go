package spec

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestFirings(t *testing.T) {
	for name, c := range map[string]struct {
		Schedule
		times string // a start, then each firing after it
	}{
		"a skipped time fires as the clocks jump": {Schedule{"30 2 * * *", "America/New_York"},
			"2025-03-08T02:30:00-05:00 2025-03-09T03:00:00-04:00 2025-03-10T02:30:00-04:00"},
		"several skipped times fire once": {Schedule{"*/30 * * * *", "America/New_York"},
			"2025-03-09T01:30:00-05:00 2025-03-09T03:00:00-04:00 2025-03-09T03:30:00-04:00"},
		"a repeated time fires once": {Schedule{"30 1 * * *", "America/New_York"},
			"2025-11-01T01:30:00-04:00 2025-11-02T01:30:00-04:00 2025-11-03T01:30:00-05:00"},
		"asking inside the repeated hour": {Schedule{"30 1 * * *", "America/New_York"},
			"2025-11-02T01:10:00-05:00 2025-11-03T01:30:00-05:00"},
		"a repeated time east of Greenwich": {Schedule{"30 2 * * *", "Europe/Berlin"},
			"2025-10-25T12:00:00Z 2025-10-26T02:30:00+02:00 2025-10-27T02:30:00+01:00"},
		"a skipped midnight": {Schedule{"@daily", "America/Santiago"},
			"2025-09-06T12:00:00Z 2025-09-07T01:00:00-03:00 2025-09-08T00:00:00-03:00"},
		"month end": {Schedule{"0 23 L * *", "Asia/Shanghai"},
			"2024-01-01T00:00:00Z 2024-01-31T23:00:00+08:00 2024-02-29T23:00:00+08:00 2024-03-31T23:00:00+08:00 2024-04-30T23:00:00+08:00"},
		"7 is Sunday": {Schedule{"0 0 * * 7", "UTC"}, "2024-01-01T00:00:00Z 2024-01-07T00:00:00Z 2024-01-14T00:00:00Z"},
		"a range may end on Sunday": {Schedule{"0 0 * * 2,6-7", "UTC"},
			"2024-01-01T00:00:00Z 2024-01-02T00:00:00Z 2024-01-06T00:00:00Z 2024-01-07T00:00:00Z 2024-01-09T00:00:00Z"},
		"a range with a step": {Schedule{"0 0 * * 3-7/2", "UTC"},
			"2024-01-01T00:00:00Z 2024-01-03T00:00:00Z 2024-01-05T00:00:00Z 2024-01-07T00:00:00Z 2024-01-10T00:00:00Z"},
		"a range of names":   {Schedule{"0 0 * * SAT-SUN", "UTC"}, "2024-01-01T00:00:00Z 2024-01-06T00:00:00Z 2024-01-07T00:00:00Z"},
		"a day or a weekday": {Schedule{"0 0 1 * 1", "UTC"}, "2024-01-23T00:00:00Z 2024-01-29T00:00:00Z 2024-02-01T00:00:00Z"},
		"leap days": {Schedule{"0 0 29 2 *", "UTC"},
			"2024-02-29T00:00:00Z 2028-02-29T00:00:00Z"},
	} {
		times := strings.Fields(c.times)
		now, _ := time.Parse(time.RFC3339, times[0])
		for _, want := range times[1:] {
			if now = c.Next(now); now.Format(time.RFC3339) != want {
				t.Errorf("%s: fires at %v, want %s", name, now, want)
			}
		}
	}
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for s, want := range map[Schedule]string{
		{"CRON_TZ=UTC", "UTC"}:       "schedule.zone",
		{"0 0 30 2 *", "UTC"}:        "never fires",
		{", * * * *", "UTC"}:         "never fires",
		{"@every 1s", "UTC"}:         "no fixed times",
		{"0 0 L * MON", "UTC"}:       "make the weekday *",
		{"0 2 1 *", "UTC"}:           "give minute, hour, day, month and weekday",
		{"", "UTC"}:                  "give minute",
		{"@monthly", "Europe/Londn"}: "unknown time zone",
		{"@monthly", "Local"}:        "unknown time zone",
	} {
		_, err := Parse(fmt.Appendf(nil, "%sschedule: {cron: %q, zone: %q}", undated, s.Cron, s.Zone))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", s, err, want)
		}
		if next := s.Next(time.Now()); !next.IsZero() {
			t.Errorf("%v fires at %v", s, next)
		}
	}
}

func TestADayWithAWeekdayIsRemarkedOn(t *testing.T) {
	for cron, want := range map[string]bool{"0 2 1-7 * MON": true, "0 2 1 * *": false, "0 2 ? * 1": false, "@monthly": false} {
		if got := strings.Contains(Schedule{Cron: cron}.Remark(), "either"); got != want {
			t.Errorf("%s: got %v", cron, got)
		}
	}
}
