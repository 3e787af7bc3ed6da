package api

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/serving"
	"github.com/ballast-risk/ballast/internal/registry"
)

// invocation is a request in MLflow's scoring protocol. It has one of the lists.
type invocation struct {
	Split     *frame           `json:"dataframe_split,omitempty"`
	Records   []map[string]any `json:"dataframe_records,omitempty"`
	Instances any              `json:"instances,omitempty" doc:"As inputs."`
	Inputs    any              `json:"inputs,omitempty" doc:"A list of records, or an object with a list of values for each column."`
	Params    params           `json:"params,omitzero" required:"false"`
}

type frame struct {
	Columns []string `json:"columns"`
	Data    [][]any  `json:"data"`
}

type params struct {
	Reasons bool `json:"reasons,omitempty" doc:"Reply with whole results, as /score does, instead of numbers."`
	Confirm bool `json:"confirm,omitempty" doc:"As the parameter of that name."`
}

type predictions struct {
	Predictions any `json:"predictions" doc:"For each record, its prediction or, with reasons, its result."`
}

func (s *server) mlflowRoutes(base string) {
	handle(s, route{
		pattern: "GET " + base + "/ping", summary: "Say whether an alias can score, as MLflow does", permission: access.Use,
		replies: content[serving.Source](s),
	},
		func(ctx context.Context, by access.User, in *Aliased) (*servedReply, error) {
			source, err := s.Serving.Ready(ctx, by, in.ref())
			return &servedReply{Sourced: sourced(source), Type: "application/json", Body: source}, err
		})
	handle(s, route{
		pattern: "POST " + base + "/invocations", summary: "Score with an alias, by MLflow's protocol", permission: access.Use, scores: true,
		body: &huma.RequestBody{Required: true, Content: content[invocation](s, csvType)}, replies: content[predictions](s),
	}, func(ctx context.Context, by access.User, in *struct {
		Aliased
		Batch
	}) (*servedReply, error) {
		done, err := s.batches.turn(ctx, in.Batch)
		if err != nil {
			return nil, err
		}
		defer done()
		scores, p, err := s.invoke(ctx, by, in.ref(), in.Batch)
		body := predictions{scores.Results}
		if !p.Reasons {
			numbers := make([]float64, len(scores.Results))
			for i, result := range scores.Results {
				numbers[i] = result.Prediction
			}
			body.Predictions = numbers
		}
		return &servedReply{Sourced: sourced(scores.Source), Type: "application/json", Body: body}, err
	})
}

func (s *server) invoke(ctx context.Context, by access.User, ref registry.Ref, in Batch) (scores serving.Scores, p params, err error) {
	if strings.HasPrefix(in.Type, csvType) {
		scores, err = s.Serving.ScoreRows(ctx, by, ref, in.RawBody, in.Confirm)
		return scores, p, err
	}
	records, p, err := decodeInvocation(in.text())
	if err == nil {
		scores, err = s.Serving.Score(ctx, by, ref, records, in.Confirm || p.Confirm)
	}
	return scores, p, err
}

func decodeInvocation(body []byte) (records []map[string]any, p params, err error) {
	const shape = `a JSON object with one of "dataframe_split": {"columns": [...], "data": [[...], ...]}, ` +
		`or "dataframe_records", "instances" or "inputs": [{"NAME": VALUE, ...}, ...], or "inputs": {"NAME": [VALUE, ...], ...}`
	body, lists := nullForNaN(body), 0
	err = decodeObject(body, func(d *jsontext.Decoder, key string) (err error) {
		switch key {
		case "params":
			return decodeInto(d, &p)
		case "dataframe_split":
			records, err = decodeFrame(d)
		case "dataframe_records", "instances", "inputs":
			if d.PeekKind() == '{' && key != "dataframe_records" {
				records, err = decodeColumns(d)
			} else {
				records, err = decodeRecordList(d)
			}
		default:
			return d.SkipValue()
		}
		lists++
		return err
	})
	if err == nil && lists != 1 {
		err = errShape
	}
	return records, p, explain(err, body, shape)
}

func decodeFrame(d *jsontext.Decoder) ([]map[string]any, error) {
	var f frame
	err := decodeFields(d, func(d *jsontext.Decoder, key string) (err error) {
		switch key {
		case "columns":
			return decodeInto(d, &f.Columns)
		case "data":
			f.Data, err = decodeList(d, func() ([]any, error) { return decodeRow(d) })
			return err
		}
		return d.SkipValue()
	})
	switch {
	case err != nil:
		return nil, err
	case f.Columns == nil || f.Data == nil:
		return nil, errShape
	case len(slices.Compact(slices.Sorted(slices.Values(f.Columns)))) < len(f.Columns):
		return nil, refusal.Invalid.Errorf("dataframe_split.columns has a name twice: keep one of those columns")
	}
	records := make([]map[string]any, len(f.Data))
	for i, row := range f.Data {
		if len(row) != len(f.Columns) {
			return nil, refusal.Invalid.Errorf("dataframe_split.data[%d] has %d values for %d columns: write a missing value as null", i, len(row), len(f.Columns))
		}
		records[i] = make(map[string]any, len(row))
		for j, value := range row {
			records[i][f.Columns[j]] = value
		}
	}
	return records, nil
}

// decodeColumns reads an object with a list of values for each name. A bare value is a list of one.
func decodeColumns(d *jsontext.Decoder) (records []map[string]any, err error) {
	err = decodeFields(d, func(d *jsontext.Decoder, name string) (err error) {
		values := make([]any, 1)
		if d.PeekKind() == '[' {
			values, err = decodeList(d, func() (any, error) { return decodeValue(d) })
		} else {
			values[0], err = decodeValue(d)
		}
		if err != nil {
			return err
		}
		if records == nil {
			records = make([]map[string]any, len(values))
			for i := range records {
				records[i] = map[string]any{}
			}
		}
		if len(values) != len(records) {
			return refusal.Invalid.Errorf("column %.60q has %d values, and the first has %d: write a missing value as null",
				name, len(values), len(records))
		}
		for i, value := range values {
			records[i][name] = value
		}
		return nil
	})
	if err == nil && records == nil {
		err = errShape
	}
	return records, err
}

func decodeRow(d *jsontext.Decoder) (row []any, err error) {
	err = decodeEach(d, '[', func() error {
		value, err := decodeValue(d)
		row = append(row, value)
		return err
	})
	return row, err
}

var stringOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|NaN`)

// nullForNaN mends what Python's json module writes for a missing number, which MLflow accepts.
func nullForNaN(body []byte) []byte {
	if !bytes.Contains(body, []byte("NaN")) {
		return body
	}
	return stringOrNaN.ReplaceAllFunc(body, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte("null")
	})
}
