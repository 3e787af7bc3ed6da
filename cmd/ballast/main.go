// Command ballast retrains credit-risk models, from files or as a service.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/app"
)

type commands struct {
	Demo    demoCmd    `cmd:"" help:"Start everything on a generated loan book, and retrain for three months."`
	Up      upCmd      `cmd:"" help:"Start the API, a runner and a private Postgres."`
	Backup  backupCmd  `cmd:"" help:"Back up the database of a running ballast up."`
	Sample  sampleCmd  `cmd:"" help:"Write generated data and its spec, to try run on."`
	Inspect inspectCmd `cmd:"" help:"Show how a data file is read."`
	Init    initCmd    `cmd:"" help:"Print a commented spec for a data file."`
	Run     runCmd     `cmd:"" help:"Fit, validate and select a model from a spec and a file."`
	Score   scoreCmd   `cmd:"" help:"Score a file with a model, as CSV on standard output."`
	Export  exportCmd  `cmd:"" help:"Write a model as SQL, PMML or a scorecard table."`
	Import  importCmd  `cmd:"" help:"Print the model.json of an existing points table."`
	Version versionCmd `cmd:"" help:"Print the release, the build, the engine revision and the stored formats."`

	Upload   uploadCmd   `cmd:"" group:"On a server" help:"Upload a file as a dataset's next version."`
	Revert   revertCmd   `cmd:"" group:"On a server" help:"Go back to an earlier version of a dataset, as a new version."`
	Apply    applyCmd    `cmd:"" group:"On a server" help:"Save a spec as an experiment."`
	Spec     specCmd     `cmd:"" group:"On a server" help:"Print an experiment's spec, as the server has it."`
	Start    startCmd    `cmd:"" group:"On a server" help:"Start a run of an experiment, and wait for it."`
	Wait     waitCmd     `cmd:"" group:"On a server" help:"Wait for a run to end."`
	Review   reviewCmd   `cmd:"" group:"On a server" help:"Show a version's gates, or approve, reject or revoke it."`
	Promote  promoteCmd  `cmd:"" group:"On a server" help:"Point an alias at an approved version."`
	Rollback rollbackCmd `cmd:"" group:"On a server" help:"Return an alias to its last earlier version that is still approved."`
	Fetch    fetchCmd    `cmd:"" group:"On a server" help:"Fetch a model, as model.json, SQL, PMML or a scorecard."`

	Inventory inventoryCmd `cmd:"" group:"On a server" help:"Show or set the models' owners, purposes, tiers and limits of use."`
	Findings  findingsCmd  `cmd:"" group:"On a server" help:"List a model's findings."`
	Raise     raiseCmd     `cmd:"" group:"On a server" help:"Raise a finding on a model."`
	Close     closeCmd     `cmd:"" group:"On a server" help:"Close a finding."`

	Alerts      alertsCmd      `cmd:"" group:"On a server" help:"List the alerts on served models, the most harmful first."`
	Acknowledge acknowledgeCmd `cmd:"" group:"On a server" help:"Record that you have seen to an alert."`
	TrackRecord trackRecordCmd `cmd:"" group:"On a server" help:"Show what a model served in each month, and how it did."`

	Log           logCmd           `cmd:"" group:"On a server" help:"Show or set an alias's decision log and its shadow."`
	Decisions     decisionsCmd     `cmd:"" group:"On a server" help:"Show the logged decisions on an applicant."`
	Performance   performanceCmd   `cmd:"" group:"On a server" help:"Judge logged decisions and shadows on their outcomes."`
	Erase         eraseCmd         `cmd:"" group:"On a server" help:"Erase people from every dataset version, prediction and decision."`
	DeleteDataset deleteDatasetCmd `cmd:"" group:"On a server" help:"Delete the rows of every version of a dataset."`

	AddUser addUserCmd `cmd:"" group:"Running a server" help:"Add a user and print their token, as an admin."`
	SSO     ssoCmd     `cmd:"" name:"sso" group:"Running a server" help:"Set up single sign-on, as the operator."`
	Mail    mailCmd    `cmd:"" group:"Running a server" help:"Set up mail, as an admin."`
}

// Exit codes, as shells use them.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() { os.Exit(execute(os.Args[1:])) }

func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks the command to stop, and a second one ends it at once.
	context.AfterFunc(ctx, stop)

	app.KeepWithinUlimit()

	parser := kong.Must(&commands{},
		kong.Name("ballast"),
		kong.Description("Retrain, validate, approve and serve credit-risk models."),
		kong.Vars{"formats": formats.Names()},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	if len(args) == 0 || args[0] == "help" {
		args = slices.Concat(args[min(1, len(args)):], []string{"--help"})
	}
	command, err := parser.Parse(args)
	if err != nil {
		help := "ballast"
		if mistake, ok := errors.AsType[*kong.ParseError](err); ok && mistake.Context.Selected() != nil {
			help += " " + commandName(mistake.Context.Selected())
		}
		fmt.Fprintf(os.Stderr, "ballast: %v (see %s --help)\n", err, help)
		return exitUsage
	}
	switch err := command.Run(); {
	case err == nil:
		return 0
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "ballast: interrupted")
		return exitInterrupted
	default:
		fmt.Fprintln(os.Stderr, "ballast:", printable(withFlags(err, command.Flags())))
		return exitFailed
	}
}

// commandName is what follows ballast on the command line, such as "sso on".
func commandName(command *kong.Node) string {
	if command.Parent.Type == kong.CommandNode {
		return command.Parent.Name + " " + command.Name
	}
	return command.Name
}

// withFlags words an error with the command's flags for the settings that it refers to.
// A spec's settings are its keys, and stay so.
func withFlags(err error, flags []*kong.Flag) string {
	if code, _ := usererr.CodeAndField(err); code == usererr.InvalidSpec {
		return err.Error()
	}
	return usererr.NameSettings(err.Error(), func(s usererr.Setting) string {
		name := strings.ReplaceAll(s.Name, "_", "-")
		at := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == name })
		switch {
		case at < 0:
			return ""
		case s.Value == "" || flags[at].IsBool():
			return "--" + name
		}
		return "--" + name + " " + s.Value
	})
}
