package words

import (
	"strings"
	"unicode/utf8"
)

// Wrap breaks prose at spaces into lines of at most width letters. It never breaks a word, so that a path can still be
// copied, and it leaves the prose whole if the width is too little to read.
func Wrap(prose string, width int) (lines []string) {
	const narrowest = 24
	if width < narrowest {
		return []string{prose}
	}
	var line []string
	length := -1 // The first word has no space before it.
	for word := range strings.SplitSeq(prose, " ") {
		letters := utf8.RuneCountInString(word)
		if line != nil && length+1+letters > width {
			lines = append(lines, strings.Join(line, " "))
			line = nil
			length = -1
		}
		line = append(line, word)
		length += 1 + letters
	}
	return append(lines, strings.Join(line, " "))
}
