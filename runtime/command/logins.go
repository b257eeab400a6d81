package command

import (
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
)

// maxCookieFileBytes is far more than a whole browser's cookies.
const maxCookieFileBytes = 16 << 20

// WorkspaceFlag is for home.Locate.
func WorkspaceFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "workspace", EnvVars: []string{"APIMEMCP_WORKSPACE"}, Usage: "`FOLDER` that holds the templates and the saved logins",
		DefaultText: "the current folder if it is a workspace, else one in your data folder",
	}
}

// LoginFlags are those of PageFlags that sign a run in.
func LoginFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "cookie", EnvVars: []string{"APIMEMCP_COOKIE"}, Usage: "`COOKIES` for the site, as in a Cookie header"},
		&cli.StringFlag{Name: "cookie-file", Usage: "take the site's cookies from a Netscape cookies.txt or a Playwright storage state in `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "connection", EnvVars: []string{"APIMEMCP_CONNECTION"}, Usage: "sign in with the app connection of this `ID`"},
	}
}

func savedCookiesFlag() cli.Flag {
	return &cli.BoolFlag{Name: "saved-cookies", Usage: "use the template's saved cookies", DefaultText: "only a recording's own"}
}

// readLogin puts LoginFlags and --saved-cookies into a request.
func readLogin(c *cli.Context, request *engine.Request) error {
	request.Cookies, request.Connection = c.String("cookie"), c.String("connection")
	if isFile(request.Cookies) || (dataFile.MatchString(request.Cookies) && !strings.Contains(request.Cookies, "=")) {
		return Usage(c, "--cookie takes the cookies themselves. For a file, write --cookie-file %s", request.Cookies)
	}
	if c.IsSet("saved-cookies") {
		request.UseSavedCookies = new(c.Bool("saved-cookies"))
	}
	if !c.IsSet("cookie-file") {
		return nil
	}
	if request.Cookies != "" {
		return Usage(c, "Give --cookie or --cookie-file, not both")
	}
	file, err := os.Open(c.String("cookie-file"))
	if err != nil && assignment.MatchString(c.String("cookie-file")) {
		return Usage(c, "--cookie-file takes a file. For the cookies themselves, write --cookie")
	} else if err != nil {
		return fault.New(fault.InvalidInput, "The cookies cannot be read: %w.", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxCookieFileBytes+1))
	if err != nil {
		return fault.New(fault.InvalidInput, "The cookies cannot be read: %w.", err)
	} else if len(text) == 0 || len(text) > maxCookieFileBytes {
		return fault.New(fault.InvalidInput, "%s is empty or larger than %d MB. Export the site's cookies again.", file.Name(), maxCookieFileBytes>>20)
	}
	request.Cookies = string(text)
	return nil
}
