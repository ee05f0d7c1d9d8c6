// Package files writes the files that users keep.
package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write replaces the file at path all at once, or not at all. A new file gets the mode that the umask allows, an old
// one keeps its own, and a symbolic link stays a link. A device or a pipe is simply written to.
func Write(path string, content []byte) error {
	if err := write(path, content); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	return nil
}

func write(path string, content []byte) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && !old.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o666)
	}
	// Stat has refused a cycle of links. The paths are not cleaned, since ".." after a linked folder would go astray.
	folder, _ := filepath.Split(path)
	if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		return write(target, content)
	} else if err == nil {
		return write(folder+target, content)
	}
	// os.CreateTemp would ignore the umask.
	file, err := os.OpenFile(folder+".turnstile-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if old != nil {
		err = file.Chmod(old.Mode())
	}
	_, unwritten := file.Write(content)
	if err := cmp.Or(err, unwritten, file.Sync(), file.Close()); err != nil {
		return err
	}
	return atomic.ReplaceFile(file.Name(), path)
}

// Cause strips the operation and path from a file error, for a message that names the file itself.
func Cause(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
