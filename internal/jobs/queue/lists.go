package queue

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxParameters keeps statements short: SQLite's driver binds n parameters in n² steps.
const maxParameters = 200

// parameters gives "($first, …)" with count members.
func parameters(first, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = "$" + strconv.Itoa(first+i)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// inLists calls do with an SQL list for each part of texts.
func inLists(texts []string, do func(list string, values []any) error) error {
	for part := range slices.Chunk(texts, maxParameters) {
		values := make([]any, len(part))
		for i, text := range part {
			values[i] = text
		}
		if err := do(parameters(1, len(part)), values); err != nil {
			return err
		}
	}
	return nil
}

// execRows runs a statement whose %s stands for rows of this many values.
func (tx *Tx) execRows(ctx context.Context, statement string, width int, values []any) error {
	for part := range slices.Chunk(values, maxParameters/width*width) {
		rows := make([]string, len(part)/width)
		for i := range rows {
			rows[i] = parameters(i*width+1, width)
		}
		if err := tx.exec(ctx, fmt.Sprintf(statement, strings.Join(rows, ", ")), part...); err != nil {
			return err
		}
	}
	return nil
}

// execFor runs a statement whose %s stands for the list of the tasks' ids.
func (tx *Tx) execFor(ctx context.Context, tasks []*Task, statement string) error {
	ids := make([]string, len(tasks))
	for i, task := range tasks {
		ids[i] = task.ID
	}
	return inLists(ids, func(list string, ids []any) error { return tx.exec(ctx, fmt.Sprintf(statement, list), ids...) })
}
