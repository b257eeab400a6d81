package list

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxItemBytes is the limit on one line, row or JSON value.
const MaxItemBytes = 4 << 20

var errTooLong = fmt.Errorf("one item is longer than %d MB", MaxItemBytes>>20)

// text is a file in UTF-8 with LF line ends, read no further than is asked for.
type text struct {
	in *bufio.Reader
	// line is the number of the last line read.
	line int
	// held is a line that was put back.
	held string
	// ends knows how the lines from forgotten on ended.
	ends      *lineFeeds
	forgotten int
}

func newText(source io.Reader) *text {
	ends := &lineFeeds{source: transform.NewReader(source, textunicode.BOMOverride(transform.Nop))}
	return &text{in: bufio.NewReader(ends), ends: ends}
}

func (t *text) next() (string, error) {
	if line := t.held; line != "" {
		t.held = ""
		return line, nil
	}
	t.line++
	var line []byte
	for {
		part, err := t.in.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case bytes.IndexByte(part, 0) >= 0:
			return "", errors.New("this is not text that we can read; save a workbook or a UTF-16 file as CSV UTF-8")
		case len(line) > MaxItemBytes:
			return "", errTooLong
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil || (errors.Is(err, io.EOF) && len(line) > 0):
			// Files that were joined have a byte order mark each.
			return strings.TrimPrefix(strings.TrimSuffix(string(line), "\n"), "\uFEFF"), nil
		default:
			return "", err
		}
	}
}

// nextFilled skips lines that hold nothing.
func (t *text) nextFilled() (string, error) {
	for {
		for ; t.forgotten < t.line-1; t.forgotten++ {
			delete(t.ends.replaced, t.forgotten)
		}
		if line, err := t.next(); err != nil || !holdsNothing(line) {
			return line, err
		}
	}
}

// holdsNothing reports a blank line, a row of empty cells, or a fence or table rule of Markdown.
func holdsNothing(line string) bool {
	isRule := strings.Contains(line, "|") && strings.Trim(line, "|-: ") == ""
	// An open quote starts a cell with a line break.
	isEmpty := strings.TrimFunc(line, func(r rune) bool { return isPadding(r) || r == '"' }) == "" && strings.Count(line, `"`)%2 == 0
	return isRule || strings.HasPrefix(line, "```") || isEmpty
}

// isBlank includes the zero-width space that comes with pasted text, and the end mark of DOS.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' || r == '\x1A'
}

func isPadding(r rune) bool { return isBlank(r) || r == ',' || r == ';' }

func trim(text string) string { return strings.TrimFunc(text, isBlank) }

func isComment(line string) bool {
	return strings.HasPrefix(strings.TrimLeft(trim(line), `"`), "#")
}

func checkEncoding(text string) error {
	if !utf8.ValidString(text) {
		return errors.New("the text is not UTF-8; save the file as UTF-8 (in Excel, as CSV UTF-8)")
	}
	return nil
}

// lineFeeds turns CRLF and CR into LF, without waiting to see what follows a CR.
type lineFeeds struct {
	source  io.Reader
	afterCR bool
	lines   int
	// replaced has the ends of the latest lines that did not end in LF, by their number. It stays nil unless the first line did.
	replaced map[int]string
}

func (l *lineFeeds) Read(buffer []byte) (int, error) {
	count, err := l.source.Read(buffer)
	kept := buffer[:0]
	for _, b := range buffer[:count] {
		switch {
		case b == '\r':
			l.lines++
			kept = append(kept, '\n')
			l.note("\r")
		case b != '\n':
			kept = append(kept, b)
		case l.afterCR:
			l.note("\r\n")
		default:
			if l.lines++; l.lines == 1 {
				l.replaced = map[int]string{}
			}
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}

func (l *lineFeeds) note(end string) {
	if l.replaced != nil {
		l.replaced[l.lines] = end
	}
}

// restore gives the cells of a row their own line ends back, in a file whose rows end in LF. In others they cannot be told from the file's.
func (l *lineFeeds) restore(cells []string, line int) {
	for i := 0; i < len(cells) && len(l.replaced) > 0; i++ {
		parts := strings.Split(cells[i], "\n")
		for at := range len(parts) - 1 {
			parts[at] += cmp.Or(l.replaced[line], "\n")
			line++
		}
		cells[i] = strings.Join(parts, "")
	}
}
