package reader

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"apimemcp/internal/read/document"
	"apimemcp/internal/read/markup"
	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
)

// needsTree reports whether HTML is wanted otherwise than as its source.
func (r *Request) needsTree() bool {
	return !r.Raw && (r.Format == Markdown || r.Format == PlainText || (r.Article && r.Format != JSON))
}

func (f *fetch) convert(ctx context.Context, loaded *page) (string, error) {
	about := messages.Values{"URL": f.content.FinalURL, "Type": loaded.mediaType}
	switch {
	case f.Raw:
		f.content.Encoding = "base64"
		return base64.StdEncoding.EncodeToString(loaded.Body), nil
	case f.Format == JSON && !json.Valid([]byte(loaded.text)) && (loaded.text != "" || len(loaded.Body) > 0):
		return "", messages.Fault(fault.Unsupported, "fetch.notJSON", about)
	case loaded.kind == binaryKind:
		return "", messages.Fault(fault.Unsupported, "fetch.binary", about)
	case loaded.kind == documentKind:
		read, err := document.Read(ctx, loaded.Body, document.Options{URL: f.content.FinalURL, Plain: f.Format == PlainText})
		if err != nil {
			return "", err
		}
		f.content.Document, f.content.Warnings = &read.Info, append(f.content.Warnings, read.Warnings...)
		return read.Text, nil
	case loaded.kind == htmlKind && f.Format != JSON:
		return f.convertHTML(loaded)
	case loaded.Body != nil && !utf8.Valid(loaded.Body) && strings.ContainsRune(loaded.text, utf8.RuneError):
		f.warn("fetch.badBytes", nil)
	}
	return loaded.text, nil
}

func (f *fetch) convertHTML(loaded *page) (string, error) {
	tree, err := loaded.tree()
	var article *markup.Page
	if err == nil && (f.Article || f.Metadata) {
		article, f.content.Metadata = tree.Article(f.Metadata)
		switch {
		case f.Article && article != nil:
			return f.write(article)
		case f.Article && f.ArticleOnly:
			return "", messages.Fault(fault.Unsupported, "fetch.noArticle", nil)
		case f.Article:
			f.warn("fetch.wholePage", nil)
		}
		// The search for the article has used up the tree.
		tree, err = loaded.parse()
	}
	switch {
	case err != nil && (f.needsTree() || f.Metadata):
		return "", err
	case f.Format == HTML || f.Format == Text:
		return loaded.text, nil
	}
	return f.write(tree)
}

func (f *fetch) write(tree *markup.Page) (string, error) {
	switch f.Format {
	case Markdown:
		return tree.Markdown()
	case HTML:
		return tree.HTML()
	}
	return tree.Text()
}
