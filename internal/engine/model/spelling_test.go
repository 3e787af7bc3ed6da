package model_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

// ofColumns gives the k-th term the coefficient k, so that no two bins predict alike.
func ofColumns(columns ...*table.Column) *model.Model {
	y := make([]float64, columns[0].Len())
	y[0] = 1
	k := 0.0
	return build("outcome: {column: y, type: numeric}", must(table.New(append(columns, table.NewNumbers("y", y))...)), 0,
		func(features.Term) float64 { k++; return k })
}

func TestSpellingsScoreAlikeInRecordsFilesAndSQL(t *testing.T) {
	pool := pgtest.New(t)
	for _, c := range []struct {
		trained        *table.Column
		sqlType, given string
		want           []float64
	}{
		// Release 0.1.0 kept twins apart, and its models still do.
		{table.NewStrings("x", []string{"False", "NA", "TRUE", "True"}), "text", `"False", "NA", "TRUE", "True", "f"`, []float64{0, 1, 2, 3, 0}},
		{table.NewStrings("x", []string{"036", "36", "36.0"}), "text", `"036", "36", "36.0", "36.00"`, []float64{0, 1, 2, 1}},
		{table.NewStrings("x", []string{"f", "t"}), "boolean", `true, false`, []float64{1, 0}},
		{table.NewNumbers("x", []float64{0, 1}), "boolean", `true, false`, []float64{1, 0}},
		{table.NewNumbers("x", []float64{0, 1}), "text", `"Y", "n"`, []float64{1, 0}},
		{table.NewNumbers("x", []float64{0, 2}), "real", `0.35`, []float64{0.35}},
	} {
		m := ofColumns(c.trained)
		var values []any
		must(0, json.Unmarshal([]byte("["+c.given+"]"), &values))
		for i, value := range values {
			what := fmt.Sprintf("%v among %v", value, m.Domains()["x"])
			near(t, what+" in a record", must(m.ScoreRecords([]map[string]any{{"x": value}}))[0].Prediction, c.want[i], 0)

			data, _, err := formats.Read(t.Context(), strings.NewReader(fmt.Sprintf("n,x\n1,%v\n", value)), m.ReadOptions())
			must(0, err)
			near(t, what+" in a file", must(m.Predict(data, table.Sequence(1)))[0], c.want[i], 0)

			query := fmt.Sprintf("WITH applications AS (SELECT '%v'::%s AS x) %s", value, c.sqlType, export(m, "sql"))
			near(t, what+" in SQL", must(pgx.CollectOneRow(must(pool.Query(t.Context(), query)), pgx.RowTo[float64])), c.want[i], 0)
		}
	}

	widened := ofColumns(table.NewNumbers("x", []float64{0, float64(float32(0.9))}))
	rows := must(pool.Query(t.Context(), "WITH applications AS (SELECT 0.35::real AS x) "+export(widened, "sql")))
	near(t, "a real, in a model of widened values", must(pgx.CollectOneRow(rows, pgx.RowTo[float64])), float64(float32(0.35)), 0)
}

func TestNamesAndLevelsThatAnExportCannotHoldAreRefused(t *testing.T) {
	long := strings.Repeat("é", 32)
	twins := ofColumns(table.NewNumbers(long+"a", []float64{1, 2, 4}), table.NewNumbers(long+"b", []float64{3, 1, 2}))
	if err := twins.Export(io.Discard, "sql"); !strings.Contains(fmt.Sprint(err), "63 bytes") {
		t.Errorf("two long names give %v", err)
	}
	control := ofColumns(table.NewStrings("x", []string{"a", "b\x01c"}))
	if err := control.Export(io.Discard, "pmml"); !strings.Contains(fmt.Sprint(err), "control character") {
		t.Errorf("a control character gives %v", err)
	}
}
