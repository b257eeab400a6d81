package e2e

import (
	"path/filepath"
	"testing"
)

func TestTheSkillIsInstalledAndAnEditedOneIsKept(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.env = []string{"HOME=" + f.dir}
	path := filepath.Join(".claude", "skills", "using-apimemcp", "SKILL.md")
	f.cli("skill").ok()
	f.cli("skill").ok()
	wantText(t, f.read(path), "---\nname: using-apimemcp\n", "register_extraction_template")

	f.write(path, "my notes")
	f.cli("skill").fails(2, "--force")
	wantText(t, f.read(path), "my notes")
	f.cli("skill", "--force").ok()
	wantText(t, f.read(path), "register_extraction_template")
}
