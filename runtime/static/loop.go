package static

import (
	"errors"
	"slices"
	"time"

	"github.com/dop251/goja"

	"apimemcp/runtime/fault"
)

const maxTimers = 100_000

type timer struct {
	id     int64
	due    time.Time
	repeat bool
	delay  time.Duration
	run    func()
}

// loop holds what a script may be waiting for.
type loop struct {
	timers  []timer // in the order in which they fire
	lastID  int64
	fetches int
	replies chan func()
	// connections has room for the fetches that may be under way at once.
	connections chan struct{}
}

// await runs tasks until the promise has settled.
func (r *realm) await(promise *goja.Promise) goja.Value {
	for promise.State() == goja.PromiseStatePending {
		if len(r.timers) == 0 && r.fetches == 0 {
			r.halt(fault.New(fault.Timeout, "The script awaits a promise that nothing can settle. The page's own scripts and events do not run on the static engine."))
		}
		r.runTask(r.nextTask())
	}
	if promise.State() == goja.PromiseStateRejected {
		r.halt(fault.New(fault.Script, "The script threw a value that cannot be shown as text."))
	}
	return promise.Result()
}

func (r *realm) nextTask() func() {
	r.watch.busy.Store(false)
	defer r.watch.busy.Store(true)
	defer r.watch.woke.Store(true)
	var due <-chan time.Time
	if len(r.timers) > 0 {
		due = time.After(time.Until(r.timers[0].due))
	}
	select {
	case <-r.ctx.Done():
		panic(halted{})
	case deliver := <-r.replies:
		r.fetches--
		return deliver
	case <-due:
		next := r.timers[0]
		r.timers = r.timers[1:]
		if next.repeat {
			r.schedule(next)
		}
		return next.run
	}
}

// runTask runs a task and then the promise jobs that it queued. As in a browser, an
// exception ends only the task.
func (r *realm) runTask(task func()) {
	r.checkpoint()
	enter, _ := goja.AssertFunction(r.vm.ToValue(func(goja.FunctionCall) goja.Value {
		task()
		return nil
	}))
	_, err := enter(nil)
	if exception, ok := errors.AsType[*goja.Exception](err); ok {
		r.log("Uncaught", r.caught(exception.Value()))
	} else if err != nil {
		panic(err)
	}
}

func (r *realm) schedule(t timer) {
	r.limit(float64(len(r.timers)), maxTimers, "timers to a number")
	t.due = time.Now().Add(t.delay)
	position, _ := slices.BinarySearchFunc(r.timers, t.due, func(other timer, due time.Time) int {
		if other.due.After(due) {
			return 1
		}
		return -1
	})
	r.timers = slices.Insert(r.timers, position, t)
}

func (r *realm) setTimer(repeat bool) native {
	return func(call goja.FunctionCall) goja.Value {
		callback := call.Argument(0)
		if _, ok := goja.AssertFunction(callback); !ok {
			r.decline("a timer whose callback is not a function", "Pass a function.")
		}
		args := slices.Clone(call.Arguments[min(2, len(call.Arguments)):])
		delay := time.Duration(max(toInt32(call.Argument(1)), 0)) * time.Millisecond
		if repeat {
			delay = max(delay, time.Millisecond)
		}
		r.lastID++
		r.schedule(timer{id: r.lastID, repeat: repeat, delay: delay, run: func() { r.call(callback, r.global("window"), args...) }})
		return r.vm.ToValue(r.lastID)
	}
}

func (r *realm) clearTimer(call goja.FunctionCall) goja.Value {
	id := call.Argument(0).ToInteger()
	r.timers = slices.DeleteFunc(r.timers, func(t timer) bool { return t.id == id })
	return goja.Undefined()
}

func (r *realm) queueMicrotask(call goja.FunctionCall) goja.Value {
	callback := call.Argument(0)
	settled := r.promise(goja.Undefined)
	r.call(settled.Get("then"), settled, r.vm.ToValue(func(goja.FunctionCall) goja.Value { return r.call(callback, goja.Undefined()) }))
	return goja.Undefined()
}

// promise is settled with what compute returns or throws.
func (r *realm) promise(compute func() goja.Value) *goja.Object {
	promise, settle := r.pendingPromise()
	settle(compute)
	return promise
}

func (r *realm) pendingPromise() (_ *goja.Object, settle func(compute func() goja.Value)) {
	promise, resolve, reject := r.vm.NewPromise()
	return r.vm.ToValue(promise).(*goja.Object), func(compute func() goja.Value) {
		var value goja.Value
		if exception := r.vm.Try(func() { value = compute() }); exception != nil {
			must(0, reject(exception.Value()))
		} else {
			must(0, resolve(value))
		}
	}
}
