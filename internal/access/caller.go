package access

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"apimemcp/runtime/fault"
)

// Caller is who asks. The zero value is the workspace's owner, on this machine.
type Caller struct {
	// EndUser is one of a builder's users, who has logins, cookies, runs and schedules of their own.
	EndUser string
	// Remote is set for a caller who may name no file outside the output folder.
	Remote bool
}

// Folder is the caller's place below the private folder and the output folder. It is a hash,
// so that any id makes a name, and ids that differ only in case make two.
func (c Caller) Folder() string {
	if c.EndUser == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(c.EndUser))
	return "users/" + hex.EncodeToString(sum[:12])
}

type callerKey struct{}

// WithCaller carries a caller through a library, to CallerIn.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerIn returns the caller that ctx carries, if it carries one.
func CallerIn(ctx context.Context) (Caller, bool) {
	caller, ok := ctx.Value(callerKey{}).(Caller)
	return caller, ok
}

// OwnerOnly refuses an end user a deed that would affect the others, such as "change templates".
func (s *Scope) OwnerOnly(deed string) error {
	if s.Caller.EndUser == "" {
		return nil
	}
	return fault.New(fault.Denied, "An end user may not %s, since all users share them. Call again without X-End-User.", deed)
}
