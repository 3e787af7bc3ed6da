package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"github.com/ballast-risk/ballast/internal/platform/mail/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

const timeLimit = 30 * time.Second

// roots is nil, for the system's authorities, outside tests.
var roots *x509.CertPool

// server is an SMTP server, and how to reach it.
type server struct {
	host        string
	port        int
	user        *url.Userinfo
	implicitTLS bool // RFC 8314, where otherwise STARTTLS is required
	plain       bool
}

// parseServer never quotes the URL, which may hold a password.
func parseServer(text string) (server, error) {
	malformed := refusal.Setting("url", "`url` is not a mail server's: write it as smtp://USER:PASSWORD@HOST:587 or smtps://USER:PASSWORD@HOST:465, "+
		"with any punctuation in the password percent-encoded, or as smtp://HOST:25?tls=off")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.Fragment != "" {
		return server{}, malformed
	}
	s := server{host: u.Hostname(), user: u.User}
	var usualPort string
	switch u.Scheme + "?" + u.RawQuery {
	case "smtp?":
		usualPort = "587"
	case "smtps?":
		usualPort, s.implicitTLS = "465", true
	case "smtp?tls=off":
		usualPort, s.plain = "25", true
	default:
		return server{}, malformed
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usualPort), 10, 16)
	if err != nil || port == 0 {
		return server{}, malformed
	}
	s.port = int(port)
	if s.plain && s.user != nil {
		return server{}, refusal.Setting("url", "`url` would send a password in the clear: take out tls=off, or the user and password")
	}
	return s, nil
}

func (s server) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

func (s server) client() (*gomail.Client, error) {
	secure := &tls.Config{ServerName: s.host, RootCAs: roots}
	dial := webhooks.Dialer().DialContext
	policy := gomail.TLSMandatory
	if s.plain {
		policy = gomail.NoTLS
	}
	if s.implicitTLS {
		dial = (&tls.Dialer{NetDialer: webhooks.Dialer(), Config: secure}).DialContext
		// Not WithSSL: on a dialer of ours, only this policy has go-mail see that the connection is encrypted.
		policy = gomail.TLSOpportunistic
	}
	options := []gomail.Option{
		gomail.WithPort(s.port), gomail.WithTimeout(timeLimit), gomail.WithDialContextFunc(dial), gomail.WithTLSConfig(secure), gomail.WithTLSPolicy(policy),
	}
	if s.user != nil {
		password, _ := s.user.Password()
		options = append(options, gomail.WithSMTPAuth(gomail.SMTPAuthAutoDiscover), gomail.WithUsername(s.user.Username()), gomail.WithPassword(password))
	}
	return gomail.NewClient(s.host, options...)
}

// send delivers a message as plain text. Every attempt has the same Message-ID and Date.
func (s server) send(ctx context.Context, from string, m db.MailMessage) error {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if err := cmp.Or(message.FromFormat("Ballast", from), message.To(m.Recipient)); err != nil {
		return err
	}
	message.Subject(m.Subject)
	message.SetMessageIDWithValue(m.MessageID + from[strings.LastIndex(from, "@"):])
	message.SetDateWithValue(m.CreatedAt)
	message.SetGenHeader("Auto-Submitted", "auto-generated") // RFC 3834: no out-of-office replies
	message.SetBodyString(gomail.TypeTextPlain, m.Body)
	client, err := s.client()
	if err != nil {
		return err
	}
	err = client.DialAndSendWithContext(ctx, message)
	if message.IsDelivered() {
		return nil // a fault in hanging up must not send it again
	}
	// go-mail gives this failure no type of its own.
	if err != nil && strings.Contains(err.Error(), "does not support STARTTLS") {
		return errors.New("the server does not support STARTTLS: use smtps:// if it starts with TLS, or add ?tls=off to the URL of a relay that you trust")
	}
	return err
}

// isFinal reports whether the server has refused this recipient or this message for good.
// Any other failure, such as a wrong password, may be mended while the message waits.
func isFinal(err error) bool {
	refused, ok := errors.AsType[*gomail.SendError](err)
	return ok && refused.ErrorCode() >= 500 && (refused.Reason == gomail.ErrSMTPRcptTo || refused.Reason == gomail.ErrSMTPDataClose)
}
