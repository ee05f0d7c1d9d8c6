package locklog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Suspect is a skipped line that may be an event of the lock.
type Suspect struct {
	Place, Text string
	// Word is the word for an event that the line holds. It is empty if the line is broken, and so may have lost that.
	Word string

	rank int
}

// suspects gathers the skipped lines that hold a word for an event. Such a line is a Suspect if it also holds the name
// of a field, a client or a lock. The last two are known only when all the files have been read.
type suspects struct {
	words  []*eventWord
	fields row
	broken eventWord
	count  int // of the lines considered
	kept   int // bytes of pending lines
}

// An eventWord is a word for an event, with the skipped lines that hold it.
type eventWord struct {
	text string
	kind Kind
	// counts says whether the log can be expected to use this word. A service that logs no request of a lock still has
	// much to say of other requests.
	counts  bool
	first   *Suspect
	pending []Suspect
}

func newSuspects(o Options) (s suspects) {
	for _, word := range slices.Sorted(maps.Keys(o.Events)) {
		s.words = append(s.words, &eventWord{text: word, kind: o.Events[word], counts: true})
	}
	mapped := slices.Collect(maps.Values(o.Events))
	for k, word := range Kinds {
		kind := Kind(k)
		if _, taken := o.Events[word]; !taken {
			counts := kind == Enter || kind != Request && !slices.Contains(mapped, kind)
			s.words = append(s.words, &eventWord{text: word, kind: kind, counts: counts})
		}
	}
	slices.SortStableFunc(s.words, func(a, b *eventWord) int { return cmp.Compare(weight(b.kind), weight(a.kind)) })
	for f := range s.fields {
		s.fields[f] = o.key(Field(f))
	}
	return s
}

// weight says how much the loss of an event matters. An entry is the one whose loss hides an overlap and leaves no gap.
func weight(k Kind) int { return [len(Kinds)]int{Request: -1, Enter: 1}[k] }

// noteUse records that an event was read from this word.
func (s *suspects) noteUse(word string) {
	for _, w := range s.words {
		w.counts = w.counts || strings.EqualFold(w.text, word)
	}
}

var (
	timeOfDay = regexp.MustCompile(`\d:\d\d:\d\d|\d{10}`)
	// escapes would join a letter to the next word, in a line that stands inside a JSON string.
	escapes = regexp.MustCompile(`\\u001b\[[\d;]*m|\\[nrt]`)
)

// consider looks at a line that was skipped.
func (s *suspects) consider(file *File, line int32, text string, broken bool) {
	const mostKept, overhead = 8 << 20, 100
	lower := strings.ToLower(text)
	if strings.Contains(lower, `\`) {
		lower = escapes.ReplaceAllString(lower, " ")
	}
	s.count++
	suspect := func(w *eventWord) Suspect { return Suspect{file.place(line), text, w.text, s.count} }
	for _, w := range s.words {
		if !hasWord(lower, w.text) {
			continue
		}
		full := s.kept > mostKept
		if s.namesField(lower, w.kind) || w.kind == Enter && timeOfDay.MatchString(lower) || full && w.kind != Request {
			w.add(suspect(w))
		} else if !full {
			w.pending = append(w.pending, suspect(w))
			s.kept += len(text) + overhead
		}
		if w.counts && !broken {
			return
		}
	}
	if broken {
		s.broken.add(suspect(&s.broken))
	}
}

// namesField does not count the time and the message, which every line has, against a line that speaks of a request.
func (s *suspects) namesField(line string, kind Kind) bool {
	for f, name := range s.fields {
		common := Field(f) == TimeField || Field(f) == EventField
		if name != Absent && (kind != Request || !common) && hasWord(line, name) {
			return true
		}
	}
	return false
}

func (w *eventWord) add(line Suspect) {
	if w.first == nil || line.rank < w.first.rank {
		w.first = new(line)
	}
}

// hasWord says whether a word stands in a text, with no letter on either side.
func hasWord(text, word string) bool {
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from+at])
		from += at + len(word)
		after, _ := utf8.DecodeRuneInString(text[from:])
		if !unicode.IsLetter(before) && !unicode.IsLetter(after) {
			return true
		}
	}
	return false
}

func splitName(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Suspects returns the first skipped line that may be an event, for each word that such lines hold, entries first.
func (l *Log) Suspects() (firsts []Suspect) {
	s := &l.suspects
	known := map[string]bool{} // A name is known by its longest part, which spares a search of each line for each name.
	if s.kept > 0 {
		for _, name := range slices.Concat(l.Clients.All, l.Locks.All) {
			known[slices.MaxFunc(append(splitName(name), ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })] = true
		}
	}
	for _, w := range s.words {
		at := slices.IndexFunc(w.pending, func(line Suspect) bool {
			return slices.ContainsFunc(splitName(line.Text), func(part string) bool { return known[part] })
		})
		if at >= 0 {
			w.add(w.pending[at])
		}
		if w.counts && w.first != nil {
			firsts = append(firsts, *w.first)
		}
	}
	if s.broken.first != nil && !slices.ContainsFunc(firsts, func(line Suspect) bool { return line.rank == s.broken.first.rank }) {
		firsts = append(firsts, *s.broken.first)
	}
	return firsts
}
