package web

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxZstdWindow is the limit that RFC 9659 sets for HTTP.
	maxZstdWindow = 8 << 20
	maxEncodings  = 5
	// maxTrailingBytes is how much of what follows the compressed data is read.
	maxTrailingBytes = 1 << 20
)

// decompressor undoes a body's Content-Encoding. It starts on the first Read, because
// decoders read their header as soon as they are made.
type decompressor struct {
	body      io.ReadCloser
	encodings []string
	// allMembers reads on after the first member of a gzip stream, where Chromium stops.
	allMembers bool
	decoded    io.Reader
}

// Decompressed is a reply's body as Chromium reads it.
func Decompressed(reply *http.Response) io.Reader {
	return &decompressor{body: reply.Body, encodings: reply.Header.Values("Content-Encoding")}
}

func (d *decompressor) Read(p []byte) (count int, err error) {
	if d.decoded == nil {
		if d.decoded, err = d.start(); err != nil {
			return 0, err
		}
	}
	if count, err = d.decoded.Read(p); errors.Is(err, io.EOF) {
		// Only the body's own end shows that it came whole, and frees the connection.
		if _, cut := io.CopyN(io.Discard, d.body, maxTrailingBytes); cut != nil {
			err = cut
		}
	}
	return count, err
}

func (d *decompressor) Close() error {
	return d.body.Close()
}

func (d *decompressor) start() (decoded io.Reader, err error) {
	layers := strings.Split(strings.ToLower(strings.Join(d.encodings, ",")), ",")
	for i, layer := range layers {
		// Chromium decodes nothing if it does not know one of them, such as a misplaced "utf-8".
		if layers[i] = strings.TrimSpace(layer); !slices.Contains([]string{"gzip", "x-gzip", "deflate", "br", "zstd"}, layers[i]) {
			return d.body, nil
		}
	}
	if len(layers) > maxEncodings {
		return nil, fmt.Errorf("the reply is compressed %d times over", len(layers))
	}
	decoded = d.body
	for _, layer := range slices.Backward(layers) {
		source := bufio.NewReader(decoded)
		// An empty body is empty in every encoding.
		if _, err := source.Peek(1); err != nil {
			return nil, err
		}
		if decoded, err = d.decode(layer, source); err != nil {
			return nil, err
		}
	}
	return decoded, nil
}

// decode ignores what follows the data, checksums included, as Chromium does. Data that breaks off is an error.
func (d *decompressor) decode(encoding string, source *bufio.Reader) (io.Reader, error) {
	switch encoding {
	case "deflate":
		// Some servers leave out zlib's header.
		if header, err := source.Peek(2); err == nil && header[0]&0x8f == 8 && (int(header[0])<<8|int(header[1]))%31 == 0 {
			_, _ = source.Discard(2)
		}
		return flate.NewReader(source), nil
	case "br":
		return brotliReader{brotli.NewReader(source)}, nil
	case "zstd":
		// With a concurrency of one the decoder starts no goroutine, so it needs no Close.
		return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	default:
		return &gzipReader{source: source, allMembers: d.allMembers}, nil
	}
}

// brotliReader ends where the data does. The library has no name for that error.
type brotliReader struct{ *brotli.Reader }

func (b brotliReader) Read(p []byte) (int, error) {
	count, err := b.Reader.Read(p)
	if err != nil && err.Error() == "brotli: excessive input" {
		err = io.EOF
	}
	return count, err
}

// gzipReader leaves only the headers to gzip.Reader, which cannot tell a missing footer from missing data.
type gzipReader struct {
	source     *bufio.Reader
	allMembers bool
	member     io.Reader
}

func (g *gzipReader) Read(p []byte) (int, error) {
	const footerBytes, magic = 8, "\x1f\x8b\x08"
	if g.member == nil {
		if _, err := gzip.NewReader(g.source); errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
		g.member = flate.NewReader(g.source)
	}
	count, err := g.member.Read(p)
	if err == io.EOF && g.allMembers {
		if next, _ := g.source.Peek(footerBytes + len(magic)); len(next) == footerBytes+len(magic) && bytes.HasSuffix(next, []byte(magic)) {
			_, err = g.source.Discard(footerBytes)
			g.member = nil
		}
	}
	return count, err
}
