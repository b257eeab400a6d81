package mcpserver

import (
	"context"
	"encoding/json"
	"time"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/internal/read"
	"apimemcp/runtime/download"
	"apimemcp/runtime/mcpserve"
)

type downloadArgs struct {
	URLs      []string `json:"urls" jsonschema:"The files."`
	OutputDir string   `json:"outputDir" jsonschema:"The folder, created if missing. A relative path is in the workspace."`
	Referer   string   `json:"referer,omitempty" jsonschema:"The page that links to them, for sites that ask."`
	accessArgs
	CookieDomain string `json:"cookieDomain,omitempty" jsonschema:"Where cookieString is sent, with its subdomains. Default: the first URL's host."`
	Concurrency  int    `json:"concurrency,omitempty" jsonschema:"Default 5."`
	MaxBytes     int64  `json:"maxBytes,omitempty" jsonschema:"Limit for each file. Default 10 GB."`
	TimeoutMs    int32  `json:"timeoutMs,omitempty" jsonschema:"Limit for each file. Default one hour; 30 s of silence also ends it."`
}

var downloadAssets = tool[downloadArgs]{
	name:  "batch_download_assets",
	title: "Download files",
	description: "Save files such as images or PDFs in a folder, overwriting nothing. One that fails does not stop the others. " +
		"Returns {success, savedCount, failedCount, outputDir, results: [{url, success, path or error}]} in the order given.",
	effects: effects{openWorld: true},
	listed:  allBut("cookieDomain", "maxBytes", "timeoutMs", "concurrency", "proxyUrl"),
	handle: func(ctx context.Context, a *app.App, c call[downloadArgs]) (any, bool, error) {
		args := c.args
		report, err := a.Read.Download(ctx, read.Download{
			Files: download.Files(args.URLs, nil), Referer: args.Referer, Proxy: args.ProxyURL,
			Cookies: args.CookieString, CookieDomain: args.CookieDomain, Connection: args.ConnectionID,
			Options: download.Options{
				Folder: a.InWorkspace(args.OutputDir), Concurrency: args.Concurrency,
				MaxBytes: args.MaxBytes, Timeout: time.Duration(args.TimeoutMs) * time.Millisecond,
				OnResult: func(_ download.Result, so *download.Report) { c.progress(len(so.Results), len(args.URLs)) },
			},
		})
		if err != nil {
			return nil, true, err
		}
		reply := struct {
			*download.Report
			Results json.RawMessage `json:"results,omitempty"`
			mcpserve.Overflow
		}{Report: report}
		results, err := json.Marshal(report.Results)
		reply.Results, reply.Overflow = spill(a, "download", results)
		return reply, report.FailedCount > 0 && report.SavedCount == 0, err
	},
}

type notifyArgs struct {
	EndpointURL string `json:"endpointUrl" jsonschema:"The webhook."`
	Message     string `json:"message"`
	ProxyURL    string `json:"proxyUrl,omitempty" jsonschema:"An http, https or socks5 proxy."`
}

var sendNotification = tool[notifyArgs]{
	name:        "send_notification",
	title:       "Send a notification",
	description: "POST {message, timestamp} to a webhook. Slack and Discord webhooks work as they are, and mentions in the message ping no one.",
	effects:     effects{openWorld: true},
	listed:      allBut("proxyUrl"),
	handle: func(ctx context.Context, a *app.App, c call[notifyArgs]) (any, bool, error) {
		notified, err := a.Jobs.Notify(ctx, jobs.Notification{Endpoint: c.args.EndpointURL, Message: c.args.Message, Proxy: c.args.ProxyURL})
		return notified, false, err
	},
}
