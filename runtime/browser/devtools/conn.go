// Package devtools drives Chromium over its DevTools pipe, with no Node and no Playwright. A context
// that it made can be wiped and used again, with the connections, cache and renderer that it has.
package devtools

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

var (
	errDisconnected = errors.New("Chromium closed its pipe")
	errDetached     = errors.New("the target has closed")
)

// message is a reply or an event.
type message struct {
	ID        int64
	SessionID target.SessionID
	Method    string
	Params    json.RawMessage
	Result    json.RawMessage
	Error     *struct{ Message string }
}

// conn carries JSON messages that each end in a zero byte.
type conn struct {
	// alive ends with the pipe.
	alive context.Context

	writing sync.Mutex
	out     io.WriteCloser
	lastID  int64
	// pending has a chan message for each call that awaits its reply.
	pending sync.Map
}

// read gives handle each event, in order, until the pipe closes.
func (c *conn) read(in io.Reader, handle func(*message)) {
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		line, err := lines.ReadBytes(0)
		if err != nil {
			return
		}
		var m message
		if json.Unmarshal(line[:len(line)-1], &m) != nil {
			return
		}
		if m.ID == 0 {
			handle(&m)
		} else if reply, ok := c.pending.LoadAndDelete(m.ID); ok {
			reply.(chan message) <- m
		}
	}
}

// session is the way to one target, or to the browser itself.
type session struct {
	conn *conn
	id   target.SessionID
	// attached ends with the target, which then answers nothing more.
	attached context.Context
}

// start sends a command, unless ctx has ended. The returned function waits for the reply, and decodes it into a result that is not nil.
func (s session) start(ctx context.Context, method string, params any) (wait func(result any) error) {
	c, reply := s.conn, make(chan message, 1)
	c.writing.Lock()
	defer c.writing.Unlock()
	c.lastID++
	id := c.lastID
	line, err := json.Marshal(struct {
		ID        int64            `json:"id"`
		SessionID target.SessionID `json:"sessionId,omitempty"`
		Method    string           `json:"method"`
		Params    any              `json:"params,omitempty"`
	}{id, s.id, method, params})
	// This is checked under the lock, so that a run that has ended cannot reach a page that is being wiped.
	if err = errors.Join(err, context.Cause(ctx), context.Cause(s.attached)); err != nil {
		return func(any) error { return err }
	}
	c.pending.Store(id, reply)
	_, err = c.out.Write(append(line, 0))
	return func(result any) error {
		defer c.pending.Delete(id)
		if err != nil {
			return errDisconnected
		}
		select {
		case m := <-reply:
			if m.Error != nil {
				return fmt.Errorf("%s: %s", method, m.Error.Message)
			}
			decode(m.Result, result)
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.attached.Done():
			return context.Cause(s.attached)
		}
	}
}

// decode skips a field whose type differs in this version of Chromium, and reads the rest.
func decode(raw json.RawMessage, into any) {
	_ = json.Unmarshal(raw, into)
}

func call[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) (result R, err error) {
	err = s.start(ctx, command.Method, params)(&result)
	return result, err
}

// pending waits for a command that was sent.
type pending func() error

// send lets several commands be under way at once.
func send[P, R any](ctx context.Context, s session, command cdp.Command[P, R], params P) pending {
	wait := s.start(ctx, command.Method, params)
	return func() error { return wait(nil) }
}

// all returns the first failure.
func all(commands ...pending) (first error) {
	for _, wait := range commands {
		if err := wait(); first == nil {
			first = err
		}
	}
	return first
}

// post is for an event's handler, which may not wait. Its commands fail only when their target is gone.
func post[P, R any](s session, command cdp.Command[P, R], params P) {
	wait := send(context.Background(), s, command, params)
	go func() { _ = wait() }()
}

// when calls handle if the message is this event.
func when[E any](m *message, event cdp.Event[E], handle func(*E)) {
	if m.Method == event.Method {
		var payload E
		decode(m.Params, &payload)
		handle(&payload)
	}
}
