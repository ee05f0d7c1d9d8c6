package sweep

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/turnstile-mc/turnstile/internal/base/files"
)

// A resultsFile has one Result on each line. It is only ever appended to, so no crash can lose an earlier line, and
// several sweeps can share it.
type resultsFile struct{ *os.File }

// longestResult limits a line. It is room for several traces of the largest size.
const longestResult = 512 << 20

func openResults(path string) (resultsFile, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return resultsFile{}, fmt.Errorf("cannot keep results in %s, which is not a file: name a file with --results", path)
	}
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	file, openErr := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err = cmp.Or(err, openErr); err != nil {
		return resultsFile{}, fmt.Errorf("cannot keep results in %s (%w): name another file with --results", path, files.Cause(err))
	}
	return resultsFile{file}, nil
}

// read gives each result to a function, oldest first. It passes over lines that a crash cut short, and counts them.
func (f resultsFile) read(ctx context.Context, each func(Result) error) (damaged int, err error) {
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, longestResult)
	for number := 1; lines.Scan() && ctx.Err() == nil; number++ {
		// An editor may add a byte order mark, and a power cut may leave zeros.
		line := bytes.Trim(lines.Bytes(), "\ufeff\x00 \t\r")
		start := []byte(`{"format":`)
		if bytes.HasPrefix(start, line) || bytes.HasPrefix(line, start) && !json.Valid(line) {
			damaged += min(len(line), 1)
			continue
		}
		result, err := DecodeResult(line)
		if err == nil {
			err = each(result)
		}
		if err != nil {
			return 0, fmt.Errorf("line %d of %s: %w; name another file with --results", number, f.Name(), err)
		}
	}
	if err := lines.Err(); err != nil {
		return 0, fmt.Errorf("cannot read %s (%w): name another file with --results", f.Name(), files.Cause(err))
	}
	return damaged, nil
}

// DecodeResult reads the JSON of a Result, in any format up to this release's.
func DecodeResult(content []byte) (result Result, err error) {
	err = json.Unmarshal(content, &result)
	switch {
	case result.Format > resultFormat:
		return result, fmt.Errorf("it has format %d, and this release reads up to format %d: use a newer Turnstile", result.Format, resultFormat)
	case result.Format < 1 || result.Build == "":
		return result, errors.New("it is not the result of a sweep, as one line of JSON in UTF-8")
	}
	return result, err
}

// add writes a result through to the disk.
func (f resultsFile) add(result Result) error {
	line, err := json.Marshal(result)
	if err == nil && !f.endsALine() {
		line = append([]byte("\n"), line...)
	}
	if err == nil {
		_, err = f.Write(append(line, '\n'))
	}
	if err = cmp.Or(err, f.Sync()); err != nil {
		return fmt.Errorf("cannot add a result to %s: %w", f.Name(), files.Cause(err))
	}
	return nil
}

// endsALine reports whether the file is empty or ends with a line break.
func (f resultsFile) endsALine() bool {
	last := []byte("\n")
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		_, _ = f.ReadAt(last, info.Size()-1) // If this fails, so will the write that follows.
	}
	return last[0] == '\n'
}
