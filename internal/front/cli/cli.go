// Package cli is the command-line front end.
package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/access"
	"apimemcp/internal/app"
	"apimemcp/internal/install/release"
	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
)

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	return command.Run(newApp(), args)
}

func newApp() *cli.App {
	return &cli.App{
		Name:                 "apimemcp",
		HelpName:             "apimemcp",
		Usage:                "compile websites into APIs",
		Description:          "With no command it serves MCP on stdio, and HTTP. Flags work before or after arguments.",
		Version:              release.Version(),
		EnableBashCompletion: true,
		Flags: append([]cli.Flag{
			command.WorkspaceFlag(),
			command.BrowserFlag(),
			registryFlag(),
			&cli.StringFlag{
				Name: "database-url", EnvVars: []string{"APIMEMCP_DATABASE_URL"}, Usage: "`URL` of a PostgreSQL database for history, schedules and the queue",
				DefaultText: "SQLite in the workspace",
			},
			&cli.StringFlag{
				Name: "toolsets", EnvVars: []string{"APIMEMCP_TOOLSETS"}, Value: "default",
				Usage: "`LIST` of the MCP toolsets to serve; \"default,templates\" adds a tool for each template",
			},
			&cli.IntFlag{
				Name: "audit-every", EnvVars: []string{"APIMEMCP_AUDIT_EVERY"}, Value: 100,
				Usage: "a server checks every `N`th static answer of an auto template in Chromium; 0 for none",
			},
			&cli.BoolFlag{Name: "debug", EnvVars: []string{"APIMEMCP_DEBUG"}, Usage: "log to stderr, with the console output of scripts", DisableDefaultText: true},
		}, httpFlags()...),
		Commands: slices.Concat(
			group("Make templates", inspectCommand(), registerCommand(), addCommand(), fromCommand(), extensionCommand(), optimizeCommand()),
			group("Manage templates", listCommand(), showCommand(), checkCommand(), rescanCommand(), removeCommand(), buildCommand(), exportCommand(),
				genUsageCommand(), openAPICommand()),
			group("Read", fetchCommand(), mapCommand(), screenshotCommand(), downloadCommand()),
			group("Run", runCommand(), crawlCommand(), runsCommand(), statsCommand(), scheduleCommand(), notifyCommand(), serveCommand(), workerCommand()),
			group("Set up", initCommand(), setupCommand(), doctorCommand(), skillCommand(), completionCommand()),
			group("Sign in", connectCommand(), cookiesCommand(), loginCommand()),
		),
		Action: command.WithoutArguments(serveMCP),
	}
}

// group lists commands under a heading of the help.
func group(heading string, commands ...*cli.Command) []*cli.Command {
	for _, member := range commands {
		member.Category = heading
	}
	return commands
}

// open returns the App of the workspace that the flags name.
func open(c *cli.Context, resident bool) (*app.App, error) {
	root, err := home.Locate(c.String("workspace"))
	if err != nil {
		return nil, err
	}
	config := access.Config{
		Workspace: root, Browser: c.String("browser"), Resident: resident, Debug: c.Bool("debug"), AuditEvery: c.Int("audit-every"), Log: io.Discard,
		Registry: c.String(registryURLFlag), DatabaseURL: c.String("database-url"),
	}
	if resident {
		command.DetachStderr(c)
	}
	if resident || config.Debug {
		config.Log = c.App.ErrWriter
	}
	return app.New(config), nil
}

// many is the upper bound for a command that takes any number of arguments.
const many = 1 << 30

// action checks the number of arguments and opens the workspace.
func action(least, most int, do func(*cli.Context, *app.App) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := checkArguments(c, least, most); err != nil {
			return err
		}
		a, err := open(c, false)
		if err != nil {
			return err
		}
		defer a.Flush()
		err = do(c, a)
		if fault.CodeOf(err) == fault.NoTemplate {
			// The usual cause is a shell in another folder.
			printNotes(c, []string{"The workspace is " + a.Workspace.Root()})
		}
		if unrecorded := a.Jobs.FinishHistory(); unrecorded != nil {
			command.PrintWarnings(c, []string{"Not recorded in the history: " + unrecorded.Error()})
		}
		return err
	}
}

func checkArguments(c *cli.Context, least, most int) error {
	if c.NArg() < least || c.NArg() > most {
		var cure string
		switch surplus := c.Args().Get(most); {
		case strings.HasSuffix(surplus, ".js") && command.HasFlag(c, "script"):
			cure = ". For the script, write --script " + surplus
		case strings.Contains(surplus, "://") && command.HasFlag(c, "sample"):
			cure = ". Put --sample in front of each sample's URL"
		}
		return command.Usage(c, "Wrong number of arguments: the form is `%s`%s", strings.TrimSpace(c.Command.HelpName+" "+c.Command.ArgsUsage), cure)
	}
	if c.Command.ArgsUsage == "<url>" && most == 1 {
		return command.CheckURLs(c, c.Args().Slice())
	}
	return nil
}

func switchFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}
