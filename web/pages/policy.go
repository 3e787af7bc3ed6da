package pages

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// setting is one value of a policy, under the key that the API and its refusals use.
type setting struct {
	key, label, hint string
	value            any // a pointer into the policy
}

type settingGroup struct {
	prefix       string // of its keys in the API, as in gates.min_auc
	title, about string
	settings     []setting
}

// settingsOf lays a policy out as a form.
func settingsOf(p *registry.Policy) []settingGroup {
	g, m := &p.Gates, &p.Monitoring
	return []settingGroup{
		{"gates.", "Gates", "Approving over a failed gate needs a written reason.", []setting{
			{"min_auc", "Least AUC", "On the holdout.", &g.MinAUC},
			{"min_r2", "Least R2", "On the holdout; numeric outcomes.", &g.MinR2},
			{"min_window_auc", "Least AUC in a window", "A thin window must be significantly under it to fail.", &g.MinWindowAUC},
			{"max_psi", "Most PSI", "Of the score, from development to the holdout.", &g.MaxPSI},
			{"max_ratio", "Most observed over expected", "Or its reciprocal; on the holdout and in the backtest.", &g.MaxRatio},
			{"max_slope", "Most calibration slope", "Or its reciprocal.", &g.MaxSlope},
			{"max_bias", "Most mean residual", "As a share of the RMSE; numeric outcomes.", &g.MaxBias},
			{"max_reweighting", "Most reweighting", "How many times a stated bad rate may make a good count.", &g.MaxReweighting},
			{"max_variables", "Most variables", "0 sets no limit.", &g.MaxVariables},
			{"min_jaccard", "Least stability", "The folds' mean Jaccard index.", &g.MinJaccard},
			{"min_approval_ratio", "Least approval ratio", "Of an audit group to the most favoured; 0 asks nothing.", &g.MinApprovalRatio},
			{"champion", "Against the champion", "What a paired test must show.", &g.Champion},
			{"champion_margin", "Margin against the champion", "A difference counts only beyond this AUC, or share of squared error.", &g.ChampionMargin},
			{"max_approval_shift", "Most shift in approvals", "From the champion's share, at a fixed cut-off.", &g.MaxApprovalShift},
			{"signs", "Signs", "One to a line: a variable, a colon, and positive or negative.", &g.Signs},
			{"keep_signs", "Keep the champion's signs", "No variable may change direction.", &g.KeepSigns},
			{"allow_leaks", "Allow suspected leaks", "A leak notice then fails no gate.", &g.AllowLeaks},
			{"allow_protected", "Protected attributes allowed", "One exact name to a line.", &g.AllowProtected},
			{"forbidden", "Forbidden variables", "One to a line: a name, or a pattern such as zip*.", &g.Forbidden},
		}},
		{"", "Approval", "", []setting{
			{"approvals", "Approvals", "How many validators must agree.", &p.Approvals},
			{"expires_after_days", "Expires after days", "0 is never. Expiry stops scoring.", &p.ExpiresAfterDays},
			{"warn_days", "Days of warning", "Before an expiry.", &p.WarnDays},
		}},
		{"routine.", "Routine retrains", "A scheduled run is routine if nothing unusual happened to its data, its settings, its model or the champion.", []setting{
			{"approve", "Approve without a review", "", &p.Routine.Approve},
			{"alias", "And move this alias", "Blank moves none.", &p.Routine.Alias},
		}},
		{"monitoring.", "Monitoring", "A version keeps the thresholds that it was approved under.", []setting{
			{"psi_amber", "Amber PSI", "For inputs too.", &m.PSIAmber},
			{"psi_red", "Red PSI", "", &m.PSIRed},
			{"auc_drop", "Red fall in AUC", "Since approval.", &m.AUCDrop},
			{"calibration_ratio", "Red observed over expected", "Or its reciprocal.", &m.CalibrationRatio},
			{"error_rise", "Red rise in RMSE", "As a share; numeric outcomes.", &m.ErrorRise},
			{"bias", "Red mean residual", "As a share of the RMSE; numeric outcomes.", &m.Bias},
		}},
	}
}

// String writes the value as its field shows it.
func (s setting) String() string {
	switch value := s.value.(type) {
	case *float64:
		return strconv.FormatFloat(*value, 'f', -1, 64)
	case *int:
		return strconv.Itoa(*value)
	case *bool:
		return either(*value, "yes", "no")
	case *[]string:
		return strings.Join(*value, "\n")
	case *map[string]string:
		var lines []string
		for _, name := range sortedKeys(*value) {
			lines = append(lines, name+": "+(*value)[name])
		}
		return strings.Join(lines, "\n")
	}
	return *s.value.(*string)
}

