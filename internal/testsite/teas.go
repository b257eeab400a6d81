package testsite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"
)

// Tea is the subject of a page in the wikis.
type Tea struct {
	Name, Kind, Origin string
	Price              float64
	// Award is empty for two teas in three, and their pages have no place for it.
	Award string
}

// Teas lists sixty, in the order of their names.
func Teas() (teas []Tea) {
	for n := range 60 {
		tea := Tea{Kind: []string{"Assam", "Matcha", "Rooibos", "Sencha"}[n/15], Price: 3 + float64(n)/4}
		tea.Name, tea.Origin = fmt.Sprintf("%s %02d", tea.Kind, n+1), []string{"China", "Japan", "India", "Taiwan", "Kenya"}[n%5]
		if n%3 == 0 {
			tea.Award = fmt.Sprint("Gold ", 1960+n)
		}
		teas = append(teas, tea)
	}
	return teas
}

// AddTeas saves a page for each of Teas, in order, under an id such as teas:assam_01.
func (w *Wiki) AddTeas(t testing.TB) {
	t.Helper()
	var pages [][2]string
	for _, tea := range Teas() {
		text := fmt.Sprintf("====== %s ======\n\nIt is sold loose.\n\n^ Origin | %s |\n^ Price | $%.2f |\n", tea.Name, tea.Origin, tea.Price)
		if tea.Award != "" {
			text += "\n> " + tea.Award + "\n"
		}
		pages = append(pages, [2]string{"teas:" + tea.Name, text})
	}
	// With -r, PHP skips the file that it was told to prepend.
	save := w.php("-r", `require ini_get('auto_prepend_file'); define('NOSESSION', 1); require '`+dokuWikiRoot+`/inc/init.php';
foreach (json_decode(stream_get_contents(STDIN)) as [$id, $text]) { saveWikiText(cleanID($id), $text, 'created'); idx_addPage(cleanID($id)); }`)
	save.Stdin = asJSON(pages)
	mustRun(t, save)
}

func asJSON(value any) *bytes.Reader {
	text, _ := json.Marshal(value)
	return bytes.NewReader(text)
}

func mustRun(t testing.TB, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", command, err, output)
	}
}
