// Package scoring scores records with a Ballast model inside a Go program. It runs the code
// that a Ballast server does, and so gives the same results.
//
// [Load] reads a model.json. [Follow] takes the version behind an alias on a server, picks up
// each promotion, and stops when the version is revoked or the server has long been out of reach.
//
// A server never sees what is scored here, so none of it is in the decision log or the live monitoring.
package scoring

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// Record holds an applicant's fields by name. It needs each of the version's Inputs, and other fields are ignored.
//
// A value is a number, string or boolean of any Go type, a json.Number, a time.Time, or a pointer to one of those.
// A missing value is nil, a nil pointer or NaN.
type Record = map[string]any

// Result is what a version made of one record.
type Result struct {
	Version int    // 0 for a model from a file
	SHA256  string // of model.json; keep it with the decision
	ID      any    // the record's value of the model's id column, or nil

	Prediction float64 // the probability of a bad outcome, or the number predicted

	// Only a model of a binary outcome gives these three.
	Score   float64 // in points; more is safer
	Grade   string
	Reasons []Reason // up to four, the strongest first

	Warnings []Reason // inputs that are unlike any in development
}

// Reason has the name of a Variable, and a Text that says something of it.
type Reason = model.Reason

// InputError refuses records. Each of its Faults has the Record's index, the Field and a Message.
// It quotes no value, so it is safe to log.
type InputError = model.InputError

// ErrUnlikeDevelopment refuses a batch whose units, blanks or levels are unlike those that the model was developed on.
var ErrUnlikeDevelopment = errors.New("the batch is unlike the model's development")

// Version describes a model.
type Version struct {
	Name   string
	Number int    // 0 for a model from a file
	SHA256 string // of model.json
	Inputs []Input
}

// Input is a field that each record must have.
type Input struct {
	Name string
	Type string // number, text or date
	Past string // how to compute it from the account's earlier months, if you must
}

// Scorer scores records. It is safe for concurrent use.
type Scorer struct {
	current func() (*version, error)
}

type version struct {
	model  *model.Model
	number int
	sha256 string
}

// Load reads a model.json. It refuses one that is damaged, edited or of a newer format.
// A file cannot be revoked, so prefer [Follow] where a server is within reach.
func Load(path string) (*Scorer, error) {
	document, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s, err := Parse(document)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// Parse is [Load] for the content of a file.
func Parse(document []byte) (*Scorer, error) {
	m, err := model.Parse(document)
	if err != nil {
		return nil, err
	}
	v := &version{model: m, sha256: hash(document)}
	return &Scorer{func() (*version, error) { return v, nil }}, nil
}

func hash(document []byte) string { return fmt.Sprintf("%x", sha256.Sum256(document)) }

// Version describes the model that would score a record now, or says why none would.
func (s *Scorer) Version() (Version, error) {
	v, err := s.current()
	if err != nil {
		return Version{}, err
	}
	described := Version{Name: v.model.Name, Number: v.number, SHA256: v.sha256}
	for _, in := range v.model.Inputs() {
		described.Inputs = append(described.Inputs, Input{in.Name, in.Type.String(), in.Past})
	}
	return described, nil
}

// Score scores a record, with reasons. If an input is absent or of the wrong type, the error is an [*InputError].
func (s *Scorer) Score(record Record) (Result, error) {
	return s.scoreOne(record, BatchOptions{})
}

// Predict is Score without the reasons, and is quicker.
func (s *Scorer) Predict(record Record) (Result, error) {
	return s.scoreOne(record, BatchOptions{WithoutReasons: true})
}

func (s *Scorer) scoreOne(record Record, o BatchOptions) (Result, error) {
	v, err := s.current()
	if err != nil {
		return Result{}, err
	}
	scored, err := v.score([]Record{record}, o)
	if err != nil {
		return Result{}, err
	}
	return v.result(&scored[0]), nil
}

// BatchOptions are the choices of [Scorer.ScoreBatch].
type BatchOptions struct {
	WithoutReasons bool
	Confirm        bool // score a batch that would get ErrUnlikeDevelopment
}

// ScoreBatch scores all the records with one version, or none of them. As a server does, it
// refuses ten or more that are together unlike development, with [ErrUnlikeDevelopment].
func (s *Scorer) ScoreBatch(records []Record, o BatchOptions) ([]Result, error) {
	v, err := s.current()
	if err != nil {
		return nil, err
	}
	scored, err := v.score(records, o)
	if err != nil {
		return nil, err
	}
	if !o.Confirm {
		if err := v.model.CheckRecords(records); err != nil {
			return nil, fmt.Errorf("%w: %s", ErrUnlikeDevelopment, usererr.NameSettings(err.Error(), confirmOption))
		}
	}
	results := make([]Result, len(scored))
	for i := range scored {
		results[i] = v.result(&scored[i])
	}
	return results, nil
}

func confirmOption(usererr.Setting) string { return "BatchOptions.Confirm" }

func (v *version) score(records []Record, o BatchOptions) ([]model.Result, error) {
	if o.WithoutReasons {
		return v.model.PredictRecords(records)
	}
	return v.model.ScoreRecords(records)
}

func (v *version) result(r *model.Result) Result {
	result := Result{
		Version: v.number, SHA256: v.sha256, ID: r.ID, Prediction: r.Prediction, Grade: r.Grade, Reasons: r.Reasons, Warnings: r.Warnings,
	}
	if r.Score != nil {
		result.Score = *r.Score
	}
	return result
}
