package document

import (
	"encoding/binary"
	"iter"
	"math"
	"strings"
	"unicode/utf16"
)

// The records of Microsoft's [MS-XLS] that hold values, or say how to show them.
const (
	recordFormula    = 0x0006
	recordEOF        = 0x000a
	recordNote       = 0x001c
	recordDate1904   = 0x0022
	recordFilePass   = 0x002f
	recordFont       = 0x0031
	recordContinue   = 0x003c
	recordObj        = 0x005d
	recordColInfo    = 0x007d
	recordBoundSheet = 0x0085
	recordMulRK      = 0x00bd
	recordXF         = 0x00e0
	recordMergeCells = 0x00e5
	recordSST        = 0x00fc
	recordLabelSST   = 0x00fd
	recordTxO        = 0x01b6
	recordNumber     = 0x0203
	recordLabel      = 0x0204
	recordBoolErr    = 0x0205
	recordString     = 0x0207
	recordRow        = 0x0208
	recordRK         = 0x027e
	recordFormat     = 0x041e
	recordBOF        = 0x0809
)

// record is read from the front. Reading past its end panics, which ends the child process
// and is reported as a damaged file.
type record struct {
	kind int
	data []byte
	// continued has the data of the Continue records that follow.
	continued [][]byte
}

// substream yields the records from a BOF to its EOF, without those of embedded charts.
func substream(stream []byte) iter.Seq[*record] {
	next := func() (kind int, data []byte) {
		end := 4 + int(binary.LittleEndian.Uint16(stream[2:]))
		kind, data, stream = int(binary.LittleEndian.Uint16(stream)), stream[4:end], stream[end:]
		return kind, data
	}
	return func(yield func(*record) bool) {
		for depth := 0; ; {
			r := &record{}
			r.kind, r.data = next()
			for len(stream) >= 4 && binary.LittleEndian.Uint16(stream) == recordContinue {
				_, more := next()
				r.continued = append(r.continued, more)
			}
			switch r.kind {
			case recordBOF:
				depth++
			case recordEOF:
				depth--
			}
			if depth <= 0 || (depth == 1 && !yield(r)) {
				return
			}
		}
	}
}

func (r *record) hasMore() bool { return len(r.data) > 0 || len(r.continued) > 0 }

// uint reads a little-endian number of size bytes.
func (r *record) uint(size int) (number uint64) {
	for i := range size {
		for len(r.data) == 0 {
			r.data, r.continued = r.continued[0], r.continued[1:]
		}
		number, r.data = number|uint64(r.data[0])<<(8*i), r.data[1:]
	}
	return number
}

func (r *record) int(size int) int { return int(r.uint(size)) }

func (r *record) skip(size int) {
	for range size {
		r.uint(1)
	}
}

// text reads a string whose length takes lengthSize bytes.
func (r *record) text(lengthSize int) string {
	return r.richText(lengthSize, nil).head
}

// richText has the start of a string, which is in its cell's font, and the rest as its own fonts show it.
type richText struct{ head, rest string }

// richText leaves the whole string in the head if fontAt is nil.
func (r *record) richText(lengthSize int, fontAt func(index int) font) richText {
	const hasPhonetics, hasRuns = 4, 8
	length, flags, runs, phonetics := r.int(lengthSize), r.int(1), 0, 0
	if flags&hasRuns != 0 {
		runs = r.int(2)
	}
	if flags&hasPhonetics != 0 {
		phonetics = r.int(4)
	}
	units := r.units(length, flags)
	var pieces []string
	start, used := 0, font{}
	for range runs {
		if end, index := min(max(r.int(2), start), length), r.int(2); fontAt != nil {
			pieces, start, used = append(pieces, used.show(string(utf16.Decode(units[start:end])))), end, fontAt(index)
		}
	}
	r.skip(phonetics)
	pieces = append(pieces, used.show(string(utf16.Decode(units[start:]))))
	return richText{pieces[0], strings.Join(pieces[1:], "")}
}

func (r *record) units(length, flags int) []uint16 {
	const wide = 1
	units := make([]uint16, length)
	for i := range units {
		// Each Continue record says anew how wide the characters are.
		if len(r.data) == 0 {
			flags = r.int(1)
		}
		units[i] = uint16(r.int(1 + flags&wide))
	}
	return units
}

// boxText reads the words of a comment or a text box, which are in the Continue records of a TxO.
func (r *record) boxText() string {
	r.skip(10)
	length := r.int(2)
	r.data = nil
	return string(utf16.Decode(r.units(length, 0)))
}

// rk reads a number that was packed into four bytes.
func (r *record) rk() float64 {
	const inHundredths, isInteger = 1, 2
	packed := r.uint(4)
	number := math.Float64frombits(packed &^ 3 << 32)
	if packed&isInteger != 0 {
		number = float64(int32(packed) >> 2)
	}
	if packed&inHundredths != 0 {
		return number / 100
	}
	return number
}
