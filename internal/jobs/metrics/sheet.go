package metrics

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"apimemcp/internal/workspace"
)

var columnNames = [...]string{"timestamp", "templateId", "url", "imageCount"}

var usualHeader = strings.Join(columnNames[:], ",") + "\n"

const (
	// RecentRows is how many of the last rows a Summary has.
	RecentRows = 10
	// sampleBytes is how much is read for the header, and of each end of what a checkpoint covers.
	sampleBytes = 4096
)

// Summary covers the first Offset bytes of the file.
type Summary struct {
	Items int64
	// Recent are the last rows, in the file's order.
	Recent []Row
	// Unreadable counts the rows that were passed over.
	Unreadable int64

	Offset int64
	// Checksum tells whether those bytes have been edited since.
	Checksum uint32
}

// sheet is the file as its header describes it.
type sheet struct {
	content  io.ReaderAt
	size     int64
	comma    rune
	usesCRLF bool
	// columns has the place of each of columnNames.
	columns [len(columnNames)]int
	width   int
	// rowsAt is the offset after the header, or zero if the file is blank.
	rowsAt int64
}

// needsRecoding is set for a file saved as UTF-16, or with CR alone at the ends of its lines.
func needsRecoding(file io.ReaderAt) bool {
	var buffer [sampleBytes]byte
	read, _ := file.ReadAt(buffer[:], 0)
	start := buffer[:read]
	return bytes.HasPrefix(start, []byte{0xff, 0xfe}) || bytes.HasPrefix(start, []byte{0xfe, 0xff}) ||
		(!bytes.Contains(start, []byte("\n")) && bytes.Contains(start, []byte("\r")))
}

func readSheet(file *os.File) (*sheet, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	s := &sheet{content: file, size: info.Size(), comma: ',', columns: [...]int{0, 1, 2, 3}, width: len(columnNames)}
	// Every run comes this way.
	if string(s.bytesAt(0, len(usualHeader))) == usualHeader {
		s.rowsAt = int64(len(usualHeader))
		return s, nil
	}
	if needsRecoding(file) {
		text, err := decodeAll(io.NewSectionReader(file, 0, s.size))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", workspace.MetricsPath, err)
		}
		s.content, s.size = strings.NewReader(text), int64(len(text))
	}
	start := string(s.bytesAt(0, sampleBytes))
	if strings.Trim(start, "\ufeff \t\r\n") == "" && s.size <= sampleBytes {
		return s, nil
	}
	for line := range strings.Lines(start) {
		if s.rowsAt += int64(len(line)); s.takeHeader(strings.TrimPrefix(line, "\ufeff")) {
			return s, nil
		}
	}
	return nil, fmt.Errorf("%s does not start with the header %s; restore it, or move the file away", workspace.MetricsPath, strings.TrimSpace(usualHeader))
}

func (s *sheet) takeHeader(line string) bool {
	for _, s.comma = range ",;\t" {
		names, _ := s.reader(strings.NewReader(line)).Read()
		for i, wanted := range columnNames {
			s.columns[i] = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), wanted) })
		}
		if !slices.Contains(s.columns[:], -1) {
			s.width, s.usesCRLF = len(names), strings.HasSuffix(line, "\r\n")
			return true
		}
	}
	return false
}

func (s *sheet) reader(text io.Reader) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = s.comma, -1, true
	return reader
}

func (s *sheet) bytesAt(offset int64, count int) []byte {
	data := make([]byte, count)
	read, _ := s.content.ReadAt(data, offset)
	return data[:read]
}

func (s *sheet) checksum(end int64) uint32 {
	count := min(end, sampleBytes)
	return crc32.ChecksumIEEE(bytes.Join([][]byte{s.bytesAt(0, int(count)), s.bytesAt(end-count, int(count))}, nil))
}

// verify empties a summary that the file no longer bears out.
func (s *sheet) verify(summary *Summary) {
	if summary.Offset < 0 || summary.Offset > s.size || summary.Checksum != s.checksum(summary.Offset) {
		*summary = Summary{}
	}
}

// scan takes the summary to the end of the file.
func (s *sheet) scan(summary *Summary) error {
	s.verify(summary)
	from := max(summary.Offset, s.rowsAt)
	reader := s.reader(io.NewSectionReader(s.content, from, s.size-from))
	for s.rowsAt > 0 {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if _, isMalformed := errors.AsType[*csv.ParseError](err); isMalformed {
			summary.Unreadable++
		} else if err != nil {
			*summary = Summary{}
			return err
		} else {
			s.count(summary, cells)
		}
	}
	summary.Offset, summary.Checksum = s.size, s.checksum(s.size)
	return nil
}

func (s *sheet) count(summary *Summary, cells []string) {
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
		return
	}
	cell := func(column int) string {
		if s.columns[column] >= len(cells) {
			return ""
		}
		return strings.TrimSpace(cells[s.columns[column]])
	}
	// A row with no URL may be a spreadsheet's total.
	items, err := strconv.ParseUint(strings.TrimSuffix(cell(3), ".0"), 10, 32)
	if err != nil || cell(0) == "" || cell(2) == "" {
		summary.Unreadable++
		return
	}
	if summary.Items += int64(items); len(summary.Recent) >= RecentRows {
		summary.Recent = slices.Delete(summary.Recent, 0, 1)
	}
	summary.Recent = append(summary.Recent, Row{Timestamp: cell(0), TemplateID: cell(1), URL: cell(2), Items: int64(items)})
}
