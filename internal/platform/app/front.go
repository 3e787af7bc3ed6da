package app

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/ballast-risk/ballast/internal/platform/api"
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

func clientOf(r *http.Request) netip.Addr {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // as the server or identify wrote it
	return peer.Addr().Unmap().WithZone("")
}

// identify makes RemoteAddr the client's, and leaves X-Forwarded-Proto only on
// requests from a trusted proxy.
func (f Front) identify(next http.Handler) http.Handler {
	trusted := func(a netip.Addr) bool {
		return slices.ContainsFunc(f.TrustedProxy, func(p netip.Prefix) bool { return p.Contains(a) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if client := clientOf(r); trusted(client) {
			// Each proxy appends its peer. Whatever precedes the first stranger is that stranger's word.
			hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
			for _, text := range slices.Backward(hops) {
				hop, err := netip.ParseAddr(strings.TrimSpace(text))
				if err != nil || !trusted(client) {
					break
				}
				client = hop.Unmap()
			}
			r.RemoteAddr = netip.AddrPortFrom(client, 0).String()
		} else {
			delete(r.Header, "X-Forwarded-Proto")
		}
		next.ServeHTTP(w, r)
	})
}

// limit refuses a client's requests past the rate, before anything else is spent on them.
func (f Front) limit(next http.Handler) http.Handler {
	if f.RateLimit == 0 {
		return next
	}
	const mostClients = 100_000
	limiters, _ := lru.New[netip.Addr, *rate.Limiter](mostClients) // fails only on a size under 1
	problem, _ := json.Marshal(huma.Error429TooManyRequests(
		fmt.Sprintf("the limit is %d requests a second from one address: wait a second, or score in batches", f.RateLimit)))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client := clientOf(r)
		limiter, known := limiters.Get(client)
		if !known {
			limiter = rate.NewLimiter(rate.Limit(f.RateLimit), int(f.RateLimit))
			limiters.Add(client, limiter)
		}
		if limiter.Allow() {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/problem+json")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = w.Write(problem) // only a client that has gone refuses
	})
}
