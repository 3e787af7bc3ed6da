// Package receipts lets a request act once, however often and to whichever server it is sent.
package receipts

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/platform/receipts/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const pollPeriod = 50 * time.Millisecond

var errUnfinished = refusal.Conflict.Errorf(
	"this form was sent before, and is either still at work or was cut short: see whether it took effect before you send it again")

// Store keeps, for a day, the reply to each request that has acted.
type Store struct{ q *db.Queries }

// New returns the store on a database.
func New(pool *pgxpool.Pool) *Store { return &Store{db.New(pool)} }

// Once calls act, unless the same request has acted already: it then returns that one's reply.
// A request that fails leaves no receipt. A reply may hold a secret, so it is encrypted with a key
// that is derived from the request, part of which must therefore be impossible to guess.
func (s *Store) Once(ctx context.Context, request string, act func(context.Context) ([]byte, error)) (earlier []byte, err error) {
	sum := sha512.Sum512([]byte(request))
	id := sum[:32]
	block, _ := aes.NewCipher(sum[32:]) // neither fails on a key of this size
	key, _ := cipher.NewGCMWithRandomNonce(block)

	// A second click makes the browser abandon the first, which must not stop half way.
	lasting := context.WithoutCancel(ctx)
	for {
		claimed, err := s.q.Claim(lasting, id)
		if err != nil {
			return nil, err
		}
		if claimed > 0 {
			return nil, s.carryOut(lasting, id, key, act)
		}
		receipt, err := s.q.Receipt(ctx, id)
		switch {
		case errors.Is(err, pgx.ErrNoRows): // the first has just failed
		case err != nil:
			return nil, err
		case receipt.Reply != nil:
			return key.Open(nil, nil, receipt.Reply, nil)
		case receipt.Overdue:
			return nil, errUnfinished
		}
		time.Sleep(pollPeriod)
	}
}

func (s *Store) carryOut(ctx context.Context, id []byte, key cipher.AEAD, act func(context.Context) ([]byte, error)) error {
	reply, failure := act(ctx)
	var err error
	if failure == nil {
		err = s.q.SaveReply(ctx, db.SaveReplyParams{ID: id, Reply: key.Seal(nil, nil, reply, nil)})
	} else {
		err = s.q.Release(ctx, id)
	}
	if err != nil {
		slog.Warn("could not record how a form ended, so it cannot be sent again", "error", err)
	}
	return failure
}
