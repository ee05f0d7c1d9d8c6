package locklog

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Names numbers the names of clients or of locks.
type Names struct {
	All   []string
	index map[string]int32
	short map[string]string
}

func (n *Names) number(name string) int32 {
	if i, known := n.index[name]; known {
		return i
	}
	if n.index == nil {
		n.index = map[string]int32{}
	}
	name = strings.Clone(name) // so that the name does not keep its whole line in memory
	n.index[name] = int32(len(n.All))
	n.All = append(n.All, name)
	return n.index[name]
}

// onlyBegins says whether a text is no name, but is the beginning of one.
func (n *Names) onlyBegins(text string) bool {
	_, known := n.index[text]
	return (!known || text == "") && slices.ContainsFunc(n.All, func(name string) bool { return name != text && strings.HasPrefix(name, text) })
}

// lookalikes warns of the first two names that differ only in letter case, or in how their letters are encoded.
func (n *Names) lookalikes(what string) []string {
	lower := make(map[string]int32, len(n.All))
	for i, name := range n.All {
		key := strings.ToLower(norm.NFKC.String(name))
		if other, taken := lower[key]; taken {
			return []string{fmt.Sprintf("%q and %q differ only in letter case or encoding, and count as two %s.", n.Short(other), n.Short(int32(i)), what)}
		}
		lower[key] = int32(i)
	}
	return nil
}

const longestName = 60

// Short gives a name for people to read. A long one keeps its two ends, and the part in which it differs from the name
// that is most like it. No two names have the same short form.
func (n *Names) Short(i int32) string {
	name := n.All[i]
	if utf8.RuneCountInString(name) <= longestName {
		return name
	}
	if n.short == nil {
		n.shorten()
	}
	return n.short[name]
}

func (n *Names) shorten() {
	n.short = map[string]string{}
	sorted := slices.Sorted(slices.Values(n.All))
	owners := map[string]string{}
	for i, name := range sorted {
		differs := 0
		if i > 0 {
			differs = commonLength(name, sorted[i-1])
		}
		if i+1 < len(sorted) {
			differs = max(differs, commonLength(name, sorted[i+1]))
		}
		short := abridge([]rune(name), utf8.RuneCountInString(name[:differs]))
		n.short[name] = short
		if other, taken := owners[short]; taken {
			n.short[name] = name
			n.short[other] = other
		}
		owners[short] = name
	}
}

func commonLength(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// abridge keeps the letters that are near an end of a name, or near the given position.
func abridge(name []rune, position int) string {
	const atEnds, around = 18, 10
	var short []rune
	skipping := false
	for i, letter := range name {
		kept := i < atEnds || i >= len(name)-atEnds || i >= position-around && i < position+around
		if kept {
			short = append(short, letter)
		} else if !skipping {
			short = append(short, '…')
		}
		skipping = !kept
	}
	return string(short)
}
