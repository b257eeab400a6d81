#!/bin/sh
# Runs each fuzz test in turn, for the time given (default 15s). Go saves an input that fails under
# the package's testdata/fuzz, where it is a test from then on.
set -u
status=0
for found in $(git grep --untracked -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | sed 's/func //'); do
	package=./$(dirname "$found") name=${found#*:}
	echo "$package $name"
	go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "${1:-15s}" -fuzzminimizetime 100x || status=1
done
exit $status
