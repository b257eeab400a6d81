package static

import (
	"bytes"
	"context"
	"runtime"
	"sync"
	"testing"
	"time"

	"apimemcp/runtime/fault"
)

// waitForIdle fails unless every script's goroutine ends.
func waitForIdle(t *testing.T) {
	t.Helper()
	stacks := make([]byte, 1<<20)
	for range 600 {
		if !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("(*Page).Run")) {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Fatalf("a script is still running:\n%s", stacks)
}

func TestHugeValues(t *testing.T) {
	for code, bodies := range map[fault.Code][]string{
		fault.TooLarge: {
			`"x".repeat(2e9)`, `"x"["rep" + "eat"](2e9)`, `"".padStart(2e9)`, `"".padEnd(2e9, "ab")`,
			`let s = "x"; for (;;) s += s`, `let s = "x"; for (;;) s = s.concat(s)`, "let s = 'x'; for (;;) s = `${s}${s}`",
			`"x".repeat(1e5).replace(/x/g, "y".repeat(1e5))`, `"x".repeat(6e7).split("")`,
			`new Array(1e9).fill(0)`, `Array.from({ length: 1e9 })`, `[...Array(1e9)]`, `Array(1e9).join("x")`, `"" + Array(1e9)`,
			`Array(1e4).fill("x".repeat(1e6)).join("")`, `Math.max.apply(null, Array(1e9))`, `const a = []; a[4e9] = 1; a.indexOf(2)`,
			`JSON.stringify(Array(1e4).fill("x".repeat(1e6)))`, `return Array(1e9)`, `return Array(100).fill("x".repeat(1e6))`,
			`new Uint8Array(2e9)`, `new Float64Array({ length: 2e9 })`, `new ArrayBuffer(2e9)`,
			`10n ** 10000000000n`, `1n << 10000000000n`, `let n = 3n; for (;;) n *= n`, `BigInt("9".repeat(1e7))`,
			`for (;;) setTimeout(() => {}, 1e6)`,
		},
		fault.Script: {
			`(function f() { f() })()`, `(function f() { [1].forEach(f) })()`, `await (async function f() { await f() })()`,
			`JSON.parse("[".repeat(1e7))`, `const a = []; a.push(a); a.flat(Infinity)`,
			`let a = []; for (let i = 0; i < 1e5; i++) a = [a]; JSON.stringify(a)`,
			`let a = []; for (let i = 0; i < 1e5; i++) a = [a]; String(a)`,
		},
	} {
		for _, body := range bodies {
			t.Run(body, func(t *testing.T) {
				_, err := runOnShop(t.Context(), body+"; return 1")
				wantFault(t, err, code, "")
			})
		}
	}
	waitForIdle(t)
}

func TestSlowPatternCannotBeCaught(t *testing.T) {
	_, err := runOnShop(t.Context(), `try { /(a+)+$/.test("a".repeat(99) + "!") } catch {} return 1`)
	wantFault(t, err, fault.Timeout, "regular expression")
}

func TestGreedyRunIsStopped(t *testing.T) {
	_, err := runOnShop(t.Context(), `const kept = []; for (let i = 0; ; i++) kept.push({ i, text: "item " + i })`)
	wantFault(t, err, fault.TooLarge, "memory")
	waitForIdle(t)
}

func TestOnlyTheGreedyRunIsStopped(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var others sync.WaitGroup
	for _, body := range []string{`while (1) {}`, `await new Promise(() => setInterval(() => {}, 5))`} {
		others.Go(func() {
			_, err := runOnShop(ctx, body)
			wantFault(t, err, fault.Cancelled, "")
		})
	}
	time.Sleep(5 * watchPeriod)
	_, err := runOnShop(t.Context(), `const kept = []; for (;;) kept.push(new ArrayBuffer(1e5))`)
	wantFault(t, err, fault.TooLarge, "memory")
	if _, err := runOnShop(t.Context(), `for (let i = 0; i < 1000; i++) new ArrayBuffer(1e6); return 1`); err != nil {
		t.Errorf("garbage was counted as memory in use: %v", err)
	}
	cancel()
	others.Wait()
	waitForIdle(t)
}
