//go:build unix

package files_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/base/files"
)

func TestANewFileHeedsTheUmask(t *testing.T) {
	for umask, want := range map[int]os.FileMode{0o077: 0o600, 0o002: 0o664} {
		path := filepath.Join(t.TempDir(), "trace.json")
		before := syscall.Umask(umask)
		err := files.Write(path, nil)
		syscall.Umask(before)
		if info, missing := os.Stat(path); err != nil || missing != nil || info.Mode() != want {
			t.Errorf("under umask %o the file is %v, want %v: %v", umask, info, want, err)
		}
	}
}

func TestASymbolicLinkIsWrittenThroughEvenIfItsTargetIsMissing(t *testing.T) {
	folder := t.TempDir()
	link := filepath.Join(folder, "link")
	if err := os.Symlink("target", link); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"made", "replaced"} {
		err := files.Write(link, []byte(content))
		if got, _ := os.ReadFile(filepath.Join(folder, "target")); err != nil || string(got) != content {
			t.Errorf("the target holds %q, want %q: %v", got, content, err)
		}
	}
	loop := filepath.Join(folder, "loop")
	if err := os.Symlink("loop", loop); err != nil || files.Write(loop, nil) == nil {
		t.Errorf("a link to itself is written: %v", err)
	}
}

func TestAPipeIsWrittenToAndNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	err = files.Write(path, []byte("text"))
	if got, _ := io.ReadAll(reader); err != nil || string(got) != "text" {
		t.Errorf("the pipe gives %q: %v", got, err)
	}
}
