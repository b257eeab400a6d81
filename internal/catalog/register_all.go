package catalog

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
)

// RegisterAll stores templates in one change, all or none, and runs no samples. It returns the notes on each id.
func (s *Service) RegisterAll(ctx context.Context, registrations []Registration) (map[string][]string, error) {
	if err := s.OwnerOnly("change templates"); err != nil || registrations == nil {
		return nil, err
	}
	for _, registration := range registrations {
		if err := cmp.Or(s.SealRecording(registration.ID), s.sealTemplate(registration.ID)); err != nil {
			return nil, err
		}
	}
	notes, drafts := map[string][]string{}, make([]draft, len(registrations))
	err := s.Workspace.Update(func(tx *workspace.Tx) error {
		if err := inParallel(ctx, len(drafts), func(i int) (err error) {
			drafts[i], err = registrations[i].apply(func(id string) (*workspace.Entry, string, error) {
				// Its signIn may be among the earlier ones, which are not stored yet.
				at := slices.IndexFunc(registrations[:i], func(earlier Registration) bool { return earlier.ID == id })
				if at < 0 {
					return tx.Load(id)
				}
				earlier, err := registrations[at].apply(tx.Load)
				return earlier.entry, earlier.source, err
			})
			return err
		}); err != nil {
			return err
		}
		var ids []string
		for i, final := range drafts {
			registration, err := registrations[i], s.permitUploads(final.compiled)
			// Only when all compile does anything go into the vault.
			if registration.seal = s.sealDefinition; err == nil && final.secrets != nil {
				final, err = registration.apply(tx.Load)
			}
			if err == nil {
				err = guardFollowers(tx, registration.ID, func() error { return tx.Put(final.entry, final.source) })
			}
			if err != nil {
				return err
			}
			entries := tx.Entries()
			if notes[registration.ID] = slices.Concat(final.notes, secretNotes(final.secrets)); !final.compiled.MayWrite() {
				notes[registration.ID] = append(notes[registration.ID], takeovers(final.entry, entries)...)
			}
			drafts[i], ids = final, append(append(ids, registration.ID), followersOf(registration.ID, entries)...)
		}
		return generate(ctx, tx, ids, notes)
	})
	if err != nil {
		return nil, err
	}
	s.Hooks.Listed()
	for _, final := range drafts {
		s.Engine.Restart(final.compiled, nil)
		notes[final.entry.ID] = append(notes[final.entry.ID], s.Hooks.Stored(final.entry.ID)...)
	}
	s.Log.Info("registered", "templates", len(drafts))
	return notes, nil
}

// generate stages the files of templates. One that has no entry in stored only follows the others, and keeps its files if it is broken.
func generate(ctx context.Context, tx *workspace.Tx, ids []string, stored map[string][]string) error {
	// Staged files take less memory than these, so only a few wait at a time.
	for some := range slices.Chunk(ids, 64) {
		each := make([]map[string][]byte, len(some))
		if err := inParallel(ctx, len(some), func(i int) (err error) {
			each[i], err = filesOf(tx, some[i])
			if _, isStored := stored[some[i]]; !isStored {
				return nil
			}
			return err
		}); err != nil {
			return err
		}
		files := map[string][]byte{}
		for _, theirs := range each {
			maps.Copy(files, theirs)
		}
		if err := writeGenerated(tx, files); err != nil {
			return err
		}
	}
	return writeGenerated(tx, map[string][]byte{indexPath: index(tx.Entries(), tx.Layout())})
}

func inParallel(ctx context.Context, count int, work func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error { return work(i) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return fault.New(fault.Cancelled, "The registration was cancelled; nothing was written.")
}
