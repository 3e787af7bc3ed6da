package webhooks

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/webhooks/db"
)

const (
	longestPause = 24 * time.Hour
	// pauseCheck is how soon a waiting delivery notices that saving its webhook has ended the pause.
	pauseCheck = time.Minute
)

var errGone = errors.New("410 Gone: nothing more is sent until an admin saves the webhook again")

// backOff does as a receiver's refusal asks, for all of its webhook's deliveries.
func (s *Service) backOff(ctx context.Context, name string, response *http.Response) error {
	if response.StatusCode == http.StatusGone {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			if marked, err := db.New(tx).MarkGone(ctx, name); err != nil || marked == 0 {
				return err
			}
			return audit.Record(ctx, tx, access.Runner, "webhook.gone", "webhooks/"+name, audit.Detail{})
		})
	}
	if pause := retryAfter(response.Header.Get("Retry-After"), time.Now()); pause > 0 {
		return s.q.Pause(ctx, db.PauseParams{Name: name, Seconds: pause.Seconds()})
	}
	return nil
}

// retryAfter reads a number of seconds or a date (RFC 9110, section 10.2.3). Anything else asks for no pause.
func retryAfter(header string, now time.Time) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return min(date.Sub(now), longestPause)
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // 0 if it is no number, and the largest if it is too large
	return min(time.Duration(seconds)*time.Second, longestPause)
}
