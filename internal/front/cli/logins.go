package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/app"
	"apimemcp/internal/signin"
	"apimemcp/internal/signin/connections"
	"apimemcp/runtime/command"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
)

// secretCommand completes a command that lists its kind of secret when it has no argument,
// deletes one with --forget, and otherwise does keep.
func secretCommand(
	declared cli.Command, most int, keep func(*cli.Context, *app.App) error, forget func(*cli.Context, *app.App, string) error,
	tabulate func(signin.LoginList) (any, table),
) *cli.Command {
	declared.Flags = append(declared.Flags, switchFlag("forget", "delete it"), switchFlag("json", "print the list as JSON"))
	declared.Action = action(0, most, func(c *cli.Context, a *app.App) error {
		switch {
		case c.Bool("forget") && c.NArg() != 1:
			return command.Usage(c, "--forget takes one argument")
		case c.Bool("forget"):
			return forget(c, a, c.Args().First())
		case c.Args().Present():
			return keep(c, a)
		}
		list := a.SignIn.ListLogins()
		command.PrintWarnings(c, list.Problems)
		items, rows := tabulate(list)
		if c.Bool("json") {
			return command.PrintJSON(c.App.Writer, items)
		}
		if len(rows) == 1 {
			fmt.Fprintf(c.App.ErrWriter, "None found in %s. See `%s --help`.\n", a.Workspace.Root(), c.Command.HelpName)
			return nil
		}
		return rows.print(c.App.Writer)
	})
	return &declared
}

func cookiesCommand() *cli.Command {
	return secretCommand(cli.Command{
		Name: "cookies", Usage: "save a template's cookies, or list those that are saved", ArgsUsage: "[<id> [FILE]]", BashComplete: completeIDs,
		Description: "FILE, or else stdin, holds a Cookie header, a Netscape cookies.txt or a Playwright storage state. `run --saved-cookies` uses them.",
		Flags:       []cli.Flag{&cli.StringFlag{Name: "domain", Usage: "the only `HOST` that gets them, with its subdomains", DefaultText: "the template's"}},
	}, 2, saveCookies, func(_ *cli.Context, a *app.App, id string) error { return a.SignIn.ForgetCookies(id) }, func(list signin.LoginList) (any, table) {
		rows := table{{"TEMPLATE", "SITE", "COOKIES", "SAVED"}}
		for _, saved := range list.Cookies {
			rows.add(saved.TemplateID, saved.Domain, saved.Count, saved.UpdatedAt)
		}
		return list.Cookies, rows
	})
}

func saveCookies(c *cli.Context, a *app.App) (err error) {
	var text string
	switch path := c.Args().Get(1); {
	case strings.Contains(path, "=") && !exists(path):
		return command.Usage(c, "Give the cookies in a file or on stdin, where your shell's history does not keep them")
	case path == "" && isTerminal(c):
		text, err = newPrompter(c).secret("Cookie header")
	default:
		text, err = readText(c, cmp.Or(path, "-"))
	}
	if err != nil {
		return err
	}
	saved, err := a.SignIn.SaveCookies(c.Args().First(), c.String("domain"), text)
	if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "Sealed in %s: %d for %s. Use them with `apimemcp run %s --saved-cookies`.\n", a.Workspace.Root(), saved.Count, saved.Domain,
			saved.TemplateID)
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func connectCommand() *cli.Command {
	return secretCommand(cli.Command{
		Name: "connect", Usage: "sign in to a site in a window, or list the connections", ArgsUsage: "[<id> [login-url]]",
		Description: "Sign in, then press Enter. `run --connection <id>` is then signed in, headless. Without a URL it renews the connection.",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "domain", Usage: "the `HOST` that it is for, with its subdomains", DefaultText: "the login URL's"},
			switchFlag("auto-start", "reopen the window when a server starts"),
			switchFlag("confirm", "only confirm the sign-in, in a window that any process opened"),
		},
	}, 2, connect, func(c *cli.Context, a *app.App, id string) error { return a.SignIn.ForgetConnection(c.Context, id) },
		func(list signin.LoginList) (any, table) {
			rows := table{{"ID", "SITE", "STATUS", "CONFIRMED"}}
			for _, entry := range list.Connections {
				rows.add(entry.ID, entry.Domain, entry.Status, entry.ConfirmedAt)
			}
			return list.Connections, rows
		})
}

