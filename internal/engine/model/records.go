package model

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/reading"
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

// ScoreRecords scores decoded JSON objects, or maps of the Go values that jsonValue takes.
// Null is a blank, and other fields are ignored. If any input is absent
// or of the wrong type nothing is scored, and the error is an *InputError.
func (m *Model) ScoreRecords(records []map[string]any) ([]Result, error) {
	return m.scoreRecords(records, true)
}

// PredictRecords is ScoreRecords without the reasons, which are most of the work for trees.
func (m *Model) PredictRecords(records []map[string]any) ([]Result, error) {
	return m.scoreRecords(records, false)
}

func (m *Model) scoreRecords(records []map[string]any, withReasons bool) ([]Result, error) {
	results := make([]Result, len(records))
	size := min(len(records), m.blockRows())
	fields := &block{fields: make([]features.Raw, size*len(m.columns))}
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
		m.score(results[from:from+n], withReasons, func(p *Predictor) []value {
			for i, raw := range fields.column(p.input) {
				values[i].Input = p.lookup.Encode(raw)
				values[i].number = raw.Number
			}
			return values[:n]
		})
		m.warnOfFilter(results[from:from+n], fields.inFilter)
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

// block is the values of some records.
type block struct {
	rows     int
	fields   []features.Raw // by Model.columns, and then by record
	inFilter []float64      // nil without a filter
	scratch  expression.Scratch
}

func (b *block) column(k int) []features.Raw { return b.fields[k*b.rows:][:b.rows] }

// newBlock reads records that ScoreRecords has accepted.
func (m *Model) newBlock(records []map[string]any) *block {
	b := &block{fields: make([]features.Raw, len(records)*len(m.columns))}
	m.readRecords(b, records, 0, nil)
	return b
}

// readRecords fills in a block, and appends its faults. It starts at the record numbered first.
func (m *Model) readRecords(b *block, records []map[string]any, first int, faults []Fault) []Fault {
	b.rows = len(records)
	for i, record := range records {
		for k := range m.inputs {
			in := &m.inputs[k]
			raw, fault := in.readField(record, &m.Read)
			if fault != "" {
				faults = append(faults, Fault{first + i, in.Name, fault})
				raw = features.Raw{Blank: true}
			}
			b.fields[k*b.rows+i] = raw
		}
	}
	return m.deriveRecords(b, first, faults)
}

// deriveRecords computes the derived columns and the filter of a block whose inputs have been read.
func (m *Model) deriveRecords(b *block, first int, faults []Fault) []Fault {
	evaluate := func(p boundProgram, record int) expression.Value {
		return p.EvaluateRow(&b.scratch, func(column int) expression.Value {
			raw := b.fields[p.places[column]*b.rows+record]
			return expression.Value{Number: numberOrNaN(raw), Text: raw.Level}
		})
	}
	for d, p := range m.programs {
		derived := &m.columns[len(m.inputs)+d]
		fields := b.column(len(m.inputs) + d)
		for i := range fields {
			v := evaluate(p, i)
			if math.IsNaN(v.Number) {
				fields[i] = features.Raw{Blank: true}
				continue
			}
			fields[i] = features.Raw{Number: v.Number, Level: v.Text}
			if derived.Type == table.Number && derived.firstOverflow([]float64{v.Number}) >= 0 {
				faults = append(faults, Fault{first + i, derived.Name, "is derived from numbers that make it too large to score"})
			}
		}
	}
	if m.filter.Program != nil {
		b.inFilter = make([]float64, b.rows)
		for i := range b.inFilter {
			b.inFilter[i] = evaluate(m.filter, i).Number
		}
	}
	return faults
}

func numberOrNaN(raw features.Raw) float64 {
	if raw.Blank {
		return math.NaN()
	}
	return raw.Number
}

// readField reads a record's field as its cell in a file would be read, or says what is wrong.
func (in *input) readField(record map[string]any, read *reading.Options) (raw features.Raw, fault string) {
	field, ok := record[in.Name]
	field = jsonValue(field)
	switch {
	case !ok:
		return raw, "is absent; send null if it is not known"
	case field == nil:
		return features.Raw{Blank: true}, ""
	case in.Type == table.Date:
		return in.dateOf(field, read)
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

// dateOf reads a date as its count of days.
func (in *input) dateOf(field any, read *reading.Options) (raw features.Raw, fault string) {
	cell, isText := field.(string)
	if x, ok := numberOf(field); ok && !isText {
		cell = table.FormatNumber(x) // as 20240325
	} else if !isText {
		return raw, notADate
	}
	days, ok := expression.ParseDate(cell) // the usual form, which is quicker to read so
	if !ok {
		cell = reading.Clean(cell)
		days, ok = read.Date(cell)
	}
	switch {
	case in.isBlank(features.Raw{Level: cell}):
		return features.Raw{Blank: true}, ""
	case !ok:
		return raw, notADate
	}
	return features.Raw{Number: days}, ""
}

const notADate = `must be a date, as in "2024-03-25", or null`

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
	case int:
		return float64(field), true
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
		return in.respell(reading.Clean(field)), true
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

// Values returns a way to find the value that one of m's predictors takes in one of some records that
// have been scored: a number, which is NaN if blank, or a level, which is empty if blank.
func (m *Model) Values(records []map[string]any) func(p *Predictor, record int) (number float64, level string) {
	b := m.newBlock(records)
	return func(p *Predictor, record int) (float64, string) {
		raw := b.column(p.input)[record]
		return numberOrNaN(raw), raw.Level
	}
}
