package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/webhooks/db"
)

// Queue is apart from that of runs, so that no delivery waits for one.
const Queue = "webhooks"

const timeLimit = 15 * time.Second

// The states of a delivery.
const (
	pending   = "pending"
	delivered = "delivered"
	failed    = "failed"
)

type job struct {
	Delivery int64 `json:"delivery"`
}

func (job) Kind() string { return "webhook" }

func (job) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: Queue, MaxAttempts: jobs.DeliveryAttempts}
}

type worker struct {
	river.WorkerDefaults[job]
	*Service
	client *http.Client
}

// Worker delivers the jobs on Queue.
func (s *Service) Worker() river.Worker[job] {
	return &worker{Service: s, client: newClient(timeLimit)}
}

// Dialer reaches a server that an admin has named. It checks the address as it dials, since a name may resolve to anything.
func Dialer() *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return checkAddress(to.Addr())
	}}
}

func newClient(limit time.Duration) *http.Client {
	return &http.Client{
		Timeout:       limit,
		Transport:     &http.Transport{DialContext: Dialer().DialContext, Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// metadata lists the addresses outside the link-local ranges at which clouds
// hand a machine its credentials.
var metadata = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("100.100.100.200")}

// checkAddress allows private networks, which is where a lender's receivers are.
func checkAddress(ip netip.Addr) error {
	if ip = ip.Unmap().WithZone(""); !ip.IsLoopback() && !ip.IsGlobalUnicast() || slices.Contains(metadata, ip) {
		return fmt.Errorf("%s is a link-local, multicast, unspecified or cloud metadata address: give the receiver's own", ip)
	}
	return nil
}

// Work makes one attempt. Its error has River try again later.
func (w *worker) Work(ctx context.Context, j *river.Job[job]) error {
	d, err := w.q.PendingDelivery(ctx, j.Args.Delivery)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil // its webhook was deleted
	}
	if err != nil {
		return err
	}
	if d.PauseSeconds > 0 && !d.Gone {
		return river.JobSnooze(min(time.Duration(d.PauseSeconds*float64(time.Second)), pauseCheck))
	}
	status, err := w.send(ctx, d)
	attempt := db.RecordAttemptParams{ID: j.Args.Delivery, State: delivered, Outcome: status}
	switch {
	case errors.Is(err, errGone):
		attempt.State, attempt.Outcome = failed, errGone.Error()
		err = nil
	case err != nil && j.Attempt >= j.MaxAttempts:
		attempt.State, attempt.Outcome = failed, err.Error()
	case err != nil:
		attempt.State, attempt.Outcome = pending, err.Error()
	}
	return errors.Join(err, w.q.RecordAttempt(context.WithoutCancel(ctx), attempt))
}

// send returns the receiver's status. Its body is never read.
func (w *worker) send(ctx context.Context, d db.PendingDeliveryRow) (string, error) {
	if d.Gone {
		return "", errGone
	}
	to, err := w.endpoint(ctx, w.pool, d.Webhook)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(d.Payload))
	if err != nil {
		return "", err
	}
	if request.Header, err = sign(to.Secret, d, time.Now()); err != nil {
		return "", err
	}
	response, err := w.client.Do(request)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err // without the URL, which may hold a secret
	}
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	status := fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode))
	switch response.StatusCode / 100 {
	case 2:
		return status, nil
	case 3:
		status += ": redirects are not followed, so save the receiver's final URL"
	}
	if err := w.backOff(ctx, d.Webhook, response); err != nil {
		return "", err
	}
	if response.StatusCode == http.StatusGone {
		return "", errGone
	}
	return "", errors.New(status)
}

func sign(secret string, d db.PendingDeliveryRow, now time.Time) (http.Header, error) {
	signer, err := standard.NewWebhook(secret)
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(d.MessageID, now, d.Payload)
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Ballast"}}
	header.Set(standard.HeaderWebhookID, d.MessageID)
	header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standard.HeaderWebhookSignature, signature)
	return header, err
}
