package tell

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/run/history"
)

// PorcupinePage writes Porcupine's own self-contained page about a history, under a title that may be any text.
func PorcupinePage(w io.Writer, exhibit history.Exhibit, title string) error {
	finding := map[history.Verdict]string{
		history.Legal:    "the history fits " + exhibit.Object,
		history.Illegal:  "the history does not fit " + exhibit.Object,
		history.TimedOut: "none, as Porcupine ran out of time",
	}[exhibit.Verdict]
	if exhibit.Shown < exhibit.Requests {
		finding += fmt.Sprintf(" (%d of its %d requests are shown)", exhibit.Shown, exhibit.Requests)
	}
	paragraphs := []string{words.Printable(title), fmt.Sprintf(porcupineGuide, exhibit.Object)}
	if exhibit.Verdict == history.Illegal {
		paragraphs = append(paragraphs, whyIllegal(exhibit))
	}
	header := "<body><style>#legend { position: static }  #canvas { margin-top: 0 }</style>\n" +
		`<header style="max-width: 60em"><h1 style="font-size: 1.3em">Verdict: ` + html.EscapeString(finding) + "</h1>\n"
	for _, paragraph := range paragraphs {
		header += "<p>" + html.EscapeString(paragraph) + "</p>\n"
	}

	// Porcupine's page has no place for prose, so the header goes in at the start of its body.
	var page strings.Builder
	if err := porcupine.Visualize(exhibit.Sequential, exhibit.Orders, &page); err != nil {
		return err
	}
	_, err := io.WriteString(w, strings.Replace(page.String(), "<body>", header+"</header>", 1))
	return err
}

const porcupineGuide = "This is Porcupine's second opinion. It sees only what the clients saw, and nothing of the algorithm. Time runs " +
	"to the right, and each bar is one operation, from its start to its end. The history fits %s if every operation can take effect " +
	"at one instant within its bar, in an order that %[1]s allows. Such an instant is a linearization point (LP): the grey marks " +
	"are the longest legal order, and a red one is an operation that cannot come next. Point at a bar to see its steps."

// whyIllegal says why a history is illegal: which operation has to come after the longest legal order, and cannot.
func whyIllegal(exhibit history.Exhibit) string {
	var longest []porcupine.Operation
	for _, order := range slices.Concat(exhibit.Orders.PartialLinearizationsOperations()...) {
		// Porcupine lists the orders in no fixed sequence, so a tie goes to the one whose operations start sooner.
		if cmp.Or(len(order)-len(longest), slices.CompareFunc(longest, order, byCall)) > 0 {
			longest = order
		}
	}
	state := exhibit.Sequential.Init()
	for _, done := range longest {
		_, state = exhibit.Sequential.Step(state, done.Input, done.Output)
	}
	left := slices.DeleteFunc(slices.Clone(exhibit.Operations), func(o porcupine.Operation) bool {
		return slices.ContainsFunc(longest, func(done porcupine.Operation) bool { return done.Call == o.Call && done.Return == o.Return })
	})
	if len(left) == 0 {
		return ""
	}
	tell := func(o porcupine.Operation) string {
		return fmt.Sprintf("“%s” (%v)", exhibit.Sequential.DescribeOperation(o.Input, o.Output), o.Metadata)
	}
	after := "at the start"
	if len(longest) > 0 {
		after = "a longest legal order ends with " + tell(longest[len(longest)-1]) + ". After that"
	}
	stuck := slices.MinFunc(left, func(a, b porcupine.Operation) int { return cmp.Compare(a.Return, b.Return) })
	return fmt.Sprintf("Why it is illegal: %s, the state is “%s”, in which %s does not allow %s. Nothing that would change that "+
		"happens before the operation ends, and no other order works either.", after, exhibit.Sequential.DescribeState(state), exhibit.Object, tell(stuck))
}

func byCall(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) }
