package diag

// Code names a kind of diagnostic. Codes are stable; docs/reference/diagnostics.md lists them.
type Code string

// About the script.
const (
	EmptyScript     Code = "empty_script"
	ScriptTooLong   Code = "script_too_long"
	BadEncoding     Code = "bad_encoding"
	TooDeep         Code = "too_deep"
	SyntaxError     Code = "syntax_error"
	NodeAPI         Code = "node_api"
	AutomationAPI   Code = "automation_api"
	InvalidSelector Code = "invalid_selector"
	NotAnArray      Code = "not_an_array"
	UnknownName     Code = "unknown_name"
	NoValue         Code = "no_value"
	NeedsBrowser    Code = "needs_browser"
	MayWrite        Code = "may_write"
	InputAsGlobal   Code = "input_as_global"
)

// About the settings.
const (
	InvalidID      Code = "invalid_id"
	InvalidDomain  Code = "invalid_domain"
	InvalidURL     Code = "invalid_url"
	InvalidSetting Code = "invalid_setting"
	InvalidFollow  Code = "invalid_follow"
	InvalidSignIn  Code = "invalid_sign_in"
	OffDomain      Code = "off_domain"
	SecretInURL    Code = "secret_in_url"
	SamplesNotRun  Code = "samples_not_run"
)

// About steps, inputs and schemas.
const (
	InvalidStep     Code = "invalid_step"
	InvalidRequest  Code = "invalid_request"
	InvalidSchema   Code = "invalid_schema"
	UndeclaredInput Code = "undeclared_input"
	MisplacedInput  Code = "misplaced_input"
	SecretInput     Code = "secret_input"
	LiteralPassword Code = "literal_password"
)

// TooMany closes a list that was cut at Limit.
const TooMany Code = "too_many"
