package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/erasures"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

func (s *server) decisionRoutes() {
	const alias = " /models/{name}/aliases/{alias}"
	answer(s, route{pattern: "GET" + alias + "/settings", summary: "Get an alias's log and shadow", permission: access.Read},
		func(ctx context.Context, by access.User, in *Aliased) (decisions.Settings, error) {
			return s.Decisions.Settings(ctx, by, in.Name, in.Alias)
		})
	answer(s, route{pattern: "PUT" + alias + "/settings", summary: "Turn the decision log on or off, and name a shadow", permission: access.Review},
		func(ctx context.Context, by access.User, in *struct {
			Aliased
			Body decisions.Change
		}) (decisions.Settings, error) {
			return s.Decisions.Set(ctx, by, in.Name, in.Alias, in.Body)
		})
	answer(s, route{pattern: "GET" + alias + "/performance", summary: "Judge logged decisions and shadows on their outcomes", permission: access.Read},
		func(ctx context.Context, by access.User, in *Aliased) (decisions.Performance, error) {
			return s.Decisions.Performance(ctx, by, in.Name, in.Alias)
		})
	answer(s, route{pattern: "GET /models/{name}/decisions", summary: "List logged decisions, newest first; audited", permission: access.Promote},
		func(ctx context.Context, by access.User, in *struct {
			Named
			ID string `query:"id" doc:"Only those on this id."`
			page.Request
		}) (page.Of[decisions.Decision], error) {
			return s.Decisions.Decisions(ctx, by, in.Name, in.ID, in.Request)
		})
}

// erasureRequest keeps its ids raw, since huma would round a long one to a float64.
type erasureRequest struct {
	IDs     []json.RawMessage `json:"ids" nullable:"false" doc:"Up to 10,000, each a string or a number."`
	Reason  string            `json:"reason" doc:"It goes into the audit log for good, so name no person in it."`
	Dataset string            `json:"dataset,omitempty" doc:"Erase only from this dataset, its runs and its models' decisions."`
}

func (e erasureRequest) parse() (erasures.Request, error) {
	r := erasures.Request{Reason: e.Reason, Dataset: e.Dataset}
	for _, raw := range e.IDs {
		id, _ := decodeValue(jsontext.NewDecoder(bytes.NewReader(raw))) // what it cannot read is of neither type
		switch id.(type) {
		case string, json.Number:
			r.IDs = append(r.IDs, decisions.IDText(id))
		default:
			return r, refusal.Setting("ids", "each id must be a string or a number")
		}
	}
	return r, nil
}

func (s *server) erasureRoutes() {
	answer(s, route{pattern: "POST /erasures", summary: "Erase people by their ids", permission: access.Administer, status: http.StatusAccepted, maxBody: 4 << 20},
		func(ctx context.Context, by access.User, in *struct{ Body erasureRequest }) (erasures.Erasure, error) {
			r, err := in.Body.parse()
			if err != nil {
				return erasures.Erasure{}, err
			}
			return s.Erasures.Erase(ctx, by, r)
		})
	list(s, route{pattern: "GET /erasures", summary: "List erasures", permission: access.Administer}, s.Erasures.Erasures)
	answer(s, route{pattern: "GET /erasures/{id}", summary: "Get an erasure", permission: access.Administer},
		func(ctx context.Context, by access.User, in *struct {
			ID int64 `path:"id" minimum:"1"`
		}) (erasures.Erasure, error) {
			return s.Erasures.Erasure(ctx, by, in.ID)
		})
	remove(s, route{pattern: "DELETE /datasets/{name}", summary: "Delete the rows of every version of a dataset", permission: access.Administer},
		s.Erasures.DeleteDataset)
}
