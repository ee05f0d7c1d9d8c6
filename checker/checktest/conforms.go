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
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/simulate"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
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
	// Tick is for a node that reads how long a timer has left. It moves the node's clock: by 1 for a tick or a jump, and by
	// -1 for a lag. It must do nothing else, since a timer that runs out is a call of Timeout.
	Tick func(ticks int)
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
// files that the patterns match. The first difference is shrunk, and shown with its run. A call that has not
// returned after ten seconds is a difference too.
//
// Conforms may be called inside testing/synctest.Test. The implementation then runs in that bubble.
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
	timely := context.Background() // A bubble has no deadline, and its contexts must stay inside it.
	if !inBubble() {
		var cancel context.CancelFunc
		timely, cancel = inTime(t)
		defer cancel()
	}
	c := &conformance{ctx: timely, algorithm: algorithm}
	lifetime := t.Context()
	var coverage Coverage
	var complaint string
	hosting(func(h host) {
		c.newSystem = func(origin *executor.Run) follower {
			return &system[M]{ctx: lifetime, host: h, origin: origin, start: start, sent: map[scope.Step]M{}}
		}
		var err error
		coverage, err = c.test(within, paths)
		complaint = c.complaint(err)
	})
	if complaint != "" {
		t.Fatal(complaint)
	}
	extent := "which is all of that scope"
	if !coverage.Complete {
		extent = "where it stopped, so the scope may have answers that only the random runs could meet"
	}
	t.Log(words.Printable(fmt.Sprintf("The implementation agrees with %s on each of %s, on %s and on %s. The search of %v met those answers in %s, %s.",
		machine.Of(algorithm).Label(), words.Count(coverage.Answers, "handler answer"), words.Count(randomRuns, "random run"),
		words.Count(len(paths), "trace"), c.scope, words.Count(coverage.States, "state"), extent)))
	return coverage
}

// A conformance is one call of Conforms.
type conformance struct {
	ctx       context.Context
	algorithm model.Algorithm
	scope     scope.Scope
	newSystem func(origin *executor.Run) follower
}

// complaint words the error of a test, or returns "" if there is none.
func (c *conformance) complaint(err error) string {
	if d, found := errors.AsType[*difference](err); found {
		d = c.shrink(d)
		if d.wedged {
			panic(c.explain(d)) // The test can never end, and so would never print a failure.
		}
		return c.explain(d)
	}
	if failure, found := errors.AsType[*machine.Error](err); found {
		return words.Printable(fmt.Sprintf("%s has a model error, which Holds will show: %v", c.algorithm.Name(), failure))
	}
	if err != nil {
		return words.Printable(err.Error())
	}
	return ""
}

func (c *conformance) test(within schedules.Scope, paths []string) (Coverage, error) {
	d, err := newDrawer(c.algorithm, within, nil)
	if err != nil {
		return Coverage{}, err
	}
	c.scope = d.largest
	d.properties = nil // A run goes on past a violation, which the implementation must show too.
	coverage, err := c.cover()
	runs := rapid.Custom(d.draw)
	for seed := 0; seed < randomRuns && err == nil; seed++ {
		err = c.take(runs.Example(seed).Trace)
	}
	for _, path := range paths {
		if err != nil {
			break
		}
		err = c.takeFile(path)
	}
	return coverage, err
}

