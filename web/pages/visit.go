package pages

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// visit is one request for a page.
type visit struct {
	c            *gin.Context
	ctx          context.Context
	visitor      auth.Visitor
	by           access.User // the zero user before signing in
	refused      error       // why the form that was sent comes back
	framed       bool        // the reply is shown inside another page
	confidential bool        // the reply holds a secret or an applicant's data
	reply        reply

	inSentForm bool             // the form that is being drawn is the one that was sent
	sentFields map[string]field // the fields of that form; nil if the page lacks it
}

// name is the :name of the path.
func (v *visit) name() string { return v.c.Param("name") }

// number is a whole number in the path. Anything else becomes one that nothing has.
func (v *visit) number(key string) int { return whole(v.c.Param(key)) }

func whole(text string) int {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return -1
	}
	return int(n)
}

// form holds the fields of the form and of the query.
func (v *visit) form() url.Values { return v.c.Request.Form }

// field is a line of text, without the spaces around it.
func (v *visit) field(name string) string { return strings.TrimSpace(v.form().Get(name)) }

// text is a text area's content, with the line ends that were typed.
func (v *visit) text(name string) string { return strings.ReplaceAll(v.form().Get(name), "\r\n", "\n") }

// lines is a text area's lines that are not blank.
func (v *visit) lines(name string) (lines []string) {
	for line := range strings.Lines(v.text(name)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (v *visit) checked(name string) bool { return v.field(name) != "" }

func (v *visit) posted() bool { return v.c.Request.Method == http.MethodPost }

// usualPage leaves the length of a page to the service.
const usualPage = 0

// page is the part of the page's list that the address asks for, with so many items unless it gives a limit.
func (v *visit) page(size int) page.Request {
	return page.Request{Cursor: v.field("cursor"), Limit: either(whole(v.field("limit")) > 0, whole(v.field("limit")), size)}
}

// with is this page's address with some parameters, given as keys and values in
// turn, changed. An empty value removes its key. It starts a list afresh.
func (v *visit) with(pairs ...string) string {
	query := v.c.Request.URL.Query()
	query.Del("cursor")
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
		if pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return "?" + query.Encode()
}

// show draws a whole page before it sends any, so that a fault is never half a page.
func (v *visit) show(content templ.Component) error {
	status := http.StatusOK
	// A form that comes back to be corrected is no failure, and a browser would log it as one.
	if v.refused != nil && !errors.Is(v.refused, refusal.Invalid) && !isConflict(v.refused) {
		status, _ = v.problem(v.refused)
	}
	return v.send(status, content)
}

func (v *visit) send(status int, content templ.Component) error {
	// The first drawing finds the form that was sent, which the refusal above it speaks of.
	if v.refused != nil {
		if err := content.Render(v.ctx, io.Discard); err != nil {
			return err
		}
	}
	// Back can return to the reply to a form only if the browser has kept it.
	if v.posted() && !v.confidential {
		v.c.Header("Cache-Control", "private, no-cache")
	}
	var body bytes.Buffer
	if err := content.Render(v.ctx, &body); err != nil {
		return err
	}
	v.write(status, "text/html; charset=utf-8", body.Bytes())
	return nil
}

func (v *visit) write(status int, contentType string, body []byte) {
	_ = http.NewResponseController(v.c.Writer).SetWriteDeadline(time.Now().Add(api.Timeout)) // only a closed connection refuses
	v.reply.Body = body
	v.c.Data(status, contentType, body)
}

func (v *visit) fail(err error) {
	v.refused, v.sentFields, v.confidential = nil, nil, true
	status, text := v.problem(err)
	if v.send(status, errorPage(v, status, text)) != nil {
		v.c.Status(status)
	}
}

// download sends a file to be saved, never shown: it may quote users' text.
func (v *visit) download(name string, file experiments.Download) error {
	v.c.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	v.c.Header("Content-Length", fmt.Sprint(file.Size))
	v.write(http.StatusOK, "application/octet-stream", nil)
	_ = file.Send(v.c.Writer) // the length shows a failure
	return nil
}

func (v *visit) redirect(to string) error {
	v.c.Redirect(http.StatusSeeOther, to)
	return nil
}

// at joins the parts of a path.
func at(parts ...any) string {
	var path strings.Builder
	for _, part := range parts {
		path.WriteString("/" + url.PathEscape(fmt.Sprint(part)))
	}
	return path.String()
}
