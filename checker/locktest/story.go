package locktest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
)

// tell gives the lines around the deviations and around the failure, or else all if they are few or wanted.
func (r *run) tell(whole bool) string {
	const around, ending, few = 2, 8, 20
	shown := make([]bool, len(r.story))
	mark := func(from, to int) {
		for i := max(from, 0); i <= min(to, len(shown)-1); i++ {
			shown[i] = true
		}
	}
	for i, l := range r.story {
		blamed := slices.Contains(r.failure.culprits, l.stay)
		switch {
		case l.deviates():
			mark(i-around, i+around)
		case blamed && l.enters:
			mark(i-around, i)
		case blamed || whole || len(r.story) <= few:
			mark(i, i)
		}
	}
	if r.failure.culprits == nil {
		mark(len(shown)-ending, len(shown))
	}

	var text strings.Builder
	skipped := 0
	for i, l := range r.story {
		if !shown[i] {
			skipped++
			continue
		}
		if skipped > 0 {
			fmt.Fprintf(&text, "%10s   %s left out\n", "...", words.Count(skipped, "line"))
		}
		skipped = 0
		flag := " "
		if l.deviation != nil {
			flag = "!"
		}
		fmt.Fprintf(&text, "%10v %s %v\n", show(l.at), flag, l)
	}
	return text.String()
}

// deviates says that a line tells of a deviation, or of the arrival of its message.
func (l line) deviates() bool { return l.message != nil && l.message.deviated }

func (l line) late() bool { return l.message != nil && !l.dropped && l.at > l.message.sent }

func (l line) String() string {
	switch {
	case l.enters:
		return l.stay.node.name + " enters" + describe(l.stay.Hold)
	case l.stay != nil:
		return l.stay.node.name + " leaves" + describe(Hold{Lock: l.stay.Lock})
	case l.deviation != nil:
		return fmt.Sprintf("%s: %v", l.deviation.words(), l.message)
	case l.dropped:
		return fmt.Sprintf("%v  (never arrives: %s has hung up)", l.message, l.message.to.name)
	case l.late():
		return fmt.Sprintf("%v  (%v late)", l.message, show(l.at-l.message.sent))
	}
	return l.message.String()
}

func describe(h Hold) (text string) {
	if h.Lock != "" {
		text += fmt.Sprintf(", lock %q", h.Lock)
	}
	if h.Shared {
		text += ", shared"
	}
	if h.Token != 0 {
		text += fmt.Sprint(", token ", h.Token)
	}
	return text
}

func (m *message) String() string {
	return fmt.Sprintf("%s → %s #%d  %s", m.from.name, m.to.name, m.number, cmp.Or(excerpt(m.label+string(m.data)), `""`))
}

var (
	// framing is what stands between the words of a Redis command, and the headers of HTTP.
	framing  = regexp.MustCompile(`(?m)^[*$]\d+\r\n|^[A-Z][\w-]*: .*\r\n`)
	longWord = regexp.MustCompile(`([\w+/]{8})[\w+/]{14,}=+|([\w-]{8})[\w-]{14,}`)
)

// excerpt makes a short line of a message, with hashes and random values cut to their start.
func excerpt(content string) string {
	const mostRead, mostShown = 4096, 72
	content = framing.ReplaceAllString(content[:min(len(content), mostRead)], "")
	content = longWord.ReplaceAllString(content, "$1$2…")
	text := []rune(words.Printable(strings.Join(strings.Fields(content), " ")))
	if len(text) > mostShown {
		return string(text[:mostShown]) + "…"
	}
	return string(text)
}

// timeline draws the deviations, the late messages, and the holds that are to blame, or else all.
func (r *run) timeline() draw.Timeline {
	f := r.failure
	timeline := draw.Timeline{Headline: f.sentence(), Why: []string{f.kind + " is violated in this schedule:", r.applied.String()}}
	for _, l := range r.story {
		moment := draw.Moment{Client: "the network", What: l.String(), Time: show(l.at).String()}
		drawn := l.stay != nil && (f.culprits == nil || slices.Contains(f.culprits, l.stay))
		if drawn {
			moment.Client = l.stay.node.name
			moment.Inside = l.enters
			moment.Culprit = l.enters && f.culprits != nil && l.stay == f.culprits[len(f.culprits)-1]
		}
		if drawn || l.deviates() || l.late() && len(timeline.Moments) < audit.MostLines {
			timeline.Moments = append(timeline.Moments, moment)
		}
	}
	return timeline
}