func connect(c *cli.Context, a *app.App) error {
	settings := connections.Settings{ID: c.Args().First(), LoginURL: c.Args().Get(1), Domain: c.String("domain")}
	if c.IsSet("auto-start") {
		settings.AutoStart = new(c.Bool("auto-start"))
	}
	if !c.Bool("confirm") {
		if _, err := a.Connections.Connect(c.Context, settings); err != nil {
			return err
		}
		fmt.Fprintln(c.App.ErrWriter, "Sign in in the window. Then press Enter here, or close the window.")
		ctx, done := context.WithCancel(c.Context)
		defer done()
		go func() {
			// With no one at stdin, it is for the window or another process to end the wait.
			if _, err := bufio.NewReader(c.App.Reader).ReadString('\n'); err == nil {
				done()
			}
		}()
		if a.Connections.WaitWhileOpen(ctx, settings.ID); c.Err() != nil {
			return fault.New(fault.Cancelled, "Nothing was confirmed.")
		}
	}
	entry, warning, err := a.Connections.Confirm(c.Context, settings.ID)
	if warning != "" {
		command.PrintWarnings(c, []string{warning})
	} else if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "Sealed the sign-in to %s in %s. Use it with `apimemcp run <template> --connection %s`.\n", entry.Domain,
			a.Workspace.Root(), entry.ID)
	}
	return err
}

func loginCommand() *cli.Command {
	return secretCommand(cli.Command{
		Name: "login", Usage: "save the login that steps type into a site, or list the logins", ArgsUsage: "[origin]",
		Description: "It asks for the username, the email, the password and the TOTP seed, or reads them from stdin, one a line. An empty one keeps what is saved.",
		Flags: []cli.Flag{
			switchFlag("link", "print a one-use link to a form on this machine instead of asking here"),
			&cli.StringFlag{Name: "token", Usage: "ask instead for the token that requests send as {vault:`NAME`}"},
		},
	}, 1, saveLogin, func(_ *cli.Context, a *app.App, origin string) error { return a.SignIn.ForgetLogin(origin) }, func(list signin.LoginList) (any, table) {
		rows := table{{"ORIGIN", "USER", "PASSWORD", "TOTP", "TOKENS", "SAVED"}}
		for _, login := range list.Logins {
			rows.add(login.Origin, cmp.Or(login.Username, login.Email), login.HasPassword, login.HasTOTP, strings.Join(login.Tokens, ","), login.UpdatedAt)
		}
		return list.Logins, rows
	})
}

func saveLogin(c *cli.Context, a *app.App) error {
	origin, err := logins.ParseOrigin(c.Args().First())
	if err != nil {
		return err
	}
	switch {
	case c.IsSet("token"):
		err = askForToken(c, a, origin, c.String("token"))
	case c.Bool("link"):
		err = askByLink(c, a, origin)
	default:
		err = askHere(c, a, origin)
	}
	if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "Sealed the login for %s in %s.\n", origin, a.Workspace.Root())
	}
	return err
}

func askForToken(c *cli.Context, a *app.App, origin, name string) error {
	token, err := newPrompter(c).secret("Token")
	if err != nil {
		return err
	}
	return a.SignIn.SaveLogin(logins.Login{Origin: origin, Tokens: map[string]string{name: strings.TrimSpace(token)}})
}

func askByLink(c *cli.Context, a *app.App, origin string) error {
	link, err := a.SignIn.RequestLogin(c.Context, origin)
	if err != nil {
		return err
	}
	fmt.Fprintln(c.App.ErrWriter, "Open this link on this machine within ten minutes:")
	fmt.Fprintln(c.App.Writer, link.URL)
	if !link.Wait() {
		return fault.New(fault.Cancelled, "The link was not used, so nothing was saved.")
	}
	return nil
}

func askHere(c *cli.Context, a *app.App, origin string) (err error) {
	login, ask := logins.Login{Origin: origin}, newPrompter(c)
	for _, question := range []struct {
		label  string
		read   func(string) (string, error)
		answer *string
	}{
		{"Username", ask.plain, &login.Username},
		{"Email, if the site asks for both", ask.plain, &login.Email},
		{"Password", ask.secret, &login.Password},
		{"TOTP seed, if the site asks for codes", ask.secret, &login.TOTP},
	} {
		if *question.answer, err = question.read(question.label); err != nil {
			return err
		}
	}
	return a.SignIn.SaveLogin(login)
}
