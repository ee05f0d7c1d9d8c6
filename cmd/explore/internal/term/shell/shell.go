// Package shell writes commands that run this program again.
package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// A Program is the words that start a program from the current folder.
type Program []string

// Command gives a line for a POSIX shell.
func (p Program) Command(args ...string) string {
	line := slices.Concat(p, args)
	for i, word := range line {
		plain := needsNoQuotes.MatchString(word) || i > 0 && assignment.MatchString(word)
		if !plain {
			line[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(line, " ")
}

var needsNoQuotes = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// An equals sign means something to a shell only at the start of a word, or in the first word.
var assignment = regexp.MustCompile(`^[\w-]+=[\w.,-]+$`)

// Path keeps a path from being read as a flag.
func Path(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// The go command runs what it builds from a temporary folder, or from its cache.
var builtByGoRun = regexp.MustCompile(`/(go-build\d+/b\d+/exe|[0-9a-f]{64}-d)/[^/]+$`)

// Self returns this program as it was started. It must be called on the goroutine of main.
func Self() Program {
	build, known := debug.ReadBuildInfo()
	if !known || !builtByGoRun.MatchString(filepath.ToSlash(os.Args[0])) {
		return Program{os.Args[0]}
	}
	return Program{"go", "run", mainPackage(build)}
}

func mainPackage(build *debug.BuildInfo) string {
	if build.Main.Sum != "" { // a downloaded module
		return build.Path + "@" + build.Main.Version
	}
	here, _ := os.Getwd()
	folder, err := filepath.Rel(here, filepath.Dir(mainFile()))
	switch {
	case err != nil: // as under -trimpath
		return build.Path
	case folder == ".":
		return folder
	case filepath.IsLocal(folder):
		return "./" + filepath.ToSlash(folder)
	case build.Path == "command-line-arguments": // named by its files
		return filepath.ToSlash(folder)
	}
	return build.Path
}

func mainFile() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for {
		frame, more := frames.Next()
		if frame.Function == "main.main" {
			return frame.File
		}
		if !more {
			return ""
		}
	}
}
