package cli

import (
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestAVerdictClaimsNoScopeThatDidNotHold(t *testing.T) {
	// A size is nodes and requests, with u for unbounded and p for pipelined.
	sizes := func(list string) (scopes []schedules.Scope) {
		for _, size := range strings.Fields(list) {
			s := schedules.Scope{Nodes: int(size[0] - '0'), Requests: int(size[1] - '0'), Pipeline: len(size) - 1}
			if size[1] == 'u' {
				s.Requests = schedules.Unbounded
			}
			scopes = append(scopes, s)
		}
		return scopes
	}
	for _, c := range []struct{ held, givenUp, want string }{
		{"21", "22 31", "with 2 nodes × 1 request"},
		{"21 22 31 2u", "32 3u 41", "up to 3 nodes × 1 request, and 2 nodes × any number"},
		{"21 22 22p 31", "", "up to 3 nodes × 1 request, and 2 nodes × 2; pipelined, 2 nodes × 2"},
		{"21 22 31 2u 32 3u 41 4u 5u", "", "up to 5 nodes × any number of requests"},
		{"21 22 31 41", "2u 32", "up to 4 nodes × 1 request, and 2 nodes × 2"},
		{"21 22 41", "31", "with 4 nodes × 1 request, and 2 nodes × 2"},
		{"21 31 32", "22", "with 2 nodes × 1 request, and 3 nodes × 2"},
		{"21 31 2u 3u 4u", "32", "with 2 to 4 nodes × any number of requests"},
		{"31 32 41", "", "with 4 nodes × 1 request, and 3 nodes × 2"},
		{"21 41", "", "with 2 and 4 nodes × 1 request"},
		{"21 22 31 2u 32 3u 41 4u 5u", "proof", "on 2 to 5 nodes, for any number of requests (proof by pairs)"},
		{"21 2u 3u 41", "proof", "up to 4 nodes × 1 request, and 3 nodes × any number (proof by pairs)"},
		{"22p", "21", "with 2 nodes × 2 requests, pipelined"},
	} {
		p := report.Property{Scopes: sizes(c.held)}
		if c.givenUp == "proof" { // It gives up on nothing.
			p.Reduction = report.ByPairs
			c.givenUp = ""
		}
		for _, s := range sizes(c.givenUp) {
			p.Unfinished = append(p.Unfinished, report.Unfinished{Scope: s})
		}
		if got := reach(p, 2); got != c.want {
			t.Errorf("%s held, and %s was given up: got %q, want %q", c.held, c.givenUp, got, c.want)
		}
	}
}

func TestEveryRungThatWasGivenUpIsNamed(t *testing.T) {
	rung := func(nodes int, properties, spared string) givenUp {
		g := givenUp{scope: schedules.Scope{Nodes: nodes, Requests: 1}, properties: strings.Fields(properties)}
		g.spared = append(g.spared, strings.Fields(spared)...)
		return g
	}
	for want, rungs := range map[string][]givenUp{
		"Gave up on 3×1 and 4×1.":                          {rung(3, "a b", ""), rung(4, "a b", "")},
		"Gave up on 3×1 for a, and on 4×1.":                {rung(3, "a", "b"), rung(4, "a b", "")},
		"Gave up on 3×1 and 5×1 except for a, and on 4×1.": {rung(3, "b c", "a"), rung(4, "a b c", ""), rung(5, "b c", "a")},
		"Gave up on 3×1 for some properties.":              {rung(3, "a b c", "d e f")},
	} {
		if got := givenUpSentence(rungs); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
