package batch

import (
	"fmt"
	"math"
	"time"
)

// rateSpan is the least time that a rate is measured over, once that much has passed.
const rateSpan = 10 * time.Second

// Progress is how far some work has come.
type Progress struct {
	// Done counts what has ended, the Failed too, and the Resumed that earlier runs did.
	Done, Failed, Resumed int
	// Total is zero while it is not known. IsGrowing is set while a list still pages or a crawl still finds links.
	Total     int
	IsGrowing bool
	Rows      int
}

// Reading is progress with its pace.
type Reading struct {
	Progress
	// Rate is in items a second.
	Rate float64
	// Left is zero while it is not known.
	Left time.Duration
}

// Meter measures the rate of the last moments, since the pace changes.
type Meter struct{ older, newer mark }

type mark struct {
	at   time.Time
	done int
}

// NewMeter is for work that begins now.
func NewMeter(now time.Time) Meter { return Meter{mark{at: now}, mark{at: now}} }

// Read must be given later times with each call.
func (m *Meter) Read(progress Progress, now time.Time) Reading {
	done := progress.Done - progress.Resumed
	if now.Sub(m.newer.at) >= rateSpan && done > m.newer.done {
		m.older, m.newer = m.newer, mark{now, done}
	}
	reading := Reading{Progress: progress}
	if elapsed := now.Sub(m.older.at).Seconds(); elapsed > 0 && done > m.older.done {
		reading.Rate = float64(done-m.older.done) / elapsed
		reading.Left = time.Duration(math.Ceil(float64(max(0, progress.Total-progress.Done))/reading.Rate)) * time.Second
	}
	return reading
}

// String is like "10/40, 95 rows, 1 failed, 5.0/s, 6s left".
func (r Reading) String() string {
	text, atLeast := fmt.Sprintf("%d done", r.Done), ""
	if r.Total > 0 {
		text = fmt.Sprintf("%d/%d", r.Done, max(r.Done, r.Total))
	}
	if r.Total > 0 && r.IsGrowing {
		text, atLeast = text+"+", "at least "
	}
	if r.Rows > 0 {
		text += ", " + CountOfRows(r.Rows)
	}
	if r.Failed > 0 {
		text += fmt.Sprintf(", %d failed", r.Failed)
	}
	if text += fmt.Sprintf(", %.1f/s", r.Rate); r.Left > 0 {
		text += fmt.Sprintf(", %s%v left", atLeast, r.Left)
	}
	return text
}

// CountOfRows is "1 row" or "2 rows".
func CountOfRows(rows int) string {
	if rows == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", rows)
}
