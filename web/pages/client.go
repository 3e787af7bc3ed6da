package pages

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/platform/api"
)

// scoringCall is a shell command that scores one record through an alias. Its values are left to fill in.
func scoringCall(v *visit, name, alias, id string, inputs []model.Input) string {
	record := map[string]any{}
	if id != "" {
		record[id] = nil
	}
	for _, input := range inputs {
		record[input.Name] = nil
	}
	body, _ := json.Marshal(map[string]any{"records": []any{record}}) // strings and nulls
	return fmt.Sprintf(`curl -H "Authorization: Bearer $BALLAST_TOKEN" -H 'Content-Type: application/json' %s/score -d '%s'`,
		v.origin()+api.Prefix+at("models", name, "aliases", alias), strings.ReplaceAll(string(body), "'", `\u0027`))
}
