// Package apitest calls a running API from tests.
package apitest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// Client sends requests with one token, or with none.
type Client struct {
	T     testing.TB
	URL   string // of the API
	Token string
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes a request such as "GET /me". Headers come as names and values in turn.
func (c Client) Send(request, body string, headers ...string) Reply {
	c.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(body))
	c.check(err)
	if c.Token != "" {
		r.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	c.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.check(err)
	return Reply{response.StatusCode, response.Header, string(text)}
}

// Expect makes a request that must get a status, and decodes its reply into any targets.
func (c Client) Expect(status int, request, body string, targets ...any) Reply {
	c.T.Helper()
	reply := c.Send(request, body)
	if reply.Status != status {
		c.T.Fatalf("%s: got %d, want %d: %.500s", request, reply.Status, status, reply.Body)
	}
	for _, target := range targets {
		c.check(json.Unmarshal([]byte(reply.Body), target))
	}
	return reply
}

// NewUser has an admin add a user named after a role, and returns that user's client.
func (c Client) NewUser(role string) Client {
	c.T.Helper()
	var user struct{ Token string }
	c.Expect(http.StatusCreated, "POST /users", `{"name": "`+role+`-1", "roles": ["`+role+`"]}`, &user)
	return Client{c.T, c.URL, user.Token}
}

// AwaitRun waits for a run to exist and to succeed.
func (c Client) AwaitRun(id string) {
	c.T.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		reply := c.Send("GET /runs/"+id, "")
		if strings.Contains(reply.Body, `"state":"succeeded"`) {
			return
		}
		if strings.Contains(reply.Body, `"state":"failed"`) || time.Since(start) > 5*time.Minute {
			c.T.Fatalf("run %s did not succeed: %s", id, reply.Body)
		}
	}
}

func (c Client) check(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatal(err)
	}
}
