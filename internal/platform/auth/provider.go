package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// providerClient follows no redirect, which could lead a secret to another host.
var providerClient = &http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// provider speaks OpenID Connect Core 1.0 to an identity provider.
type provider struct {
	SignOn
	oidc  *oidc.Provider
	oauth oauth2.Config
}

// identity is what the provider says of a person.
type identity struct {
	subject, username, email string
	roles                    []string
}

// provider connects to the one in the settings.
func (s *Service) provider(ctx context.Context) (*provider, error) {
	c, err := readSignOn(ctx, s.q)
	if err != nil {
		return nil, err
	}
	if c.Issuer == "" {
		return nil, errSignOnOff
	}
	secret, err := s.keys.Get(ctx, s.pool, secrets.OfSignOn)
	if err != nil {
		return nil, err
	}
	p, err := discover(ctx, c, string(secret))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errProviderDown, err)
	}
	return p, nil
}

var errProviderDown = errors.New("the identity provider cannot be reached")

func discover(ctx context.Context, c SignOn, secret string) (*provider, error) {
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, providerClient), c.Issuer)
	if err != nil {
		return nil, err
	}
	endpoint := found.Endpoint()
	err = cmp.Or(requireTLS("its sign-in page", endpoint.AuthURL), requireTLS("its token endpoint", endpoint.TokenURL))
	if err == nil && found.UserInfoEndpoint() != "" {
		err = requireTLS("its UserInfo endpoint", found.UserInfoEndpoint())
	}
	if len(c.Scopes) == 0 {
		c.Scopes = defaultScopes(found)
	}
	client := oauth2.Config{ClientID: c.ClientID, ClientSecret: secret, Endpoint: endpoint, RedirectURL: c.Site + CallbackPath, Scopes: c.Scopes}
	return &provider{c, found, client}, err
}

// defaultScopes asks for no more than the provider lists, since some refuse a sign-in over a scope that they do not know.
func defaultScopes(found *oidc.Provider) []string {
	var listed struct {
		Scopes []string `json:"scopes_supported"`
	}
	if found.Claims(&listed) != nil || len(listed.Scopes) == 0 {
		listed.Scopes = []string{"profile", "email", "offline_access"} // those of the standard
	}
	scopes := []string{"openid"}
	for _, scope := range []string{"profile", "email", "groups", "offline_access"} {
		if slices.Contains(listed.Scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// requireTLS refuses an address at which a secret would leave the machine in the clear.
func requireTLS(what, address string) error {
	u, err := url.Parse(address)
	if err == nil && u.Hostname() != "" {
		ip, _ := netip.ParseAddr(u.Hostname()) // invalid for a name
		if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
			return nil
		}
	}
	return refusal.Invalid.Errorf("%s must be an address that begins with https://, or with http:// on this machine alone", what)
}

// redeem exchanges a code for tokens, and checks that they answer the sign-in that had this verifier and nonce.
func (p *provider) redeem(ctx context.Context, code, verifier, nonce string) (who identity, refreshToken string, err error) {
	ctx = oidc.ClientContext(ctx, providerClient)
	token, err := p.oauth.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return who, "", err
	}
	id, err := p.idToken(ctx, token)
	if err != nil {
		return who, "", err
	}
	if id == nil || id.Nonce != nonce || id.Subject == "" {
		return who, "", errors.New("there is no ID token with this sign-in's nonce and a subject")
	}
	who, err = p.identify(ctx, id.Subject, id, token)
	return who, token.RefreshToken, err
}

// refresh asks about a person again. It returns the next refresh token even with an error, since the last may be spent.
func (p *provider) refresh(ctx context.Context, subject, refreshToken string) (who identity, next string, err error) {
	ctx = oidc.ClientContext(ctx, providerClient)
	token, err := p.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if err != nil {
		return who, refreshToken, err
	}
	id, err := p.idToken(ctx, token)
	if err == nil {
		who, err = p.identify(ctx, subject, id, token)
	}
	return who, token.RefreshToken, err
}

// grantEnded reports whether an error is the provider's own word that a grant has ended (RFC 6749, section 5.2).
func grantEnded(err error) bool {
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	return ok && (refused.ErrorCode == "invalid_grant" || refused.ErrorCode == "access_denied")
}

// idToken checks the signature, issuer, audience and expiry of a reply's ID token. A refresh may bring none.
func (p *provider) idToken(ctx context.Context, token *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	if raw == "" {
		return nil, nil
	}
	return p.oidc.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
}

// identify reads the claims of an ID token, and those of the UserInfo endpoint if that leaves the groups unknown.
func (p *provider) identify(ctx context.Context, subject string, id *oidc.IDToken, token *oauth2.Token) (identity, error) {
	claims := map[string]any{}
	if id != nil {
		if err := id.Claims(&claims); err != nil {
			return identity{}, err
		}
		if party, named := claims["azp"]; id.Subject != subject || named && party != p.ClientID {
			return identity{}, errors.New("the ID token is about another person, or for another client")
		}
	}
	if id == nil || claims[p.GroupsClaim] == nil && p.oidc.UserInfoEndpoint() != "" {
		info, err := p.oidc.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err != nil {
			return identity{}, err
		}
		if info.Subject != subject {
			return identity{}, errors.New("the UserInfo reply is about another person")
		}
		if err := info.Claims(&claims); err != nil {
			return identity{}, err
		}
	}
	who := identity{subject: subject, roles: p.rolesOf(claimStrings(claims[p.GroupsClaim]))}
	email, _ := claims["email"].(string)
	username, _ := claims["preferred_username"].(string)
	who.username = cmp.Or(username, email)
	// Some providers never say that an address is verified, and some say so in a string.
	if fmt.Sprint(claims["email_verified"]) != "false" && refusal.CheckEmail("email", email) == nil {
		who.email = email
	}
	return who, nil
}

// claimStrings reads a claim that is a list of strings, or a single one.
func claimStrings(claim any) (all []string) {
	list, ok := claim.([]any)
	if !ok {
		list = []any{claim}
	}
	for _, item := range list {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}
