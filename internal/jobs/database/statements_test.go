package database

import (
	"database/sql"
	"fmt"
	"testing"
)

func TestAReusedStatementKeepsNothingOfItsLastUse(t *testing.T) {
	db := open(t, newSource(t, "", t.TempDir()))
	const echo = "SELECT $1 UNION ALL SELECT $1"
	err := db.Transact(t.Context(), func(tx *sql.Tx) error {
		outer, err := tx.QueryContext(t.Context(), echo, -1)
		if err != nil {
			return err
		}
		defer outer.Close()
		for i := range 3 * maxIdleStatements {
			var got, other int
			_ = tx.QueryRowContext(t.Context(), echo, i).Scan(&got)
			_ = tx.QueryRowContext(t.Context(), fmt.Sprint("SELECT ", i)).Scan(&other)
			if got != i || other != i {
				t.Errorf("%d and %d, want %d", got, other, i)
			}
		}
		for range 2 {
			var got int
			if outer.Next(); outer.Scan(&got) != nil || got != -1 {
				t.Errorf("the rows that stayed open gave %d", got)
			}
		}
		return outer.Err()
	})
	if err != nil {
		t.Fatal(err)
	}
}
