package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/serving"
)

// These read a scoring request item by item, so that one with too many records
// is refused before they are all in memory. No error quotes a value.

var errShape = errors.New("the JSON has the wrong shape")

func decodeRecords(body []byte) (records []map[string]any, err error) {
	const shape = `one JSON object, {"records": [{...}, ...]}, or CSV with the header Content-Type: text/csv`
	err = decodeObject(body, func(d *json.Decoder, key string) (err error) {
		if key != "records" {
			return skip(d)
		}
		records, err = decodeList[map[string]any](d)
		return err
	})
	if err == nil && records == nil {
		err = errShape
	}
	return records, explain(err, body, shape)
}

// decodeObject reads a body that is one object. field must read the value of each key.
func decodeObject(body []byte, field func(d *json.Decoder, key string) error) error {
	d := json.NewDecoder(bytes.NewReader(body))
	d.UseNumber()
	if err := decodeFields(d, field); err != nil {
		return err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return errShape
	}
	return nil
}

func decodeFields(d *json.Decoder, field func(d *json.Decoder, key string) error) error {
	return decodeEach(d, '{', func() error {
		key, err := d.Token()
		if err != nil {
			return err
		}
		name, _ := key.(string)
		return field(d, name)
	})
}

func decodeList[T any](d *json.Decoder) ([]T, error) {
	items := []T{}
	err := decodeEach(d, '[', func() error {
		if len(items) == serving.MaxRecords {
			return serving.ErrTooManyRecords
		}
		items = append(items, *new(T))
		return d.Decode(&items[len(items)-1])
	})
	return items, err
}

func decodeEach(d *json.Decoder, open json.Delim, item func() error) error {
	if token, err := d.Token(); err != nil || token != open {
		return errShape
	}
	for d.More() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func skip(d *json.Decoder) error { return d.Decode(new(json.RawMessage)) }

// explain makes a refusal of a decoder's error.
func explain(err error, body []byte, shape string) error {
	if _, refused := errors.AsType[*refusal.Error](err); refused || err == nil {
		return err
	}
	// Read again whole, since a decoder's offsets leave out the tokens that it has passed.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(body, new(struct{}))); ok {
		return refusal.Invalid.Errorf("the body is not JSON at byte %d: it must be %s; write a missing value as null", syntax.Offset, shape)
	}
	return refusal.Invalid.Errorf("the body must be %s", shape)
}
