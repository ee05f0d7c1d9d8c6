package history

import (
	"fmt"
	"iter"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A call is the input of an operation on the queue.
type call struct {
	*request
	verb string
}

const (
	queues  = "queues"
	enters  = "enters"
	givesUp = "gives up"
)

func describeCall(input, _ any) string {
	c := input.(call)
	return fmt.Sprintf("node %d %s", c.node, c.verb)
}

// Queue is legal exactly if no request overtakes one that had arrived before it was made. An enqueue spans a request
// and its arrival, and an entry must take the head. A refused request leaves from anywhere. The model is for histories
// with no crash and no pipelining.
//
// Porcupine tries every order of overlapping enqueues, which ten of them put out of reach. An overtaking involves just
// two requests, so it is given one pair at a time.
var Queue = Model{
	name: "a queue",
	sequential: porcupine.Model{
		Init: func() any { return []*request(nil) },
		Step: func(state, input, _ any) (bool, any) {
			queue := state.([]*request)
			c := input.(call)
			if c.verb == queues {
				return true, append(slices.Clip(queue), c.request)
			}
			if c.verb == givesUp {
				return true, slices.DeleteFunc(slices.Clone(queue), func(r *request) bool { return r == c.request })
			}
			if len(queue) == 0 || queue[0] != c.request {
				return false, queue
			}
			return true, queue[1:]
		},
		Equal:             func(a, b any) bool { return slices.Equal(a.([]*request), b.([]*request)) },
		DescribeOperation: describeCall,
		DescribeState: func(state any) string {
			if queue := state.([]*request); len(queue) > 0 {
				return "head first: " + words.List(queue)
			}
			return "empty"
		},
	},
	parts:      rivals,
	operations: queueOperations,
}

// rivals yields each pair of requests that wait at the same time.
func rivals(all []*request) iter.Seq[[]*request] {
	return func(yield func([]*request) bool) {
		var waiting []*request
		for _, later := range all {
			waiting = slices.DeleteFunc(waiting, func(r *request) bool {
				return r.ended().happened() && r.ended().tick < later.asked.tick
			})
			for _, earlier := range waiting {
				if !yield([]*request{earlier, later}) {
					return
				}
			}
			waiting = append(waiting, later)
		}
	}
}

func queueOperations(r *request, end moment) []porcupine.Operation {
	queued := r.arrived
	if !queued.happened() {
		queued = end // a pending enqueue may take effect at any time, the very end included
	}
	ended := r.ended()
	verb := enters
	if !ended.happened() {
		return []porcupine.Operation{r.operation(call{r, queues}, r.asked, queued)}
	}
	if queued.tick > ended.tick {
		queued = ended.plus(-1) // A request can end before all its messages arrive.
	}
	if r.refused.happened() {
		verb = givesUp
	}
	return []porcupine.Operation{r.operation(call{r, queues}, r.asked, queued), r.operation(call{r, verb}, ended, ended.plus(1))}
}
