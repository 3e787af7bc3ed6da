package api_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestConnectionsAndWebhooksKeepTheirSecrets(t *testing.T) {
	f := newFixture(t)
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	// Hanging up gives the kind of error that quotes a URL.
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer receiver.Close()
	admin, target := f.as[access.Admin], `{"url": "`+strings.Replace(receiver.URL, "//", "//user:hush@", 1)+`/hush?key=hush"}`
	var hook struct{ Secret string }
	admin.Expect(201, "PUT /webhooks/chat", target, &hook)
	shown := admin.Expect(200, "PUT /webhooks/chat", target).Body + admin.Expect(202, "POST /webhooks/chat/ping", "").Body
	stop := f.work(t)
	for pgtest.Count(t, f.pool, "webhook_deliveries WHERE attempts > 0") == 0 {
		time.Sleep(20 * time.Millisecond)
	}
	stop()

	url := pgtest.Empty(t) + "&password=hush"
	shown += admin.Expect(200, "PUT /connections/warehouse", `{"url": "`+url+`"}`).Body
	shown += admin.Expect(422, "PUT /connections/warehouse", `{"url": "`+url+`&dbname=absent"}`).Body
	shown += admin.Expect(422, "PUT /connections/warehouse", `{"url": ["`+url+`"]}`).Body
	shown += f.as[access.Modeller].Expect(200, "PUT /datasets/loans/source", `{"connection": "warehouse", "query": "SELECT 1 / (random() * 0)"}`).Body
	shown += f.as[access.Modeller].Expect(422, "POST /datasets/loans/refresh", "").Body
	for _, path := range []string{"/webhooks", "/webhooks/chat/deliveries", "/connections", "/datasets/loans/source", "/audit"} {
		shown += admin.Expect(200, "GET "+path, "").Body
	}

	var link auth.Link
	admin.Expect(201, "POST /users/admin-1/link", "", &link)
	session, err := f.Auth.UseLink(t.Context(), strings.TrimPrefix(link.Path, auth.LinkPath))
	if err != nil {
		t.Fatal(err)
	}
	browser := f.nobody
	browser.URL = strings.TrimSuffix(browser.URL, api.Prefix)
	for _, path := range []string{"/webhooks", "/webhooks/chat", "/datasets/loans", "/audit"} {
		page := browser.Send("GET "+path, "", "Cookie", "ballast_session="+session.Secret)
		if shown += page.Body; page.Status != 200 || !strings.Contains(page.Body, "admin-1") {
			t.Errorf("the page %s gave %d", path, page.Status)
		}
	}
	for _, secret := range []string{"hush", hook.Secret} {
		if _, after, found := strings.Cut(shown+log.String(), secret); found {
			t.Errorf("%q is shown, before %.200q", secret, after)
		}
	}
}
