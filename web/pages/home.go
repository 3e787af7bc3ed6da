package pages

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/registry"
)

// shownOnHome is the most runs, past or to come, that the home page lists.
const shownOnHome = 8

// task is something that waits for a person.
type task struct {
	state, title, text string
	next               link
	mine               bool // the visitor can see to it
}

type homeView struct {
	needsPassword bool
	tasks         []task
	upcoming      []experiments.Experiment
	recent        []experiments.Run
}

func (s *site) home(v *visit) error {
	if !v.by.Can(access.Read) {
		return v.redirect("/reference")
	}
	account, accountErr := s.Auth.User(v.ctx, v.by, v.by.Name)
	upcoming, upcomingErr := s.Experiments.Upcoming(v.ctx, v.by, shownOnHome)
	recent, recentErr := s.Experiments.Runs(v.ctx, v.by, "", "", page.Request{Limit: shownOnHome})
	tasks, err := s.tasks(v)
	if err := cmp.Or(err, accountErr, upcomingErr, recentErr); err != nil {
		return err
	}
	return v.show(homePage(v, homeView{!account.HasPassword, tasks, upcoming, recent.Items}))
}

// tasks lists first what could stop or spoil lending.
func (s *site) tasks(v *visit) (all []task, err error) {
	expiring, expiringErr := s.Registry.Expiring(v.ctx, v.by)
	for _, version := range expiring {
		all = append(all, expiryTask(v.by, version))
	}
	alerts, alertsErr := s.Monitoring.Alerts(v.ctx, v.by, monitoring.Filter{Ongoing: true, Unacknowledged: true}, everything)
	all = append(all, alertTasks(v.by, alerts.Items)...)
	unreadable, secretsErr := s.Secrets.Unreadable(v.ctx, v.by)
	for _, secret := range unreadable {
		all = append(all, secretTask(v.by, secret))
	}
	failing, failingErr := s.Experiments.Failing(v.ctx, v.by)
	for _, r := range failing {
		all = append(all, task{r.State, "The last run of " + r.Experiment + " failed", sentence(blankIfNil(r.Error)), link{"Open", at("runs", r.ID)}, v.by.Can(access.Develop)})
	}
	awaiting, awaitingErr := s.Registry.Awaiting(v.ctx, v.by)
	// A model's newest pending version is the one to decide on; its page lists the rest.
	seen := map[string]bool{}
	for _, version := range awaiting {
		if !seen[version.Name] {
			seen[version.Name], all = true, append(all, reviewTask(v.by, version))
		}
	}
	return all, cmp.Or(expiringErr, alertsErr, secretsErr, failingErr, awaitingErr)
}

// alertTasks makes one task of a model's alerts, since one cause often raises many.
func alertTasks(by access.User, alerts []monitoring.Alert) (all []task) {
	byModel := map[string][]monitoring.Alert{}
	for _, a := range alerts {
		byModel[a.Model] = append(byModel[a.Model], a)
	}
	for _, name := range sortedKeys(byModel) {
		own := byModel[name]
		worst := own[max(0, slices.IndexFunc(own, func(a monitoring.Alert) bool { return a.Level == string(monitoring.Red) }))]
		title := words.Count(len(own), "alert") + " on " + name
		all = append(all, task{worst.Level, title, worst.Message, link{"Open", at("models", name, "monitoring")}, by.Can(access.Promote)})
	}
	return all
}

func secretTask(by access.User, secret secrets.Unreadable) task {
	next := link{"API reference", "/reference"} // connections have no form
	if strings.HasPrefix(string(secret.Name), string(secrets.OfWebhook(""))) && by.Can(access.Administer) {
		next = link{"Enter it", "/webhooks"}
	}
	return task{"failed", "The URL of " + string(secret.Name) + " must be entered again", sentence(secret.Detail), next, by.Can(access.Administer)}
}

func expiryTask(by access.User, v registry.Version) task {
	t := task{"expiring", fmt.Sprintf("The approval of %s, version %d, ends %s", v.Name, v.Version, relative(*v.ExpiresAt)),
		"From " + words.Moment(*v.ExpiresAt) + " clients cannot score with it. Renew it, or move its aliases.", link{"Open", versionPath(v)}, by.Can(access.Promote)}
	if v.State == registry.Expired {
		t.state, t.title = v.State, fmt.Sprintf("The approval of %s, version %d, has ended", v.Name, v.Version)
		t.text, t.next.to = "Clients cannot score until its aliases are moved.", at("models", v.Name, "aliases")
	}
	return t
}

func reviewTask(by access.User, v registry.Version) task {
	text := gateCount(v)
	if name, _ := quality(v.Evidence.Holdout); name != "" {
		text += " · Holdout " + qualityText(v.Evidence.Holdout)
	}
	if c := v.Evidence.Champion; c != nil && c.Test != nil {
		text += " · " + standing(c)
	}
	mine := v.MayReview(by, registry.Approve) == nil
	return task{v.State, fmt.Sprintf("%s, version %d, awaits review", v.Name, v.Version), text, link{either(mine, "Review", "Open"), versionPath(v)}, mine}
}
