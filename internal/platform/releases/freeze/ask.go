package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/ballast-risk/ballast/internal/platform/releases"
)

// item holds the fields by which any list's items are addressed.
type item struct {
	Name, Alias string
	ID          any
	Version     int
	Lineage     struct {
		EngineRevision int `json:"engine_revision"`
	}
}

// ask keeps the release's answer about every record.
func (s *server) ask() {
	for _, user := range s.list("/users") {
		if user.Name != admin { // whose token a restore replaces
			s.list("/users/" + user.Name + "/tokens")
		}
	}
	s.list("/connections")
	s.get("/datasets/queried/source")
	for _, webhook := range s.list("/webhooks") {
		s.list("/webhooks/" + webhook.Name + "/deliveries")
	}
	for _, dataset := range s.list("/datasets") {
		for _, v := range s.list("/datasets/" + dataset.Name + "/versions") {
			s.get(fmt.Sprint("/datasets/", dataset.Name, "/versions/", v.Version))
		}
	}
	for _, experiment := range s.list("/experiments") {
		s.list("/experiments/" + experiment.Name + "/revisions")
	}
	s.get("/experiments/linear/vintages")
	for _, run := range s.list("/runs") {
		for _, name := range []string{"model.json", "summary.json", "fits.csv", "coefficients.csv"} {
			s.hash(fmt.Sprint("/runs/", run.ID, "/files/", name))
		}
	}
	for _, model := range s.list("/models") {
		s.askOfModel("/models/" + model.Name)
	}
	s.get("/models/linear/aliases/champion/monitoring/live")
	s.list("/alerts")
	s.list("/audit")
	var log struct{ Head string }
	s.do(releases.Reader, "GET /audit/verify", "", &log)
	s.answers.AuditHead = log.Head
}

func (s *server) askOfModel(model string) {
	s.get(model + "/policy")
	s.list(model + "/policy/history")
	s.list(model + "/retrains")
	for _, alias := range s.list(model + "/aliases") {
		s.list(model + "/aliases/" + alias.Alias + "/history")
		s.get(model + "/aliases/" + alias.Alias + "/live?at=2120-01-01")
	}
	for _, v := range s.list(model + "/versions") {
		s.answers.EngineRevision = cmp.Or(v.Lineage.EngineRevision, 1)
		version := fmt.Sprint(model, "/versions/", v.Version)
		s.get(version + "/evidence")
		s.get(version + "/monitoring")
		s.list(version + "/reviews")
		s.list(version + "/reproductions")
		s.hash(version + "/export?format=json")
		s.keep("POST "+version+"/score", string(s.answers.Records), asJSON)
		for _, format := range []string{"sql", "pmml", "scorecard"} {
			if status, _ := s.send(releases.Reader, "GET "+version+"/export?format="+format, ""); status == http.StatusOK {
				s.keep("GET "+version+"/export?format="+format, "", func(*releases.Reply, string) {})
			}
		}
	}
}

// keep records a reply's status and, if it succeeded, what describe takes from its body.
func (s *server) keep(request, body string, describe func(*releases.Reply, string)) releases.Reply {
	status, text := s.send(releases.Reader, request, body)
	reply := releases.Reply{Request: request, Status: status}
	if status == http.StatusOK {
		describe(&reply, text)
	}
	s.answers.Replies = append(s.answers.Replies, reply)
	return reply
}

func asJSON(r *releases.Reply, body string) { r.JSON = json.RawMessage(body) }

func (s *server) get(path string) releases.Reply { return s.keep("GET "+path, "", asJSON) }

func (s *server) hash(path string) {
	s.keep("GET "+path, "", func(r *releases.Reply, body string) { r.SHA256 = releases.Hash(body) })
}

func (s *server) list(path string) []item {
	var page struct {
		Items []item
		Next  *string
	}
	check(json.Unmarshal(s.get(path+"?limit=500").JSON, &page))
	if page.Next != nil {
		panic(path + " has more than one page")
	}
	return page.Items
}
