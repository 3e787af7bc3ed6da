package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// Durability says whether a private server's data must survive a power cut.
type Durability bool

const (
	Durable   Durability = true
	Throwaway Durability = false
)

const (
	superuser      = "ballast"
	restartTimeout = 30 * time.Second

	// watchdog becomes the server, and leaves behind a shell that asks it for a
	// fast shutdown when standard input closes. That happens however this
	// process ends, on macOS as on Linux.
	watchdog = `exec 4<&0; (read -r _ <&4; kill -s INT 0; exit 0) & exec "$@" 4<&- </dev/null`
)

// Server is a private Postgres, reached only through a Unix socket in a
// directory that other users cannot enter.
type Server struct {
	home       *home
	durability Durability
	lifeline   io.Closer
	done       chan struct{}
}

// Start runs the installed Postgres on the data kept in dir, which is created
// if it is new. The server stops with this process at the latest.
func Start(ctx context.Context, dir string, durability Durability) (*Server, error) {
	h, err := openHome(ctx, dir)
	if err != nil {
		return nil, err
	}
	s := &Server{home: h, durability: durability}
	if err := s.launch(); err != nil {
		h.close()
		return nil, err
	}
	if err := s.awaitReady(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// URL returns the address of a database on the server. The database "postgres"
// always exists.
func (s *Server) URL(database string) string {
	return "postgres:///" + database + "?host=" + strings.ReplaceAll(url.PathEscape(s.home.sockets), "%2F", "/") + "&port=5432&user=" + superuser
}

// Keep starts the server again whenever it stops, until ctx ends. It returns an
// error only if the server will not come back.
func (s *Server) Keep(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-s.done:
		}
		slog.Warn("starting Postgres again", "reason", s.stopped())
		if err := s.restart(ctx); ctx.Err() == nil && err != nil {
			return err
		}
	}
}

// restart tries for a while, since a killed server's children hold its memory until they notice.
func (s *Server) restart(ctx context.Context) (err error) {
	for start := time.Now(); time.Since(start) < restartTimeout && ctx.Err() == nil; {
		time.Sleep(200 * time.Millisecond)
		if err = s.launch(); err != nil {
			return err
		}
		if err = s.awaitReady(ctx); err == nil {
			return nil
		}
	}
	return err
}

// Stop shuts the server down and waits for it. Its data stays.
func (s *Server) Stop() {
	s.lifeline.Close()
	<-s.done
	s.home.close()
}

func (s *Server) launch() error {
	h, durability := s.home, s.durability
	bin, err := findBinaries(h)
	if err != nil {
		return err
	}
	if h.dataVersion() == "" {
		if err := initialise(h, bin, durability); err != nil {
			return err
		}
	}
	log, err := os.OpenFile(h.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := h.command("/bin/sh", "-c", watchdog, "sh", filepath.Join(bin, "postgres"),
		"-D", h.serverPath(filepath.Join(h.dir, "data")),
		"-k", h.serverPath(h.sockets), "-p", "5432", "-c", "listen_addresses=",
		// A failed statement's log entry would otherwise hold users' data.
		"-c", "log_error_verbosity=terse",
		"-c", fmt.Sprintf("fsync=%t", durability))
	cmd.Stdout, cmd.Stderr = log, log
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting Postgres: %w", err)
	}
	done := make(chan struct{})
	s.done = done
	go func() {
		_ = cmd.Wait() // the log says more than the exit status
		close(done)
	}()
	return nil
}

// initialise makes the data directory aside and renames it, so that an
// interrupted first start leaves nothing that a second would trust.
func initialise(h *home, bin string, durability Durability) error {
	aside := filepath.Join(h.dir, "data.new")
	if err := os.RemoveAll(aside); err != nil {
		return err
	}
	args := []string{"-D", h.serverPath(aside), "-U", superuser, "--auth=trust", "--encoding=UTF8", "--locale=C"}
	if durability == Throwaway {
		args = append(args, "--no-sync")
	}
	if output, err := h.command(filepath.Join(bin, "initdb"), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("creating a database in %s: %w\n%s", h.dir, err, output)
	}
	return os.Rename(aside, filepath.Join(h.dir, "data"))
}

func (s *Server) awaitReady(ctx context.Context) error {
	for {
		if conn, err := pgx.Connect(ctx, s.URL("postgres")); err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.done:
			return s.stopped()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (s *Server) stopped() error {
	log, err := os.ReadFile(s.home.log())
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	last := strings.Join(lines[max(0, len(lines)-5):], "\n")
	return errors.Join(fmt.Errorf("the private Postgres stopped; %s ends:\n%s", s.home.log(), last), err, checkSpace(s.home.dir))
}
