package app

import (
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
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
		began := time.Now()
		reply := &recorder{w, http.StatusOK}
		next.ServeHTTP(reply, r)
		route := "other"
		seconds := time.Since(began).Seconds()
		if r.Pattern != "" && slices.Contains(methods, r.Method) {
			route = r.Method + " " + r.Pattern
		}
		requestSeconds.WithLabelValues(route, strconv.Itoa(reply.status)).Observe(seconds)
		if slog.Default().Enabled(r.Context(), slog.LevelDebug) {
			slog.Debug("request", "route", route, "status", reply.status, "seconds", seconds, "client", clientOf(r))
		}
	})
}
