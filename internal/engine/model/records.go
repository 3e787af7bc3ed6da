package model

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/ballast-risk/ballast/internal/engine/features"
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
	if len(e.Faults) > 1 {
		text += fmt.Sprintf(" (and %d more)", len(e.Faults)-1)
	}
	return text
}

// ScoreRecords scores decoded JSON objects, whose numbers are json.Number or
// float64. Null is a blank, and other fields are ignored. If any input is absent
// or of the wrong type nothing is scored, and the error is an *InputError.
func (m *Model) ScoreRecords(records []map[string]any) ([]Result, error) {
	results := make([]Result, len(records))
	size := min(len(records), m.blockRows())
	fields := make([]features.Raw, size*len(m.inputs)) // of one block, input by input
	values := make([]value, size)
	var faults []Fault
	for from := 0; from < len(records); from += size {
		block := records[from:min(from+size, len(records))]
		faults = m.readRecords(fields, block, from, faults)
		if len(faults) >= maxFaults {
			return nil, &InputError{faults[:maxFaults]}
		}
		if faults != nil {
			continue
		}
		n := len(block)
		m.score(results[from:from+n], func(j int) []value {
			p := &m.Predictors[j]
			for i, raw := range fields[p.input*n:][:n] {
				values[i].Input = p.lookup.Encode(raw)
				values[i].number = raw.Number
			}
			return values[:n]
		})
		m.checkRecords(results[from:from+n], block)
		if m.ID != "" {
			for i, record := range block {
				results[from+i].ID = record[m.ID]
			}
		}
	}
	if faults != nil {
		return nil, &InputError{faults}
	}
	return results, nil
}

// readRecords fills in the fields of a block of records, input by input, and
// appends their faults. The block starts at the record numbered first.
func (m *Model) readRecords(fields []features.Raw, block []map[string]any, first int, faults []Fault) []Fault {
	for i, record := range block {
		for k := range m.inputs {
			in := &m.inputs[k]
			raw, fault := in.readField(record)
			if fault != "" {
				faults = append(faults, Fault{first + i, in.Name, fault})
			}
			fields[k*len(block)+i] = raw
		}
	}
	return faults
}

// readField reads a record's field as its cell in a file would be read, or says what is wrong.
func (in *input) readField(record map[string]any) (raw features.Raw, fault string) {
	field, ok := record[in.Name]
	switch {
	case !ok:
		return raw, "is absent; send null if it is not known"
	case field == nil:
		return features.Raw{Blank: true}, ""
	case in.Type == table.Text:
		raw.Level, ok = in.levelOf(field)
		if !ok {
			return raw, "must be a string or null"
		}
	default:
		raw.Number, ok = in.numberOf(field)
		if !ok {
			return raw, "must be a number or null"
		}
	}
	if in.isBlank(raw) {
		return features.Raw{Blank: true}, ""
	}
	if in.Type == table.Number && (math.IsInf(raw.Number, 0) || in.firstOverflow([]float64{raw.Number}) >= 0) {
		return raw, "is too large to score"
	}
	return raw, ""
}

// numberOf reads a number or, for a flag, a boolean.
func (in *input) numberOf(field any) (x float64, ok bool) {
	x, ok = numberOf(field)
	if ok || !in.isFlag() {
		return x, ok
	}
	word := strings.TrimSpace(fmt.Sprint(field))
	x, ok = table.ParseBoolean(word)
	return x, ok && unicode.IsLetter(rune(word[0])) // digits in quotes are refused for any number
}

func numberOf(field any) (x float64, ok bool) {
	switch field := field.(type) {
	case float64:
		return field, true
	case json.Number:
		x, err := field.Float64()
		return x, err == nil || math.IsInf(x, 0)
	}
	return 0, false
}

// levelOf reads a level. Codes such as 36 and booleans may come unquoted, but
// only to an input that has levels of that kind.
func (in *input) levelOf(field any) (level string, ok bool) {
	switch field := field.(type) {
	case string:
		return in.respell(formats.Clean(field)), true
	case bool:
		return in.respell(strconv.FormatBool(field)), in.spellings.HasBooleans()
	}
	x, ok := numberOf(field)
	if !ok {
		return "", false
	}
	// As written first: a long code does not survive as a float.
	if written, ok := field.(json.Number); ok {
		if level = in.respell(string(written)); in.spellings.Has(level) {
			return level, true
		}
	}
	isBoolean := in.spellings.HasBooleans() && (x == 0 || x == 1)
	return in.respell(table.FormatNumber(x)), isBoolean || in.spellings.HasCodes()
}

// Field returns the raw value that one of m's predictors takes from a record that
// has been scored: a number, which is NaN if blank, or a level, which is empty if blank.
func (m *Model) Field(p *Predictor, record map[string]any) (number float64, level string) {
	raw, _ := m.inputs[p.input].readField(record)
	if raw.Blank {
		return math.NaN(), ""
	}
	return raw.Number, raw.Level
}
