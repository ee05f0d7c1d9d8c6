package machine

import (
	"math/bits"
	"sync/atomic"
)

// A Sampler picks the questions that a search should ask with ManyRepeats, which is too costly for all. It picks the
// first, one now and then, and those that show a handler something new: a node, a value of a variable, or a place of a
// time in the order, that it has not yet met together with the same message. So a branch that is taken only late in a
// run is swept too. A sweep keeps the order of the times, so where a question has few, each value is new again in each
// order. A Sampler is safe for concurrent use, and its zero value is ready.
type Sampler struct {
	questions      atomic.Int64
	plain, inOrder novelties
}

// novelties remembers what questions have shown.
type novelties struct {
	count atomic.Int64
	seen  [1 << featureBits / 32]atomic.Uint32 // a bit for each hash of a feature
}

const (
	firstQuestions = 32
	sampleEvery    = 512
	mostPlain      = 512
	mostInOrder    = 2048
	fewTimes       = 4 // More times have so many orders that an everyday check would take twice as long.
	featureBits    = 18
)

// Picks counts a question, and reports whether it is picked. For a question about Traits, the trigger is the zero value.
func (s *Sampler) Picks(local Local, trigger Trigger) bool {
	earlier := s.questions.Add(1) - 1
	return s.isNovel(&local, &trigger) || earlier < firstQuestions || earlier%sampleEvery == 0
}

func (s *Sampler) isNovel(local *Local, trigger *Trigger) bool {
	var room [16]int64
	times := local.Vars.AppendTimes(trigger.Message.AppendTimes(room[:0]))
	if len(times) == 0 {
		return false
	}
	context := feature(trigger.Kind).andText(trigger.Action).andText(trigger.Message.Rest())
	isNew := s.plain.count.Load() < mostPlain && s.plain.note(context, local, trigger, times)
	if len(times) > fewTimes || s.inOrder.count.Load() >= mostInOrder {
		return isNew
	}
	for _, time := range times {
		context = context.and(countBefore(time, times))
	}
	return s.inOrder.note(context, local, trigger, times) || isNew
}

// note reports whether a question has a feature that no earlier one had in the same context.
func (n *novelties) note(context feature, local *Local, trigger *Trigger, times []int64) (isNew bool) {
	add := func(place, number int) {
		f := context.and(place).and(number) >> (64 - featureBits)
		word, bit := &n.seen[f/32], uint32(1)<<(f%32)
		if word.Load()&bit == 0 {
			word.Or(bit)
			isNew = true
		}
	}
	// The variables' bytes have the places from 0 up, and all else the places below.
	client := 2 * local.Waiting
	if local.Inside {
		client++
	}
	add(-1, client)
	add(-2, local.Node)
	add(-3, trigger.From)
	for i, time := range times {
		add(-4-i, countBefore(time, times))
	}
	for i, b := range []byte(local.Vars.Rest()) {
		add(i, int(b))
	}
	if isNew {
		n.count.Add(1)
	}
	return isNew
}

func countBefore(time int64, times []int64) (count int) {
	for _, other := range times {
		if other < time {
			count++
		}
	}
	return count
}

// A feature is a hash that is well mixed in its upper bits, and is the same in every run of the program.
type feature uint64

func (f feature) and(number int) feature {
	const golden = 0x9e3779b97f4a7c15
	return feature((bits.RotateLeft64(uint64(f), 32) + uint64(number) + 1) * golden)
}

func (f feature) andText(text string) feature {
	for _, b := range []byte(text) {
		f = f.and(int(b))
	}
	return f
}
