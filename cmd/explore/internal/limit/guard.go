package limit

import (
	"fmt"
	"runtime/debug"

	"github.com/turnstile-mc/turnstile/schedules"
)

// Guard calls work, and turns a panic into an error that wraps [schedules.ErrBug], since Go would exit with the status
// of bad usage. The stack goes to standard error. An author's panic never gets here: it is a model error.
func Guard(work func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			debug.PrintStack()
			err = fmt.Errorf("panic: %v: %w", cause, schedules.ErrBug)
		}
	}()
	return work()
}
