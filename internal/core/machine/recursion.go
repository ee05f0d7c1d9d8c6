package machine

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
)

// Go cannot recover from a stack overflow. It ends the process with a dump and status 2, once a stack would pass 1 GB.
// Nothing else can stop the function either. So the watchdog ends the process sooner, with a model error.

const (
	// mostStackGrowth is how many bytes the stacks may gain before the watchdog looks for a recursion.
	mostStackGrowth = 32 << 20
	// statusModelError is the command's exit status for a model error.
	statusModelError = 4
)

var onRecursion atomic.Pointer[func(*Error)]

// OnEndlessRecursion sets how a program reports that an author's function keeps on growing its stack. The function must
// end the process, and within a moment. Without one, the error goes to standard error.
func OnEndlessRecursion(report func(*Error)) { onRecursion.Store(&report) }

// A stackWatch is the watchdog's record of the stacks.
type stackWatch struct {
	least uint64 // their least size since they were last found harmless
}

// check ends the process if the stacks have grown because of a recursion in an author's function.
func (w *stackWatch) check() {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(sample)
	size := sample[0].Value.Uint64()
	w.least = min(w.least, size)
	if size-w.least <= mostStackGrowth {
		return
	}
	w.least = size
	// The growth may be that of other goroutines, such as those of the user's own tests.
	stack := deepRunnerStack()
	if stack == "" {
		return
	}
	failure := &Error{Hung: true, Reason: fmt.Sprintf("a function of the algorithm has used more than %d MiB of stack%s: "+
		"look for a function that calls itself without end", mostStackGrowth>>20, authorsFrameIn(stack))}
	report := onRecursion.Load()
	if report != nil {
		(*report)(failure)
	}
	fmt.Fprintln(os.Stderr, "turnstile: model error:", failure)
	os.Exit(statusModelError)
}

// deepRunnerStack returns the trace of a runner that is more than a thousand calls deep, or "".
func deepRunnerStack() string {
	const mostBytes = 16 << 20
	deep := regexp.MustCompile(`\.\.\.\d{4,} frames elided\.\.\.`)
	traces := make([]byte, mostBytes)
	traces = traces[:runtime.Stack(traces, true)]
	for trace := range strings.SplitSeq(string(traces), "\n\n") {
		if strings.Contains(trace, "machine.(*runner).serve") && deep.MatchString(trace) {
			return trace
		}
	}
	return ""
}

// authorsFrameIn is AuthorsFrame for the text of a trace, which has two lines for each frame.
func authorsFrameIn(trace string) string {
	frames := regexp.MustCompile(`(?m)^(.+)\(.*\)\n\t(.+):(\d+)`)
	for _, frame := range frames.FindAllStringSubmatch(trace, -1) {
		function, file, line := frame[1], frame[2], frame[3]
		if isAuthors(file) {
			return fmt.Sprintf(" at %s:%s, in %s", path.Base(file), line, path.Base(function))
		}
	}
	return ""
}
