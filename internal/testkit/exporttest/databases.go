package exporttest

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func startPostgres(t *testing.T, d *Database) {
	pool := pgtest.New(t)
	d.types[table.Number] = "float8"
	d.run = func(setup []string, query string) ([]Row, error) {
		for _, statement := range setup {
			pgtest.Exec(t, pool, statement)
		}
		rows, _ := pool.Query(t.Context(), query) // collecting them returns the error
		return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Row, error) { return pgx.RowToMap(row) })
	}
}

func script(setup []string, query string) string {
	return strings.Join(append(setup, query), ";\n") + ";\n"
}

func startDuckDB(t *testing.T, d *Database) { startShell(t, d, "duckdb") }
func startSQLite(t *testing.T, d *Database) { startShell(t, d, "sqlite3") }

// startShell uses SQLite's command line, or DuckDB's, which is modelled on it.
func startShell(t *testing.T, d *Database, name string) {
	shell, file := program(t, name), filepath.Join(t.TempDir(), "test.db")
	d.run = func(setup []string, query string) (rows []Row, err error) {
		output, err := try(t, script(setup, query), shell, "-init", os.DevNull, "-bail", "-json", file)
		if err != nil {
			return nil, err
		}
		return rows, json.Unmarshal(output, &rows)
	}
}

// startMariaDB runs a server of the test's own, which listens only on a socket in its folder.
func startMariaDB(t *testing.T, d *Database) {
	daemon, client := program(t, "mariadbd", "/usr/sbin/mariadbd"), program(t, "mariadb")
	dir, err := os.MkdirTemp("", "mariadb") // a socket's path must be short
	check(t, err)
	socket := "--socket=" + filepath.Join(dir, "socket")
	server := exec.Command(daemon, "--no-defaults", "--datadir="+dir, socket, "--skip-networking", "--skip-grant-tables",
		"--skip-innodb", "--default-storage-engine=MyISAM", "--character-set-server=utf8mb4")
	if os.Geteuid() == 0 {
		server.Args = append(server.Args, "--user=root")
	}
	check(t, server.Start())
	t.Cleanup(func() {
		check(t, server.Process.Kill())
		_ = server.Wait() // it was killed
		check(t, os.RemoveAll(dir))
	})
	send := func(text string) ([]byte, error) {
		return try(t, text, client, "--no-defaults", "--protocol=socket", socket, "--xml", "--default-character-set=utf8mb4")
	}
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		_, err := send("CREATE DATABASE test;")
		if err == nil {
			break
		}
		if time.Since(start) > time.Minute {
			t.Fatal(err)
		}
	}
	d.run = func(setup []string, query string) ([]Row, error) {
		output, err := send("USE test;\n" + script(setup, query))
		if err != nil {
			return nil, err
		}
		return mariaDBRows(output)
	}
}

func mariaDBRows(output []byte) (rows []Row, err error) {
	var result struct {
		Rows []struct {
			Fields []struct {
				Name  string `xml:"name,attr"`
				Null  bool   `xml:"nil,attr"`
				Value string `xml:",chardata"`
			} `xml:"field"`
		} `xml:"row"`
	}
	err = xml.Unmarshal(output, &result)
	for _, r := range result.Rows {
		row := Row{}
		for _, f := range r.Fields {
			row[f.Name] = f.Value
			if f.Null {
				row[f.Name] = nil
			}
		}
		rows = append(rows, row)
	}
	return rows, err
}

// startSpark keeps one local session, which answers each line of statements with a line of rows.
func startSpark(t *testing.T, d *Database) {
	const serve = `
import json, sys
from pyspark.sql import SparkSession
spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    .config("spark.driver.bindAddress", "127.0.0.1").config("spark.driver.host", "127.0.0.1").getOrCreate())
for line in sys.stdin:
    try:
        for statement in json.loads(line):
            rows = spark.sql(statement).collect()
        print(json.dumps({"Rows": [row.asDict() for row in rows]}), flush=True)
    except Exception as error:
        print(json.dumps({"Error": str(error)[:2000]}), flush=True)`
	session := exec.Command(os.Getenv("BALLAST_TEST_PYSPARK"), "-c", serve)
	session.Dir = t.TempDir()
	requests, err := session.StdinPipe()
	check(t, err)
	output, err := session.StdoutPipe()
	check(t, err)
	check(t, session.Start())
	t.Cleanup(func() { check(t, errors.Join(requests.Close(), session.Wait())) })
	replies := json.NewDecoder(output)
	d.run = func(setup []string, query string) ([]Row, error) {
		var reply struct {
			Rows  []Row
			Error string
		}
		check(t, json.NewEncoder(requests).Encode(append(setup, query)))
		check(t, replies.Decode(&reply))
		if reply.Error != "" {
			return nil, errors.New(reply.Error)
		}
		return reply.Rows, nil
	}
}
