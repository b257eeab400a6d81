package httpserve

import (
	"context"

	"apimemcp/runtime/fault"
)

// Busy is the code of a call that was refused before it began, and may be sent again.
const Busy fault.Code = "busy"

// The default limits on calls that do work.
const (
	MaxWorking = 64
	MaxWaiting = 256
)

// Gate lets some calls work at once, has more wait their turn and refuses the rest.
type Gate struct {
	admitted, working chan struct{}
}

// NewGate returns an empty gate.
func NewGate(working, waiting int) *Gate {
	return &Gate{admitted: make(chan struct{}, working+waiting), working: make(chan struct{}, working)}
}

// Pass calls work when its turn comes, unless the queue is full or ctx ends first.
func (g *Gate) Pass(ctx context.Context, work func() error) error {
	select {
	case g.admitted <- struct{}{}:
		defer func() { <-g.admitted }()
	default:
		return fault.New(Busy, "The server has %d calls at work and %d waiting, which is its limit. Nothing was done; try again shortly.",
			cap(g.working), cap(g.admitted)-cap(g.working))
	}
	select {
	case g.working <- struct{}{}:
		defer func() { <-g.working }()
		return work()
	case <-ctx.Done():
		return fault.New(fault.CodeOf(ctx.Err()), "The call ended while it waited for its turn. Nothing was done.")
	}
}
