package spec

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the host

	"github.com/robfig/cron/v3"
)

// Schedule says when an experiment runs, by the wall clock of a named zone.
// Cron has the usual five fields, and L as its day means the month's last.
type Schedule struct {
	Cron string `json:"cron"`
	Zone string `json:"zone"`
}

// Next returns the first firing later than after, or the zero time for a
// schedule that Parse would refuse. A time that the clocks skip fires as they
// jump, and one that they repeat fires the first time only.
func (s Schedule) Next(after time.Time) time.Time {
	cal, err := parseCalendar(s.Cron)
	zone, zoneErr := loadZone(s.Zone)
	if err != nil || zoneErr != nil {
		return time.Time{}
	}
	for wall := cal.next(wallClock(after, zone)); !wall.IsZero(); wall = cal.next(wall) {
		if t := instant(wall, zone); t.After(after) {
			return t
		}
	}
	return time.Time{}
}

func (c *checker) schedule() {
	s := c.Schedule
	if s == nil {
		return
	}
	if s.Zone == "" {
		s.Zone = "UTC"
	}
	_, err := parseCalendar(s.Cron)
	c.noError("schedule.cron", err)
	_, err = loadZone(s.Zone)
	c.noError("schedule.zone", err)
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("unknown time zone %.80q; use a name such as Europe/London, America/New_York or UTC", name)
	}
	return zone, nil
}

// calendar steps through wall-clock times, held as UTC so that the cron
// library never meets a clock change.
type calendar struct {
	cron     cron.Schedule
	monthEnd bool
}

const cronHelp = `give minute, hour, day, month and weekday, as in "0 2 1 * *" for 02:00 on the 1st`

func parseCalendar(text string) (calendar, error) {
	var c calendar
	fields := strings.Fields(text)
	switch {
	case strings.Contains(text, "TZ="):
		return c, errors.New("cannot hold a time zone; put that in schedule.zone")
	case strings.Contains(text, "@every"):
		return c, errors.New("cannot use @every, which has no fixed times; " + cronHelp)
	case len(fields) == 5 && strings.EqualFold(fields[2], "L"):
		if fields[4] != "*" && fields[4] != "?" {
			return c, errors.New("cannot have both L, the month's last day, and a weekday; make the weekday *")
		}
		fields[2] = "28-31"
		c.monthEnd = true
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	var err error
	if c.cron, err = cron.ParseStandard(strings.Join(fields, " ")); err != nil {
		return c, fmt.Errorf("%.200s; %s", err.Error(), cronHelp)
	}
	// An empty list of minutes, as in ",", would have the library search minute by minute for years.
	parsed := c.cron.(*cron.SpecSchedule)
	anyStart := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	if parsed.Minute == 0 || parsed.Hour == 0 || c.next(anyStart).IsZero() {
		return c, errors.New("never fires; for the last day of each month, write L as the day")
	}
	return c, nil
}

// toSeven matches a weekday of 7, or a range of weekdays that ends there.
var toSeven = regexp.MustCompile(`^(?:([0-7])-)?7(?:/([1-7]))?$`)

// sundayAsZero rewrites a list of weekdays for the library, which knows Sunday only as 0.
func sundayAsZero(field string) string {
	var days []string
	for item := range strings.SplitSeq(field, ",") {
		if first, ok := strings.CutSuffix(strings.ToLower(item), "-sun"); ok && first != "sun" {
			days = append(days, first+"-sat", "0")
			continue
		}
		match := toSeven.FindStringSubmatch(item)
		if match == nil {
			days = append(days, item)
			continue
		}
		first, _ := strconv.Atoi(cmp.Or(match[1], "7"))
		step, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return strings.Join(days, ",")
}

// Remark says what a reader may not expect of the schedule, or returns "".
func (s Schedule) Remark() string {
	fields := strings.Fields(s.Cron)
	every := []string{"*", "?", "*/1"}
	if len(fields) != 5 || slices.Contains(every, fields[2]) || slices.Contains(every, fields[4]) {
		return ""
	}
	return fmt.Sprintf("The schedule gives both a day of the month (%s) and a weekday (%s), so it fires whenever either one matches.",
		fields[2], fields[4])
}

func (c calendar) next(wall time.Time) time.Time {
	for {
		wall = c.cron.Next(wall)
		if !c.monthEnd || wall.IsZero() || wall.AddDate(0, 0, 1).Day() == 1 {
			return wall
		}
	}
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

func wallClock(t time.Time, zone *time.Location) time.Time { return t.UTC().Add(offset(t, zone)) }

// instant returns the first moment at which the zone's clocks read wall or later.
func instant(wall time.Time, zone *time.Location) time.Time {
	byOldOffset := wall.Add(-offset(wall.AddDate(0, 0, -1), zone)).In(zone)
	byNewOffset := wall.Add(-offset(wall.AddDate(0, 0, 1), zone)).In(zone)
	for _, t := range []time.Time{byOldOffset, byNewOffset} {
		if wallClock(t, zone).Equal(wall) {
			return t
		}
	}
	jump, _ := byOldOffset.ZoneBounds()
	return jump
}
