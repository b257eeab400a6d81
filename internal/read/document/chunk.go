package document

import (
	"bytes"
	"encoding/base64"
	"html"
	"io"
	"io/fs"
	"mime"
	"mime/multipart"
	"net/mail"
	"path"
	"strings"
)

// embeddedObject stands for what another program draws in a document.
const embeddedObject = "(embedded object)"

// chunk writes a file that Word converts as it opens the document, in which programs that export HTML put all their content.
func (w *wordWriter) chunk(id string) {
	name := partName("word", w.links[id])
	if w.read[name] {
		return
	}
	w.read[name] = true
	content, _ := fs.ReadFile(w.parts, name)
	switch strings.ToLower(path.Ext(name)) {
	case ".txt":
		w.element("p", string(content))
		return
	case ".mht", ".mhtml":
		content = firstPart(content)
	case ".html", ".htm", ".xhtml":
	default:
		content = nil
	}
	if content == nil {
		w.element("p", embeddedObject)
	} else {
		// A frame keeps its styles to itself.
		w.WriteString(`<iframe srcdoc="` + html.EscapeString(strings.ToValidUTF8(string(content), "\ufffd")) + `"></iframe>`)
	}
}

// firstPart is the page of a web archive, or nil.
func firstPart(archive []byte) []byte {
	message, err := mail.ReadMessage(bytes.NewReader(archive))
	if err != nil {
		return nil
	}
	_, parameters, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	part, err := multipart.NewReader(message.Body, parameters["boundary"]).NextPart()
	if err != nil {
		return nil
	}
	var decoded io.Reader = part
	if strings.EqualFold(part.Header.Get("Content-Transfer-Encoding"), "base64") {
		decoded = base64.NewDecoder(base64.StdEncoding, part)
	}
	content, err := io.ReadAll(decoded)
	if err != nil {
		return nil
	}
	return content
}
