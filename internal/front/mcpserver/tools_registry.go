package mcpserver

import (
	"context"

	"apimemcp/internal/app"
	"apimemcp/internal/catalog"
	"apimemcp/runtime/httpserve"
)

type addArgs struct {
	Domain     string `json:"domain" jsonschema:"The site's host, or a URL on it."`
	TemplateID string `json:"templateId,omitempty" jsonschema:"Which of the site's templates. Default: the one with the longest pattern."`
	Force      bool   `json:"force,omitempty" jsonschema:"Replace a local template of the same id."`
}

var addCommunityTemplate = tool[addArgs]{
	name:  "add_community_template",
	title: "Add a community template",
	description: "Register a site's template from the community registry, and list its other matches. " +
		"It can reach only its own domain and a few CDNs.",
	effects: effects{destructive: true, idempotent: true, openWorld: true},
	handle: func(ctx context.Context, a *app.App, c call[addArgs]) (any, bool, error) {
		added, err := a.Catalog.AddFromRegistry(ctx, catalog.Addition{Domain: c.args.Domain, ID: c.args.TemplateID, Force: c.args.Force})
		if err == nil {
			return added, false, nil
		}
		return struct {
			httpserve.Failure
			catalog.Added
		}{httpserve.NewFailure(err), added}, true, nil
	},
}
