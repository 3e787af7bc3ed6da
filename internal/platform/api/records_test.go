package api

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/serving"
)

// FuzzRecordsAreReadAsEncodingJSONReadsThem takes encoding/json for the peer.
func FuzzRecordsAreReadAsEncodingJSONReadsThem(f *testing.F) {
	for _, record := range []string{
		`{}`, `{"a": 12345678901234567890, "b": -1.50e3, "c": null, "d": true, "e": false}`, `{"a": 1, "a": "\u00e9\ud800"}`,
		"{\"\xff\": \"\xff\"}", `{"a": [1, {"b": 2}]}`, `{"a": NaN}`, `{"a": 1,}`, `{"a":}`, `{"a": 1]`, `{"a"`, `7`,
		`{"a": ` + strings.Repeat("[", 20_000),
	} {
		f.Add(record)
	}
	f.Fuzz(func(t *testing.T, record string) {
		body := []byte(`{"records": [` + record + `]}`)
		got, err := decodeRecords(body)
		if !json.Valid(body) && err == nil {
			t.Fatalf("took %q", body)
		}
		var want map[string]any
		d := json.NewDecoder(strings.NewReader(record))
		d.UseNumber()
		if !json.Valid(body) || !json.Valid([]byte(record)) || d.Decode(&want) != nil || want == nil {
			return
		}
		if err != nil || len(got) != 1 || len(got[0]) != len(want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
		for key, value := range got[0] {
			if _, nested := value.(json.RawMessage); !nested && value != want[key] {
				t.Errorf("%q: got %#v, want %#v", key, value, want[key])
			}
		}
	})
}

func BenchmarkDecodeRecords(b *testing.B) {
	record := `{"loan_id": "L2021-01-00001", "purpose": "car", "housing": "rent", "months_since_late": null`
	for j := range 18 {
		record += fmt.Sprintf(`, "variable_%d": %d.5`, j, j*j*j)
	}
	body := []byte(`{"records": [` + strings.Repeat(record+"},", serving.MaxRecords-1) + record + "}]}")
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := decodeRecords(body); err != nil {
			b.Fatal(err)
		}
	}
}
