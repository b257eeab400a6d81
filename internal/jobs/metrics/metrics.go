// Package metrics keeps templates/extraction_metrics.csv, which has a row for each successful run.
package metrics

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/natefinch/atomic"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/format"
)

// checkpointState names the summary of the file's start, so that only its end need be read.
const checkpointState = "metrics"

// checkpointEvery is how many bytes are added between checkpoints.
const checkpointEvery = 256 << 10

// Row is one successful run.
type Row struct {
	Timestamp, TemplateID, URL string
	Items                      int64
}

// appending keeps a goroutine from seeing half of another's row.
var appending sync.Mutex

// Append adds a row, laid out like those that the file has. Several processes may at once.
func Append(w *workspace.Workspace, row Row) error {
	appending.Lock()
	defer appending.Unlock()
	if done, err := appendQuickly(w.Path(workspace.MetricsPath), row); done {
		return err
	}
	var saved Summary
	return w.UpdateState(checkpointState, &saved, func() error {
		file, err := openForAppend(w.Path(workspace.MetricsPath))
		if err != nil {
			return err
		}
		defer file.Close()
		sheet, err := readSheet(file)
		if err != nil {
			return err
		}
		if err := sheet.scan(&saved); err != nil {
			return err
		}
		return writeWhole(file, sheet.encode(row))
	})
}

// writeWhole takes back the part of a row that a full disk had room for, whose count would read as a smaller one.
func writeWhole(file *os.File, text []byte) error {
	written, err := file.Write(text)
	if err != nil && written > 0 {
		if end, seekErr := file.Seek(0, io.SeekCurrent); seekErr == nil {
			_ = os.Truncate(file.Name(), end-int64(written))
		}
	}
	return err
}

// appendQuickly makes one write and takes no lock. It declines if the file needs a header, another encoding or a checkpoint.
func appendQuickly(path string, row Row) (done bool, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if needsRecoding(file) {
		return false, nil
	}
	sheet, err := readSheet(file)
	if err != nil {
		return true, err
	}
	text := sheet.encode(row)
	if sheet.rowsAt == 0 || sheet.size/checkpointEvery != (sheet.size+int64(len(text)))/checkpointEvery {
		return false, nil
	}
	return true, writeWhole(file, text)
}

// openForAppend first recodes a file that needs it.
func openForAppend(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil || !needsRecoding(file) {
		return file, err
	}
	text, err := decodeAll(file)
	if err = errors.Join(err, file.Close()); err == nil {
		err = atomic.WriteFile(path, bytes.NewBufferString(text))
	}
	if err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
}

func decodeAll(file io.Reader) (string, error) {
	data, err := io.ReadAll(file)
	if err != nil {
		return "", err
	}
	text, err := workspace.DecodeText(data)
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text), err
}

func (s *sheet) encode(row Row) []byte {
	var text bytes.Buffer
	writer := csv.NewWriter(&text)
	writer.Comma, writer.UseCRLF = s.comma, s.usesCRLF
	if s.size > 0 && s.bytesAt(s.size-1, 1)[0] != '\n' {
		_ = writer.Write(nil)
	}
	if s.rowsAt == 0 {
		_ = writer.Write(columnNames[:])
	}
	cells := make([]string, s.width)
	for i, cell := range [...]string{row.Timestamp, format.AsText(row.TemplateID), format.AsText(row.URL), strconv.FormatInt(row.Items, 10)} {
		cells[s.columns[i]] = cell
	}
	_ = writer.Write(cells)
	writer.Flush()
	return text.Bytes()
}

// Summarize sums up the file, in a time that does not grow with it.
func Summarize(w *workspace.Workspace) (summary Summary, err error) {
	file, err := os.Open(w.Path(workspace.MetricsPath))
	if errors.Is(err, fs.ErrNotExist) {
		return summary, nil
	} else if err != nil {
		return summary, err
	}
	defer file.Close()
	sheet, err := readSheet(file)
	if err != nil {
		return summary, err
	}
	// The checkpoint only saves time, so all is well without one.
	_ = w.ReadState(checkpointState, &summary)
	if sheet.verify(&summary); sheet.size-summary.Offset > 2*checkpointEvery {
		_ = w.UpdateState(checkpointState, &summary, func() error {
			settled, err := readSheet(file)
			if err != nil {
				return err
			}
			sheet = settled
			return sheet.scan(&summary)
		})
	}
	err = sheet.scan(&summary)
	return summary, err
}
