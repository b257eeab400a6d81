package format

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tidwall/gjson"
)

const spoolMemory = 4 << 20

// spool keeps rows in memory, and in a temporary file once they are many. A row is its length in
// bytes, and for each cell a header and the text. JSON here would double the time of a whole export.
type spool struct {
	recent []byte
	file   *os.File
}

// A cell's header is its column, its type, and the length of its text.
const (
	lengthBytes     = 4
	cellHeaderBytes = lengthBytes + 1 + lengthBytes
)

var order = binary.LittleEndian

func (s *spool) add(row []Cell) (err error) {
	start := len(s.recent)
	s.recent = order.AppendUint32(s.recent, 0)
	for _, cell := range row {
		s.recent = append(order.AppendUint32(s.recent, uint32(cell.Column)), byte(cell.Type))
		s.recent = append(order.AppendUint32(s.recent, uint32(len(cell.Text))), cell.Text...)
	}
	if order.PutUint32(s.recent[start:], uint32(len(s.recent)-start-lengthBytes)); len(s.recent) < spoolMemory {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "apimemcp-rows-*"); err == nil {
			// Where an open file can be removed, not even a killed process leaves it behind.
			_ = os.Remove(s.file.Name())
		}
	}
	if err == nil {
		var written int
		written, err = s.file.Write(s.recent)
		s.recent = slices.Delete(s.recent, 0, written)
	}
	if err != nil {
		return fmt.Errorf("The rows cannot be kept in a temporary file: %w. The format jsonl needs none.", err)
	}
	return nil
}

// each gives the rows in order. A row is valid until the next.
func (s *spool) each(visit func(row []Cell) error) error {
	var source io.Reader = bytes.NewReader(s.recent)
	if s.file != nil {
		if _, err := s.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		source = bufio.NewReader(io.MultiReader(s.file, source))
	}
	var row []Cell
	for length := make([]byte, lengthBytes); ; {
		if _, err := io.ReadFull(source, length); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rest := make([]byte, order.Uint32(length))
		if _, err := io.ReadFull(source, rest); err != nil {
			return err
		}
		for row = row[:0]; len(rest) > 0; {
			end := cellHeaderBytes + order.Uint32(rest[lengthBytes+1:])
			row = append(row, Cell{int(order.Uint32(rest)), string(rest[cellHeaderBytes:end]), gjson.Type(rest[lengthBytes])})
			rest = rest[end:]
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
