package graph

import (
	"github.com/turnstile-mc/turnstile/checker/internal/parallel"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// A Worker is what one goroutine needs to walk the graph.
type Worker struct {
	*successor.Expander
	// Number counts the graph's workers from 0.
	Number int

	set   *store.Set
	inbox []tables.ContentsID
	view  successor.View

	cursor    store.Cursor
	tally     tally
	unchecked int // batches, or their worth in wide states, since the last look at the memory
	fillsSeen int64

	_ [64]byte // keeps two workers off one cache line
}

// Worker returns the worker that has a number, which is valid until the graph next advances.
func (g *Graph) Worker(number int) *Worker {
	for len(g.workers) <= number {
		g.workers = append(g.workers, &Worker{Expander: g.NewExpander(g.Memory, g.Workers), Number: len(g.workers), set: g.Set})
	}
	return g.workers[number]
}

func (g *Graph) dismissWorkers() {
	for _, w := range g.workers {
		w.Free()
	}
	g.workers = nil
}

// hire makes up to that many workers ready, and at least one, and returns their number. It is low where states are so
// wide that each worker's batch takes a real part of the memory.
func (g *Graph) hire(most int64) int {
	const bytesPerWordAndNode = 8 * 16 // a few moves for each node, and the room to grow into
	affordable := int64(g.Memory) / 8 / int64(bytesPerWordAndNode*g.Words*g.Scope.Nodes)
	count := int(max(1, min(most, int64(g.Workers), affordable)))
	g.Worker(count - 1)
	return count
}

// InParallel shares out the indices from start up to end among the workers, in chunks, and waits for them.
func (g *Graph) InParallel(start, end, chunk int64, work func(w *Worker, from, to uint32)) {
	parallel.Range(g.hire((end-start)/chunk), start, end, chunk, func(worker int, from, to uint32) { work(g.workers[worker], from, to) })
}

// Edges returns the moves from an expanded state, and the index that each leads to. Both are valid until the worker's
// next use.
func (w *Worker) Edges(index uint32) ([]successor.Move, []uint32) {
	w.Expand(w.set.At(index))
	return w.Moves, w.set.FindAll(&w.cursor, w.Next)
}

// Test reports whether a state breaks the named invariant, or is the named state to reach.
func (w *Worker) Test(name string, index uint32, repeats machine.Repeats) (bool, *machine.Error) {
	w.view = successor.View{Space: w.Space, State: w.set.At(index)}
	judge := w.Tables.System.Judge
	if w.Gap > 0 {
		judge = w.Tables.System.JudgeOnOrder
	}
	complaint, failure := judge(name, &w.view, repeats)
	return complaint != "", failure
}
