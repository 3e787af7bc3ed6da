package datasets

import (
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Extract is what an upload and a refresh both say of their rows.
type Extract struct {
	AsOf    string `query:"as_of" doc:"YYYY-MM: when the outcomes were observed."`
	Confirm bool   `query:"confirm" doc:"Accept a file that breaks the dataset's contract."`
}

// Month parses AsOf, which is text because a binder would take a table.Month for an integer.
func (e Extract) Month() (month table.Month, err error) {
	if err := month.UnmarshalText([]byte(e.AsOf)); err != nil {
		return 0, refusal.Setting("as_of", "`as_of`: %w", err)
	}
	return month, nil
}

// Settings are an Upload as a query or a form writes it.
type Settings struct {
	Extract
	Mode   string   `query:"mode" enum:"replace,append,update" doc:"replace if not given."`
	Time   string   `query:"time" doc:"The column that gives each row's month."`
	ID     string   `query:"id" doc:"The column that gives each row's id."`
	Rename []string `query:"rename,explode" doc:"NAME_IN_FILE:NAME_IN_DATASET, once for each column."`

	Encoding  string   `query:"encoding"`
	Delimiter string   `query:"delimiter"`
	Decimal   string   `query:"decimal"`
	DateOrder string   `query:"date_order"`
	Sheet     string   `query:"sheet"`
	HeaderRow string   `query:"header_row" doc:"The row of column names, from 1; 0 if there is none."`
	Types     []string `query:"types,explode" doc:"COLUMN:TYPE, once for each column."`
	Missing   []string `query:"missing,explode" doc:"A value that means no value, once for each."`
}

// Upload parses the settings.
func (s Settings) Upload() (Upload, error) {
	read := formats.Options{
		Encoding: s.Encoding, Delimiter: s.Delimiter, Decimal: s.Decimal, DateOrder: s.DateOrder, Sheet: s.Sheet,
		Missing: s.Missing, Types: map[string]table.Type{},
	}
	if s.HeaderRow != "" {
		row, err := strconv.ParseUint(s.HeaderRow, 10, 30)
		if err != nil {
			return Upload{}, refusal.Setting("header_row", "`header_row` must be a row's number, or 0 for no header")
		}
		read.HeaderRow = new(int(row))
	}
	for _, entry := range s.Types {
		var t table.Type
		colon := strings.LastIndexByte(entry, ':')
		if colon < 0 || t.UnmarshalText([]byte(strings.TrimSpace(entry[colon+1:]))) != nil {
			return Upload{}, refusal.Setting("types", "%q in `types` must be a column, a colon, and number, date or text", entry)
		}
		read.Types[entry[:colon]] = t
	}
	asOf, err := s.Month()
	return Upload{Mode: s.Mode, Time: s.Time, ID: s.ID, AsOf: asOf, Confirm: s.Confirm, Rename: s.Rename, Read: read}, err
}
