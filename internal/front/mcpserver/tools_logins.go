package mcpserver

import (
	"context"

	"apimemcp/internal/app"
	"apimemcp/internal/signin"
	"apimemcp/internal/signin/connections"
	"apimemcp/runtime/fault"
)

type saveCookiesArgs struct {
	TemplateID    string `json:"templateId"`
	CookieString  string `json:"cookieString" jsonschema:"As in a Cookie header, or the text of a cookies.txt or a Playwright storage state."`
	DomainPattern string `json:"domainPattern,omitempty" jsonschema:"The only site that gets them. Default: the template's domain."`
}

var saveTemplateCookies = tool[saveCookiesArgs]{
	name:        "save_template_cookies",
	title:       "Save a template's cookies",
	description: "Seal cookies in the vault, in place of the template's earlier ones. A run takes them with useSavedCookies.",
	effects:     effects{destructive: true, idempotent: true},
	handle: func(_ context.Context, a *app.App, c call[saveCookiesArgs]) (any, bool, error) {
		saved, err := a.SignIn.SaveCookies(c.args.TemplateID, c.args.DomainPattern, c.args.CookieString)
		return struct {
			Success bool `json:"success"`
			signin.ListedCookies
			SavedForDashboard bool `json:"savedForDashboard"`
		}{true, saved, true}, false, err
	},
}

type connectArgs struct {
	ConnectionID  string `json:"connectionId" jsonschema:"A kebab-case name."`
	DomainPattern string `json:"domainPattern,omitempty" jsonschema:"The site, with its subdomains. Default: as before, else loginUrl's host."`
	LoginURL      string `json:"loginUrl,omitempty" jsonschema:"A page within the domain. Leave out to renew a connection."`
	AutoStart     *bool  `json:"autoStart,omitempty" jsonschema:"Reopen the window when the server starts. Runs do not need it."`
}

type connectionReply struct {
	Success    bool              `json:"success"`
	Connection connections.Entry `json:"connection"`
	NextStep   string            `json:"nextStep,omitempty"`
	Warning    string            `json:"warning,omitempty"`
}

var connectApp = tool[connectArgs]{
	name:  "connect_app",
	title: "Open a window to sign in",
	description: "Open a visible browser in which the user signs in to a site, so that no cookie or password passes through chat. " +
		"Then call confirm_app_connection.",
	effects: effects{idempotent: true, openWorld: true},
	listed:  allBut("autoStart"),
	handle: func(ctx context.Context, a *app.App, c call[connectArgs]) (any, bool, error) {
		entry, err := a.Connections.Connect(ctx, connections.Settings{
			ID: c.args.ConnectionID, Domain: c.args.DomainPattern, LoginURL: c.args.LoginURL, AutoStart: c.args.AutoStart,
		})
		return connectionReply{
			Success: true, Connection: entry, NextStep: "Ask the user to sign in in the window. When they say so, call confirm_app_connection.",
		}, false, err
	},
}

type confirmArgs struct {
	ConnectionID string `json:"connectionId"`
}

var confirmAppConnection = tool[confirmArgs]{
	name:        "confirm_app_connection",
	title:       "Confirm a sign-in",
	description: "Once the user has signed in: seal the session and close the window. Runs that name the connectionId are then signed in, headless.",
	effects:     effects{idempotent: true},
	handle: func(ctx context.Context, a *app.App, c call[confirmArgs]) (any, bool, error) {
		entry, warning, err := a.Connections.Confirm(ctx, c.args.ConnectionID)
		return connectionReply{Success: true, Connection: entry, Warning: warning}, false, err
	},
}

var listAppConnections = tool[struct{}]{
	name:        "list_app_connections",
	title:       "List connections and logins",
	description: "List app connections, saved logins (masked), templates with saved cookies, and whether each request_login was fulfilled. Never shows a secret.",
	effects:     effects{readOnly: true},
	handle: func(_ context.Context, a *app.App, _ call[struct{}]) (any, bool, error) {
		return a.SignIn.ListLogins(), false, nil
	},
}

type requestLoginArgs struct {
	Origin string `json:"origin" jsonschema:"Of the sign-in form, such as https://example.com."`
}

var requestLogin = tool[requestLoginArgs]{
	name:  "request_login",
	title: "Ask the user for a login",
	description: "Get a one-use link, on this machine, where the user types a login into the vault. Never ask for a password in chat. " +
		`A fill step with vault: "username", "email", "password" or "totp" then types it, on that origin only.`,
	handle: func(ctx context.Context, a *app.App, c call[requestLoginArgs]) (any, bool, error) {
		link, err := a.SignIn.RequestLogin(context.WithoutCancel(ctx), c.args.Origin)
		return struct {
			Success bool `json:"success"`
			signin.LoginLink
			NextStep string `json:"nextStep"`
		}{true, link, "Give the user the url. list_app_connections shows when the request is fulfilled."}, false, err
	},
}

type forgetArgs struct {
	Origin       string `json:"origin,omitempty" jsonschema:"Its saved login."`
	TemplateID   string `json:"templateId,omitempty" jsonschema:"Its saved cookies."`
	ConnectionID string `json:"connectionId,omitempty" jsonschema:"The connection, with its profile."`
}

var forgetLogin = tool[forgetArgs]{
	name:        "forget_login",
	title:       "Forget a login",
	description: "Delete a saved login, a template's cookies or an app connection. Give one argument. The site's own session is not ended.",
	effects:     effects{destructive: true, idempotent: true},
	handle: func(ctx context.Context, a *app.App, c call[forgetArgs]) (_ any, _ bool, err error) {
		switch args := c.args; {
		case args.Origin != "" && args == forgetArgs{Origin: args.Origin}:
			err = a.SignIn.ForgetLogin(args.Origin)
		case args.TemplateID != "" && args == forgetArgs{TemplateID: args.TemplateID}:
			err = a.SignIn.ForgetCookies(args.TemplateID)
		case args.ConnectionID != "" && args == forgetArgs{ConnectionID: args.ConnectionID}:
			err = a.SignIn.ForgetConnection(ctx, args.ConnectionID)
		default:
			err = fault.New(fault.InvalidInput, "Give exactly one of origin, templateId and connectionId.")
		}
		return map[string]bool{"success": true}, false, err
	},
}
