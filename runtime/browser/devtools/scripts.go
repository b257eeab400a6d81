package devtools

import (
	"bytes"
	"context"
	"crypto/sha256"
	"regexp"

	"github.com/chromedp/cdproto/network"

	"apimemcp/runtime/browser/backend"
)

// A script is taken for a library, and the site's word that it has not changed is believed, only if it is large and mostly
// code. Downloading those for each run would cost nearly all the bytes that a warm tab saves.
const (
	minLibraryBytes     = 16 << 10
	maxBytesPerFunction = 2 << 10
)

func isLibrary(source []byte) bool {
	functions := bytes.Count(source, []byte("function")) + bytes.Count(source, []byte("=>"))
	return len(source) >= minLibraryBytes && len(source) <= functions*maxBytesPerFunction
}

type digest = [sha256.Size]byte

// digestOf drops a byte order mark, as Chromium does. A script that it did not read as UTF-8 may never match, and is then always fetched.
func digestOf(source []byte) digest {
	return sha256.Sum256(bytes.TrimPrefix(source, []byte("\ufeff")))
}

var expiresAtOnce = regexp.MustCompile(`(?i)no-cache|max-age=0\b`)

// readScripts notes the content of the scripts that the run downloaded and that may hold data, since a site may keep a validator while it changes one.
func (v *Visit) readScripts(ctx context.Context) error {
	downloaded := map[*fetched]*exchange{}
	v.change(func() {
		for address, got := range v.uses.fetched {
			isKnown := v.cache.held[address] >= revalidate && v.uses.notModified[got.id]
			if got.latest.IsScript() && got.reuse >= revalidate && !isKnown {
				downloaded[got] = got.latest
			}
		}
	})
	for got, x := range downloaded {
		content, err := call(ctx, x.target.session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: x.id})
		mayHoldData, sum := !isLibrary(content.Body), digestOf(content.Body)
		v.change(func() {
			delete(v.cache.digests, x.URL)
			// One for which Chromium asks each time may as well come whole.
			if err != nil || (mayHoldData && expiresAtOnce.MatchString(backend.HeaderOf(x.response.Headers).Get("Cache-Control"))) {
				got.reuse = refetch
			} else if mayHoldData {
				v.cache.digests[x.URL] = sum
			}
		})
	}
	return nil
}
