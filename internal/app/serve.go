package app

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/ballast-risk/ballast/internal/api"
)

// grace is how long requests in flight have to finish when the API stops.
const grace = 10 * time.Second

// Listen opens the API's address.
func Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// Serve answers requests until ctx ends.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	// An upload renews its own deadline, and a reply's starts when its handler ends.
	server := &http.Server{Handler: a.Handler(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: api.Patience}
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
