package script

// These stand in Playwright's log of a call once a click has been sent, and once the action is over.
const (
	ActionSent = "performing click action"
	ActionDone = "waiting for scheduled navigations to finish"
)

// ActionFailures pairs words in an error of Playwright's with our reason for a failed step.
// The words that come last in the error decide. Its own text is never shown, since it may
// quote a password.
var ActionFailures = [][2]string{
	{"element is not visible", "The element is not visible."},
	{"locator resolved to hidden", "The element is not visible."},
	{"element is not enabled", "The element is disabled."},
	{"element is not editable", "The element is read-only."},
	{"element is not stable", "The element keeps moving."},
	{"element is outside of the viewport", "The element cannot be scrolled into view."},
	{"intercepts pointer events", "Another element covers it, such as a cookie banner; add a step that closes that."},
	{"did not find some options", "The list has no option with that value or label."},
	{"option being selected is not enabled", "That option is disabled."},
	{"Element is not a", "The element is not of a kind that takes this step."},
	{"not an HTMLInputElement", "The element is not a file input."},
	{"cannot be filled", "The input takes no text; use a check, click or upload step."},
	{"Cannot type text into input[type=number]", "The input takes only a number."},
	{"Malformed value", "The value is not in the form that the input takes, such as 2030-12-31 for a date."},
	{"Not a checkbox or radio button", "The element is not a checkbox or a radio button."},
	{"Cannot uncheck radio", "A radio button cannot be unchecked; check another."},
	{"did not change its state", "The page undid the change."},
	{"Non-multiple file input", "The input takes only one file."},
	{"Unknown key", "Playwright has no key of that name."},
}
