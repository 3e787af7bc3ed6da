package webhooks

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/platform/webhooks/db"
)

// endpoint is the part of a webhook that is stored encrypted. The migration of secrets writes the same JSON.
type endpoint struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

func (s *Service) endpoint(ctx context.Context, from db.DBTX, name string) (e endpoint, err error) {
	text, err := s.keys.Get(ctx, from, secrets.OfWebhook(name))
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	return e, err
}

// saveEndpoint returns the signing secret if it had to make one.
func (s *Service) saveEndpoint(ctx context.Context, tx pgx.Tx, name, url string) (newSecret string, err error) {
	e, err := s.endpoint(ctx, tx, name)
	switch {
	case errors.Is(err, pgx.ErrNoRows), errors.Is(err, refusal.Conflict):
		newSecret = "whsec_" + secrets.NewKey()
		e.Secret = newSecret
	case err != nil:
		return "", err
	}
	e.URL = url
	text, _ := json.Marshal(e) // strings cannot fail to marshal
	return newSecret, s.keys.Put(ctx, tx, secrets.OfWebhook(name), text)
}
