package scoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/model"
)

// server is the part of Ballast's API that a Follower calls.
type server struct {
	client   *http.Client
	modelURL string
	token    string
}

func newServer(c Config) (server, error) {
	site, err := url.Parse(c.Server)
	switch {
	case err != nil || site.Host == "" || site.Scheme != "http" && site.Scheme != "https":
		return server{}, errors.New("the Config needs a Server, as in https://ballast.example.com")
	case c.Model == "":
		return server{}, errors.New("the Config needs a Model")
	case strings.TrimSpace(c.Token) == "":
		return server{}, errors.New("the Config needs a Token")
	}
	const prefix = "/api/v1"
	// A redirect is not followed, since it could lead the token elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return server{
		client:   &http.Client{Transport: c.Transport, CheckRedirect: stay},
		modelURL: strings.TrimSuffix(strings.TrimRight(c.Server, "/"), prefix) + prefix + "/models/" + url.PathEscape(c.Model),
		token:    strings.TrimSpace(c.Token),
	}, nil
}

// served is the version behind an alias.
type served struct {
	Version   int        `json:"version"`
	State     string     `json:"state"`
	SHA256    string     `json:"sha256"`
	ExpiresAt *time.Time `json:"expires_at"`

	etag string
}

// alias returns nil if nothing has changed since the reply that had the etag.
func (s server) alias(ctx context.Context, alias, etag string) (*served, error) {
	r, err := s.get(ctx, "/aliases/"+url.PathEscape(alias), etag)
	if err != nil || r.unchanged {
		return nil, err
	}
	v := &served{etag: r.etag}
	if json.Unmarshal(r.body, v) != nil || v.SHA256 == "" {
		return nil, errors.New("the reply is not a model's version: check the Server, and any proxy before it")
	}
	if v.State != "approved" {
		return nil, fmt.Errorf("%w: version %d is %s", ErrWithdrawn, v.Version, v.State)
	}
	return v, nil
}

// download asks for the version by its number, since the alias may have moved again.
func (s server) download(ctx context.Context, v *served) (*version, error) {
	r, err := s.get(ctx, fmt.Sprintf("/versions/%d/export?format=json", v.Version), "")
	if err != nil {
		return nil, err
	}
	if hash(r.body) != v.SHA256 {
		return nil, fmt.Errorf("version %d does not match its SHA-256: check the Server, and any proxy before it", v.Version)
	}
	m, err := model.Parse(r.body)
	if err != nil {
		return nil, fmt.Errorf("version %d: %w", v.Version, err)
	}
	return &version{m, v.Version, v.SHA256}, nil
}

type reply struct {
	body      []byte
	etag      string
	unchanged bool
}

func (s server) get(ctx context.Context, path, etag string) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.modelURL+path, nil)
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	unchanged := response.StatusCode == http.StatusNotModified && etag != ""
	if response.StatusCode != http.StatusOK && !unchanged {
		return reply{}, refusal(response, body)
	}
	return reply{body, response.Header.Get("ETag"), unchanged}, err
}

var verdicts = map[int]error{
	http.StatusUnauthorized: ErrRefused,
	http.StatusForbidden:    ErrRefused,
	http.StatusNotFound:     ErrWithdrawn,
	http.StatusGone:         ErrWithdrawn,
}

// refusal takes only Ballast's own problem for a verdict. A proxy's 404 while the server restarts is an outage.
func refusal(response *http.Response, body []byte) error {
	var problem struct{ Code, Detail string }
	if json.Unmarshal(body, &problem) != nil || problem.Code == "" {
		return fmt.Errorf("the reply is %q, and does not seem to be Ballast's", response.Status)
	}
	if verdict := verdicts[response.StatusCode]; verdict != nil {
		return fmt.Errorf("%w: %s", verdict, problem.Detail)
	}
	return fmt.Errorf("the reply is %q: %s", response.Status, problem.Detail)
}
