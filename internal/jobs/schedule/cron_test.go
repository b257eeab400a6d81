package schedule

import (
	"strings"
	"testing"
	"time"
)

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestFiringTimes(t *testing.T) {
	for _, c := range []struct{ why, cron, zone, from, want string }{
		{"the 1st or any Monday", "0 9 1 * 1", "UTC", "2027-03-23T00:00Z", "2027-03-29T09:00Z 2027-04-01T09:00Z 2027-04-05T09:00Z"},
		{"names", " 0 9\t* JAN mon-fri ", "UTC", "2027-01-28T09:00Z", "2027-01-29T09:00Z 2028-01-03T09:00Z"},
		{"7 is Sunday", "0 0 * * 7", "UTC", "2027-01-01T00:00Z", "2027-01-03T00:00Z 2027-01-10T00:00Z"},
		{"a range up to 7", "0 0 * * 6-7", "UTC", "2027-01-01T00:00Z", "2027-01-02T00:00Z 2027-01-03T00:00Z 2027-01-09T00:00Z"},
		{"the last day", "0 0 L * *", "UTC", "2028-01-31T00:00Z", "2028-02-29T00:00Z 2028-03-31T00:00Z"},
		{"the last Friday", "0 0 * * 5L", "UTC", "2027-01-01T00:00Z", "2027-01-29T00:00Z 2027-02-26T00:00Z"},
		{"the third Friday", "0 0 * * fri#3", "UTC", "2027-01-01T00:00Z", "2027-01-15T00:00Z"},
		{"leap days", "0 0 29 2 *", "UTC", "2028-03-01T00:00Z", "2032-02-29T00:00Z"},
		{"a step as long as its field", "*/60 * * * *", "UTC", "2027-01-01T00:00Z", "2027-01-01T01:00Z"},
		{"a zone", "0 9 * * *", "Asia/Kathmandu", "2027-01-01T00:00Z", "2027-01-01T03:15Z"},
		{"a skipped time", "30 2 * * *", "Europe/Berlin", "2027-03-27T12:00Z", "2027-03-28T03:30+02:00 2027-03-29T02:30+02:00"},
		{"a repeated time", "30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z", "2027-10-31T02:30+02:00 2027-11-01T02:30+01:00"},
		{"a repeated half hour", "45 1 * * *", "Australia/Lord_Howe", "2027-04-03T00:00Z", "2027-04-04T01:45+11:00 2027-04-05T01:45+10:30"},
		{
			"a rhythm through a repeat", "30 * * * *", "Europe/Berlin", "2027-10-31T02:00+02:00", "2027-10-31T02:30+02:00 2027-10-31T02:30+01:00 2027-10-31T03:30+01:00",
		},
		{"a rhythm through a gap", "30 * * * *", "Europe/Berlin", "2027-03-28T01:00+01:00", "2027-03-28T01:30+01:00 2027-03-28T03:30+02:00 2027-03-28T04:30+02:00"},
	} {
		now := at(t, c.from)
		times, err := parseTimetable(c.cron, c.zone, now)
		if err != nil {
			t.Errorf("%s: %v", c.why, err)
			continue
		}
		for want := range strings.FieldsSeq(c.want) {
			if now = times.next(now); !now.Equal(at(t, want)) {
				t.Errorf("%s: got %v, want %s", c.why, now, want)
			}
		}
	}
}

func TestBadTimesAreRefused(t *testing.T) {
	for _, c := range []struct{ cron, zone, want string }{
		{"0 0 31 2 *", "", `Invalid cron expression: "0 0 31 2 *": it would never fire`},
		{"0 0 9 * * *", "", "exactly 5 fields"},
		{"@daily", "", "exactly 5 fields"},
		{"", "", "exactly 5 fields"},
		{"@every 1s a b c", "", "Invalid cron"},
		{"TZ=UTC 0 9 * *", "", "Invalid cron"},
		{"61 * * * *", "", "Invalid cron"},
		{"*/0 * * * *", "", "Invalid cron"},
		{", * * * *", "", "Invalid cron"},
		{"0 9 * * *", "Mars/Olympus", "no time zone"},
		{"0 9 * * *", "Local", "no time zone"},
	} {
		if _, err := parseTimetable(c.cron, c.zone, time.Now()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: %v", c.cron, c.zone, err)
		}
	}
}