func (c *conformance) takeFile(path string) error {
	trace, err := tracefile.Read(path)
	if err != nil {
		return err
	}
	// The implementation is built for the algorithm's own parameters, so the trace's cannot be applied.
	definition := machine.Of(c.algorithm)
	fitted, err := replay.Fit(definition, trace)
	if err == nil && fitted.Label() != definition.Label() {
		err = fmt.Errorf("the trace is of %s, and the implementation is held to %s: set the same parameters with Algorithm.With",
			fitted.Label(), definition.Label())
	}
	if err == nil {
		err = c.take(trace)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (c *conformance) begin(trace tracefile.Trace) (*executor.Run, error) {
	origin, err := replay.Start(machine.Of(c.algorithm), trace, machine.NoRepeat)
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
	timers  string // if the handler has read one
}

// cover searches the scope breadth first. Whenever a step calls a handler in a new way, it has the implementation follow
// the run up to that step. So the first difference that it finds comes in a short run.
func (c *conformance) cover() (Coverage, error) {
	origin, err := c.begin(tracefile.Trace{Scope: c.scope})
	if err != nil {
		return Coverage{}, err
	}
	answered := map[call]bool{}
	search := executor.Search{MostStates: mostStates}
	search.Add(origin)
	for e := range search.Edges(c.ctx) {
		if errors.Is(e.Err, executor.ErrCut) {
			continue
		}
		err := e.Err
		key, calls := callOf(e.From, e.To.Last)
		if err == nil && calls && !answered[key] {
			answered[key] = true
			err = c.follow(origin, e.To.Last)
		}
		if err != nil {
			return Coverage{}, err
		}
		search.Add(e.To)
	}
	if c.ctx.Err() != nil {
		return Coverage{}, fmt.Errorf("the test ran out of time after %s: give a smaller scope", words.Count(search.Len(), "state"))
	}
	return Coverage{Answers: len(answered), States: search.Len(), Complete: search.Complete()}, nil
}

// callOf returns the call that a step has made from a state, if it has run a handler.
func callOf(from *executor.Run, e *executor.Record) (key call, calls bool) {
	if scope.About(e.Kind).NoHandler {
		return key, false
	}
	key = call{before: from.Nodes[e.Node].Local, step: e.Step}
	key.step.LosesSent = false
	if e.ReadTimer {
		key.timers = fmt.Sprint(from.Nodes[e.Node].Timers)
	}
	if e.About().Message {
		key.message = from.Message(e.Step)
		key.step.Kind = scope.Deliver
		key.step.Send = 0
	}
	return key, true
}

// take has the implementation follow a trace.
func (c *conformance) take(trace tracefile.Trace) error {
	origin, err := c.begin(trace)
	if err != nil {
		return err
	}
	run := origin.Clone()
	for i, step := range trace.Steps {
		if err := run.Take(step); err != nil {
			return fmt.Errorf("%s cannot take step %d: %w", c.algorithm.Name(), i+1, err)
		}
	}
	return c.follow(origin, run.Last)
}

// follow starts the implementation, and has it follow the run that ends with last.
func (c *conformance) follow(origin *executor.Run, last *executor.Record) error {
	system := c.newSystem(origin)
	defer system.stop()
	d := system.follow(last)
	if d != nil {
		return d
	}
	return nil
}

// shrink returns a difference that comes in as short a run as it can find.
func (c *conformance) shrink(d *difference) *difference {
	if d.event.Number == 0 || d.final {
		return d
	}
	ctx, stop := context.WithCancel(c.ctx)
	defer stop()
	system := c.newSystem(d.origin)
	simulate.ShrinkWhile(ctx, d.origin, d.event, func(run *executor.Run) bool {
		if system.last() != run.Last.Previous || system.last() == nil {
			system.stop()
			system = c.newSystem(d.origin)
		}
		shorter := system.follow(run.Last)
		if shorter == nil {
			return false
		}
		d = shorter
		if d.final {
			stop()
		}
		return true
	})
	system.stop()
	return d
}

func (c *conformance) explain(d *difference) string {
	if d.event.Number == 0 {
		return d.Error()
	}
	run := d.origin.Clone()
	for _, e := range d.event.History() {
		err := run.Take(e.Step)
		if err != nil {
			return words.Printable(fmt.Sprintf("%s is not pure, since it cannot take a run twice: %v", c.algorithm.Name(), err))
		}
	}
	story := tell.Run(run)
	story.Headline = "This is what the model does."
	story.Culprits = []int{d.event.Node}
	trace := tracefile.Trace{Scope: run.Scope, Steps: run.Steps(), Purpose: "difference"}
	return d.Error() + evidenceTold(c.algorithm, trace, func(w io.Writer) error { return draw.Text(w, story, draw.TextStyle{}) })
}
