// Command freeze has a release's own program fill a server with every kind of
// record, on generated loans, and keeps its backup and its answers:
//
//	go run ./internal/platform/releases/freeze PATH/TO/ballast internal/platform/releases/testdata/VERSION
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/releases"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// server is the release's `ballast up`. Its methods panic at the first fault.
type server struct {
	program, dir string
	url          string
	database     *pgx.Conn
	tokens       map[string]string // by user
	answers      releases.Answers
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: freeze PATH/TO/ballast NEW-FOLDER")
		os.Exit(2)
	}
	out := os.Args[2]
	check(os.Mkdir(out, 0o755))
	s := &server{program: os.Args[1], dir: must(os.MkdirTemp("", "ballast-")), tokens: map[string]string{}}
	defer os.RemoveAll(s.dir)
	defer s.start()()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()

	s.fill(receiver.URL)
	s.ask()
	s.command("backup", "--dir", s.dir, "--out", filepath.Join(out, releases.BackupFile))
	// One reply to a line keeps the file small and searchable.
	text := strings.ReplaceAll(string(must(json.Marshal(s.answers))), `{"Request":`, "\n"+`{"Request":`)
	check(os.WriteFile(filepath.Join(out, releases.AnswersFile), []byte(text+"\n"), 0o644))
}

func (s *server) start() (stop func()) {
	// A port that was free a moment ago.
	probe := httptest.NewServer(nil)
	probe.Close()
	s.url = probe.URL
	up := exec.Command(s.program, "up", "--dir", s.dir, "--listen", probe.Listener.Addr().String(), "--log-level", "warn")
	up.Env = append(os.Environ(), secrets.KeyVariable+"="+releases.SecretKey)
	up.Stderr = os.Stderr
	check(up.Start())
	await("the admin's token", func() bool {
		_, err := os.Stat(filepath.Join(s.dir, "admin.token"))
		return err == nil
	})
	s.tokens["admin"] = s.file("admin.token")
	s.database = must(pgx.Connect(context.Background(), s.file("database.url")))
	return func() {
		check(up.Process.Signal(os.Interrupt))
		check(up.Wait())
	}
}

func (s *server) command(args ...string) {
	if output, err := exec.Command(s.program, args...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("ballast %s: %v: %s", args[0], err, output))
	}
}

func (s *server) file(name string) string {
	return strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.dir, name)))))
}

func (s *server) sql(statement string, args ...any) {
	must(s.database.Exec(context.Background(), statement, args...))
}

// awaitNone waits until "SELECT FROM from" has no rows.
func (s *server) awaitNone(from string) {
	await("an end to "+from, func() (none bool) {
		check(s.database.QueryRow(context.Background(), "SELECT NOT EXISTS (SELECT FROM "+from+")").Scan(&none))
		return none
	})
}

// send makes a request of the API, such as "GET /me".
func (s *server) send(user, request, body string) (status int, reply string) {
	method, path, _ := strings.Cut(request, " ")
	r := must(http.NewRequest(method, s.url+"/api/v1"+path, strings.NewReader(body)))
	r.Header.Set("Authorization", "Bearer "+cmp.Or(s.tokens[user], releases.Token(user, "default")))
	response, err := http.DefaultClient.Do(r)
	check(err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// do makes a request that must succeed, and decodes its reply into any targets.
func (s *server) do(user, request, body string, targets ...any) {
	status, reply := s.send(user, request, body)
	if status >= http.StatusMultipleChoices {
		panic(fmt.Sprintf("%s: %d: %s", request, status, reply))
	}
	for _, target := range targets {
		check(json.Unmarshal([]byte(reply), target))
	}
}

func await(what string, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			panic("still waiting for " + what)
		}
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
