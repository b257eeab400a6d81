package schedule

import (
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	cron "github.com/netresearch/go-cron"

	"apimemcp/runtime/fault"
)

// standardCron reads five fields as Unix cron does, and L, W and # besides.
const standardCron = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
	cron.DowOrDom | cron.StepWildcard | cron.LenientSteps | cron.Extended

// timetable is a cron expression in a time zone.
type timetable struct {
	times cron.Schedule
	zone  *time.Location
	// byTheClock is set for times of day, as opposed to a rhythm such as every quarter of an hour.
	byTheClock bool
}

// parseTimetable takes an empty zone for this machine's.
func parseTimetable(expression, zone string, now time.Time) (t timetable, err error) {
	invalid := func(reason string) error {
		return fault.New(fault.InvalidInput, "Invalid cron expression: %.100q: %.200s.", expression, reason)
	}
	fields := strings.Fields(expression)
	if len(fields) != 5 {
		return t, invalid(`it takes exactly 5 fields (minute, hour, day of month, month, weekday), such as "0 9 * * mon-fri"`)
	}
	// The library spells the last Friday 5#L, where jobs.json may have 5L.
	fields[4] = regexp.MustCompile(`(?i)(\d)L`).ReplaceAllString(fields[4], "$1#L")
	if t.times, err = cron.MustNewParser(standardCron).Parse(strings.Join(fields, " ")); err != nil {
		return t, invalid(err.Error())
	}
	t.byTheClock = fields[0][0] != '*' && fields[1][0] != '*'
	if t.zone = time.Local; zone != "" {
		if t.zone, err = time.LoadLocation(zone); err != nil || t.zone == time.Local {
			return t, fault.New(fault.InvalidInput, "There is no time zone %.100q. Give an IANA name, such as Europe/Berlin or UTC.", zone)
		}
	}
	if t.next(now).IsZero() {
		return t, invalid("it would never fire")
	}
	return t, nil
}

// next is the first firing after a moment, or zero. A time of day that the clocks repeat fires once.
func (t timetable) next(after time.Time) time.Time {
	at := t.times.Next(after.In(t.zone))
	for t.byTheClock && isRepeated(at) {
		at = t.times.Next(at)
	}
	return at
}

// isRepeated reports whether the clocks showed this time already, before they were put back.
func isRepeated(at time.Time) bool {
	shifted, _ := at.ZoneBounds()
	_, before := shifted.Add(-time.Second).Zone()
	_, since := at.Zone()
	return !shifted.IsZero() && at.Sub(shifted) < time.Duration(before-since)*time.Second
}
