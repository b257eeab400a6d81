package httpapi

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"apimemcp/emit"
	"apimemcp/internal/app"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/httpserve"
)

const guideOpening = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[1]s · apimemcp</title>
<link rel="icon" href="/assets/icon.svg">
<link rel="stylesheet" href="/assets/base.css">
<link rel="stylesheet" href="/assets/guide.css">
<header class="bar"><div><a class="brand" href="/">apimemcp</a><nav><a href="/#/templates/%[1]s">Run %[1]s</a></nav></div></header>
<main>
`

// guide renders apis/<id>.md. The renderer leaves out raw HTML and links that would run code.
func guide(w http.ResponseWriter, r *http.Request, a *app.App) error {
	id := r.PathValue("id")
	if strings.HasSuffix(id, ".mjs") {
		// The guide links to the program as a file beside it.
		r.SetPathValue("name", id)
		return generatedFile(w, r, a)
	}
	source, err := a.Catalog.Generated(id + ".md")
	if err != nil {
		httpserve.Write(w, httpserve.StatusOf(fault.CodeOf(err)), plainText, []byte(err.Error()+"\n"))
		return nil
	}
	// Its commands are for the usual address, and the reader has reached us at this one.
	source = bytes.ReplaceAll(source, []byte(emit.UsualServer+"/api/run/"), []byte(ownURL(r)+"/api/run/"))
	page := bytes.NewBuffer(fmt.Appendf(nil, guideOpening, html.EscapeString(id)))
	if err := goldmark.New(goldmark.WithExtensions(extension.Table)).Convert(source, page); err != nil {
		return err
	}
	httpserve.Write(w, http.StatusOK, "text/html; charset=utf-8", append(page.Bytes(), "</main>\n"...))
	return nil
}

func (s *Server) openAPI(w http.ResponseWriter, r *http.Request, a *app.App) error {
	service := emit.Service{URL: ownURL(r), NeedsToken: s.guard.Token != "", Site: r.PathValue("host")}
	document, err := a.Catalog.OpenAPI(cmp.Or(service.Site, r.URL.Query().Get("site")), service)
	if err == nil {
		httpserve.Write(w, http.StatusOK, httpserve.JSONType, document)
	}
	return err
}

// ownURL is the server as the caller named it, which the guard has checked.
func ownURL(r *http.Request) string {
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
