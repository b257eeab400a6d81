package devtools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"apimemcp/runtime/chrome"
	"apimemcp/runtime/scratch"
)

const (
	// exitPatience is how long Chromium may take to end once its pipe is closed.
	exitPatience = 3 * time.Second
	maxLogBytes  = 16 << 10
)

// Browser is a Chromium that ends when it is stopped, or when this process does.
type Browser struct {
	root    session
	version string
	process *os.Process
	exited  chan struct{}
	// contexts has a *browserContext for each id, and targets an *attachedTarget for each session.
	contexts, targets sync.Map
	// keysByOrigin is set once a frame of another site has been seen to have its origin's own storage.
	keysByOrigin atomic.Bool
}

// Launch starts Chromium without a window and without a profile. The error of one that does not start ends with what it printed.
func Launch(executable string, flags []string) (*Browser, error) {
	command := exec.Command(executable, slices.Concat([]string{"--headless", "--remote-debugging-pipe", "--no-startup-window"}, flags)...)
	printed := &head{}
	// Chromium's children keep its stderr open.
	command.Stderr, command.WaitDelay = printed, 100*time.Millisecond
	theirIn, ourOut, errIn := os.Pipe()
	ourIn, theirOut, errOut := os.Pipe()
	err := errors.Join(errIn, errOut)
	removeProfile := placeProfile(command)
	if err == nil {
		err = errors.Join(connect(command, theirIn, theirOut), command.Start())
	}
	if _, _ = theirIn.Close(), theirOut.Close(); err != nil {
		_, _ = ourIn.Close(), ourOut.Close()
		removeProfile()
		return nil, err
	}

	alive, end := context.WithCancelCause(context.Background())
	b := &Browser{root: session{conn: &conn{alive: alive, out: ourOut}, attached: alive}, process: command.Process, exited: make(chan struct{})}
	go func() {
		b.root.conn.read(ourIn, b.dispatch)
		end(errDisconnected)
	}()
	go func() {
		_ = command.Wait()
		_, _ = ourIn.Close(), ourOut.Close()
		removeProfile()
		close(b.exited)
	}()
	if err := b.greet(); err != nil {
		b.Stop()
		if errors.Is(err, errDisconnected) {
			err = fmt.Errorf("it ended with %v", command.ProcessState)
		}
		return nil, fmt.Errorf("%w\n%s", err, printed.text)
	}
	return b, nil
}

// placeProfile moves the temporary profile that a full browser makes. On Linux that would need a home folder, and leave a cache there at each start.
func placeProfile(command *exec.Cmd) (remove func()) {
	if runtime.GOOS == "linux" && !chrome.IsShell(command.Path) {
		if folder, err := scratch.New(); err == nil {
			command.Env = append(os.Environ(), "CHROME_CONFIG_HOME="+folder.Path)
			return folder.Remove
		}
	}
	return func() {}
}

func (b *Browser) greet() error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), chrome.StartTimeout, fmt.Errorf("it did not answer within %v", chrome.StartTimeout))
	defer cancel()
	attaching := send(ctx, b.root, target.SetAutoAttach, attachTo(pageTarget, "shared_worker", "service_worker"))
	version, err := call(ctx, b.root, browser.GetVersion, cdp.Empty{})
	_, b.version, _ = strings.Cut(version.Product, "/")
	if err != nil {
		return err
	}
	return attaching()
}

// head keeps the start of what is written to it.
type head struct{ text []byte }

func (h *head) Write(data []byte) (int, error) {
	h.text = append(h.text, data[:min(len(data), maxLogBytes-len(h.text))]...)
	return len(data), nil
}

func (b *Browser) Version() string { return b.version }

// Alive ends with the browser.
func (b *Browser) Alive() context.Context { return b.root.attached }

func (b *Browser) Ping() error {
	return send(context.Background(), b.root, browser.GetVersion, cdp.Empty{})()
}

// Stop returns once the process has ended.
func (b *Browser) Stop() {
	_ = b.root.conn.out.Close()
	select {
	case <-b.exited:
	case <-time.After(exitPatience):
		kill(b.process)
		<-b.exited
	}
}

// dispatch passes an event to the context that it is about.
func (b *Browser) dispatch(m *message) {
	when(m, target.AttachedToTarget, func(e *target.EventAttachedToTarget) {
		attached, detach := context.WithCancelCause(b.root.attached)
		t := &attachedTarget{session: session{b.root.conn, e.SessionID, attached}, info: e.TargetInfo, detach: detach, parent: b.target(m.SessionID)}
		if owner, ok := b.contexts.Load(e.TargetInfo.BrowserContextID); ok {
			t.owner = owner.(*browserContext)
		} else if t.parent != nil {
			t.owner = t.parent.owner
		} else {
			// A full browser has pages and workers of its own.
			t.resume()
			return
		}
		b.targets.Store(e.SessionID, t)
		t.owner.adopt(t)
	})
	when(m, target.DetachedFromTarget, func(e *target.EventDetachedFromTarget) {
		if t := b.target(e.SessionID); t != nil {
			t.owner.forget(t)
		}
	})
	if t := b.target(m.SessionID); t != nil {
		t.owner.handle(t, m)
	}
}

func (b *Browser) target(id target.SessionID) *attachedTarget {
	t, _ := b.targets.Load(id)
	found, _ := t.(*attachedTarget)
	return found
}
