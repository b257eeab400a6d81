// Package metrics keeps templates/extraction_metrics.csv, which has a row for each successful run.
package metrics

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/natefinch/atomic"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/format"
)

// checkpointState names the summary of the file's start, so that only its end need be read.
const checkpointState = "metrics"

// checkpointEvery is how many bytes may follow the checkpoint.
const checkpointEvery = 128 << 10

// Row is one successful run.
type Row struct {
	Timestamp, TemplateID, URL string
	Items                      int64
}

func pathIn(w *workspace.Workspace) string {
	return filepath.Join(w.Root(), filepath.FromSlash(workspace.MetricsPath))
}

// Append adds rows, laid out like those that the file has. Several processes may at once.
func Append(w *workspace.Workspace, rows []Row) error {
	var saved Summary
	return w.UpdateState(checkpointState, &saved, func() error {
		file, err := openForAppend(pathIn(w))
		if err != nil {
			return err
		}
		defer file.Close()
		sheet, err := readSheet(file)
		if err != nil {
			return err
		}
		written, err := file.Write(sheet.encode(rows))
		if err != nil || sheet.size == 0 {
			return err
		}
		sheet.size += int64(written)
		return sheet.advance(&saved)
	})
}

// openForAppend first turns a file that was saved as UTF-16 into UTF-8.
func openForAppend(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil || !isUTF16(file) {
		return file, err
	}
	text, err := decodeAll(file)
	if err = errors.Join(err, file.Close()); err == nil {
		err = atomic.WriteFile(path, bytes.NewBufferString(text))
	}
	if err != nil {
		return nil, err
	}
	return openForAppend(path)
}

func decodeAll(file io.Reader) (string, error) {
	data, err := io.ReadAll(file)
	if err != nil {
		return "", err
	}
	return workspace.DecodeText(data)
}

func (s *sheet) encode(rows []Row) []byte {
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
	for _, row := range rows {
		for i, cell := range [...]string{row.Timestamp, format.AsText(row.TemplateID), format.AsText(row.URL), strconv.FormatInt(row.Items, 10)} {
			cells[s.columns[i]] = cell
		}
		_ = writer.Write(cells)
	}
	writer.Flush()
	return text.Bytes()
}

// Summarize sums up the file, in a time that does not grow with it.
func Summarize(w *workspace.Workspace) (summary Summary, err error) {
	file, err := os.Open(pathIn(w))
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
	if _ = w.ReadState(checkpointState, &summary); sheet.isDue(&summary) {
		_ = w.UpdateState(checkpointState, &summary, func() error {
			settled, err := readSheet(file)
			if err != nil {
				return err
			}
			sheet = settled
			return sheet.advance(&summary)
		})
	}
	err = sheet.scan(&summary)
	return summary, err
}
