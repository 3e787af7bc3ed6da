package mail

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/mail/db"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

// letter is what to say of an event, and to which addresses. A subject holds
// names and numbers alone, so that no user's prose reaches a header.
type letter struct {
	subject, text string
	path          string // of the page on which to act
	to            []string
}

// facts is what the letters need of an event's data.
type facts struct {
	Model      string    `json:"model"`
	Version    int       `json:"version"`
	ToOverride []string  `json:"to_override"`
	ExpiresAt  time.Time `json:"expires_at"`
	Aliases    []string  `json:"aliases"`
	Owners     []string  `json:"owners"`
	Level      string    `json:"level"`
	Message    string    `json:"message"`
	Run        int64     `json:"run"`
	Experiment string    `json:"experiment"`
	Finding    int64     `json:"finding"`
	Title      string    `json:"title"`
	Severity   string    `json:"severity"`
	Owner      string    `json:"owner"`
	Due        string    `json:"due"`
}

func (f facts) version() string     { return fmt.Sprintf("Version %d of %s", f.Version, f.Model) }
func (f facts) versionPath() string { return fmt.Sprintf("/models/%s/versions/%d", f.Model, f.Version) }

// writer composes the letters about one event.
type writer struct {
	facts
	q       *db.Queries
	readers []db.ReadersRow
}

// letters has an entry for each event that can need a person.
var letters = map[string]func(writer, context.Context) (letter, error){
	webhooks.VersionPending:  writer.review,
	webhooks.AlertRaised:     writer.alert,
	webhooks.RunFailed:       writer.failedRun,
	webhooks.VersionExpiring: writer.expiring,
	webhooks.VersionExpired:  writer.expired,
	webhooks.FindingOverdue:  writer.overdue,
}

// compose returns a letter with no subject if the event needs no one.
func (s *Service) compose(ctx context.Context, n jobs.Notify) (l letter, err error) {
	write, ok := letters[n.Event]
	if !ok {
		return l, nil
	}
	w := writer{q: s.q}
	if err := json.Unmarshal(n.Data, &w.facts); err != nil {
		return l, err
	}
	if w.readers, err = s.q.Readers(ctx, access.Read); err != nil {
		return l, err
	}
	return write(w, ctx)
}

func (w writer) addresses(chosen func(db.ReadersRow) bool) (all []string) {
	for _, r := range w.readers {
		if chosen(r) {
			all = append(all, r.Email)
		}
	}
	return all
}

func (w writer) named(names ...string) []string {
	return w.addresses(func(r db.ReadersRow) bool {
		// A finding's owner is typed by hand, and no two users' names differ only in case.
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, r.Name) })
	})
}

func (w writer) holding(role string) []string {
	return w.addresses(func(r db.ReadersRow) bool { return slices.Contains(r.Roles, role) })
}

// namedOr falls back on a role, so that something whose owners have left still reaches someone.
func (w writer) namedOr(role string, names ...string) []string {
	if to := w.named(names...); len(to) > 0 {
		return to
	}
	return w.holding(role)
}

func (w writer) contributors(ctx context.Context) ([]string, error) {
	return w.q.Contributors(ctx, db.ContributorsParams{Model: w.Model, Version: w.Version})
}

func (w writer) review(ctx context.Context) (letter, error) {
	contributors, err := w.contributors(ctx)
	l := letter{subject: w.version() + " awaits review", text: "It passes every gate.", path: w.versionPath()}
	if len(w.ToOverride) > 0 {
		l.text = "Approving it takes an override of: " + words.List(w.ToOverride) + "."
	}
	l.to = w.addresses(func(r db.ReadersRow) bool {
		return slices.Contains(r.Roles, access.Validator) && r.Kind != auth.System && !slices.Contains(contributors, r.Name)
	})
	return l, err
}

func (w writer) alert(ctx context.Context) (letter, error) {
	if w.Level != "red" {
		return letter{}, nil
	}
	contributors, err := w.contributors(ctx)
	return letter{
		subject: w.version() + " has a red alert",
		text:    w.Message + "\n\nIt waits for an independent validator to acknowledge it.",
		path:    "/models/" + w.Model + "/monitoring",
		to:      append(w.holding(access.Validator), w.named(contributors...)...),
	}, err
}

// failedRun leaves out the reason, which may quote cells of the data.
func (w writer) failedRun(ctx context.Context) (letter, error) {
	owners, err := w.q.RunOwners(ctx, w.Run)
	return letter{
		subject: fmt.Sprintf("Run %d of %s failed", w.Run, w.Experiment),
		text:    "The run's page gives the reason.",
		path:    fmt.Sprint("/runs/", w.Run),
		to:      w.namedOr(access.Modeller, owners.StartedBy, owners.CreatedBy),
	}, err
}

func (w writer) expiring(context.Context) (letter, error) {
	return w.expiry("expires soon", "From %s clients cannot score with it, unless a validator renews its approval."), nil
}

func (w writer) expired(context.Context) (letter, error) {
	return w.expiry("has expired", "Since %s clients cannot score with it."), nil
}

// expiry goes to every validator too if the version is behind an alias, since lending then depends on it.
func (w writer) expiry(news, consequence string) letter {
	l := letter{
		subject: w.version() + " " + news,
		text:    fmt.Sprintf(consequence, words.Moment(w.ExpiresAt)),
		path:    w.versionPath(),
		to:      w.namedOr(access.Validator, w.Owners...),
	}
	if len(w.Aliases) == 0 {
		l.text += " No alias points at it."
		return l
	}
	l.text += " It is served as " + words.List(w.Aliases) + "."
	l.to = append(l.to, w.holding(access.Validator)...)
	return l
}

func (w writer) overdue(context.Context) (letter, error) {
	return letter{
		subject: fmt.Sprintf("Finding %d on %s is overdue", w.Finding, w.Model),
		text:    fmt.Sprintf("It is of %s severity, and %s was to see to it by %s:\n\n%s", w.Severity, w.Owner, w.Due, w.Title),
		path:    "/models/" + w.Model + "/findings",
		to:      w.namedOr(access.Validator, w.Owners...),
	}, nil
}
