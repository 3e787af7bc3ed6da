package app

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

var requestSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
	Name: "ballast_request_seconds", Help: "How long requests took.", Buckets: []float64{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 10, 100},
}, []string{"route", "status"})

// methods bounds the labels that a client can bring about.
var methods = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// recorder notes a reply's status.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets handlers set deadlines.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// observe counts and logs requests by their route's pattern. A path or a query
// might hold a secret, and a body applicants' data.
func observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, reply := time.Now(), &recorder{w, http.StatusOK}
		next.ServeHTTP(reply, r)
		route, seconds := "other", time.Since(began).Seconds()
		if r.Pattern != "" && slices.Contains(methods, r.Method) {
			route = r.Method + " " + r.Pattern
		}
		requestSeconds.WithLabelValues(route, strconv.Itoa(reply.status)).Observe(seconds)
		if slog.Default().Enabled(r.Context(), slog.LevelDebug) {
			slog.Debug("request", "route", route, "status", reply.status, "seconds", seconds, "client", clientOf(r))
		}
	})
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
