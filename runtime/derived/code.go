package derived

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/html"

	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// describesPage matches the tags that tell other readers about a page, or that change with each visit.
var describesPage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(title|meta .*(name|property)="(description|keywords|viewport|robots|(og|twitter|article):)|` +
		`link .*rel="(canonical|alternate)"|(meta|input) .*name="[^"]*(csrf|xsrf|nonce|token)|script .*type="application/ld\+json")`)
})

// Token is one of a page's.
type Token struct {
	html.Token
	Raw string
	// Describes is set for a tag that describesPage matches, and for its text.
	Describes bool
}

// Tokens splits markup.
func Tokens(markup string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		tokens, isInDescription := html.NewTokenizer(strings.NewReader(markup)), false
		for tokens.Next() != html.ErrorToken {
			// Reading the token overwrites its raw form.
			token := Token{Raw: string(tokens.Raw())}
			token.Token = tokens.Token()
			token.Describes, isInDescription = isInDescription && token.Type == html.TextToken, false
			if token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken {
				token.Describes = describesPage().MatchString(token.String()[1:])
				isInDescription = token.Describes && (token.Data == "title" || token.Data == "script")
			}
			if !yield(token) {
				return
			}
		}
	}
}

// MarkupDigest covers all of a page that its data may depend on.
func MarkupDigest(derivation *template.Derivation, markup []byte, page Page) string {
	text, digest := string(markup), sha256.New()
	for _, name := range derivation.Embeds {
		text = ReplaceWhole(text, page[name], "{"+name+"}")
	}
	for token := range Tokens(text) {
		token.Attr = slices.DeleteFunc(token.Attr, func(attribute html.Attribute) bool { return attribute.Key == "nonce" })
		if token.Type != html.CommentToken && strings.TrimSpace(token.Raw) != "" && (!token.Describes || derivation.ReadsDescription) {
			digest.Write([]byte(token.String()))
		}
	}
	return fmt.Sprintf("%.16x", digest.Sum(nil))
}

// ReplaceWhole replaces a text wherever it is no part of a longer word or number.
func ReplaceWhole(text, old, replacement string) string {
	whole, err := regexp.Compile(`\b` + regexp.QuoteMeta(old) + `\b`)
	if old == "" || err != nil {
		return text
	}
	return whole.ReplaceAllLiteralString(text, replacement)
}

// AssetOf describes what was served at an address. Of an error, only the status counts.
func AssetOf(address string, response *web.Response) template.Asset {
	if response.Status != http.StatusOK {
		return template.Asset{URL: address, Digest: fmt.Sprint(response.Status)}
	}
	digest := fmt.Sprintf("%.16x", sha256.Sum256(response.Body))
	return template.Asset{URL: address, Digest: digest, ETag: response.Header.Get("Etag"), LastModified: response.Header.Get("Last-Modified")}
}

var (
	// redeployed has the new validators of assets that were served again with their old content.
	redeployed, _ = lru.New[template.Asset, template.Asset](1024)
	// spellings are by an asset's digest.
	spellings, _ = lru.New[string, map[string]bool](64)
)

// checkAsset asks whether an asset has changed. With wantsWords it also returns those that the asset spells.
func (r *run) checkAsset(ctx context.Context, asset template.Asset, wantsWords bool) (map[string]bool, error) {
	header, latest := http.Header{}, asset
	if newer, ok := redeployed.Get(asset); ok {
		latest = newer
	}
	if words, known := spellings.Get(asset.Digest); wantsWords && known {
		return words, nil
	} else if !wantsWords && latest.ETag != "" {
		header.Set("If-None-Match", latest.ETag)
	} else if !wantsWords && latest.LastModified != "" {
		header.Set("If-Modified-Since", latest.LastModified)
	}
	isConditional := len(header) > 0
	response, err := r.fetch(ctx, asset.URL, header)
	if err != nil || (isConditional && response.Status == http.StatusNotModified) {
		return nil, err
	}
	if served := AssetOf(asset.URL, response); served.Digest != asset.Digest {
		return nil, doubt("the page's %s has changed; optimize the template again", asset.URL)
	} else if served != latest {
		redeployed.Add(asset, served)
	}
	if !wantsWords {
		return nil, nil
	}
	words := spelledIn(response.Body)
	spellings.Add(asset.Digest, words)
	return words, nil
}

// spelledIn finds the words that code has as a string, as the name of a member or as a choice in a pattern, in lower case.
func spelledIn(code []byte) map[string]bool {
	words, start := map[string]bool{}, 0
	for end, c := range code {
		if c == '_' || c == '-' || c >= 0x80 || ('a' <= c|0x20 && c|0x20 <= 'z') {
			continue
		}
		if start > 0 && end > start {
			isQuoted := strings.IndexByte("\"'`/|(^", code[start-1]) >= 0 && strings.IndexByte("\"'`/|)$\\", c) >= 0 && (code[start-1] != '(' || c == '|')
			if word := code[start:end]; (isQuoted || c == ':') && IsWord(string(word)) {
				words[string(bytes.ToLower(word))] = true
			}
		}
		start = end + 1
	}
	return words
}
