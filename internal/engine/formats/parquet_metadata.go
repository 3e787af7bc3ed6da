package formats

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the host

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// writerType is what Parquet's own types cannot say of a column. Its writer notes that in the file's metadata.
type writerType struct {
	zone     string // of a timestamp, which is stored in UTC
	duration bool
	period   string // the frequency of a pandas period, such as M
	half     bool   // FLOAT16, which Parquet has but the library's types lack
}

// pandasIndex matches the name that pandas gives to a row index that has none.
var pandasIndex = regexp.MustCompile(`^__index_level_\d+__$`)

// writerTypes reads the notes of pandas and of Arrow, which polars and R write too, by column name.
func writerTypes(file *parquet.File) (map[string]writerType, error) {
	types := map[string]writerType{}
	if text, ok := file.Lookup("pandas"); ok {
		readPandasTypes(text, types)
	}
	for _, element := range file.Metadata().Schema {
		if _, ok := element.LogicalType.Value.(*parquetformat.Float16Type); ok {
			types[element.Name] = writerType{half: true}
		}
	}
	text, ok := file.Lookup("ARROW:schema")
	if !ok {
		return types, nil
	}
	message, err := base64.StdEncoding.DecodeString(text)
	if err == nil {
		readArrowTypes(message, types)
	}
	return types, err
}

func readPandasTypes(text string, types map[string]writerType) {
	var frame struct {
		Columns []struct {
			Name     string `json:"field_name"`
			Type     string `json:"numpy_type"`
			Metadata struct{ Timezone string }
		}
	}
	_ = json.Unmarshal([]byte(text), &frame) // a field of another type is passed over, and the rest is read
	for _, c := range frame.Columns {
		t := writerType{zone: c.Metadata.Timezone, duration: strings.HasPrefix(c.Type, "timedelta")}
		if frequency, ok := strings.CutPrefix(c.Type, "period["); ok {
			t.period = strings.TrimSuffix(frequency, "]")
		}
		types[c.Name] = t
	}
}

// The places of fields in their tables, and the tags of two types, from Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader = 8
	schemaFields  = 6
	fieldName     = 4
	fieldTypeTag  = 8
	fieldType     = 10
	timestampZone = 6

	arrowTimestamp = 10
	arrowDuration  = 18
)

// readArrowTypes reads an Arrow IPC message that holds a schema. It panics if that is damaged.
func readArrowTypes(message []byte, types map[string]writerType) {
	// The message follows its length and, since Arrow 0.15, a marker.
	message = []byte(strings.TrimPrefix(string(message), "\xff\xff\xff\xff"))[4:]
	child := func(t flatbuffers.Table, place flatbuffers.VOffsetT) (c flatbuffers.Table) {
		t.Union(&c, flatbuffers.UOffsetT(t.Offset(place)))
		return c
	}
	text := func(t flatbuffers.Table, place flatbuffers.VOffsetT) string {
		if t.Offset(place) == 0 {
			return ""
		}
		return t.String(t.Pos + flatbuffers.UOffsetT(t.Offset(place)))
	}
	schema := child(flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}, messageHeader)
	fields := flatbuffers.UOffsetT(schema.Offset(schemaFields))
	for i := range schema.VectorLen(fields) {
		at := schema.Vector(fields) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)
		field := flatbuffers.Table{Bytes: message, Pos: schema.Indirect(at)}
		name := text(field, fieldName)
		t := types[name]
		switch field.GetByteSlot(fieldTypeTag, 0) {
		case arrowTimestamp:
			t.zone = cmp.Or(text(child(field, fieldType), timestampZone), t.zone)
		case arrowDuration:
			t.duration = true
		}
		types[name] = t
	}
}

// location finds a zone by its name or its offset. No zone is UTC.
func (w writerType) location() (*time.Location, error) {
	if t, err := time.Parse("Z07:00", strings.TrimPrefix(w.zone, "UTC")); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(w.zone, offset), nil
	}
	location, err := time.LoadLocation(w.zone)
	if err != nil || location == time.Local {
		return nil, fmt.Errorf("its time zone %s is not known; export it as dates", quote(w.zone))
	}
	return location, nil
}

// periodsToDays replaces each count of periods since 1970 with the period's first day.
func (w writerType) periodsToDays(values []float64) error {
	if w.period == "D" {
		return nil
	}
	months, ok := map[string]float64{"M": 1, "Q-DEC": 3, "Y-DEC": 12, "A-DEC": 12}[w.period]
	if !ok {
		return fmt.Errorf("it holds pandas periods of the frequency %s; export it as dates, with to_timestamp()", quote(w.period))
	}
	for i, v := range values {
		if !math.IsNaN(v) {
			values[i] = table.Month(1970*12 + v*months).Days()
		}
	}
	return nil
}
