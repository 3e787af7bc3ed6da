package decisions

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/decisions/db"
	"github.com/ballast-risk/ballast/internal/platform/fresh"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const (
	// MaxIDBytes keeps an id within what an index can hold.
	MaxIDBytes = 256
	// A request of more than groupRows is written by itself, so that single records do not wait behind it.
	groupRows = 256
	// commitTimeout bounds a group's write, which no one request may cancel.
	commitTimeout = 10 * time.Second
)

type row = db.CreateDecisionsParams

// Batch is the records of one request, with what a version made of them.
type Batch struct {
	Name, Alias, AskedBy string
	Version              int
	Model                *model.Model
	Records              []map[string]any
	Results              []model.Result

	Shadow *int
	// Reread gives the records of a file as the shadow reads them. It is nil if Records has every field that was sent.
	Reread func(context.Context, *model.Model) ([]map[string]any, error)
	// FileBytes is the size of the file that Reread holds.
	FileBytes int
}

// Log returns once a batch's decisions are committed, so a reply that waits for it is never lost. It leaves the shadow for later.
func (s *Service) Log(ctx context.Context, b Batch) error {
	if len(b.Records) == 0 {
		return nil
	}
	n := int64(len(b.Records))
	first := key{s.now().Truncate(time.Microsecond), s.numbers.Add(n) - n + 1}
	rows, err := b.rows(first)
	if err != nil {
		return err
	}
	if err := s.store(ctx, rows); err != nil {
		return fmt.Errorf("logging decisions: %w: %w", fresh.ErrUnknown, err)
	}
	if b.Shadow != nil && *b.Shadow != b.Version {
		s.shadows.add(b, first)
	}
	return nil
}

func (s *Service) store(ctx context.Context, rows []row) error {
	at := rows[0].At
	if month := int64(table.MonthOf(at.UTC())); s.openMonth.Load() != month {
		if err := s.reserved.OpenMonth(ctx, at); err != nil {
			return err
		}
		s.openMonth.Store(month)
	}
	if len(rows) > groupRows {
		_, err := s.q.CreateDecisions(ctx, rows)
		return err
	}
	_, err := s.commits.Join(ctx, rows...)
	return err
}

// commit writes the decisions of all the requests that arrived during the last commit.
func (s *Service) commit(rows []row) (int64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	return s.reserved.CreateDecisions(ctx, rows)
}

// rows refuses whatever Postgres would, since one bad row would fail its whole group.
func (b Batch) rows(first key) ([]row, error) {
	rows := make([]row, len(b.Records))
	inputs := b.Model.Inputs()
	fields := make(map[string]any, len(inputs))
	for i, result := range b.Results {
		r := row{
			At: first.At, Number: first.Number + int64(i), Model: b.Name, Alias: b.Alias, Version: b.Version, AskedBy: b.AskedBy,
			Prediction: result.Prediction, Score: result.Score, Grade: result.Grade, Reasons: encodeReasons(result),
		}
		id := IDText(result.ID)
		if len(id) > MaxIDBytes || strings.ContainsRune(id, 0) {
			return nil, refusal.Invalid.Wrap(&model.InputError{Faults: []model.Fault{{
				Record: i, Field: b.Model.ID, Message: fmt.Sprintf("cannot be logged: an id may have up to %d bytes, and no NUL", MaxIDBytes),
			}}})
		}
		if id != "" {
			r.ID = &id
		}
		for _, input := range inputs {
			fields[input.Name] = asJSON(b.Records[i][input.Name])
		}
		var err error
		if r.Inputs, err = json.Marshal(fields); err != nil {
			return nil, err
		}
		rows[i] = r
	}
	return rows, nil
}

func encodeReasons(r model.Result) []byte {
	if len(r.Reasons) == 0 {
		return []byte("[]")
	}
	text, _ := json.Marshal(r.Reasons) // they are only text
	return text
}

// asJSON keeps as text a number that a form wrote as JSON may not, such as .5.
func asJSON(field any) any {
	if number, ok := field.(json.Number); ok && !json.Valid([]byte(number)) {
		return string(number)
	}
	return field
}

// IDText writes an id as a dataset's column would, so that 17, 17.0 and "17" are one applicant.
func IDText(id any) string {
	switch id := id.(type) {
	case nil:
		return ""
	case string:
		return reading.Clean(strings.ToValidUTF8(id, "\uFFFD"))
	case float64:
		return table.FormatNumber(id)
	case json.Number:
		// A long whole number would not survive as a float.
		if x, err := id.Float64(); err == nil && strings.ContainsAny(string(id), ".eE") {
			return table.FormatNumber(x)
		}
		return string(id)
	}
	text, _ := json.Marshal(id) // it came as JSON
	return string(text)
}
