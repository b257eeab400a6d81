package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unique"

	"github.com/natefinch/atomic"
	"golang.org/x/sync/errgroup"
)

// A change of several files is made in four steps:
//
//  1. The list of its paths is written to planPath.
//  2. Each new file is written beside its target, which takes all the space and permission needed.
//  3. The plan is renamed to journalPath. This is the moment at which the change happens.
//  4. The files are renamed into place and the journal is deleted.
//
// So after a crash a plan is undone, and a journal is finished.
const (
	planPath    = privateDir + "/plan.json"
	journalPath = privateDir + "/journal.json"
)

// parallelWrites lets the file system serve many syncs with one flush.
const parallelWrites = 16

// changes maps a path to its new content, or to nil if the file is to be deleted.
type changes map[string]pieces

// pieces are a file's content, cut from its end. Every Node program ends with the same 200 kB, which an import of thousands then holds once.
type pieces []unique.Handle[string]

const pieceSize = 4 << 10

func (p pieces) join() []byte {
	data := make([]byte, 0, len(p)*pieceSize)
	for _, piece := range slices.Backward(p) {
		data = append(data, piece.Value()...)
	}
	return data
}

func (c changes) write(path string, data []byte) {
	c[path] = pieces{}
	for end := len(data); end > 0; end -= pieceSize {
		c[path] = append(c[path], unique.Make(string(data[max(0, end-pieceSize):end])))
	}
}

func (c changes) remove(path string) { c[path] = nil }

// read returns what the file will hold after the changes.
func (c changes) read(path string, fromDisk func(path string) ([]byte, error)) ([]byte, error) {
	data, staged := c[path]
	switch {
	case !staged:
		return fromDisk(path)
	case data == nil:
		return nil, fs.ErrNotExist
	}
	return data.join(), nil
}

type journal struct {
	Write  []string `json:"write"`
	Remove []string `json:"remove"`
}

func (c changes) journal() journal {
	var j journal
	for _, path := range slices.Sorted(maps.Keys(c)) {
		if c[path] == nil {
			j.Remove = append(j.Remove, path)
		} else if path != manifestPath {
			j.Write = append(j.Write, path)
		}
	}
	// Last, so that whoever sees the new manifest also sees its scripts.
	if c[manifestPath] != nil {
		j.Write = append(j.Write, manifestPath)
	}
	return j
}

// stagedFile is in the target's own folder, which may be a mount of its own.
func (w *Workspace) stagedFile(target string) string {
	dir, name := path.Split(target)
	return w.Path(dir + "." + name + ".apimemcp-new")
}

// commit needs the write lock.
func (w *Workspace) commit(c changes) error {
	if len(c) == 0 {
		return nil
	}
	j := c.journal()
	if err := w.prepare(j, c); err != nil {
		w.undo(j)
		return w.unwritable(err)
	}
	return w.finish(j)
}

func (w *Workspace) prepare(j journal, c changes) error {
	plan, err := marshal(j, "")
	if err != nil {
		return err
	}
	if err := writeSynced(w.Path(planPath), plan, publicMode); err != nil {
		return err
	}
	var writers errgroup.Group
	writers.SetLimit(parallelWrites)
	for path, data := range c {
		writers.Go(func() error { return w.stage(path, data.join()) })
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return atomic.ReplaceFile(w.Path(planPath), w.Path(journalPath))
}

// stage writes an empty file for a deletion: that proves the folder writable, and later shows
// that the deletion is still to be done.
func (w *Workspace) stage(target string, data []byte) error {
	file := w.stagedFile(target)
	if err := os.MkdirAll(filepath.Dir(file), folderMode); err != nil {
		return err
	}
	if err := ignoreAbsent(os.Remove(file)); err != nil {
		return err
	}
	if strings.HasPrefix(target, privateDir+"/") && target != privateIgnorePath {
		return writeSynced(file, data, privateMode)
	}
	old, err := os.Stat(w.Path(target))
	if err != nil {
		return writeSynced(file, data, publicMode)
	}
	if err := writeSynced(file, data, old.Mode().Perm()); err != nil {
		return err
	}
	_ = os.Chmod(file, old.Mode().Perm()) // Undoes the umask, where the file system has modes.
	return nil
}

// undo is best effort: what it leaves behind is hidden, and is replaced when next needed.
func (w *Workspace) undo(j journal) {
	for _, target := range slices.Concat(j.Write, j.Remove) {
		_ = os.Remove(w.stagedFile(target))
		w.pruneFolder(target)
	}
	_ = os.Remove(w.Path(planPath))
}

// finish can be repeated: a path whose staged file is gone is done.
func (w *Workspace) finish(j journal) error {
	for _, target := range j.Write {
		err := whenFree(func() error { return atomic.ReplaceFile(w.stagedFile(target), w.Path(target)) })
		if ignoreAbsent(err) != nil {
			return w.unfinished(err)
		}
	}
	for _, target := range j.Remove {
		if staged := w.stagedFile(target); exists(staged) {
			for _, file := range []string{w.Path(target), staged} {
				if err := whenFree(func() error { return os.Remove(file) }); ignoreAbsent(err) != nil {
					return w.unfinished(err)
				}
			}
		}
		w.pruneFolder(target)
	}
	if err := whenFree(func() error { return os.Remove(w.Path(journalPath)) }); err != nil {
		return w.unfinished(err)
	}
	return nil
}

// pruneFolder deletes the folders between a file and the workspace's top-level folder, if empty.
func (w *Workspace) pruneFolder(target string) {
	for dir := path.Dir(target); strings.Contains(dir, "/"); dir = path.Dir(dir) {
		if info, err := os.Lstat(w.Path(dir)); err != nil || !info.IsDir() || os.Remove(w.Path(dir)) != nil {
			return
		}
	}
}

// recover deals with what a writer that died left behind. It needs the write lock.
func (w *Workspace) recover() error {
	if exists(w.Path(planPath)) {
		plan, _ := w.readJournal(planPath) // If it is cut short, nothing was staged yet.
		w.undo(plan)
	}
	j, err := w.readJournal(journalPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot finish an interrupted change: %w; delete %s and run `apimemcp gen-usage`", err, w.Path(journalPath))
	}
	if err := w.keepLaterEdits(j); err != nil {
		return w.unfinished(err)
	}
	return w.finish(j)
}

func (w *Workspace) readJournal(path string) (journal, error) {
	data, err := readFile(w.Path(path))
	if err != nil {
		return journal{}, err
	}
	var j journal
	if err := json.Unmarshal(data, &j); err != nil {
		return journal{}, err
	}
	for _, target := range slices.Concat(j.Write, j.Remove) {
		if !isLocal(target) {
			return journal{}, fmt.Errorf("%q is not within the workspace", target)
		}
	}
	return j, nil
}

// keepLaterEdits copies the files that were edited between the crash and now.
func (w *Workspace) keepLaterEdits(j journal) error {
	for _, target := range slices.Concat(j.Write, j.Remove) {
		staged, stagedErr := os.Stat(w.stagedFile(target))
		present, presentErr := os.Stat(w.Path(target))
		if stagedErr != nil || presentErr != nil || present.ModTime().Before(staged.ModTime()) {
			continue
		}
		data, err := readFile(w.Path(target))
		if err != nil {
			return err
		}
		if err := writePrivate(w.Path(keptPath(target, data)), data); err != nil {
			return err
		}
	}
	return nil
}
