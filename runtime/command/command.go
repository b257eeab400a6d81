// Package command holds what the apimemcp command and the generated runners share on a
// terminal: how arguments are read, how results are printed and how the process ends.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/fault"
)

// Run runs app with the process's arguments and returns the exit status.
func Run(app *cli.App, args []string) int {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()
	if app.ErrWriter == nil {
		app.ErrWriter = os.Stderr
	}
	defer func() {
		if log, ok := app.ErrWriter.(*serverLog); ok {
			log.flush()
		}
	}()
	app.DisableSliceFlagSeparator, app.Metadata = true, map[string]any{argsKey: args}
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = usageError
	setUsageErrors(app.Commands)

	ordered, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, ordered)
	}
	if err == nil {
		return 0
	}
	code := fault.CodeOf(err)
	switch {
	case errors.Is(err, ErrReported):
	case code == "":
		fmt.Fprintln(app.ErrWriter, "error:", Printable(err.Error()))
	default:
		fmt.Fprintf(app.ErrWriter, "%s: %s\n", code, Printable(err.Error()))
	}
	return code.ExitStatus()
}

// stopSignals cancel the work, which then completes its output and its history.
func stopSignals() []os.Signal {
	// Asking for SIGHUP would undo nohup.
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// ErrReported is wrapped by a failure that has been printed already.
var ErrReported = errors.New("already reported")

// flagsFirst moves each flag up behind the command that declares it, because urfave/cli
// stops reading flags at the first argument.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	if slices.Contains(args, "--generate-bash-completion") {
		return args, nil
	}
	type level struct {
		flags []cli.Flag
		words []string
	}
	levels := []level{{app.Flags, []string{args[0]}}}
	commands := app.Commands
	var arguments []string
	for i := 1; i < len(args); i++ {
		word := args[i]
		if word == "--" {
			arguments = append(arguments, args[i+1:]...)
			break
		}
		if word == "-" || !strings.HasPrefix(word, "-") {
			if at := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(word) }); at >= 0 && arguments == nil {
				levels = append(levels, level{commands[at].Flags, []string{word}})
				commands = commands[at].Subcommands
			} else {
				arguments = append(arguments, word)
			}
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		owner, words := &levels[len(levels)-1], []string{word}
		for depth := range slices.Backward(levels) {
			at := slices.IndexFunc(levels[depth].flags, func(flag cli.Flag) bool { return slices.Contains(flag.Names(), name) })
			if at < 0 {
				continue
			}
			owner = &levels[depth]
			if flag, ok := owner.flags[at].(cli.DocGenerationFlag); ok && flag.TakesValue() && !hasValue {
				if i++; i == len(args) {
					return nil, fault.New(fault.InvalidInput, "The flag %s needs a value.", word)
				}
				words = append(words, args[i])
			}
			break
		}
		owner.words = append(owner.words, words...)
	}
	var ordered []string
	for _, level := range levels {
		ordered = append(ordered, level.words...)
	}
	if slices.Contains(ordered, "--help") || slices.Contains(ordered, "-h") || arguments == nil {
		return ordered, nil
	}
	return slices.Concat(ordered, []string{"--"}, arguments), nil
}
