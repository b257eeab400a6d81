package schedule

import (
	"strings"
	"testing"
)

func TestAScheduleThatOnlyTheFileCouldTakeIsMadeOnce(t *testing.T) {
	t.Parallel()
	b := newBench(t, "")
	db, err := b.Database.Open(t.Context())
	b.must(err)
	_, err = db.ExecContext(t.Context(), "PRAGMA query_only = ON")
	b.must(err)
	added := b.add(Spec{})
	if !strings.Contains(added.Problem, "applies once the database can be written") || !strings.Contains(added.Problem, "check its permissions") {
		t.Error(added.Problem)
	}
	_, err = db.ExecContext(t.Context(), "PRAGMA query_only = OFF")
	b.must(err)
	if all := b.list(); len(all) != 1 || all[0].ID != added.ID || all[0].Problem != "" {
		t.Error(all)
	}
}
