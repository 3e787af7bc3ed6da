package scoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// The reasons for which a [Follower] does not score. It starts again by itself once the cause is gone, unless it is closed.
var (
	// ErrWithdrawn says that the version was revoked, that its approval has expired, or that the alias is not there.
	ErrWithdrawn = errors.New("the model may not be used")
	// ErrRefused says that the server does not accept the token.
	ErrRefused = errors.New("the server refused the token")
	// ErrUnconfirmed says that the server has not confirmed the version for MaxAge.
	ErrUnconfirmed = errors.New("the server has not confirmed the model")
	// ErrClosed follows [Follower.Close].
	ErrClosed = errors.New("the follower is closed")
)

// Config names an alias on a server, and says how closely to follow it.
type Config struct {
	Server string // as in https://ballast.example.com
	Token  string // of a user with the role client
	Model  string
	Alias  string // champion by default

	// Every is the time between checks, and so about how long a promotion or a revocation takes to arrive.
	// It is 10 seconds by default.
	Every time.Duration
	// MaxAge is how long a version goes on scoring after the last check that confirmed it. No outage can
	// keep a revoked version in use for longer. It is 5 minutes by default, and at least twice Every.
	MaxAge time.Duration

	Transport http.RoundTripper // http.DefaultTransport by default
	Logger    *slog.Logger      // told of each new version and each failed check; slog.Default() by default
}

// Follower is a Scorer whose model is the version behind an alias.
type Follower struct {
	Scorer
	config Config
	server server

	standing atomic.Pointer[standing]
	checking sync.Mutex      // keeps an earlier answer from replacing a later one
	open     context.Context // ends at Close
	close    context.CancelFunc
}

// standing is what the checks so far have found. It is replaced, and never changed.
type standing struct {
	version   *version
	etag      string
	expires   *time.Time // the end of the approval
	confirmed time.Time
	failure   error // of the last check
	stopped   error // why nothing may be scored, if the server has said so
}

// Follow fetches the version behind an alias, checks its SHA-256, and then follows the alias until Close.
// It fails if the version cannot be had now. ctx bounds only this first fetch.
func Follow(ctx context.Context, c Config) (*Follower, error) {
	c.Alias = cmp.Or(c.Alias, "champion")
	c.Every = cmp.Or(c.Every, 10*time.Second)
	c.MaxAge = cmp.Or(c.MaxAge, 5*time.Minute)
	c.Logger = cmp.Or(c.Logger, slog.Default()).With("model", c.Model, "alias", c.Alias)
	if c.Every < 0 || c.MaxAge/2 < c.Every {
		return nil, fmt.Errorf("the time between checks, %v, must be positive and at most half of MaxAge, %v", c.Every, c.MaxAge)
	}
	s, err := newServer(c)
	if err != nil {
		return nil, err
	}
	f := &Follower{config: c, server: s}
	f.current = f.usable
	f.standing.Store(&standing{})
	f.open, f.close = context.WithCancel(context.WithoutCancel(ctx))
	if err := f.Check(ctx); err != nil {
		f.Close()
		return nil, err
	}
	go f.keepChecking()
	return f, nil
}

// Close ends the checks, and with them all scoring.
func (f *Follower) Close() {
	f.close()
	f.checking.Lock()
	defer f.checking.Unlock()
	f.standing.Store(&standing{stopped: ErrClosed})
}

func (f *Follower) usable() (*version, error) {
	s := f.standing.Load()
	now := time.Now()
	switch {
	case s.stopped != nil:
		return nil, s.stopped
	case s.expires != nil && !now.Before(*s.expires):
		return nil, fmt.Errorf("%w: the approval of version %d expired at %s", ErrWithdrawn, s.version.number, s.expires.Format(time.RFC3339))
	// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back, so both are asked.
	case now.Sub(s.confirmed) > f.config.MaxAge, now.UnixNano()-s.confirmed.UnixNano() > int64(f.config.MaxAge):
		return nil, errors.Join(fmt.Errorf("%w since %s", ErrUnconfirmed, s.confirmed.Format(time.RFC3339)), s.failure)
	}
	return s.version, nil
}

func (f *Follower) keepChecking() {
	ticker := time.NewTicker(f.config.Every)
	defer ticker.Stop()
	for {
		select {
		case <-f.open.Done():
			return
		case <-ticker.C:
		}
		if err := f.Check(f.open); err != nil && f.open.Err() == nil {
			f.config.Logger.Warn("the check of a model failed", "error", err)
		}
	}
}

// checkTimeout keeps a connection that hangs from holding up the checks after it.
const checkTimeout = 30 * time.Second

// Check asks the server now, as before a batch or on a webhook, without waiting for the next turn.
func (f *Follower) Check(ctx context.Context) error {
	f.checking.Lock()
	defer f.checking.Unlock()
	if f.open.Err() != nil {
		return ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	defer context.AfterFunc(f.open, cancel)()

	last := *f.standing.Load()
	next, err := f.confirm(ctx, last)
	switch {
	case errors.Is(err, ErrWithdrawn), errors.Is(err, ErrRefused):
		next = standing{stopped: err}
	case err != nil:
		next = last
		next.failure = err
	case next.version != last.version:
		f.config.Logger.Info("scoring with a version", "version", next.version.number, "sha256", next.version.sha256)
	}
	f.standing.Store(&next)
	return err
}

func (f *Follower) confirm(ctx context.Context, last standing) (standing, error) {
	asked := time.Now() // the answer may be that old
	served, err := f.server.alias(ctx, f.config.Alias, last.etag)
	if err != nil {
		return standing{}, err
	}
	if served == nil {
		return standing{version: last.version, etag: last.etag, expires: last.expires, confirmed: asked}, nil
	}
	next := standing{version: last.version, etag: served.etag, expires: served.ExpiresAt, confirmed: asked}
	if last.version == nil || last.version.number != served.Version || last.version.sha256 != served.SHA256 {
		next.version, err = f.server.download(ctx, served)
	}
	return next, err
}
