package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/ballast-risk/ballast/internal/api"
)

const (
	grace         = 10 * time.Second // for requests in flight when the API stops
	probePatience = 2 * time.Second
	startPatience = time.Minute // for a database that is starting too
	maxHeader     = 64 << 10
)

// Front is how the API and the pages meet the network. The zero value is plain
// HTTP on loopback, at any rate.
type Front struct {
	TLSCert      string         `name:"tls-cert" env:"BALLAST_TLS_CERT" type:"existingfile" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain. A renewed one is picked up within a minute."`
	TLSKey       string         `name:"tls-key" env:"BALLAST_TLS_KEY" type:"existingfile" and:"tls" placeholder:"FILE" help:"The certificate's key."`
	TrustedProxy []netip.Prefix `env:"BALLAST_TRUSTED_PROXY" placeholder:"CIDR" help:"Believe X-Forwarded-For and X-Forwarded-Proto from a proxy in this network, which ends TLS."`
	PlainHTTP    bool           `name:"plain-http" env:"BALLAST_PLAIN_HTTP" help:"Allow plain HTTP beyond loopback, with neither TLS nor a proxy."`
	RateLimit    uint32         `env:"BALLAST_RATE_LIMIT" default:"100000" help:"The most requests a second from one address; 0 for no limit."`
}

// Listener is the API's open address.
type Listener struct {
	net.Listener
	front Front
}

// Listen opens the API's address. It refuses one that would carry tokens and
// passwords off the machine in the clear.
func (f Front) Listen(address string) (*Listener, error) {
	keys := &keyPair{cert: f.TLSCert, key: f.TLSKey}
	if f.TLSCert != "" {
		if _, err := keys.get(nil); err != nil {
			return nil, fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
		}
	}
	at, err := net.ResolveTCPAddr("tcp", address)
	if err == nil && !at.IP.IsLoopback() && f.TLSCert == "" && len(f.TrustedProxy) == 0 && !f.PlainHTTP {
		return nil, errors.New("other machines could reach " + address + ", and tokens would travel in the clear: add --tls-cert and --tls-key, " +
			"or --trusted-proxy for a proxy that ends TLS, or --plain-http if the network is private")
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if f.TLSCert != "" {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: keys.get})
	}
	return &Listener{listener, f}, nil
}

// URL returns the address of the API.
func (l *Listener) URL() string {
	scheme := "http://"
	if l.front.TLSCert != "" {
		scheme = "https://"
	}
	address := l.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return fmt.Sprint(scheme, "localhost:", address.Port, api.Prefix)
	}
	return scheme + address.String() + api.Prefix
}

// Serve answers requests until ctx ends.
func (a *App) Serve(ctx context.Context, l *Listener) error {
	// The counts of live scores are stored once more after the last request.
	flushing, stop := context.WithCancel(ctx)
	var flusher sync.WaitGroup
	flusher.Go(func() {
		every(flushing, 5*time.Second, "store the counts of live scores", func(ctx context.Context, _ time.Time) error {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
			defer cancel()
			return a.Monitoring.Flush(ctx)
		})
	})
	err := serve(ctx, l, a.probes(observe(l.front.identify(l.front.limit(a.Handler())))))
	stop()
	flusher.Wait()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if err := a.Monitoring.Flush(ctx); err != nil {
		slog.Warn("the last counts of live scores are lost", "error", err)
	}
	return err
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// An upload renews its own deadline, and a reply's starts when its handler ends.
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: api.Patience, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}

// keyPair reads its files again each minute, so that a renewal needs no restart.
type keyPair struct {
	cert, key string

	mu   sync.Mutex
	pair *tls.Certificate
	read time.Time
}

func (k *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.read) < time.Minute {
		return k.pair, nil
	}
	switch pair, err := tls.LoadX509KeyPair(k.cert, k.key); {
	case err == nil:
		k.pair = &pair
	case k.pair == nil:
		return nil, err
	default:
		slog.Warn("could not read the certificate again, so the old one stays", "error", err)
	}
	k.read = time.Now()
	return k.pair, nil
}
