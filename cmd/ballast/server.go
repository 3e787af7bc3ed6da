package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/ballast-risk/ballast/internal/platform/api"
)

// serverFlags are for the commands that call a server.
type serverFlags struct {
	Server    string `group:"The server" env:"BALLAST_SERVER" default:"http://127.0.0.1:8080" placeholder:"URL" help:"Its address; by default that of ballast up."`
	Token     string `group:"The server" env:"BALLAST_TOKEN" placeholder:"TOKEN" help:"Your token. Prefer the variable: other users can see a command's flags."`
	TokenFile string `group:"The server" placeholder:"FILE" help:"A file that holds your token, in place of --token."`
}

// errUnavailable marks a failure that may pass by itself.
var errUnavailable = errors.New("the server cannot be reached")

// httpClient follows no redirect, which would turn an upload into a GET.
var httpClient = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// at returns the API's path to something, escaping each part.
func at(parts ...any) (path string) {
	for _, part := range parts {
		path += "/" + url.PathEscape(fmt.Sprint(part))
	}
	return path
}

// call sends body, as it is if it is a reader and else as JSON, and decodes the reply.
func (f *serverFlags) call(ctx context.Context, method, path string, body, reply any) error {
	reader, ok := body.(io.Reader)
	if !ok && body != nil {
		text, err := json.Marshal(body)
		if err != nil {
			return err
		}
		reader = bytes.NewReader(text)
	}
	text, _, err := f.send(ctx, method, path, reader)
	if err == nil && json.Unmarshal(text, reply) != nil {
		return fmt.Errorf("%s does not answer as Ballast does: check --server", f.Server)
	}
	return err
}

func (f *serverFlags) send(ctx context.Context, method, path string, body io.Reader) ([]byte, http.Header, error) {
	request, err := f.request(ctx, method, path, body)
	if err != nil {
		return nil, nil, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, nil, fmt.Errorf("%w at %s (%w): check that it is up, or give --server or BALLAST_SERVER", errUnavailable, f.Server, errors.Unwrap(err))
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: its reply broke off (%w)", errUnavailable, err)
	}
	if response.StatusCode/100 != 2 {
		return nil, nil, f.refusal(response, text)
	}
	return text, response.Header, nil
}

// base is the address of the pages.
func (f *serverFlags) base() string {
	return strings.TrimSuffix(strings.TrimRight(f.Server, "/"), api.Prefix)
}

func (f *serverFlags) request(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	token := f.Token
	if f.TokenFile != "" {
		text, err := readUpTo(f.TokenFile, 1024)
		if err != nil {
			return nil, fmt.Errorf("--token-file: %w", err)
		}
		token = string(text)
	}
	if len(strings.Fields(token)) != 1 {
		return nil, errors.New("a token is needed: set BALLAST_TOKEN, or give --token-file with a file that holds nothing else")
	}
	request, err := http.NewRequestWithContext(ctx, method, f.base()+api.Prefix+path, body)
	if err != nil || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, fmt.Errorf("--server is %q: write it as https://HOST or http://HOST:PORT", f.Server)
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	if body != nil {
		request.Header.Set("Expect", "100-continue") // so that a refusal comes before a large file is sent
	}
	return request, nil
}

func (f *serverFlags) refusal(response *http.Response, text []byte) error {
	var problem struct{ Detail string }
	_ = json.Unmarshal(text, &problem) // a proxy's refusal is not a problem document
	message := cmp.Or(problem.Detail, fmt.Sprintf("%s answered %s: check --server", f.Server, response.Status))
	switch response.StatusCode {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, http.StatusTooManyRequests:
		return fmt.Errorf("%w: %s", errUnavailable, message)
	}
	return errors.New(message)
}
