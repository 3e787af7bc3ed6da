package mail

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/mail/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// The states of a message.
const (
	pending   = "pending"
	delivered = "delivered"
	failed    = "failed"
)

type delivery struct {
	Message int64 `json:"message"`
}

func (delivery) Kind() string { return "mail" }

func (delivery) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: jobs.MailQueue, MaxAttempts: jobs.DeliveryAttempts}
}

// AddWorkers adds the workers of jobs.MailQueue.
func (s *Service) AddWorkers(workers *river.Workers) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, j *river.Job[jobs.Notify]) error { return s.notify(ctx, j.Args) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, j *river.Job[delivery]) error {
		return s.deliver(ctx, j.Args.Message, j.Attempt >= j.MaxAttempts)
	}))
}

// notify queues a message to each person whom an event concerns.
func (s *Service) notify(ctx context.Context, n jobs.Notify) error {
	settings, err := readSettings(ctx, s.q)
	if errors.Is(err, refusal.NotFound) {
		return nil // mail has been turned off since
	}
	if err != nil {
		return err
	}
	l, err := s.compose(ctx, n)
	if err != nil || l.subject == "" {
		return err
	}
	if settings.CopyTo != "" {
		l.to = append(l.to, settings.CopyTo)
	}
	if len(l.to) == 0 {
		slog.Warn("no one who should hear of this has a mail address", "subject", l.subject)
	}
	return s.queue(ctx, settings, n.Occasion, n.Event, l)
}

// queue gives an address one message for an occasion, however often it is named or the job is done.
func (s *Service) queue(ctx context.Context, settings Settings, occasion, event string, l letter) error {
	body := fmt.Sprintf("%s.\n\n%s\n\n%s%s\n", l.subject, l.text, settings.Site, l.path)
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		ids, err := db.New(tx).CreateMessages(ctx, db.CreateMessagesParams{
			Occasion: occasion, Event: event, Recipients: l.to, Subject: "[Ballast] " + l.subject, Body: body,
		})
		for i := 0; i < len(ids) && err == nil; i++ {
			_, err = jobs.Queue.InsertTx(ctx, tx, delivery{ids[i]}, nil)
		}
		return err
	})
}

// deliver makes one attempt, and its error has River try again later. The message
// stays locked meanwhile, so that two runners with the same job do not both send it.
func (s *Service) deliver(ctx context.Context, id int64, last bool) (retry error) {
	ctx = context.WithoutCancel(ctx) // what a stopping runner has sent must still be recorded
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		m, err := q.LockPendingMessage(ctx, id)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		attempt := db.RecordAttemptParams{ID: id, State: delivered, Outcome: "accepted by the server"}
		if err := s.send(ctx, tx, m); err != nil {
			attempt.State = failed
			attempt.Outcome = storable(err.Error())
			if !last && !isFinal(err) && !errors.Is(err, refusal.NotFound) {
				attempt.State = pending
				retry = errors.New(attempt.Outcome)
			}
		}
		return q.RecordAttempt(ctx, attempt)
	})
	return errors.Join(err, retry)
}

// storable makes a server's reply short, and fit for Postgres whatever its bytes.
func storable(reply string) string {
	return fmt.Sprintf("%.500s", strings.ReplaceAll(strings.ToValidUTF8(reply, "?"), "\x00", "?"))
}

func (s *Service) send(ctx context.Context, tx pgx.Tx, m db.MailMessage) error {
	settings, err := readSettings(ctx, db.New(tx))
	if err != nil {
		return err
	}
	url, err := s.keys.Get(ctx, tx, secrets.OfMail)
	if err != nil {
		return err
	}
	server, err := parseServer(string(url))
	if err != nil {
		return err
	}
	return server.send(ctx, settings.From, m)
}
