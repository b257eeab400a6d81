package template

import "strings"

// VaultField names a part of a saved login.
type VaultField string

// VaultTOTP is the current one-time code.
const (
	VaultUsername VaultField = "username"
	VaultEmail    VaultField = "email"
	VaultPassword VaultField = "password"
	VaultTOTP     VaultField = "totp"
)

// VaultFields lists them all.
var VaultFields = []VaultField{VaultUsername, VaultEmail, VaultPassword, VaultTOTP}

// LoginVariable names the environment variable that holds a field of a login, or its "origin".
func LoginVariable(field VaultField) string {
	return "APIMEMCP_LOGIN_" + strings.ToUpper(string(field))
}
