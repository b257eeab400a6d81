package har_test

import (
	"strings"
	"testing"
)

func TestPrivateValuesStayOutOfTemplates(t *testing.T) {
	for private, line := range map[string]string{
		"9f8e7d6c5b4a39281706f5e4": `GET /api/teas?k=9f8e7d6c5b4a39281706f5e4&sort=price`,
		"someone":                  `GET /api/orders?for=someone%40mail.test&sort=price`,
		"5550100":                  `GET /api/parcels?phone=5550100&sort=price`,
		"4711":                     `POST /api/notes?page=1 | {"text":"The door opens with 4711"}`,
		"geheim":                   `GET /api/konto?kennwort=geheim&sort=price`,
		"zhima":                    `GET /api/account?%E5%AF%86%E7%A0%81=zhima&sort=price`,
		"sesam":                    `POST /api/login | {"user":"ada","密码":"sesam"}`,
	} {
		candidate := learn(t, recording(line))[0]
		if stored := outline(t, candidate) + string(candidate.InputSchema); strings.Contains(stored, private) {
			t.Errorf("%s is in %s", private, stored)
		}
	}
	wantText(t, learn(t, recording(`GET /api/teas?sort=price`))[0].InputSchema, `"default":"price"`)
}
