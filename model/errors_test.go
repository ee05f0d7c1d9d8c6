package model_test

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

type (
	spec    = model.Spec[int, string]
	effects = model.Effects[string]
	view    = model.View[int, string]
)

// idle is an algorithm whose handlers do nothing.
func idle() spec {
	nothing := func(_ model.Node, s int) (_ int, out effects) { return s, out }
	return spec{
		Init:    func(n model.Node) (int, effects) { return nothing(n, 0) },
		Request: nothing, Exit: nothing,
		Receive: func(n model.Node, s int, _ model.NodeID, _ string) (int, effects) { return nothing(n, s) },
	}
}

func mustMatch(t *testing.T, got any, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(fmt.Sprint(got)) {
		t.Errorf("got %q, want a match of %q", fmt.Sprint(got), pattern)
	}
}

// modelError checks an algorithm on two nodes, of which node 0 asks, and returns the reason of its model error.
func modelError(t *testing.T, s spec) string {
	t.Helper()
	report, err := checker.Check(t.Context(), model.Define("faulty", s), checker.Config{Scope: schedules.Scope{PerNode: []int{1, 0}}})
	if err != nil {
		return err.Error()
	}
	if report.ModelError == nil {
		t.Fatal("there is no model error")
	}
	return report.ModelError.Reason
}

// withDeed returns, by the name that an error gives it, an algorithm for each function that does the deed.
func withDeed(deed func()) map[string]spec {
	ifWaiting := func(n model.Node) bool {
		if n.Waiting() {
			deed()
		}
		return true
	}
	request, settle, bound, invariant, accepts := idle(), idle(), idle(), idle(), idle()
	request.Request = func(n model.Node, s int) (_ int, out effects) { ifWaiting(n); return s, out }
	settle.Settle = request.Request
	bound.Bounds = map[string]func(model.Node, int) bool{"any": func(n model.Node, _ int) bool { return ifWaiting(n) }}
	invariant.Invariants = map[string]func(view) error{"calm": func(v view) error {
		for v.Node(0).Waiting() {
			deed()
		}
		return model.NeedsComplete(v.Topology())
	}}
	accepts.Accepts = func(model.Topology) error { deed(); return nil }
	return map[string]spec{"node 0's Request": request, "Settle": settle, "Bounds": bound, `"calm"`: invariant, "Accepts": accepts}
}

func writeToNilMap() {
	var counts map[string]int
	counts["a"]++ //nolint:staticcheck // The panic is the point.
}

func hashASlice() { _ = map[any]int{1: 1}[[]int{}] }

func recurse(depth int) {
	if depth == 0 {
		_ = slices.Max([]int{})
	} else {
		recurse(depth - 1)
	}
}

func TestAPanicsSiteIsTheAuthors(t *testing.T) {
	for function, deed := range map[string]func(){"writeToNilMap": writeToNilMap, "hashASlice": hashASlice, "recurse": func() { recurse(99) }} {
		for _, s := range withDeed(deed) {
			mustMatch(t, modelError(t, s), `panics at errors_test.go:\d+, in model_test.`+function+": ")
		}
	}
}

func TestEndingTheGoroutineIsAModelError(t *testing.T) {
	for name, s := range withDeed(func() { runtime.Goexit() }) {
		reason := modelError(t, s)
		mustMatch(t, reason, `ends its goroutine at errors_test.go:\d+.*t.Fatal`)
		if name != "Settle" {
			mustMatch(t, reason, name)
		}
	}
}

func TestAnActionNameMustBeUTF8(t *testing.T) {
	s := idle()
	s.Actions = func(model.Node, int) []model.Action[int, string] {
		return []model.Action[int, string]{{Name: "caf\xe9", Do: s.Exit}}
	}
	mustMatch(t, modelError(t, s), `"caf\\xe9".*UTF-8`)
}

// blocker returns a function that blocks until the test ends, and the count of its calls.
func blocker(t *testing.T) (func(), *atomic.Int64) {
	t.Cleanup(machine.ShortenPatience())
	var calls atomic.Int64
	return func() { calls.Add(1); <-t.Context().Done(); runtime.Goexit() }, &calls
}

func TestAFunctionThatNeverReturnsIsAModelErrorAndIsCalledOnce(t *testing.T) {
	for name := range withDeed(nil) {
		t.Run(name, func(t *testing.T) {
			block, calls := blocker(t)
			if name == `"calm"` {
				block = func() { calls.Store(1) } // The invariant's loop goes on reading its view.
			}
			reason := modelError(t, withDeed(block)[name])
			mustMatch(t, reason, name)
			mustMatch(t, reason, "does not return within 10s")
			if calls.Load() != 1 {
				t.Errorf("the search and the replay made %d calls that hang", calls.Load())
			}
		})
	}
}

var showSulky func()

type sulky struct{ Mood int }

func (s sulky) String() string {
	if s.Mood > 0 {
		showSulky()
	}
	return "fine"
}

func TestAStringMethodThatNeverReturnsIsNamedAndPassedOver(t *testing.T) {
	block, calls := blocker(t)
	for _, showSulky = range []func(){runtime.Goexit, block} {
		system := bind(t, model.Define("sulky", model.Spec[sulky, sulky]{
			Init:    func(n model.Node) (s sulky, out model.Effects[sulky]) { return sulky{int(n.ID())}, out },
			Request: func(_ model.Node, s sulky) (_ sulky, out model.Effects[sulky]) { return s, out },
			Exit:    func(_ model.Node, s sulky) (_ sulky, out model.Effects[sulky]) { return s, out },
			Receive: func(_ model.Node, s sulky, _ model.NodeID, _ sulky) (_ sulky, out model.Effects[sulky]) {
				return s, out
			},
		}), 2)
		for _, node := range []int{1, 1, 0} {
			answer, _ := system.Call(machine.Local{Node: node}, machine.Trigger{Kind: machine.Init}, machine.NoRepeat)
			mustMatch(t, system.Message(answer.Vars).Text, []string{"^fine$", `^sulky\{Mood: 1\} \(a String method does not return\)$`}[node])
		}
	}
	if calls.Load() != 1 {
		t.Errorf("%d calls hang", calls.Load())
	}
}

func TestACheckWorksOnAGoroutineThatIsLockedToItsThread(t *testing.T) {
	s := withDeed(writeToNilMap)["Settle"]
	want := modelError(t, s) // This leaves coroutines behind that belong to no thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if got := modelError(t, s); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFaultyNeedsIsAModelError(t *testing.T) {
	var calls int
	for says, need := range map[string]func() model.Need[string]{
		"no What":        func() model.Need[string] { return model.Need[string]{} },
		"does not exist": func() model.Need[string] { return model.Need[string]{What: "luck", From: model.SetOf(2)} },
		"not pure":       func() model.Need[string] { calls++; return model.Need[string]{What: fmt.Sprint(calls)} },
		"panics":         func() model.Need[string] { panic("oh") },
	} {
		s := idle()
		s.Needs = func(view, model.Node, int) []model.Need[string] { return []model.Need[string]{need()} }
		system := bind(t, model.Define("needy", s), 2)
		first, _ := system.Call(machine.Local{}, machine.Trigger{Kind: machine.Init}, machine.NoRepeat)
		_, err := system.Needs(oneState{local: machine.Local{Vars: first.Vars, Waiting: 1}}, 0)
		mustMatch(t, err, "node 0's Needs.*"+says)
	}
}
