package outfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
)

// The kinds of record. Each has a name, which is one line, and those that hold rows then have a line for their lead and one for each row.
const (
	// headerRecord comes first, and its name is a header in JSON.
	headerRecord = 'H'
	// itemRecord has the rows of a batch's item, and pageRecord those of a crawled page.
	itemRecord = 'I'
	pageRecord = 'P'
	// rowRecord has a list's row. Its name ends in how many rows its run then had.
	rowRecord = 'R'
	// unfinishedRecord has rows of an item that will be run again.
	unfinishedRecord = 'U'
	// detailRecord has the data of a followed template in place of rows.
	detailRecord = 'D'
	// cappedRecord says that a limit has left out rows of an item.
	cappedRecord = 'C'
	// begunRecord says that an item may write from now on, and sparedRecord that it ended before it did.
	begunRecord  = 'B'
	sparedRecord = 'S'
)

const (
	// firstRecord leaves out the byte that Windows locks, which no other handle may touch.
	firstRecord = 1
	// A record starts with the length and the checksum of the rest, of which the first byte is its kind.
	frameBytes = 8
	blockBytes = 64 << 10
)

var (
	order     = binary.LittleEndian
	checksums = crc32.MakeTable(crc32.Castagnoli)
	errBusy   = errors.New("another run is writing it")
	errTorn   = errors.New("the checkpoint is damaged")
)

// checkpoint is a log that only grows. A record is written at once, so that it outlives the process, and synced
// a little later. What a power cut leaves of the last ones fails their checksums.
type checkpoint struct {
	lock   *flock.Flock
	file   *os.File
	end    int64
	buffer []byte
	// failed is the error of the last append that had one.
	failed error
}

func openCheckpoint(path string) (*checkpoint, error) {
	c := &checkpoint{lock: flock.New(path), end: firstRecord}
	locked, err := c.lock.TryLock()
	if err == nil && !locked {
		err = errBusy
	}
	if err == nil {
		c.file, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		return nil, errors.Join(err, c.lock.Close())
	}
	return c, nil
}

// append returns where the record starts.
func (c *checkpoint) append(kind byte, name string, lines []byte) (int64, error) {
	record := append(append(append(c.buffer[:0], make([]byte, frameBytes)...), kind), name...)
	record = append(append(record, '\n'), lines...)
	order.PutUint32(record, uint32(len(record)-frameBytes))
	order.PutUint32(record[4:], crc32.Checksum(record[frameBytes:], checksums))
	if len(record) <= blockBytes {
		c.buffer = record
	}
	at := c.end
	if _, err := c.file.WriteAt(record, at); err != nil {
		c.failed = err
		return 0, err
	}
	c.end += int64(len(record))
	return at, nil
}

func (c *checkpoint) cutAt(end int64) error {
	c.end = end
	return c.file.Truncate(end)
}

// syncName has the file itself outlive a power cut. Windows cannot sync a folder, and has no need to.
func (c *checkpoint) syncName() {
	if folder, err := os.Open(filepath.Dir(c.file.Name())); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

func (c *checkpoint) keep() error {
	return errors.Join(c.file.Sync(), c.file.Close(), c.lock.Close())
}

func (c *checkpoint) remove() error {
	_ = c.file.Close()
	err := os.Remove(c.file.Name())
	// Windows removes no file that is open.
	if _ = c.lock.Close(); err != nil {
		err = os.Remove(c.file.Name())
	}
	return err
}

// records reads a checkpoint up to an end, through a block, since records are mostly wanted in the order that they lie in.
type records struct {
	file  *os.File
	end   int64
	block []byte
	start int64
}

// at returns a record's kind, its lines, and where the next one starts.
func (r *records) at(offset int64) (kind byte, lines string, next int64, err error) {
	frame, err := r.read(offset, frameBytes)
	if err != nil {
		return 0, "", 0, err
	}
	length, checksum := int64(order.Uint32(frame)), order.Uint32(frame[4:])
	body, err := r.read(offset+frameBytes, length)
	if err != nil || length == 0 || crc32.Checksum(body, checksums) != checksum {
		return 0, "", 0, cmp.Or(err, errTorn)
	}
	return body[0], string(body[1:]), offset + frameBytes + length, nil
}

func (r *records) read(offset, length int64) ([]byte, error) {
	if offset+length > r.end {
		return nil, errTorn
	}
	if offset < r.start || offset+length > r.start+int64(len(r.block)) {
		r.start = max(firstRecord, offset-blockBytes/4)
		size := int(min(r.end, offset+length+blockBytes) - r.start)
		r.block = slices.Grow(r.block[:0], size)[:size]
		if _, err := io.ReadFull(io.NewSectionReader(r.file, r.start, int64(size)), r.block); err != nil {
			r.block = nil
			return nil, err
		}
	}
	return r.block[offset-r.start:][:length], nil
}
