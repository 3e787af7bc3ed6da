package pages

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
)

// ticketName is the hidden field whose random value tells one showing of a form from another.
const ticketName = "ticket"

const (
	sentBefore = "The form had been sent already, so it did not act again."
	// replaySlot is where a page says so.
	replaySlot = "<!-- replay -->"
)

// reply is what a visit has answered.
type reply struct {
	Status int
	Header http.Header
	Body   []byte
	Done   string
}

// once gives a form that is sent again, by a double click or a reload, the reply that it had the first time.
func (s *site) once(act handler) handler {
	return func(v *visit) error {
		if !v.checked(ticketName) {
			return act(v)
		}
		request := strings.Join([]string{v.by.Name, v.c.Request.URL.Path, v.form().Encode()}, "\n")
		earlier, err := s.receipts.Once(v.ctx, request, func(lasting context.Context) ([]byte, error) {
			v.ctx = lasting
			if err := act(v); err != nil {
				return nil, err
			}
			v.reply.Status, v.reply.Header = v.c.Writer.Status(), v.c.Writer.Header()
			return json.Marshal(v.reply)
		})
		if earlier == nil {
			return err
		}
		return v.replay(earlier)
	}
}

func (v *visit) replay(encoded []byte) error {
	var r reply
	if err := json.Unmarshal(encoded, &r); err != nil {
		return err
	}
	maps.Copy(v.c.Writer.Header(), r.Header)
	if r.Status == http.StatusSeeOther {
		return v.done(r.Header.Get("Location"), "%s %s", sentBefore, r.Done)
	}
	banner := `<p class="banner" role="status">` + sentBefore + `</p>`
	v.write(r.Status, r.Header.Get("Content-Type"), bytes.Replace(r.Body, []byte(replaySlot), []byte(banner), 1))
	return nil
}
