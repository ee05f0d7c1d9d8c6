package audit

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
)

// MostLines is the most lines of a proof that are shown to people. That against a large semaphore has many more.
const MostLines = 60

// Timeline is the picture of a property that has Lines.
func (p Property) Timeline() draw.Timeline {
	timeline := draw.Timeline{Headline: p.Explanation[0], Why: slices.Clone(p.Explanation[1:])}
	for _, l := range p.Lines[:min(len(p.Lines), MostLines)] {
		timeline.Moments = append(timeline.Moments, draw.Moment{
			Client: l.Client, What: l.What(), Time: l.Time, Place: l.Place(),
			Waits: l.Kind == locklog.Request, Inside: l.Kind == locklog.Enter, Culprit: l.Culprit,
		})
	}
	if len(p.Lines) > MostLines {
		timeline.Why = append(timeline.Why, fmt.Sprintf("These are the first %d of its %d lines.", MostLines, len(p.Lines)))
	}
	return timeline
}