var championRules = []option{
	{value: gates.NotWorse, text: "Not worse"}, {value: gates.Better, text: "Better"}, {value: gates.Any, text: "Anything"},
}

func (s setting) field() field {
	f := field{name: s.key, label: s.label, hint: s.hint, initial: s.String(), attributes: map[string]any{"title": s.key}}
	switch s.value.(type) {
	case *float64, *int:
		f.kind, f.required, f.attributes["step"] = "number", true, "any"
	case *bool:
		f.options = []option{{value: "no", text: "No"}, {value: "yes", text: "Yes"}}
	case *map[string]string, *[]string:
		f.kind = "textarea"
	}
	if s.key == "champion" {
		f.options = championRules
	}
	return f
}

func policyFields(p registry.Policy) (fields []field) {
	for _, group := range settingsOf(&p) {
		for _, s := range group.settings {
			fields = append(fields, s.field())
		}
	}
	return fields
}

// read takes the value from its field.
func (s setting) read(v *visit) (err error) {
	switch text := v.field(s.key); value := s.value.(type) {
	case *float64:
		*value, err = strconv.ParseFloat(text, 64)
	case *int:
		*value, err = strconv.Atoi(text)
	case *bool:
		*value = text == "yes"
	case *string:
		*value = text
	case *[]string:
		*value = v.lines(s.key)
	case *map[string]string:
		*value = map[string]string{}
		for _, line := range v.lines(s.key) {
			colon := strings.LastIndexByte(line, ':')
			if colon < 0 {
				return refusal.Setting(s.key, "“%s”: the line %q needs a colon, as in dti: positive", s.label, line)
			}
			(*value)[strings.TrimSpace(line[:colon])] = strings.TrimSpace(line[colon+1:])
		}
	}
	if err != nil {
		return refusal.Setting(s.key, "“%s” cannot be %q: give a number like the one that it had", s.label, v.field(s.key))
	}
	return nil
}

// changes says what an edit of a policy altered.
func changes(before, after registry.Policy) (all []string) {
	old := settingsOf(&before)
	for i, group := range settingsOf(&after) {
		for j, s := range group.settings {
			if was := old[i].settings[j].String(); was != s.String() {
				all = append(all, fmt.Sprintf("%s: %s → %s", s.label, orDash(was), orDash(s.String())))
			}
		}
	}
	return all
}

func (s *site) policy(v *visit) error {
	p, err := s.Registry.Policy(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	history, extended, err := withNext(v.page(10), func(r page.Request) (page.Of[registry.Policy], error) {
		return s.Registry.Policies(v.ctx, v.by, v.name(), r)
	})
	if err != nil {
		return err
	}
	return v.show(policyPage(v, p, history, extended))
}

func (s *site) setPolicy(v *visit) error {
	p, err := s.Registry.Policy(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	if err := v.checkAgainst(policyFields(p)...); err != nil {
		return err
	}
	for _, group := range settingsOf(&p) {
		for _, setting := range group.settings {
			if err := setting.read(v); err != nil {
				return err
			}
		}
	}
	return s.savePolicy(v, p)
}

// agree gives the policy the rules of a proposal.
func (s *site) agree(v *visit) error {
	p, err := s.Registry.Policy(v.ctx, v.by, v.name())
	if err != nil {
		return err
	}
	i := slices.IndexFunc(p.Proposals, func(proposal registry.Proposal) bool { return proposal.ID == int64(v.number("id")) })
	if i < 0 {
		return refusal.Conflict.Errorf("that proposal no longer stands: read the policy again")
	}
	p.Rules = p.Proposals[i].Rules
	return s.savePolicy(v, p)
}

func (s *site) savePolicy(v *visit, p registry.Policy) (err error) {
	if p, err = s.Registry.SetPolicy(v.ctx, v.by, v.name(), p); err != nil {
		return err
	}
	path := at("models", v.name(), "policy")
	if p.Waiting {
		return v.done(path, "That would loosen the policy, so it waits for other validators to agree. Revision %d stays in force.", p.Revision)
	}
	return v.done(path, "Revision %d of the policy is in force.", p.Revision)
}
