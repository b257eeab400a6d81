package mcpserver

import (
	"context"
	"encoding/json"

	"apimemcp/internal/app"
	"apimemcp/internal/learn/browse"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/template"
)

type browseOpenArgs struct {
	URL string `json:"url"`
	accessArgs
}

var browseOpen = tool[browseOpenArgs]{
	name:  "browse_open",
	title: "Open a browser",
	description: "Start a session to do a task once (search, sign in, submit a form), which browse_finish turns into a template. " +
		"Returns the page as text, with controls like [e12 button: Save].",
	effects: effects{readOnly: true, openWorld: true},
	listed:  allBut("proxyUrl"),
	handle: func(ctx context.Context, a *app.App, c call[browseOpenArgs]) (any, bool, error) {
		view, err := a.Learn.BrowseOpen(ctx, c.args.request(c.args.URL))
		return view, false, err
	},
}

type browseSnapshotArgs struct {
	SessionID string `json:"sessionId"`
	Part      int    `json:"part,omitempty" jsonschema:"Of a long page, from 1."`
	Find      string `json:"find,omitempty" jsonschema:"Only lines with this text."`
	Outline   bool   `json:"outline,omitempty" jsonschema:"Instead, list the page's data with ready scripts."`
	Script    string `json:"script,omitempty" jsonschema:"Instead, try a read-only script."`
}

var browseSnapshot = tool[browseSnapshotArgs]{
	name:        "browse_snapshot",
	title:       "Look at the browser's page",
	description: "Read a session's page again, or more of it.",
	effects:     effects{readOnly: true, idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[browseSnapshotArgs]) (any, bool, error) {
		args := c.args
		if !args.Outline && args.Script == "" {
			view, err := a.Learn.BrowseSnapshot(ctx, args.SessionID, browse.ViewOptions{Part: args.Part, Find: args.Find})
			return view, false, err
		}
		data, err := a.Learn.BrowseData(ctx, args.SessionID, args.Script)
		var reply struct {
			Data json.RawMessage `json:"data,omitempty"`
			mcpserve.Overflow
		}
		reply.Data, reply.Overflow = spill(a, "browse", data)
		return reply, false, err
	},
}

type browseAction struct {
	Type       template.StepType   `json:"type" jsonschema:"click, fill, type, clear, select, check, press, hover, scroll, upload, wait, waitForElement, navigate, waitForNavigation, or autofill (types the saved login; then submit)."`
	Ref        string              `json:"ref,omitempty"`
	Selector   string              `json:"selector,omitempty" jsonschema:"In place of ref; the first match."`
	Frame      []string            `json:"frame,omitempty"`
	Value      string              `json:"value,omitempty"`
	Values     []string            `json:"values,omitempty"`
	Name       string              `json:"name,omitempty" jsonschema:"Of the input that value becomes."`
	Vault      template.VaultField `json:"vault,omitempty" jsonschema:"In place of value: username, email, password or totp."`
	Key        string              `json:"key,omitempty"`
	URL        string              `json:"url,omitempty"`
	Clicks     int                 `json:"clicks,omitempty"`
	Button     string              `json:"button,omitempty"`
	State      string              `json:"state,omitempty"`
	Y          *int                `json:"y,omitempty"`
	Dialog     string              `json:"dialog,omitempty" jsonschema:"accept or dismiss."`
	DialogText string              `json:"dialogText,omitempty"`
	DurationMs int                 `json:"durationMs,omitempty"`
	TimeoutMs  int                 `json:"timeoutMs,omitempty"`
}

type browseActArgs struct {
	SessionID string         `json:"sessionId"`
	Actions   []browseAction `json:"actions"`
}

var browseAct = tool[browseActArgs]{
	name:  "browse_act",
	title: "Act in the browser",
	description: "Do actions in order, waiting for the page after each. Returns the new page, or its changed lines. " +
		"Never ask for a password: use request_login, then autofill.",
	effects: effects{destructive: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[browseActArgs]) (any, bool, error) {
		var actions []browse.Action
		for _, given := range c.args.Actions {
			actions = append(actions, browse.Action{Ref: given.Ref, Selector: given.Selector, Name: given.Name, Step: template.Step{
				Type: given.Type, Frame: given.Frame, Value: given.Value, Values: given.Values, Vault: given.Vault, Key: given.Key, URL: given.URL,
				Clicks: given.Clicks, Button: given.Button, State: given.State, Y: given.Y, Dialog: given.Dialog, DialogText: given.DialogText,
				DurationMs: given.DurationMs, TimeoutMs: given.TimeoutMs,
			}})
		}
		acted, err := a.Learn.BrowseAct(ctx, c.args.SessionID, actions)
		return acted, err != nil || !acted.Success, err
	},
}

type browseFinishArgs struct {
	SessionID   string `json:"sessionId"`
	TemplateID  string `json:"templateId,omitempty"`
	Description string `json:"description,omitempty"`
	Script      string `json:"script,omitempty" jsonschema:"Reads the data from the last page. Default: the JSON that the page shows, else its text."`
	ReadOnly    bool   `json:"readOnly,omitempty" jsonschema:"Nothing was changed on the site, so all of it may be replayed."`
	Kind        string `json:"kind,omitempty" jsonschema:"Insist on steps or request."`
	DryRun      bool   `json:"dryRun,omitempty" jsonschema:"Store nothing and stay open."`
	Force       bool   `json:"force,omitempty"`
	Discard     bool   `json:"discard,omitempty" jsonschema:"Only close."`
}

var browseFinish = tool[browseFinishArgs]{
	name:  "browse_finish",
	title: "Make a template of the session",
	description: "Close a session and store it as a template whose inputs are what was typed: a fast request if a replay without a browser " +
		"gives the same data, else steps. Writes are not replayed.",
	effects: effects{destructive: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[browseFinishArgs]) (any, bool, error) {
		args := c.args
		if args.Discard {
			return map[string]bool{"success": true}, false, a.Learn.BrowseDiscard(args.SessionID)
		}
		goal := browse.Goal{ID: args.TemplateID, Description: args.Description, Script: args.Script, ReadOnly: args.ReadOnly, Kind: args.Kind}
		finished, err := a.Learn.BrowseFinish(ctx, args.SessionID, goal, args.DryRun, args.Force)
		return finished, false, err
	},
}
