// Package smtptest runs an SMTP server on loopback, for tests.
package smtptest

import (
	"crypto/tls"
	"io"
	"log"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// The login that a server with TLS asks for.
const (
	User     = "ballast"
	Password = "p@ss word"
)

// Message is one that the server has accepted.
type Message struct {
	To     []string // as the envelope has them
	Header mail.Header
	Body   string // decoded
}

// Server accepts mail.
type Server struct {
	Address string
	t       testing.TB
	login   bool

	mu       sync.Mutex
	messages []Message
	refusals []int
}

// Start returns a server that stops with the test. With secure it asks for a login, after STARTTLS or with implicit TLS.
func Start(t testing.TB, secure *tls.Config, implicit bool) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Address: listener.Addr().String(), t: t, login: secure != nil}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &session{Server: s}, nil }))
	server.TLSConfig = secure
	server.ErrorLog = log.New(io.Discard, "", 0)
	if implicit {
		listener = tls.NewListener(listener, secure)
	}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	t.Cleanup(func() { server.Close() })
	return s
}

// Refuse has the server answer the next recipients with these codes.
func (s *Server) Refuse(codes ...int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = codes
}

// Take waits for at least n messages, and returns all that have come since the last call.
func (s *Server) Take(n int) (taken []Message) {
	s.t.Helper()
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		s.mu.Lock()
		taken = append(taken, s.messages...)
		s.messages = nil
		s.mu.Unlock()
		if len(taken) >= n {
			return taken
		}
		if time.Since(start) > time.Minute {
			s.t.Fatalf("%d messages came, not %d: %v", len(taken), n, taken)
		}
	}
}

type session struct {
	*Server
	known bool
	to    []string
}

func (s *session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.known = user == User && password == Password; !s.known {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if s.login && !s.known {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.refusals) > 0 {
		code := s.refusals[0]
		s.refusals = s.refusals[1:]
		return &smtp.SMTPError{Code: code, Message: "not now"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	parsed, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(parsed.Body))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = append(s.messages, Message{s.to, parsed.Header, strings.ReplaceAll(string(body), "\r\n", "\n")})
	return err
}

func (s *session) Reset()        { s.to = nil }
func (s *session) Logout() error { return nil }
