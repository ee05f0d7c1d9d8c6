package words

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

var groupedDigits = regexp.MustCompile(`^\d{1,3}([,_]\d{3})+$`)

// Number reads a whole number within a range, as people type it: 1000, 1,000 or 1_000.
func Number[N int | int64](text string, least, most N) (N, error) {
	if groupedDigits.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "").Replace(text)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < int64(least) || n > int64(most) {
		return 0, fmt.Errorf("use a whole number from %d to %s", least, humanize.Comma(int64(most)))
	}
	return N(n), nil
}

var unsafeInFileName = regexp.MustCompile(`^-|[^a-z0-9_-]+`)

// FileWord makes text fit for a file name on any system. If it has to change the text, it adds a checksum, so that
// two texts do not get the same name.
func FileWord(text string) string {
	const longest = 32
	word := unsafeInFileName.ReplaceAllString(strings.ToLower(text), "_")
	if word == text && len(word) <= longest {
		return word
	}
	return fmt.Sprintf("%.*s_%08x", longest, word, crc32.ChecksumIEEE([]byte(text)))
}
