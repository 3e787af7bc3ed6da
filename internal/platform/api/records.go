package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/serving"
)

// These read a scoring request item by item, so that one with too many records
// is refused before they are all in memory. No error quotes a value.

var errShape = errors.New("the JSON has the wrong shape")

func decodeRecords(body []byte) (records []map[string]any, err error) {
	const shape = `one JSON object, {"records": [{...}, ...]}, or CSV with the header Content-Type: text/csv`
	err = decodeObject(body, func(d *jsontext.Decoder, key string) (err error) {
		if key != "records" {
			return d.SkipValue()
		}
		records, err = decodeRecordList(d)
		return err
	})
	if err == nil && records == nil {
		err = errShape
	}
	return records, explain(err, body, shape)
}

// decodeObject reads a body that is one object. field must read the value of each key.
func decodeObject(body []byte, field func(d *jsontext.Decoder, key string) error) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err := decodeFields(d, field); err != nil {
		return err
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return errShape
	}
	return nil
}

func decodeFields(d *jsontext.Decoder, field func(d *jsontext.Decoder, key string) error) error {
	return decodeEach(d, '{', func() error {
		key, err := d.ReadToken()
		if err != nil {
			return err
		}
		return field(d, key.String())
	})
}

func decodeEach(d *jsontext.Decoder, open jsontext.Kind, item func() error) error {
	if token, err := d.ReadToken(); err != nil || token.Kind() != open {
		return errShape
	}
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}

// decodeList reads a request's records or rows.
func decodeList[T any](d *jsontext.Decoder, decode func() (T, error)) ([]T, error) {
	items := []T{}
	err := decodeEach(d, '[', func() error {
		if len(items) == serving.MaxRecords {
			return serving.ErrTooManyRecords
		}
		item, err := decode()
		items = append(items, item)
		return err
	})
	return items, err
}

func decodeRecordList(d *jsontext.Decoder) ([]map[string]any, error) {
	var last map[string]any // the next is likely to be as large
	return decodeList(d, func() (map[string]any, error) {
		last = make(map[string]any, len(last))
		return last, decodeFields(d, func(d *jsontext.Decoder, key string) (err error) {
			last[key], err = decodeValue(d)
			return err
		})
	})
}

// decodeValue keeps a number's digits. A list or an object cannot be scored, so it stays as text.
func decodeValue(d *jsontext.Decoder) (any, error) {
	if kind := d.PeekKind(); kind == '{' || kind == '[' {
		text, err := d.ReadValue()
		return json.RawMessage(bytes.ToValidUTF8(text, []byte("\uFFFD"))), err
	}
	switch token, err := d.ReadToken(); token.Kind() {
	case '0':
		return json.Number(token.String()), nil
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, err
	}
}

func decodeInto(d *jsontext.Decoder, target any) error {
	text, err := d.ReadValue()
	if err != nil {
		return err
	}
	return json.Unmarshal(text, target)
}

// explain makes a refusal of a decoder's error.
func explain(err error, body []byte, shape string) error {
	if _, refused := errors.AsType[*refusal.Error](err); refused || err == nil {
		return err
	}
	// A wrong shape may have hidden a later fault of syntax, which says more.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(body, new(struct{}))); ok {
		return refusal.Invalid.Errorf("the body is not JSON at byte %d: it must be %s; write a missing value as null", syntax.Offset, shape)
	}
	return refusal.Invalid.Errorf("the body must be %s", shape)
}
