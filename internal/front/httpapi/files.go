package httpapi

import (
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"apimemcp/internal/app"
	"apimemcp/runtime/httpserve"
)

const plainText = "text/plain; charset=utf-8"

type listedCapture struct {
	// Prefix is the run's id.
	Prefix        string `json:"prefix"`
	Timestamp     string `json:"timestamp"`
	ScreenshotURL string `json:"screenshotUrl,omitempty"`
	DOMURL        string `json:"domUrl,omitempty"`
}

func listCaptures(_ *http.Request, a *app.App) ([]listedCapture, error) {
	link := func(name string) string {
		if name == "" {
			return ""
		}
		return "/logs/" + url.PathEscape(name)
	}
	captures, err := a.Captures()
	listed := make([]listedCapture, len(captures))
	for i, capture := range captures {
		listed[i] = listedCapture{capture.RunID, capture.Timestamp, link(capture.Screenshot), link(capture.DOM)}
	}
	return listed, err
}

// capture sends a DOM as text, since it is another site's code.
func capture(w http.ResponseWriter, r *http.Request, a *app.App) error {
	name, contentType := r.PathValue("name"), plainText
	if strings.HasSuffix(name, ".png") {
		contentType = "image/png"
	}
	file, err := a.OpenCapture(name)
	return sendFile(w, r, contentType, file, err)
}

// outputFile sends a download, a runner or a long result, by the path that a reply gave for it.
func outputFile(w http.ResponseWriter, r *http.Request, a *app.App) error {
	file, err := a.OpenOutput(r.URL.Query().Get("path"))
	if err == nil {
		attach(w, filepath.Base(file.Name()))
	}
	return sendFile(w, r, "application/octet-stream", file, err)
}

func sendFile(w http.ResponseWriter, r *http.Request, contentType string, file *os.File, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return notFound(w, "There is no such file. Old captures and results are deleted.")
	} else if err != nil {
		return err
	}
	defer file.Close()
	// Whatever a browser makes of the file, it has no origin and runs nothing.
	w.Header().Add("Content-Security-Policy", "sandbox")
	w.Header().Set("Content-Type", contentType)
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func generatedFile(w http.ResponseWriter, r *http.Request, a *app.App) error {
	content, err := a.Catalog.Generated(r.PathValue("name"))
	if errors.Is(err, fs.ErrNotExist) {
		return notFound(w, "A template's files are <id>.md, <id>.mjs and <id>/main.go.")
	} else if err == nil {
		httpserve.Write(w, http.StatusOK, plainText, content)
	}
	return err
}
