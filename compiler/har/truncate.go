package har

import (
	"fmt"
	"io"
)

// Limits on one text in a HAR file, such as a body, and on the rest of one entry.
const (
	maxTextBytes  = 4 << 20
	maxEntryBytes = 32 << 20
)

// clipped ends a text that was cut. Base 64 has no such character, and a text seldom ends in it.
const clipped = "~"

// truncator cuts the strings of JSON at maxTextBytes, since the decoder would hold a whole video in memory.
type truncator struct {
	source io.Reader
	// passed counts the bytes handed on since the caller reset it.
	passed int
	// length is that of the open string, and escape how many bytes of an escape are still to come.
	length, escape     int
	inString, skipping bool
	afterBackslash     bool
}

func (c *truncator) Read(buffer []byte) (kept int, err error) {
	if c.passed > maxEntryBytes {
		return 0, fmt.Errorf("it is larger than %d MB besides its bodies", maxEntryBytes>>20)
	}
	for kept == 0 && err == nil && len(buffer) > 0 {
		var n int
		n, err = c.source.Read(buffer)
		for _, b := range buffer[:n] {
			if b, keep := c.next(b); keep {
				buffer[kept] = b
				kept++
			}
		}
	}
	c.passed += kept
	return kept, err
}

func (c *truncator) next(b byte) (_ byte, keep bool) {
	c.length++
	switch {
	case c.afterBackslash:
		if c.afterBackslash = false; b == 'u' {
			c.escape = 4
		}
	case c.escape > 0:
		c.escape--
	case b == '"':
		c.inString, c.skipping, c.length = !c.inString, false, 0
	case c.inString && c.length > maxTextBytes && !c.skipping:
		c.skipping, c.afterBackslash = true, b == '\\'
		return clipped[0], true
	case b == '\\':
		c.afterBackslash = true
	}
	return b, !c.skipping
}
