package web

// Cookie returns the value of a cookie that the session would send to a URL.
func (s *Session) Cookie(rawURL, name string) (value string, found bool) {
	target, err := ParseURL(rawURL)
	if err != nil {
		return "", false
	}
	for _, cookie := range s.jar.Cookies(target) {
		if cookie.Name == name {
			return cookie.Value, true
		}
	}
	return "", false
}
