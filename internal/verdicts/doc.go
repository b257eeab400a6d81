// Package verdicts has the slow tests of the judge: mishaps that must fail a run, and honest pages that must not.
// They need the build tag slow, which make test-slow gives.
package verdicts
