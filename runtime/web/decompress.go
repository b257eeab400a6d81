package web

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

const (
	acceptEncoding = "gzip, deflate, br, zstd"
	// maxZstdWindow is the limit that RFC 9659 sets for HTTP.
	maxZstdWindow = 8 << 20
	maxEncodings  = 3
)

// decompressor undoes a body's Content-Encoding. It starts on the first Read, because
// decoders read their header as soon as they are made.
type decompressor struct {
	body      io.ReadCloser
	encodings []string
	decoded   io.Reader
}

func (d *decompressor) Read(p []byte) (int, error) {
	if d.decoded == nil {
		layers := strings.Split(strings.Join(d.encodings, ","), ",")
		if len(layers) > maxEncodings {
			return 0, fmt.Errorf("the reply is compressed %d times over", len(layers))
		}
		var decoded io.Reader = d.body
		for _, layer := range slices.Backward(layers) {
			var err error
			if decoded, err = decode(firstToken(layer), decoded); err != nil {
				return 0, err
			}
		}
		d.decoded = decoded
	}
	return d.decoded.Read(p)
}

func (d *decompressor) Close() error {
	return d.body.Close()
}

func decode(encoding string, source io.Reader) (io.Reader, error) {
	switch encoding {
	case "gzip", "x-gzip":
		return gzip.NewReader(source)
	case "deflate":
		return zlib.NewReader(source)
	case "br":
		return brotli.NewReader(source), nil
	case "zstd":
		// With a concurrency of one the decoder starts no goroutine, so it needs no Close.
		return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	default:
		// Browsers ignore an encoding that they do not know, such as a misplaced "utf-8".
		return source, nil
	}
}
