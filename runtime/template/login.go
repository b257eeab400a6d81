package template

import (
	"slices"
	"strings"
)

// VaultField names a part of a saved login.
type VaultField string

// VaultTOTP is the current one-time code.
const (
	VaultUsername VaultField = "username"
	VaultEmail    VaultField = "email"
	VaultPassword VaultField = "password"
	VaultTOTP     VaultField = "totp"
)

// LoginVariable names the environment variable that holds a field of a login, or its "origin".
func LoginVariable(field VaultField) string {
	return "APIMEMCP_LOGIN_" + strings.ToUpper(string(field))
}

// TypesLogin reports whether a step takes its value from the vault.
func (t *Template) TypesLogin() bool {
	return slices.ContainsFunc(t.Steps, func(step Step) bool { return step.Vault != "" })
}
