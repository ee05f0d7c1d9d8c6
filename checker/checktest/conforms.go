package checktest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/simulate"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Node is one running node of an implementation, as [Conforms] drives it. Each function is the counterpart of the
// [model.Spec] handler of that name, together with Settle, and must have done all its work when it returns. Leave out
// those that the Spec never needs.
type Node[M any] struct {
	// RequestShared stands in for Request where the client asks to share the lock.
	Request, RequestShared, Exit, Cancel func()
	Receive                              func(from model.NodeID, message M)
	Timeout, Action                      func(name string)
	Down                                 func(crashed model.NodeID)
	// Recover restarts the node. If it is nil, a restart starts a new node in its place.
	Recover func()
}

// Coverage says how much of an algorithm [Conforms] has tested.
type Coverage struct {
	// Answers is how many different calls of a handler the search met. The implementation was driven through each.
	Answers int
	States  int
	// Complete is false if the search stopped at its limit, so that the scope may have further answers.
	Complete bool
}

const randomRuns = 200

var mostStates = 25_000 // a variable so that a test can lower it

// Conforms ends the test as failed unless an implementation does what its algorithm does, step by step: it sends the
// same messages, enters, refuses and revokes alike, and sets the same timers. To pass is no proof.
//
// The function start makes node id of a new system. That node records whatever it does, then and in each later step, in
// out. The context ends with the run, or when the node crashes or is replaced.
//
// M is the implementation's own type of message, which must be plain data. A message is the model's if fmt.Sprint gives
// the text that stories show for that. Nodes receive the messages that the implementation itself has sent.
//
// The runs are first those that between them take every handler answer that a search of the scope meets, within
// 25,000 states. Then come 200 random runs of scopes up to that one, the same ones each time, and then the trace
// files that the patterns match. The first difference is shrunk, and shown with its run.
func Conforms[M any](
	t testing.TB, algorithm model.Algorithm, within schedules.Scope,
	start func(ctx context.Context, id model.NodeID, nodes int, out *model.Effects[M]) Node[M], patterns ...string,
) Coverage {
	t.Helper()
	if _, err := value.NewCodec[M](); err != nil {
		t.Fatal(words.Printable(fmt.Sprintf("the implementation's messages must be plain data, such as the bytes that it sends: %v", err)))
	}
	var paths []string
	for _, pattern := range patterns {
		paths = append(paths, matching(t, pattern)...)
	}
	ctx, cancel := inTime(t)
	defer cancel()
	c := &conformance{ctx: ctx, algorithm: algorithm, newSystem: func(origin *executor.Run) follower {
		return &system[M]{ctx: ctx, origin: origin, start: start, sent: map[scope.Step]M{}}
	}}
	coverage, err := c.test(within, paths)
	if d, found := errors.AsType[*difference](err); found {
		t.Fatal(c.explain(d))
	} else if failure, found := errors.AsType[*machine.Error](err); found {
		t.Fatal(words.Printable(fmt.Sprintf("%s has a model error, which Holds will show: %v", algorithm.Name(), failure)))
	} else if err != nil {
		t.Fatal(words.Printable(err.Error()))
	}
	extent := "which is all of that scope"
	if !coverage.Complete {
		extent = "where it stopped, so the scope may have answers that only the random runs could meet"
	}
	t.Log(words.Printable(fmt.Sprintf("The implementation agrees with %s on each of %s, on %s and on %s. The search of %v met those answers in %s, %s.",
		algorithm.Name(), words.Count(coverage.Answers, "handler answer"), words.Count(randomRuns, "random run"),
		words.Count(len(paths), "trace"), c.scope, words.Count(coverage.States, "state"), extent)))
	return coverage
}

// A conformance is one call of Conforms.
type conformance struct {
	ctx       context.Context
	algorithm model.Algorithm
	scope     schedules.Scope
	newSystem func(origin *executor.Run) follower
}

