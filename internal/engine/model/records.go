package model

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// InputError lists the fields that could not be scored. It quotes no value, so
// it is safe to log.
type InputError struct {
	Faults []Fault
}

// Fault is one bad field. Record counts from 0.
type Fault struct {
	Record  int
	Field   string
	Message string
}

// maxFaults keeps the refusal of a large batch small.
const maxFaults = 1000

func (e *InputError) Error() string {
	f := e.Faults[0]
	text := fmt.Sprintf("records[%d]: %q %s", f.Record, f.Field, f.Message)
	if more := len(e.Faults) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more)", more)
	}
	return text
}

// ScoreRecords scores decoded JSON objects, whose numbers are json.Number or
// float64. Null is a blank, and other fields are ignored. If any input is absent
// or of the wrong type nothing is scored, and the error is an *InputError.
func (m *Model) ScoreRecords(records []map[string]any) ([]Result, error) {
	results, size := make([]Result, len(records)), min(len(records), m.blockRows())
	values := make([]value, size*len(m.Predictors))
	var faults []Fault
	for i, record := range records {
		for j := range m.Predictors {
			p := &m.Predictors[j]
			fault := "is absent; send null if it is not known"
			if raw, found := record[p.Name]; found {
				values[j*size+i%size], fault = m.valueOf(p, raw)
			}
			if fault != "" {
				if faults = append(faults, Fault{i, p.Name, fault}); len(faults) == maxFaults {
					return nil, &InputError{faults}
				}
			}
		}
		if m.ID != "" {
			results[i].ID = record[m.ID]
		}
		if block := results[i-i%size : i+1]; faults == nil && (len(block) == size || i+1 == len(records)) {
			m.score(block, func(j int) []value { return values[j*size:][:len(block)] })
		}
	}
	if faults != nil {
		return nil, &InputError{faults}
	}
	return results, nil
}

// valueOf encodes a field as its cell in a file would be, or says what is wrong.
func (m *Model) valueOf(p *Predictor, raw any) (v value, fault string) {
	blank := value{Input: p.Binned(p.Missing())}
	if raw == nil {
		return blank, ""
	}
	if p.Type == table.Text {
		level, ok := p.levelOf(raw)
		switch {
		case !ok:
			return v, "must be a string or null"
		case level == "" || slices.Contains(m.Read.Missing, level):
			return blank, ""
		}
		return value{Input: p.Level(level)}, ""
	}
	x, ok := numberOf(raw)
	switch {
	case !ok:
		return v, "must be a number or null"
	case slices.Contains(m.blankNumbers, x):
		return blank, ""
	}
	if v = (value{Input: p.Number(x), number: x}); math.IsInf(x, 0) || tooLarge(p.Contribution(v.Input)) {
		return v, "is too large to score"
	}
	return v, ""
}

func numberOf(raw any) (x float64, ok bool) {
	switch raw := raw.(type) {
	case float64:
		return raw, true
	case json.Number:
		x, err := raw.Float64()
		return x, err == nil || math.IsInf(x, 0)
	}
	return 0, false
}

// levelOf reads a level. Codes such as 36 and flags such as true may come
// unquoted, but only to a variable that has levels of that kind.
func (p *Predictor) levelOf(raw any) (level string, ok bool) {
	switch raw := raw.(type) {
	case string:
		return p.spelling(formats.Clean(raw)), true
	case bool:
		_, ok = p.findLevel(isFlag)
		return p.spelling(strconv.FormatBool(raw)), ok
	}
	x, ok := numberOf(raw)
	if !ok {
		return "", false
	}
	// As written first: a long code does not survive as a float.
	if written, ok := raw.(json.Number); ok && !p.Level(string(written)).Unseen {
		return string(written), true
	}
	_, ok = p.findLevel(func(l string) bool { _, err := strconv.ParseFloat(l, 64); return err == nil })
	return table.FormatNumber(x), ok
}

func isFlag(level string) bool {
	return strings.EqualFold(level, "true") || strings.EqualFold(level, "false")
}

// spelling undoes what saving a file does to a level: spreadsheets and data
// frames each have their own case for true, and write 36 as 36.0 beside blanks.
func (p *Predictor) spelling(level string) string {
	whole := strings.TrimSuffix(level, ".0")
	if whole == level && !isFlag(level) || !p.Level(level).Unseen {
		return level
	}
	if known, ok := p.findLevel(func(l string) bool { return strings.EqualFold(l, whole) }); ok {
		return known
	}
	return level
}

func (p *Predictor) findLevel(match func(string) bool) (level string, ok bool) {
	for _, b := range p.Bins {
		if i := slices.IndexFunc(b.Levels, match); i >= 0 {
			return b.Levels[i], true
		}
	}
	return "", false
}

// Field reads one predictor of a record that has been scored, as its cell in a
// file would be read: a number, which is NaN if blank, or a level, which is empty if blank.
func (m *Model) Field(p *Predictor, record map[string]any) (number float64, level string) {
	raw := record[p.Name]
	v, _ := m.valueOf(p, raw)
	switch {
	case v.Bin == p.Missing() && !v.Unseen:
		return math.NaN(), ""
	case p.Type == table.Text:
		level, _ = p.levelOf(raw)
	}
	return v.number, level
}
