// Package dashboard holds the files of the web interface, which is a client of the HTTP API.
package dashboard

import (
	"embed"
	"path"
)

//go:embed static
var static embed.FS

// Page is the file that loads the others, which it expects under /assets/.
const Page = "index.html"

// A browser refuses a module or a style of the wrong type, so the system's own table is not asked.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// File returns a file by its slash-separated name, if there is one.
func File(name string) (content []byte, contentType string, found bool) {
	content, err := static.ReadFile("static/" + name)
	return content, contentTypes[path.Ext(name)], err == nil
}
