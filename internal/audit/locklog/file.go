package locklog

import (
	"fmt"
	"slices"
	"time"
)

// A File is one source of events.
type File struct {
	Name string
	// Understood counts the events and CSV headers, and Skipped all other lines that are not blank.
	Understood, Skipped int
	// Began is the time of the earliest event, and Precision the coarsest of any. It is 0 if there are no events.
	Began     int64
	Precision time.Duration
	Order     Order
	// OpenToken is the number of the last line if that ends in a token and has no line end, so that the token may have
	// lost its last digits. Otherwise it is 0.
	OpenToken int32

	number int
	// blocks has the events until the log is finished. One slice that grew would take twice the memory as it was copied.
	blocks  [][]Event
	unknown []string // the first few events that mean nothing here, each with its place
}

// Order says how the lines of a file follow each other in time.
type Order int

// The orders.
const (
	NewestFirst Order = -1
	Shuffled    Order = 0
	OldestFirst Order = 1
)

func (f *File) place(line int32) string { return fmt.Sprintf("%s:%d", f.Name, line) }

func (f *File) add(e Event) {
	const blockLength = 4096
	if f.blocks == nil {
		f.blocks = [][]Event{nil}
	} else if len(f.blocks[len(f.blocks)-1]) == blockLength {
		f.blocks = append(f.blocks, make([]Event, 0, blockLength))
	}
	last := &f.blocks[len(f.blocks)-1]
	*last = append(*last, e)
}

// survey finds when a file began, and which way it runs. It goes by the lines of each client, since the file may be
// several that were joined. A few lines out of place, as when some were sent again, do not make it shuffled.
func (f *File) survey() {
	if f.blocks == nil {
		return
	}
	const inPlacePerStray = 10
	f.Began = f.blocks[0][0].Time
	latest := map[int32]int64{}
	var rises, falls int
	for _, block := range f.blocks {
		for _, e := range block {
			f.Began = min(f.Began, e.Time)
			before, seen := latest[e.Client]
			if seen && e.Time > before {
				rises++
			} else if seen && e.Time < before {
				falls++
			}
			latest[e.Client] = e.Time
		}
	}
	switch {
	case rises+falls == 0 && seemBackward(slices.Concat(f.blocks...)):
		f.Order = NewestFirst
	case falls*inPlacePerStray <= rises:
		f.Order = OldestFirst
	case rises*inPlacePerStray <= falls:
		f.Order = NewestFirst
	}
}

// seemBackward is for a file in which the lines of each client have one time.
func seemBackward(events []Event) bool {
	if first, last := events[0].Time, events[len(events)-1].Time; first != last {
		return first > last
	}
	seen := map[int32]bool{}
	exitsFirst := 0
	var tokens []int64
	for _, e := range events {
		if !seen[e.Client] && e.Kind == Exit {
			exitsFirst++
		}
		seen[e.Client] = true
		if e.Token != NoToken {
			tokens = append(tokens, e.Token)
		}
	}
	return exitsFirst > 1 || tokens != nil && tokens[0] > tokens[len(tokens)-1]
}
