package files_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/base/files"
)

func TestAnOldFileKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	path := filepath.Join(t.TempDir(), "trace.json")
	write := func(content string, want os.FileMode) {
		t.Helper()
		if err := files.Write(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != content {
			t.Fatalf("read %q, want %q: %v", got, content, err)
		}
		if info, err := os.Stat(path); err != nil || info.Mode() != want {
			t.Errorf("the file is %v, want the mode %v: %v", info, want, err)
		}
	}
	if err := os.WriteFile(path, []byte("the first, and longer"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	write("the second", 0o640)
}

func TestAFailedWriteNamesTheFileAndLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "taken")
	if err := os.Mkdir(path, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := files.Write(path, []byte("text")); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path) {
		t.Errorf("the error is %v", err)
	}
	if left, err := os.ReadDir(folder); err != nil || len(left) != 1 {
		t.Errorf("the folder holds %v: %v", left, err)
	}
}
