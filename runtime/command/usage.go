package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/fault"
)

// Usage is the error for a command line that makes no sense.
func Usage(c *cli.Context, format string, args ...any) error {
	return fault.New(fault.InvalidInput, "%s. See `%s --help`.", fmt.Sprintf(format, args...), c.Command.HelpName)
}

func setUsageErrors(commands []*cli.Command) {
	for _, command := range commands {
		// "help" and "h" are ids like any other.
		command.OnUsageError, command.HideHelpCommand = usageError, true
		if len(command.Subcommands) > 0 {
			command.Action = WithoutArguments(command.Action)
		}
		setUsageErrors(command.Subcommands)
	}
}

// WithoutArguments is the action of a command that has commands: an argument can only be a misspelt one.
// With no action it shows the help.
func WithoutArguments(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		switch {
		case c.Args().Present():
			return unknownCommand(c)
		case action == nil:
			return cli.ShowSubcommandHelp(c)
		}
		return action(c)
	}
}

func unknownCommand(c *cli.Context) error {
	const mostListed = 5
	var names []string
	for _, command := range c.Command.VisibleCommands() {
		names = append(names, command.Name)
	}
	given := c.Args().First()
	synonym := map[string]string{"delete": "remove", "rm": "remove", "ls": "list", "dashboard": "serve"}[given]
	choices := cmp.Or(fault.Nearest(cmp.Or(synonym, given), names), nearestFlag(c, given))
	if len(names) <= mostListed {
		choices = cmp.Or(choices, "one of "+strings.Join(names, ", "))
	}
	return Usage(c, "There is no command %.100q%s", given, try(choices))
}

func usageError(c *cli.Context, err error, _ bool) error {
	// Package flag has no type for this error.
	if name, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); ok {
		dashes := strings.Repeat("-", min(len(name), 2))
		return Usage(c, "There is no flag %s%.100s%s", dashes, name, try(meantFlag(c, name)))
	}
	return Usage(c, "%v", err)
}

func meantFlag(c *cli.Context, name string) string {
	switch {
	case slices.Contains([]string{"json", "jsonl", "csv", "table"}, name) && HasFlag(c, "inputs"):
		return "--format " + name
	case name == "url" && strings.Contains(c.Command.ArgsUsage, "url"):
		return "the URL with no flag"
	case nearestFlag(c, name) == "" && len(name) > 1 && HasFlag(c, "set"):
		return fmt.Sprintf("--set %.100s=VALUE if it is an input", name)
	}
	return nearestFlag(c, name)
}

func nearestFlag(c *cli.Context, name string) string {
	if nearest := fault.Nearest(name, flagNames(c)); nearest != "" {
		return "--" + nearest
	}
	return ""
}

// flagNames lists the long flags of a command and of those above it.
func flagNames(c *cli.Context) (names []string) {
	for _, level := range c.Lineage() {
		if level.Command == nil {
			continue
		}
		for _, flag := range level.Command.Flags {
			if all := flag.Names(); len(all) > 0 && len(all[0]) > 1 {
				names = append(names, all[0])
			}
		}
	}
	return names
}

func try(instead string) string {
	if instead == "" {
		return ""
	}
	return "; try " + instead
}
