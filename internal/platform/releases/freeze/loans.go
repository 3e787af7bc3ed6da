package main

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
)

var columns = []string{
	"loan_id", "issued", "region", "age_band", "amount", "purpose", "income", "dti", "utilisation", "late_30", "months_since_late", "default",
}

// loan is a row's cells, by column.
type loan map[string]string

func (l loan) month() string { return l["issued"][:len("2025-01")] }

// sample thins the loans that `ballast sample` generates from 2022 on. It keeps more of the bad ones,
// so that a small book gives models with variables. From July 2025 dti is doubled, for monitoring to notice.
func (s *server) sample() (loans []loan) {
	s.command("sample", filepath.Join(s.dir, "sample"))
	rows := must(csv.NewReader(strings.NewReader(s.file("sample/loans.csv"))).ReadAll())
	for i, row := range rows[1:] {
		l := loan{}
		for j, name := range rows[0] {
			l[name] = row[j]
		}
		if dti, err := strconv.ParseFloat(l["dti"], 64); err == nil && l.month() >= "2025-07" {
			l["dti"] = strconv.FormatFloat(2*dti, 'f', -1, 64)
		}
		kept := i%10 == 0 || i%2 == 0 && l["default"] == "1"
		if kept && l.month() >= "2022-01" {
			loans = append(loans, l)
		}
	}
	return loans
}

// extract returns the loans issued in a span of months, with the outcomes of those issued up to the month known.
func extract(loans []loan, from, to, known string) (kept []loan) {
	for _, l := range loans {
		if l.month() < from || l.month() > to {
			continue
		}
		l = maps.Clone(l)
		if l.month() > known {
			l["default"] = ""
		}
		kept = append(kept, l)
	}
	return kept
}

func asCSV(loans []loan, columns ...string) string {
	rows := [][]string{columns}
	for _, l := range loans {
		var row []string
		for _, name := range columns {
			row = append(row, l[name])
		}
		rows = append(rows, row)
	}
	var file strings.Builder
	check(csv.NewWriter(&file).WriteAll(rows))
	return file.String()
}

// asRecords returns the body of a scoring request.
func asRecords(loans []loan) []byte {
	records := make([]map[string]any, len(loans))
	for i, l := range loans {
		records[i] = map[string]any{}
		for _, name := range columns {
			number, err := strconv.ParseFloat(l[name], 64)
			switch {
			case l[name] == "":
				records[i][name] = nil
			case err == nil:
				records[i][name] = number
			default:
				records[i][name] = l[name]
			}
		}
	}
	return must(json.Marshal(map[string]any{"records": records}))
}