func (c *conformance) test(within schedules.Scope, paths []string) (Coverage, error) {
	d, err := newDrawer(c.algorithm, within, nil)
	if err != nil {
		return Coverage{}, err
	}
	c.scope, d.properties = d.largest, nil // A run goes on past a violation, which the implementation must show too.
	coverage, err := c.cover()
	runs := rapid.Custom(d.draw)
	for seed := 0; seed < randomRuns && err == nil; seed++ {
		err = c.take(runs.Example(seed).Trace)
	}
	for _, path := range paths {
		if err != nil {
			break
		}
		var trace schedules.Trace
		if trace, err = schedules.ReadTrace(path); err == nil {
			if err = c.take(trace); err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return coverage, err
}

func (c *conformance) begin(within schedules.Scope) (*executor.Run, error) {
	origin, err := executor.Start(machine.Of(c.algorithm), scope.Scope(within), machine.NoRepeat)
	if err == nil && origin.Failure != nil {
		err = origin.Failure
	}
	return origin, err
}

// A call is all that a handler's answer depends on.
type call struct {
	before  machine.Local
	step    scope.Step // without the ordinal of its message
	message value.Value
}

// cover searches the scope breadth first. Whenever a step calls a handler in a new way, it has the implementation follow
// the run up to that step. So the first difference that it finds comes in a short run.
func (c *conformance) cover() (Coverage, error) {
	origin, err := c.begin(c.scope)
	if err != nil {
		return Coverage{}, err
	}
	seen, answered := map[string]bool{origin.StateKey(): true}, map[call]bool{}
	complete := true
	for frontier := []*executor.Run{origin}; len(frontier) > 0; frontier[0], frontier = nil, frontier[1:] {
		if err := c.ctx.Err(); err != nil {
			return Coverage{}, fmt.Errorf("the test ran out of time after %s: give a smaller scope", words.Count(len(seen), "state"))
		}
		from := frontier[0]
		for _, step := range from.Possible() {
			run := from.Clone()
			if err := run.Take(step); errors.Is(err, executor.ErrCut) {
				continue
			} else if err != nil {
				return Coverage{}, err
			}
			if key, calls := callOf(from, run.Last); calls && !answered[key] {
				answered[key] = true
				if err := c.follow(origin, run.Last); err != nil {
					return Coverage{}, err
				}
			}
			if key := run.StateKey(); !seen[key] && len(seen) == mostStates {
				complete = false
			} else if !seen[key] {
				seen[key], frontier = true, append(frontier, run)
			}
		}
	}
	return Coverage{Answers: len(answered), States: len(seen), Complete: complete}, nil
}

// callOf returns the call that a step has made from a state, if it has run a handler.
func callOf(from *executor.Run, e *executor.Record) (key call, calls bool) {
	if scope.About(e.Kind).NoHandler {
		return key, false
	}
	key = call{before: from.Nodes[e.Node].Local, step: e.Step}
	if scope.About(e.Kind).Message {
		key.message, key.step.Kind, key.step.Send = from.Message(e.Step), scope.Deliver, 0
	}
	return key, true
}

// take has the implementation follow a trace.
func (c *conformance) take(trace schedules.Trace) error {
	origin, err := c.begin(trace.Scope)
	if err != nil {
		return err
	}
	run := origin.Clone()
	for i, step := range trace.Steps {
		if err := run.Take(scope.Step(step)); err != nil {
			return fmt.Errorf("%s cannot take step %d: %w", c.algorithm.Name(), i+1, err)
		}
	}
	return c.follow(origin, run.Last)
}

// follow starts the implementation, and has it follow the run that ends with last.
func (c *conformance) follow(origin *executor.Run, last *executor.Record) error {
	system := c.newSystem(origin)
	defer system.stop()
	if d := system.follow(last); d != nil {
		return d
	}
	return nil
}

func (c *conformance) explain(d *difference) string {
	if d.event.Number > 0 {
		system := c.newSystem(d.origin)
		simulate.ShrinkWhile(c.ctx, d.origin, d.event, func(run *executor.Run) bool {
			if system.last() != run.Last.Previous || system.last() == nil {
				system.stop()
				system = c.newSystem(d.origin)
			}
			shorter := system.follow(run.Last)
			if shorter != nil {
				d = shorter
			}
			return shorter != nil
		})
		system.stop()
	}
	if d.event.Number == 0 {
		return d.Error()
	}
	run, trace := d.origin.Clone(), schedules.Trace{Algorithm: c.algorithm.Name(), Scope: schedules.Scope(d.origin.Scope)}
	for _, e := range d.event.History() {
		if err := run.Take(e.Step); err != nil {
			return words.Printable(fmt.Sprintf("%s is not pure, since it cannot take a run twice: %v", c.algorithm.Name(), err))
		}
		trace.Steps = append(trace.Steps, schedules.Step(e.Step))
	}
	story := tell.Run(run)
	story.Headline, story.Culprits = "This is what the model does.", []int{d.event.Node}
	return d.Error() + evidenceTold(c.algorithm, trace, func(w io.Writer) error { return draw.Text(w, story, draw.TextStyle{}) })
}
