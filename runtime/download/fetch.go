package download

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// bufferBytes holds most files whole, which spares them a temporary file and a rename.
const bufferBytes = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferBytes]byte) }}

// saver is the state of one call.
type saver struct {
	Options
	client *web.Client
	folder *folder
}

// attempt keeps its outcome in the job, and returns what the scheduler needs to decide on another.
func (s *saver) attempt(ctx context.Context, j *job) *engine.Result {
	made := &engine.Result{MayRetry: true}
	j.attempts++
	path, size, err := s.fetch(ctx, j, &made.Meta)
	if made.Success = err == nil; made.Success {
		j.result = Result{Success: true, Path: path, Bytes: size}
		return made
	}
	if ctx.Err() != nil {
		err = fault.New(fault.Cancelled, "it was cancelled")
	}
	made.ErrorCode = fault.CodeOf(err)
	j.result = Result{Error: err.Error(), ErrorCode: made.ErrorCode}
	return made
}

var errStalled = errors.New("stalled")

func (s *saver) fetch(ctx context.Context, j *job, meta *engine.Meta) (path string, size int64, err error) {
	ctx, stop := context.WithTimeout(ctx, s.Timeout)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	body := &meter{saver: s, silence: time.AfterFunc(s.Stall, func() { cancel(errStalled) })}
	defer body.silence.Stop()

	if body.stream, err = s.client.OpenVia(ctx, j.Via, s.request(j)); err == nil {
		defer body.stream.Close()
		meta.Status, meta.RetryAfter = body.stream.Status, web.RetryAfter(body.stream.Header)
		if err = s.checkReply(&body.stream.Response); err == nil {
			path, err = s.store(j, body)
		}
	}
	switch cause := context.Cause(ctx); {
	case err == nil:
	case errors.Is(cause, errStalled):
		err = fault.New(fault.Timeout, "the server was silent for %v", s.Stall)
	case errors.Is(cause, context.DeadlineExceeded):
		err = fault.New(fault.Timeout, "it took more than the time limit of %v", s.Timeout)
	}
	return path, body.count, err
}

func (s *saver) request(j *job) web.Request {
	header, purpose := http.Header{}, web.APICall
	if s.Images {
		purpose = web.Image
		header.Set("Accept", "image/*,*/*;q=0.8")
	}
	if login := j.target.User; login != nil {
		password, _ := login.Password()
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)))
	}
	return web.Request{URL: j.URL, Purpose: purpose, Header: header}
}

func (s *saver) checkReply(reply *web.Response) error {
	switch status := reply.Status; {
	case status == http.StatusUnauthorized:
		return fault.New(fault.LoginRequired, "HTTP %d", status)
	case status/100 != 2 || status == http.StatusNoContent || status == http.StatusResetContent:
		return fault.New(fault.HTTP, "HTTP %d", status)
	case status == http.StatusPartialContent && !coversAll(reply.Header.Get("Content-Range")):
		return fault.New(fault.HTTP, "the server sent only a part of it")
	}
	if length, _ := strconv.ParseInt(reply.Header.Get("Content-Length"), 10, 64); length > s.MaxBytes {
		return s.tooLarge()
	}
	return nil
}

func coversAll(contentRange string) bool {
	var last, total int64
	_, err := fmt.Sscanf(contentRange, "bytes 0-%d/%d", &last, &total)
	return err == nil && last+1 == total
}

func (s *saver) tooLarge() error {
	return fault.New(fault.TooLarge, "it is larger than the size limit of %s", humanize.Bytes(uint64(s.MaxBytes)))
}

func (s *saver) store(j *job, body *meter) (path string, err error) {
	buffer := buffers.Get().(*[bufferBytes]byte)
	defer buffers.Put(buffer)
	filled, _ := io.ReadFull(body, buffer[:])
	whole := errors.Is(body.err, io.EOF)
	if body.err != nil && !whole {
		return "", body.err
	}
	file := served{Response: &body.stream.Response, requested: j.target, opening: buffer[:filled]}
	var wanted name
	if s.Images {
		wanted, err = nameImage(j.index, file)
	} else {
		wanted, err = nameFile(file)
	}
	if err = cmp.Or(err, checkContent(wanted.extension, file.opening)); err != nil {
		return "", err
	}
	if whole {
		path, err = s.folder.saveWhole(wanted, j.claim, file.opening)
	} else {
		path, err = s.folder.saveStream(wanted, j.claim, file.opening, body)
	}
	if err != nil && fault.CodeOf(err) == "" {
		err = fmt.Errorf("it could not be written: %w", withoutPath(err))
	}
	return path, err
}

// meter holds a body to the limits on size and silence.
type meter struct {
	*saver
	stream  *web.Stream
	silence *time.Timer
	count   int64
	// err is what ended the body: io.EOF if it was whole.
	err error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.err != nil {
		return 0, m.err
	}
	// The time that a slow disk takes between reads is not the server's silence.
	m.silence.Reset(m.Stall)
	n, m.err = m.stream.Read(p)
	m.silence.Stop()
	if m.count += int64(n); m.OnBytes != nil {
		m.OnBytes(n)
	}
	if m.count > m.MaxBytes {
		m.err = m.tooLarge()
	} else if m.err != nil && !errors.Is(m.err, io.EOF) {
		m.err = fault.New(fault.Network, "it broke off after %d bytes: %w", m.count, m.err)
	}
	return n, m.err
}
