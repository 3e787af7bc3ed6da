package monitoring

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

// greensToEndAmber is how many greens in a row end an amber episode, so that a measure which
// hovers at its threshold raises one alert. A single green ends a red one.
const greensToEndAmber = 3

// episode is a run of a signal's amber and red readings. It gets one alert for
// each level that it comes to, however long it lasts.
type episode struct {
	reading      // the latest at its worst level
	since, until string
	eased        bool // until was amber, after a red
	greens       int  // after until
}

// episodesOf takes readings in order of time.
func episodesOf(readings []reading) (episodes []*episode) {
	open := map[signal]*episode{}
	for _, r := range readings {
		e := open[r.signal]
		switch {
		case !r.level.hasVerdict(), e == nil && r.level == Green:
		case r.level == Green:
			e.greens++
			if e.level == Red || e.greens == greensToEndAmber {
				delete(open, r.signal)
			}
		case e == nil:
			open[r.signal] = &episode{reading: r, since: r.period, until: r.period}
			episodes = append(episodes, open[r.signal])
		default:
			if e.until, e.greens, e.eased = r.period, 0, r.level.rank() < e.level.rank(); !e.eased {
				e.reading = r
			}
		}
	}
	return episodes
}

func (e *episode) summary() string {
	if e.eased {
		return e.message() + " It had eased to amber by " + e.until + "."
	}
	return e.message()
}

func (e *episode) ongoing() bool { return e.greens == 0 }

func (e *episode) matchesAlert(a db.Alert) bool {
	return e.signal == signal{a.Kind, a.Variable} && e.level == Level(a.Level) && e.since <= a.Until && a.Since <= e.until
}

// syncAlerts brings a version's alerts into line with its readings: the monthly
// ones, or an alias's live ones. The caller has locked the version's monitor.
func syncAlerts(ctx context.Context, tx pgx.Tx, v version, alias string, readings []reading) error {
	q, episodes, known := db.New(tx), episodesOf(readings), map[*episode]bool{}
	earlier, err := q.AlertsOn(ctx, db.AlertsOnParams{Model: v.Model, Version: v.Version, Alias: alias})
	if err != nil {
		return err
	}
	for _, a := range earlier {
		now := db.UpdateAlertParams{ID: a.ID, Until: a.Until, Message: a.Message}
		for _, e := range episodes {
			if e.matchesAlert(a) {
				now.Until, now.Ongoing, now.Message, known[e] = max(a.Until, e.until), e.ongoing(), e.summary(), true
			}
		}
		if now.Until != a.Until || now.Ongoing != a.Ongoing || now.Message != a.Message {
			if err := q.UpdateAlert(ctx, now); err != nil {
				return err
			}
		}
	}
	var raised []Alert
	for _, e := range episodes {
		if known[e] {
			continue
		}
		row, err := q.CreateAlert(ctx, db.CreateAlertParams{
			Model: v.Model, Version: v.Version, Alias: alias, Kind: e.kind, Variable: e.variable,
			Level: string(e.level), Since: e.since, Until: e.until, Message: e.summary(), Ongoing: e.ongoing(),
		})
		if err == nil {
			err = webhooks.Emit(ctx, tx, webhooks.AlertRaised, Alert(row))
		}
		if err != nil {
			return err
		}
		raised = append(raised, Alert(row))
	}
	// The log's lock comes last.
	for _, a := range raised {
		if err := audit.Record(ctx, tx, access.Runner, "alert.raised", subject(v), audit.Detail{"alert": a.ID, "level": a.Level, "message": a.Message}); err != nil {
			return err
		}
	}
	return nil
}
