package dom

import "strings"

const whitespace = " \t\n\f\r"

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f')
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// LowerASCII lowers A to Z and nothing else, as HTML and CSS do with names.
func LowerASCII(s string) string { return shiftCase(s, 'A', 'a') }

func shiftCase(s string, from, to byte) string {
	for i := range len(s) {
		if s[i]-from < 26 {
			shifted := []byte(s)
			for j, c := range shifted {
				if c-from < 26 {
					shifted[j] = c - from + to
				}
			}
			return string(shifted)
		}
	}
	return s
}

// EqualFoldASCII reports whether a and b differ at most in the case of A to Z.
func EqualFoldASCII(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if a[i] != b[i] && (a[i]^b[i] != 0x20 || !isLetter(a[i])) {
			return false
		}
	}
	return true
}

// Tokens splits s at ASCII whitespace.
func Tokens(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r <= ' ' && isSpace(byte(r)) })
}

// HasToken reports whether token is one of Tokens(list).
func HasToken(list, token string) bool {
	for start := 0; start+len(token) <= len(list); {
		end := start
		for end < len(list) && !isSpace(list[end]) {
			end++
		}
		if list[start:end] == token {
			return token != ""
		}
		start = end + 1
	}
	return false
}
