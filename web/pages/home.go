package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/web/report"
)

// shownOnHome is the most runs, past or to come, that the home page lists.
const shownOnHome = 8

// task is something that waits for a person.
type task struct {
	state       templ.Component
	title, text string
	next        link
	mine        bool // the visitor can see to it
}

type homeView struct {
	tasks    []task
	upcoming []experiments.Experiment
	paused   []experiments.Experiment
	recent   []experiments.Run
}

func (s *site) home(v *visit) error {
	if !v.by.Can(access.Read) {
		return listOf(s.Registry.Endpoints, clientPage)(v)
	}
	upcoming, upcomingErr := s.Experiments.Upcoming(v.ctx, v.by, shownOnHome)
	recent, recentErr := s.Experiments.Runs(v.ctx, v.by, "", "", page.Request{Limit: shownOnHome})
	all, allErr := everyOne(v, s.Experiments.Experiments)
	paused := slices.DeleteFunc(all, func(e experiments.Experiment) bool { return !e.Paused })
	tasks, err := s.tasks(v)
	if err := cmp.Or(err, upcomingErr, recentErr, allErr); err != nil {
		return err
	}
	return v.show(homePage(v, homeView{tasks, upcoming, paused, recent.Items}))
}

// tasks lists first what could stop or spoil lending.
func (s *site) tasks(v *visit) (all []task, err error) {
	stopped, stoppedErr := s.Monitoring.Stopped(v.ctx, v.by)
	for _, alias := range stopped {
		all = append(all, stoppedTask(alias))
	}
	alerts, alertsErr := s.alertTasks(v)
	all = append(all, alerts...)
	expiring, expiringErr := s.Registry.Expiring(v.ctx, v.by)
	for _, version := range expiring {
		if version.State != registry.Expired {
			all = append(all, expiryTask(v.by, version))
		}
	}
	findings, findingsErr := s.Registry.PressingFindings(v.ctx, v.by)
	for _, f := range findings {
		all = append(all, findingTask(v.by, f))
	}
	unreadable, secretsErr := s.Secrets.Unreadable(v.ctx, v.by)
	for _, secret := range unreadable {
		all = append(all, secretTask(v.by, secret))
	}
	hooks, hooksErr := s.webhookTasks(v)
	all = append(all, hooks...)
	failing, failingErr := s.Experiments.Failing(v.ctx, v.by)
	for _, r := range failing {
		all = append(all, task{report.Badge(r.State), "The last run of " + r.Experiment + " failed", sentence(blankIfNil(r.Error)), link{"Open", at("runs", r.ID)}, v.by.Can(access.Develop)})
	}
	awaiting, awaitingErr := s.Registry.Awaiting(v.ctx, v.by)
	// A model's newest pending version is the one to decide on; its page lists the rest.
	seen := map[string]bool{}
	for _, version := range awaiting {
		if !seen[version.Name] {
			seen[version.Name] = true
			all = append(all, reviewTask(v.by, version))
		}
	}
	return all, cmp.Or(stoppedErr, expiringErr, alertsErr, findingsErr, secretsErr, hooksErr, failingErr, awaitingErr)
}

// stoppedTask is everyone's, so that it heads the page whatever the visitor's role.
func stoppedTask(a monitoring.Stopped) task {
	title := fmt.Sprintf("Clients cannot score with %s of %s", a.Alias, a.Model)
	text := fmt.Sprintf("Version %d has been %s since %s. Roll the alias back, or point it at an approved version.", a.Version, a.State, words.Moment(a.Since))
	return task{report.State(report.Standing{State: a.State}), title, text, link{"Open", at("models", a.Model, "aliases")}, true}
}

func (s *site) alertTasks(v *visit) (all []task, err error) {
	alerts, err := s.Monitoring.Waiting(v.ctx, v.by)
	for _, a := range alerts {
		mine, err := s.Monitoring.MayAcknowledge(v.ctx, v.by, a)
		if err != nil {
			return nil, err
		}
		title := fmt.Sprintf("An alert on %s, since %s", a.Model, a.Since)
		if !a.Ongoing {
			title = fmt.Sprintf("An alert on %s, which ended after %s", a.Model, a.Until)
		}
		all = append(all, task{report.Badge(string(a.Level)), title, a.Message, link{"Open", at("models", a.Model, "monitoring")}, mine})
	}
	return all, err
}

func (s *site) webhookTasks(v *visit) (all []task, err error) {
	if !v.by.Can(access.Administer) {
		return nil, nil
	}
	hooks, err := everyOne(v, s.Webhooks.Webhooks)
	for _, hook := range hooks {
		if hook.Health == webhooks.Failing || hook.Health == webhooks.Gone {
			text := fmt.Sprintf("%s has missed %s.", hook.Host, words.Count(hook.Undelivered, "event"))
			next := link{"Open", at("webhooks", hook.Name)}
			all = append(all, task{report.Badge(hook.Health), "The webhook " + hook.Name + " does not deliver", text, next, true})
		}
	}
	return all, err
}

func secretTask(by access.User, secret secrets.Unreadable) task {
	next := link{"API reference", "/reference"} // connections have no form
	if strings.HasPrefix(string(secret.Name), string(secrets.OfWebhook(""))) && by.Can(access.Administer) {
		next = link{"Enter it", "/webhooks"}
	}
	if secret.Name == secrets.OfMail && by.Can(access.Administer) {
		next = link{"Enter it", "/mail"}
	}
	if secret.Name == secrets.OfSignOn {
		return task{report.Badge("failed"), "The secret of single sign-on must be entered again", sentence(secret.Detail), link{"Audit log", "/audit?q=sso"}, false}
	}
	return task{report.Badge("failed"), "The URL of " + string(secret.Name) + " must be entered again", sentence(secret.Detail), next, by.Can(access.Administer)}
}

func expiryTask(by access.User, v registry.Version) task {
	return task{report.Badge("expiring"), fmt.Sprintf("The approval of %s, version %d, ends %s", v.Name, v.Version, relative(*v.ExpiresAt)),
		"From " + words.Moment(*v.ExpiresAt) + " clients cannot score with it. Renew it, or move its aliases.", link{"Open", versionPath(v)}, by.Can(access.Promote)}
}

func reviewTask(by access.User, v registry.Version) task {
	text := gateCount(v)
	for _, objection := range v.Objections {
		text += " · " + objection.Title
	}
	if name, _ := quality(v.Evidence.Holdout); name != "" {
		text += " · Holdout " + qualityText(v.Evidence.Holdout)
	}
	if c := v.Comparison(); c != nil && c.Test != nil {
		text += " · " + standing(c)
	}
	mine := v.MayReview(by, registry.Approve) == nil
	return task{versionState(v), fmt.Sprintf("%s, version %d, awaits review", v.Name, v.Version), text, link{either(mine, "Review", "Open"), versionPath(v)}, mine}
}
