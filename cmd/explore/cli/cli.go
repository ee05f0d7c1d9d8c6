// Package cli is the explore command. A program that calls [Main] has every command of explore, for its own
// algorithms as well as the built-in ones:
//
//	func main() { cli.Main(model.Define("mine", mine.Spec())) }
package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/sweep"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term/shell"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Main runs the command line in os.Args, and exits. The extra algorithms join the built-in ones, and each needs a
// name of its own. If a later release builds in an algorithm of the same name, the extra one takes its place.
func Main(extra ...model.Algorithm) {
	a := &app{self: shell.Self(), stdout: term.Open(os.Stdout), stderr: term.Open(os.Stderr), json: asksForJSON(os.Args[1:])}
	machine.OnEndlessRecursion(a.giveUp)
	err := limit.Guard(func() error { return a.run(extra) })
	os.Exit(int(a.conclude(err)))
}

func (a *app) run(extra []model.Algorithm) error {
	err := a.register(slices.Concat(builtIn(extra), extra))
	if err != nil {
		return err
	}
	if slices.Equal(os.Args[1:], []string{sweep.JobArgument}) {
		return sweep.Serve(a.lookup)
	}
	return a.root().ExecuteContext(limit.Interruptible())
}

// giveUp ends the program at once, for a model error that no search can outlive.
func (a *app) giveUp(failure *machine.Error) {
	err := errors.New("model error: " + failure.Reason)
	a.stderr.Say(term.Plain, "explore: %v", err)
	if a.json {
		_ = (&app{stdout: a.stdout}).printJSON(err) // The status and standard error have said it already.
	}
	os.Exit(int(statusModelError))
}

// A status is an exit status.
type status int

const (
	statusOK status = iota
	statusViolated
	statusBadInput
	statusInconclusive
	statusModelError
	statusBug
)

// An answer is the result of a command. Its exported fields are the JSON form.
type answer interface {
	tell(*term.Console) error
	status() status
}

type app struct {
	algorithms     []model.Algorithm
	self           shell.Program
	stdout, stderr *term.Console
	json           bool
	// answer is printed even if the command also fails, so that a full disk does not lose a long search.
	answer answer
}

// reserved are the names of the first release's algorithms, which no program can have used for its own.
var reserved = strings.Fields(`lamport lamport-any-ack lamport-tla ricart-agrawala carvalho-roucairol singhal maekawa-basic maekawa
	maekawa-sanders central election endless-traversal on-demand-traversal arrow raymond naimi-trehel suzuki-kasami`)

// builtIn lists the built-in algorithms, without those that came later and share a name with one of the user's.
func builtIn(extra []model.Algorithm) []model.Algorithm {
	return slices.DeleteFunc(algos.All(), func(b model.Algorithm) bool {
		same := func(e model.Algorithm) bool { return strings.EqualFold(e.Name(), b.Name()) }
		return !slices.Contains(reserved, b.Name()) && slices.ContainsFunc(extra, same)
	})
}

func (a *app) register(algorithms []model.Algorithm) error {
	for _, algorithm := range algorithms {
		name := algorithm.Name()
		if strings.TrimSpace(name) == "" {
			return errors.New("cli.Main was given an algorithm with no name: make it with model.Define, and name it")
		}
		if slices.ContainsFunc(a.names(), func(taken string) bool { return strings.EqualFold(taken, name) }) {
			return fmt.Errorf("two algorithms are named %q: give yours another name in model.Define", name)
		}
		a.algorithms = append(a.algorithms, algorithm)
	}
	return nil
}

func (a *app) names() (names []string) {
	for _, algorithm := range a.algorithms {
		names = append(names, algorithm.Name())
	}
	return names
}

func (a *app) lookup(name string) (model.Algorithm, error) {
	at, err := words.Match("algorithm", name, a.names())
	return a.algorithms[at], err
}

// asksForJSON looks for --json without the flag parser. The parser stops at the first bad flag, and that error must be
// printed as JSON too.
func asksForJSON(args []string) (asks bool) {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		if name, value, _ := strings.Cut(arg, "="); flagName(name) == "--json" {
			asks, _ = strconv.ParseBool(cmp.Or(value, "true"))
		}
	}
	return asks
}

// conclude prints the answer and the error, whichever there are.
func (a *app) conclude(err error) status {
	a.stderr.Settle()
	if a.json && (a.answer != nil || err != nil) {
		err = cmp.Or(err, a.printJSON(err))
	} else if a.answer != nil {
		err = cmp.Or(err, limit.Guard(func() error { return a.answer.tell(a.stdout) }))
	}
	if failure := a.stdout.Err(); failure != nil {
		err = fmt.Errorf("cannot write to standard output: %w", files.Cause(failure))
	}
	if err != nil {
		a.stderr.Say(term.Plain, "explore: %s", withoutSecrets(err))
	}
	switch {
	case errors.Is(err, schedules.ErrBug):
		return statusBug
	case errors.Is(err, limit.ErrAbandoned):
		return statusInconclusive
	case err != nil:
		return statusBadInput
	case a.answer != nil:
		return a.answer.status()
	}
	return statusOK
}

var userInfo = regexp.MustCompile(`://[^\s"]*(@|\.\.\.")`)

// withoutSecrets hides the token or password of a server's URL, which an error may quote if it was typed in the wrong place.
func withoutSecrets(err error) string { return userInfo.ReplaceAllString(err.Error(), "://...$1") }

func (a *app) printJSON(failure error) error {
	head := struct {
		Format int    `json:"format"`
		Error  string `json:"error,omitempty"`
	}{Format: 1}
	if failure != nil {
		head.Error = withoutSecrets(failure)
	}
	object, err := report.Join(head, a.answer)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object)
}
