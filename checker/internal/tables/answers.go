package tables

import (
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// An EffectID numbers what a step does beyond its node's own state.
type EffectID uint32

// Silent is the EffectID of a step that changes nothing but its node's variables.
const Silent EffectID = 0

// An Effect is what an EffectID stands for.
type Effect struct {
	Sends    []Send // in order of receiver
	Enters   bool
	Refusals int
	// Visible says that a step which sends nothing and does not enter is not silent all the same. It changes its client,
	// its timers, its ticket or its token, which other steps or the properties can see.
	Visible bool
	Void    bool // the step leads nowhere, because it is idle, cut, skipped or a model error
	Cut     bool
	// ByBound says that one of the algorithm's own bounds cuts the step, and not max-clock.
	ByBound bool
	// Skipped says that the handler was not asked, because the tables are Halted or Hung.
	Skipped bool
	Error   *machine.Error
}

// Idle reports whether this is the effect of an action that changes nothing.
func (e *Effect) Idle() bool { return e.Void && !e.Cut && !e.Skipped && e.Error == nil }

// A Send is a message and its receiver.
type Send struct {
	To      uint8
	Message MessageID
}

// Effect looks up an EffectID.
func (t *Tables) Effect(id EffectID) *Effect { return t.effects.at(uint32(id)) }

// A Question is a node's state, and an event that happens to it.
type Question uint64

// Ask makes a Question.
func Ask(id LocalID, event NodeEvent) Question { return Question(id)<<32 | Question(event) }

// Local returns the state that the question is about.
func (q Question) Local() LocalID { return LocalID(q >> 32) }

func (q Question) event() NodeEvent { return NodeEvent(q) }

// An Answer is what an event does to a node, the change to its client included.
type Answer uint64

func answerOf(after LocalID, effect EffectID) Answer { return Answer(after)<<32 | Answer(effect) }

// After returns the node's new state.
func (a Answer) After() LocalID { return LocalID(a >> 32) }

// Effect returns what else the event does.
func (a Answer) Effect() EffectID { return EffectID(a) }

// Answer answers one question to a node.
func (t *Tables) Answer(node int, q Question) Answer {
	if known, ok := t.nodes[node].answers.get(uint64(q)); ok {
		return Answer(known)
	}
	return t.fill(node, q)
}

// AnswerAll answers many questions to a node. It needs a scratch number for each.
func (t *Tables) AnswerAll(node int, questions []Question, answers []Answer, scratch []uint32) {
	table := t.nodes[node].answers.table.Load()
	for i, q := range questions {
		scratch[i] = uint32(table.home(uint64(q)))
	}
	unknown := scratch[:0] // It never catches up with the positions that are still needed.
	memory.Ahead(table.slots, 1, scratch[:len(questions)], func(from, to int) {
		for _, missed := range table.peek(questions[from:to], answers[from:], scratch[from:]) {
			i := from + int(missed)
			answer, known := t.nodes[node].answers.get(uint64(questions[i]))
			answers[i] = Answer(answer)
			if !known {
				unknown = append(unknown, uint32(i))
			}
		}
	})
	t.fetchVariables(node, questions, unknown)
	for _, i := range unknown {
		answers[i] = t.Answer(node, questions[i])
	}
}

// fetchVariables reads the variables in some of the questions, so that their cache misses overlap.
func (t *Tables) fetchVariables(node int, questions []Question, some []uint32) {
	timed := 0
	for _, i := range some {
		timed += column.OneIf(t.Local(node, questions[i].Local()).Vars.Timed())
	}
	runtime.KeepAlive(timed)
}

// peek looks for each answer in the first slot where it may be, which is where most are. It returns the numbers of the
// questions that it has not answered, in the room of the positions.
func (t *memoTable) peek(questions []Question, answers []Answer, positions []uint32) []uint32 {
	slots, missed := t.slots, 0
	positions, answers = positions[:len(questions)], answers[:len(questions)]
	for i, q := range questions {
		slot := &slots[positions[i]]
		positions[missed] = uint32(i)
		missed += column.OneIf(atomic.LoadUint64(&slot.key) != uint64(q))
		answers[i] = Answer(atomic.LoadUint64(&slot.value))
	}
	return positions[:missed]
}

// Init returns a node's first state, and what it sends.
func (t *Tables) Init(node int) (LocalID, EffectID) {
	local := machine.Local{Node: node}
	answer, failure := t.System.Call(local, machine.Trigger{Kind: machine.Init}, machine.ManyRepeats)
	if failure != nil {
		return Crashed, t.errorEffect(failure)
	}
	if t.OrderPerNode {
		answer.Vars = answer.Vars.Shift(int64(node) << laneShift)
		for i := range answer.Sends {
			answer.Sends[i].Message = answer.Sends[i].Message.Shift(int64(node) << laneShift)
		}
	}
	id := t.localID(nodeState{Local: local.After(answer), timers: withTimers(nil, answer.Timers...)})
	if extra := t.Local(node, id).Extra; extra != nil && extra.failure != nil {
		return Crashed, t.errorEffect(extra.failure)
	}
	t.noteAsked(node, Ask(id, LossEvent)) // That event changes nothing, so it stands for the state itself.
	return id, t.addEffect(t.effectOf(answer))
}

func (t *Tables) fill(node int, q Question) Answer {
	var next LocalID
	var effect EffectID
	switch id, event := q.Local(), q.event(); {
	case !event.runsHandler():
		next, effect = t.apply(node, id, event)
	case t.Hung() || t.Halted() != nil:
		return answerOf(Crashed, t.addEffect(Effect{Void: true, Skipped: true})) // It is not remembered: a later search may ask again.
	default:
		next, effect = t.call(node, id, event)
	}
	t.noteAsked(node, q)
	t.nodes[node].answers.put(uint64(q), uint64(answerOf(next, effect)))
	return answerOf(next, effect)
}

func (t *Tables) call(node int, id LocalID, event NodeEvent) (LocalID, EffectID) {
	n, occasion := t.question(node, id, event)
	t.fills.Add(1)
	calls := t.calls.Add(1) - 1
	var answer machine.Answer
	var ticked []int64
	var failure *machine.Error
	// A map that a handler makes for itself shows in no value, so the first calls are repeated more whatever they hold.
	repeats := t.repeatsFor(n.Local, occasion, machine.RepeatsAfter(calls))
	if t.Capped {
		answer, ticked, failure = t.System.CallOnOrder(n.Local, occasion, repeats)
	} else {
		answer, failure = t.System.Call(n.Local, occasion, repeats)
	}
	if failure != nil {
		return Crashed, t.errorEffect(failure)
	}
	t.keepSample(calls, sample{node, id, event, answer})
	next, effect := t.outcome(id, n, occasion, answer)
	if !t.Capped {
		return next, effect
	}
	// Deadlock and fairness are judged without trying a wider gap, or the true order of two lanes. So neither may decide
	// whether a step is possible at all.
	if swapsLanes(n, occasion, answer) || ticked != nil && t.Effect(effect).Void {
		return Crashed, t.errorEffect(ErrNotCappable)
	}
	t.keepTicked(node, Ask(id, event), ticked)
	return next, effect
}

// repeatsFor returns the repeats of a call. Where times are shifted, a sample of the calls gets the guards' costly sweep.
func (t *Tables) repeatsFor(local machine.Local, trigger machine.Trigger, usual machine.Repeats) machine.Repeats {
	if t.sampler != nil && t.sampler.Picks(local, trigger) {
		return machine.ManyRepeats
	}
	return max(usual, machine.OneRepeat)
}

func (t *Tables) effectOf(answer machine.Answer) Effect {
	effect := Effect{Enters: answer.Entries > 0, Refusals: answer.Refusals, Sends: make([]Send, len(answer.Sends))}
	var id MessageID
	for i, send := range answer.Sends {
		if i == 0 || send.Message != answer.Sends[i-1].Message {
			id = t.MessageID(send.Message)
		}
		effect.Sends[i] = Send{uint8(send.To), id}
	}
	return effect
}

func (t *Tables) errorEffect(failure *machine.Error) EffectID {
	if failure.Hung {
		t.hung.Store(true)
	}
	return t.addEffect(Effect{Void: true, Error: failure})
}

func (t *Tables) cutEffect(bound string) EffectID {
	t.lock.Lock()
	t.cutBy[bound] = true
	t.lock.Unlock()
	return t.addEffect(Effect{Void: true, Cut: true, ByBound: bound != ""})
}

func (t *Tables) addEffect(effect Effect) EffectID {
	if effect.equals(&Effect{}) {
		return Silent
	}
	h := hash(0).and(uint64(effect.Refusals))
	if effect.Error != nil {
		h = hashText(effect.Error.Reason)
	}
	for _, send := range effect.Sends {
		h = h.and(uint64(send.To)).and(uint64(send.Message))
	}
	return EffectID(t.effects.add(h, effect.equals, func(slot *Effect) { *slot = effect }))
}

func (e *Effect) equals(other *Effect) bool {
	return e.Enters == other.Enters && e.Refusals == other.Refusals && e.Visible == other.Visible &&
		e.Void == other.Void && e.Cut == other.Cut && e.ByBound == other.ByBound && e.Skipped == other.Skipped &&
		slices.Equal(e.Sends, other.Sends) && sameError(e.Error, other.Error)
}

func sameError(a, b *machine.Error) bool {
	return a == b || a != nil && b != nil && a.Reason == b.Reason
}

// A sample is an early call, kept to be made again after all the others.
type sample struct {
	node   int
	id     LocalID
	event  NodeEvent
	answer machine.Answer
}

func (t *Tables) keepSample(calls int64, s sample) {
	const mostSamples = 512
	if calls < mostSamples {
		t.lock.Lock()
		t.samples = append(t.samples, s)
		t.lock.Unlock()
	}
}

// Recheck makes the earliest calls again. That catches what a repeat on the spot does not: a global variable that
// another handler writes, or a slow clock. Each call that now answers differently becomes a model error in the tables,
// for a new search to find. Recheck reports whether there was one. No search may be running.
func (t *Tables) Recheck() (impure bool) {
	for _, s := range t.samples {
		n, event := t.question(s.node, s.id, s.event)
		if failure := t.System.Recall(n.Local, event, s.answer); failure != nil {
			t.nodes[s.node].answers.put(uint64(Ask(s.id, s.event)), uint64(t.errorEffect(failure)))
			impure = true
		}
	}
	t.samples = nil
	return impure
}
