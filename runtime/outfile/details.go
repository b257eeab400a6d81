package outfile

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"strings"

	"apimemcp/runtime/dataset"
)

// keeper puts into the checkpoint the details of every list.
type keeper struct{ *File }

func (k keeper) Kept(visit func(dataset.Digest, []byte) error) error {
	k.mutex.Lock()
	all, offsets := records{file: k.checkpoint.file, end: k.checkpoint.end}, k.details
	k.details = nil
	k.mutex.Unlock()
	for _, at := range offsets {
		_, text, _, err := all.at(at)
		name, data, _ := strings.Cut(text, "\n")
		var key dataset.Digest
		if err == nil {
			_, err = hex.Decode(key[:], []byte(name))
		}
		if err == nil {
			err = visit(key, []byte(data))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k keeper) Keep(key dataset.Digest, data json.RawMessage) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.err != nil {
		return k.err
	}
	_, err := k.checkpoint.append(detailRecord, hex.EncodeToString(key[:]), data)
	k.hasDetails = k.hasDetails || err == nil
	return k.failure(err)
}

func (f *File) keeping(ctx context.Context) context.Context {
	options := dataset.OptionsOf(ctx)
	options.Keeper = keeper{f}
	return dataset.With(ctx, options)
}
