// Package scheduler drives a run as a discrete-event simulation, for random runs and for measurements.
package scheduler

import (
	"cmp"
	"container/heap"
	"errors"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// A Scheduler books each step for a time when the step becomes possible, and takes the earliest next. So no step has to
// look at the whole state, and two kinds of random run differ only in their rule for delays.
type Scheduler struct {
	*executor.Run
	delay func(scope.Step) int64 // in thousandths of Unit, or Never
	Now   int64

	due    bookings
	made   int            // bookings so far, which breaks ties
	booked [][]scope.Step // by node, the steps with no message that have a booking; the tick is under node 0
	parked [][]*booking   // by node, the steps that were cut or are behind another message, until the node changes

	wake []int64 // by node, the time until which it is paused

	guarded, unguarded *machine.System
	Cuts               int
	LongestLink        int
	Work               int64 // the sum of Effort
}

// Unit is the mean delay of a message. Delays are whole numbers, so that a run is the same on every platform.
const Unit = 1000

// Never is the delay of a step that is not to be booked.
const Never = -1

type booking struct {
	scope.Step
	time  int64
	order int
}

// New takes over a run that has not taken a step. The delay of a pause is how long the node stays paused.
func New(run *executor.Run, delay func(scope.Step) int64) *Scheduler {
	s := &Scheduler{
		Run: run, delay: delay, guarded: run.System, unguarded: Unshifted(run.System),
		wake: make([]int64, len(run.Nodes)), booked: make([][]scope.Step, len(run.Nodes)), parked: make([][]*booking, len(run.Nodes)),
	}
	for id := range run.Inits {
		s.bookAfter(&run.Inits[id])
	}
	return s
}

// Unshifted returns the system without the guard that asks every question at shifted times too.
func Unshifted(system *machine.System) *machine.System {
	plain := *system
	plain.Shifted = false
	return &plain
}

// Guard turns the checks of purity and of the shift on or off. They make several calls in place of one, so a long run
// has them on for a sample of its steps.
func (s *Scheduler) Guard(on bool) {
	s.System = s.unguarded
	s.Repeats = machine.NoRepeat
	if on {
		s.System = s.guarded
		s.Repeats = machine.OneRepeat
	}
}

// Book books a step for after a delay.
func (s *Scheduler) Book(step scope.Step, delay int64) {
	if delay == Never {
		return
	}
	if !scope.About(step.Kind).Message {
		s.booked[step.Node] = append(s.booked[step.Node], step)
	}
	s.made++
	heap.Push(&s.due, &booking{step, s.Now + delay, s.made})
}

// bookAfter books the steps that an event made possible.
func (s *Scheduler) bookAfter(e *executor.Record) {
	for _, sent := range e.Sent {
		step := sent.Step(scope.Deliver)
		s.Book(step, s.delay(step))
		s.LongestLink = max(s.LongestLink, s.InFlight(sent.Link))
	}
	s.bookLocal(e.Node)
	if e.About().Global {
		for id := range s.Nodes {
			s.bookLocal(id)
		}
	}
	if e.About().Stalls {
		s.wake[e.Node] = s.Now + s.delay(e.Step)
	}
	tick := scope.Step{Kind: scope.Tick}
	timed := s.System.HasTimeout || s.HasStopwatch()
	if timed && !slices.Contains(s.booked[0], tick) && s.CanTick() {
		s.Book(tick, s.delay(tick))
	}
}

// bookLocal books a node's steps that involve no message, and lets those that were parked try again. A request is booked
// as exclusive, and may be made a shared one when it is taken.
func (s *Scheduler) bookLocal(id int) {
	var room [4]scope.Step
	for _, step := range s.AppendLocalSteps(room[:0], id) {
		if !step.Shared && !slices.Contains(s.booked[id], step) {
			s.Book(step, s.delay(step))
		}
	}
	for _, parked := range s.parked[id] {
		heap.Push(&s.due, parked)
	}
	s.Work += int64(len(s.parked[id]))
	s.parked[id] = s.parked[id][:0]
}

// Advance takes the next step that is due, or the fault or shared request that inject puts in its place. It reports
// false if there is no step left, or if the step is a model error.
func (s *Scheduler) Advance(inject func(scope.Step) scope.Step) bool {
	for len(s.due) > 0 && s.Failure == nil {
		next := heap.Pop(&s.due).(*booking)
		gone, blocked := s.standing(next.Step)
		if gone {
			s.unbook(next.Step)
			continue
		}
		if wake := s.wake[next.Node]; next.time < wake && !next.About().Global && s.Nodes[next.Node].Paused {
			next.time = wake
			heap.Push(&s.due, next)
			continue
		}
		if !blocked {
			taken := s.attempt(next, inject(next.Step))
			if taken {
				return s.Failure == nil
			}
		}
		s.parked[next.Node] = append(s.parked[next.Node], next)
	}
	return false
}

// standing says whether a booked step is no longer possible, or else has to wait for an older message.
func (s *Scheduler) standing(step scope.Step) (gone, blocked bool) {
	if !step.About().Message {
		return s.Obstacle(step) != nil, false
	}
	_, at := s.Find(step)
	return at < 0, at > 0 && s.Scope.Network == scope.FIFO
}

// attempt reports false if the step is cut.
func (s *Scheduler) attempt(next *booking, step scope.Step) bool {
	s.Work += Effort(s.Run, step.Node) + int64(s.LongestLink/8)
	err := s.Take(step)
	if errors.Is(err, executor.ErrCut) {
		s.Cuts++
		return false
	}
	s.Now = max(s.Now, next.time)
	s.unbook(next.Step)
	if scope.About(step.Kind).Fault { // What was due may still be possible.
		s.Book(next.Step, s.delay(next.Step))
	}
	s.bookAfter(s.Last)
	return true
}

func (s *Scheduler) unbook(step scope.Step) {
	if !scope.About(step.Kind).Message {
		s.booked[step.Node] = slices.DeleteFunc(s.booked[step.Node], func(booked scope.Step) bool { return booked == step })
	}
}

// Effort is a rough price of a step at a node, in tenths of a microsecond. Budgets count it and not the time, so that
// no result depends on the machine.
func Effort(r *executor.Run, id int) int64 {
	vars := r.Nodes[id].Vars
	price := 10 + int64(len(vars))/4
	if vars.HoldsMap() {
		price *= 8
	}
	return price
}

// bookings is a heap, earliest first.
type bookings []*booking

func (h bookings) Len() int      { return len(h) }
func (h bookings) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *bookings) Push(x any)   { *h = append(*h, x.(*booking)) }

func (h bookings) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].time, h[j].time), h[i].order-h[j].order) < 0
}

func (h *bookings) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// ClientsGoOn reports whether any client has an open request, or is booked to make one.
func (s *Scheduler) ClientsGoOn() bool {
	for id := range s.Nodes {
		if s.Nodes[id].Open() > 0 || slices.Contains(s.booked[id], scope.Step{Kind: scope.Request, Node: id}) {
			return true
		}
	}
	return false
}
