// Package words holds the small pieces of wording that reports and error messages share.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Count gives "1 step" or "1,200 steps".
func Count[N int | int64](n N, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), noun, "")
}

// Sentence gives a clause, which is not empty, a capital and a full stop.
func Sentence(clause string) string {
	letters := []rune(clause)
	letters[0] = unicode.ToUpper(letters[0])
	return string(letters) + "."
}

// List gives "a, b and c".
func List[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return english.WordSeries(texts, "and")
}

// Nodes gives "node 1" or "nodes 1 and 2".
func Nodes(ids []int) string {
	return english.PluralWord(len(ids), "node", "") + " " + List(ids)
}

// Unknown is the error for a name that is not among the known ones. It suggests the nearest, or else lists them.
func Unknown(what, name string, known []string) error {
	const longest = 80
	if len(name) > longest {
		name = name[:longest] + "..."
	}
	nearest, distance := "", len(name)/3+2
	for _, candidate := range known {
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if len(name) > 2 && strings.Contains(candidate, strings.ToLower(name)) {
			d = min(d, 2)
		}
		if d < distance {
			nearest, distance = candidate, d
		}
	}
	if nearest != "" {
		return fmt.Errorf("unknown %s %q: did you mean %q?", what, name, nearest)
	}
	return fmt.Errorf("unknown %s %q: use %s", what, name, english.WordSeries(known, "or"))
}

// Match finds name among the known ones as people type it: exactly, or else apart from letter case and outer spaces.
func Match(what, name string, known []string) (int, error) {
	found := -1
	for i, candidate := range known {
		if candidate == name {
			return i, nil
		}
		if found < 0 && strings.EqualFold(candidate, strings.TrimSpace(name)) {
			found = i
		}
	}
	if found < 0 {
		return 0, Unknown(what, name, known)
	}
	return found, nil
}

// Printable writes control characters and other invisible ones as Go escapes, so that an author's text cannot drive
// a terminal, break a line or spoil an XML file.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
