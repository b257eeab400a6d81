package cli

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"apimemcp/runtime/fault"
)

// prompter asks questions on a terminal. Any other stdin has the answers, one a line.
type prompter struct {
	plain, secret func(label string) (string, error)
}

func isTerminal(c *cli.Context) bool {
	file, ok := c.App.Reader.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newPrompter(c *cli.Context) prompter {
	if !isTerminal(c) {
		var rest string
		read := sync.OnceValue(func() (err error) {
			rest, err = readText(c, "-")
			return err
		})
		next := func(string) (line string, err error) {
			err = read()
			line, rest, _ = strings.Cut(rest, "\n")
			return strings.TrimSuffix(line, "\r"), err
		}
		return prompter{next, next}
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.App.Reader, c.App.ErrWriter}, "")
	// In raw mode Ctrl-C is a key, so the terminal is restored after that too.
	raw := func(read func(prompt string) (string, error)) func(string) (string, error) {
		return func(label string) (string, error) {
			stdin := int(c.App.Reader.(*os.File).Fd())
			state, err := term.MakeRaw(stdin)
			if err != nil {
				return "", err
			}
			line, err := read(label + ": ")
			if errors.Is(err, io.EOF) {
				err = fault.New(fault.Cancelled, "Nothing was saved.")
			}
			return line, errors.Join(err, term.Restore(stdin, state))
		}
	}
	return prompter{secret: raw(terminal.ReadPassword), plain: raw(func(prompt string) (string, error) {
		terminal.SetPrompt(prompt)
		return terminal.ReadLine()
	})}
}
