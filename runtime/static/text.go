package static

import (
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/unicode"

	"apimemcp/runtime/static/dom"
)

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return c >= utf8.RuneSelf })
}

// decodeUTF8 replaces invalid bytes as browsers do, and drops a BOM.
func decodeUTF8(bytes []byte) string {
	text, _ := unicode.UTF8BOM.NewDecoder().Bytes(bytes)
	return string(text)
}

func (r *realm) atob(call goja.FunctionCall) goja.Value {
	text := strings.Join(dom.Tokens(call.Argument(0).String()), "")
	if len(text)%4 == 0 {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "="), "=")
	}
	bytes, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		r.throwDOMException("InvalidCharacterError", "The string to be decoded is not correctly encoded.")
	}
	units := make([]uint16, len(bytes))
	for i, b := range bytes {
		units[i] = uint16(b)
	}
	return goja.StringFromUTF16(units)
}

func (r *realm) btoa(call goja.FunctionCall) goja.Value {
	var bytes []byte
	for _, c := range call.Argument(0).String() {
		if c > 0xff {
			r.throwDOMException("InvalidCharacterError", "The string to be encoded contains characters outside of the Latin1 range.")
		}
		bytes = append(bytes, byte(c))
	}
	return r.sized(r.text(base64.StdEncoding.EncodeToString(bytes)))
}

func encodeText(o *object, call goja.FunctionCall) any {
	var bytes []byte
	if text := call.Argument(0); !goja.IsUndefined(text) {
		bytes = []byte(text.String())
	}
	return must(o.vm.New(o.global("Uint8Array"), o.vm.ToValue(o.vm.NewArrayBuffer(bytes))))
}

func newTextDecoder(r *realm, call goja.FunctionCall) any {
	if label := dom.LowerASCII(call.Argument(0).String()); len(call.Arguments) > 1 || !listed(" undefined utf-8 utf8", label) {
		r.decline("TextDecoder with options or for other encodings than UTF-8", useBrowser)
	}
	return nil
}

func decodeText(o *object, call goja.FunctionCall) any {
	if len(call.Arguments) == 1 {
		switch source := call.Arguments[0].Export().(type) {
		case []byte:
			return decodeUTF8(source)
		case goja.ArrayBuffer:
			return decodeUTF8(source.Bytes())
		}
	}
	o.decline("this use of TextDecoder", "Pass one Uint8Array.")
	return nil
}

func (r *realm) escapeCSS(call goja.FunctionCall) goja.Value {
	name := r.string(call.Argument(0))
	var escaped strings.Builder
	for i, c := range name {
		digit := '0' <= c && c <= '9'
		switch {
		case c == 0:
			escaped.WriteRune(utf8.RuneError)
		case c < ' ' || c == 0x7f || digit && (i == 0 || i == 1 && name[0] == '-'):
			fmt.Fprintf(&escaped, `\%x `, c)
		case name != "-" && (c >= utf8.RuneSelf || c == '-' || c == '_' || digit || 'a' <= c|0x20 && c|0x20 <= 'z'):
			escaped.WriteRune(c)
		default:
			escaped.WriteString(`\` + string(c))
		}
	}
	return r.text(escaped.String())
}
