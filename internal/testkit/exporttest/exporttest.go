// Package exporttest runs exported SQL and PMML in the programs that they are written for.
package exporttest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/sqltext"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Row is a result by column. A value is nil, a float64 or a string; MariaDB gives numbers as strings.
type Row map[string]any

// Database holds one test's tables.
type Database struct {
	*sqltext.Dialect
	t     *testing.T
	types map[table.Type]string
	setup []string // statements that have yet to run
	run   func(setup []string, query string) ([]Row, error)
}

// EachDatabase runs a test in Postgres, DuckDB, SQLite and MariaDB. If BALLAST_TEST_PYSPARK
// names a Python that has pyspark, it runs in Spark too. The package's TestMain must call pgtest.Main.
func EachDatabase(t *testing.T, test func(*testing.T, *Database)) {
	starts := map[string]func(*testing.T, *Database){"postgres": startPostgres, "duckdb": startDuckDB, "sqlite": startSQLite, "mysql": startMariaDB}
	if os.Getenv("BALLAST_TEST_PYSPARK") != "" {
		starts["spark"] = startSpark
	}
	for _, dialect := range sqltext.All() {
		if start := starts[dialect.Name]; start != nil {
			t.Run(dialect.Name, func(t *testing.T) {
				d := &Database{Dialect: dialect, t: t, types: map[table.Type]string{table.Number: "DOUBLE", table.Date: "DATE", table.Text: "VARCHAR(200)"}}
				start(t, d)
				test(t, d)
			})
		}
	}
}

// Create makes a table of these rows.
func (d *Database) Create(name string, data *table.Table) {
	var columns, rows []string
	for _, c := range data.Columns {
		columns = append(columns, d.Quote(c.Name)+" "+d.types[c.Type])
	}
	for row := range data.Rows() {
		var cells []string
		for _, c := range data.Columns {
			switch {
			case c.Missing(row):
				cells = append(cells, "NULL")
			case c.Type == table.Number:
				cells = append(cells, d.Number(c.Float(row)))
			case c.Type == table.Date && d.Name == "spark":
				cells = append(cells, "DATE "+d.Text(c.String(row)))
			default:
				cells = append(cells, d.Text(c.String(row)))
			}
		}
		rows = append(rows, "("+strings.Join(cells, ", ")+")")
	}
	d.setup = append(d.setup, fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(columns, ", ")),
		fmt.Sprintf("INSERT INTO %s VALUES %s", name, strings.Join(rows, ",\n")))
}

// Try runs a query, and returns the database's own error.
func (d *Database) Try(query string) ([]Row, error) {
	setup := d.setup
	d.setup = nil
	return d.run(setup, query)
}

// Query runs a query that must succeed.
func (d *Database) Query(query string) []Row {
	d.t.Helper()
	rows, err := d.Try(query)
	check(d.t, err)
	return rows
}

// lacking skips a test that has no program to run, except in CI.
func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// program returns the first of the names that is installed.
func program(t *testing.T, names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	lacking(t, names[0]+" must be on the PATH")
	return ""
}

func try(t *testing.T, input, name string, arguments ...string) ([]byte, error) {
	var complaints bytes.Buffer
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, name, arguments...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	command.WaitDelay = time.Second
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, complaints.Bytes()[max(0, complaints.Len()-2000):])
	}
	return output, nil
}

func run(t *testing.T, input, name string, arguments ...string) []byte {
	t.Helper()
	output, err := try(t, input, name, arguments...)
	check(t, err)
	return output
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
