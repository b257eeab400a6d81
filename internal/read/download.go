package read

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"apimemcp/internal/jobs"
	"apimemcp/internal/jobs/progress"
	"apimemcp/runtime/download"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Download is a list of files that the caller named.
type Download struct {
	download.Options
	// Files need no Via.
	Files   []download.File
	Referer string
	Proxy   string
	// Cookies and Connection are alternatives. Both are for CookieDomain, by default the first URL's host.
	Cookies, Connection, CookieDomain string
}

// Download saves files. If it is cancelled, the report of what was done comes with the error.
func (s *Service) Download(ctx context.Context, d Download) (*download.Report, error) {
	via, notes, err := s.via(d)
	if err != nil {
		return nil, err
	}
	if d.Folder, err = s.Permit(d.Folder); err != nil {
		return nil, err
	}
	for i := range d.Files {
		d.Files[i].Via = via
	}
	tracker, onResult := s.Jobs.Track(progress.Task{Tool: jobs.DownloadTask, Message: d.Folder, Total: len(d.Files)}), d.OnResult
	d.OnResult = func(result download.Result, report *download.Report) {
		if tracker.Advance(len(report.Results), len(d.Files)); onResult != nil {
			onResult(result, report)
		}
	}
	report, err := download.Save(ctx, s.Engine.Web, d.Files, d.Options)
	tracker.End(err == nil && report.Success)
	if report == nil {
		return nil, err
	}
	s.Log.Info("download", "folder", report.OutputDir, "saved", report.SavedCount, "failed", report.FailedCount)
	if notes.Renewal != "" && slices.ContainsFunc(report.Results, func(r download.Result) bool { return r.ErrorCode == fault.LoginRequired }) {
		report.Warnings = append(report.Warnings, notes.Renewal)
	}
	if notes.Warning != "" {
		report.Warnings = append(report.Warnings, notes.Warning)
	}
	if kept := via.Access.Kept; kept != nil && kept.Err() != nil {
		report.Warnings = append(report.Warnings, "The connection's refreshed login could not be saved: "+kept.Err().Error())
	}
	return report, err
}

func (s *Service) via(d Download) (via *web.Via, notes logins.Notes, err error) {
	via = &web.Via{}
	if via.Access.Proxy, err = web.ParseProxy(d.Proxy); err != nil {
		return nil, notes, err
	}
	if d.Referer != "" {
		referer, err := web.ParseURL(d.Referer)
		if err != nil {
			return nil, notes, fault.New(fault.InvalidInput, "The referer %w", err)
		}
		referer.User, referer.Fragment = nil, ""
		via.Referer = referer.String()
	}
	if strings.TrimSpace(d.Cookies) != "" || d.Connection != "" {
		notes, err = s.signIn(&via.Access, d)
	}
	return via, notes, err
}

// signIn grants the login for the first file on its domain, and warns if others are not on it.
func (s *Service) signIn(access *web.Access, d Download) (notes logins.Notes, err error) {
	domain, elsewhere := strings.ToLower(strings.Trim(d.CookieDomain, ". ")), ""
	if d.Connection != "" && domain == "" {
		// Grant reports a connection that cannot be read.
		if connection, _ := s.Logins.Connections.Get(d.Connection); connection != nil {
			domain = connection.Domain
		}
	}
	for _, file := range d.Files {
		switch target, err := web.ParseURL(file.URL); {
		case err != nil:
		case domain == "":
			access.Site, domain = target, target.Hostname()
		case !template.Covers(domain, target.Hostname()):
			elsewhere = target.Hostname()
		case access.Site == nil:
			access.Site = target
		}
	}
	if access.Site == nil {
		if elsewhere != "" && d.Connection != "" {
			err = fault.New(fault.InvalidInput, "The connection %q is for %s, and none of the URLs is there.", d.Connection, domain)
		} else if elsewhere != "" {
			err = fault.New(fault.InvalidInput, "None of the URLs is on the cookies' domain %.100q. Give a domain such as %s.", domain, elsewhere)
		}
		return notes, err
	}
	notes, err = s.Logins.Grant(access, logins.Choice{Cookies: d.Cookies, Connection: d.Connection}, "", domain)
	if elsewhere != "" && d.Connection != "" {
		notes.Warning = fmt.Sprintf("The connection is for %s, so %s was asked without it.", domain, elsewhere)
	} else if elsewhere != "" {
		notes.Warning = fmt.Sprintf("The cookies are for %s, so they were not sent to %s. Set cookieDomain (--cookie-domain) to change that.", domain, elsewhere)
	}
	return notes, err
}
