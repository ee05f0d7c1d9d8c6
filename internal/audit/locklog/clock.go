package locklog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// units are those in which a time can be a number. The first spelling is the one that time.ParseDuration knows.
var units = map[time.Duration][]string{
	time.Second:      {"s", "seconds"},
	time.Millisecond: {"ms", "milliseconds"},
	time.Microsecond: {"us", "microseconds", "µs"},
	time.Nanosecond:  {"ns", "nanoseconds"},
}

// ParseUnit reads the name of a unit of time.
func ParseUnit(name string) (time.Duration, error) {
	for unit, spellings := range units {
		for _, spelling := range spellings {
			if strings.EqualFold(name, spelling) {
				return unit, nil
			}
		}
	}
	return 0, errors.New("use s, ms, us or ns")
}

// Times must lie before this one, so that adding a skew to one cannot overflow.
var endOfTime = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// A clock reads the times of a log, and refuses a mixture of forms that cannot be put in one order.
type clock struct {
	unit             time.Duration
	stated, guessed  bool // the unit came from the user, or is only the default
	numbers          bool // some time was a number
	zoned, zoneless  bool // some time was a date with, or without, a time zone
	earliest, latest int64
	grain            int64 // the largest of a second, a millisecond and so on that divides every time
}

// A writer stands for the lines of a file that one logger seems to have written: those of one form, under one prefix.
type writer struct {
	file *File
	// precision is the worth, in nanoseconds, of the last digit of the longest time.
	precision int64
	// unit is the worth of the last digit before the point.
	unit int64
	// dropsZeros says that the times differ in length, as they do if their trailing zeros are left out.
	dropsZeros bool
}

// see takes account of how finely a time is written.
func (w *writer) see(text string, unit int64) {
	worth := unit
	if point := max(strings.IndexByte(text, '.'), strings.IndexByte(text, ',')); point >= 0 {
		for _, digit := range text[point+1:] {
			if digit < '0' || digit > '9' {
				break
			}
			worth = max(worth/10, 1)
		}
	}
	w.dropsZeros = w.dropsZeros || w.precision != 0 && worth != w.precision
	w.precision = min(cmp.Or(w.precision, worth), worth)
	w.unit = unit
}

// settle fixes the precision. A logger that drops zeros keeps three, six or nine digits, even if no time needed them all.
func (w *writer) settle() {
	if w.dropsZeros {
		for w.unit > w.precision {
			w.unit /= 1000
		}
		w.precision = w.unit
	}
	w.file.Precision = max(w.file.Precision, time.Duration(w.precision))
}

func (c *clock) read(text string, w *writer) (t int64, err error) {
	first := !c.numbers && !c.zoned && !c.zoneless
	text, _, _ = strings.Cut(text, " m=") // Go prints the reading of its monotonic clock there.
	// zap's console form has a Unix time as Go prints a float. A spreadsheet's E+09 has lost its digits, and is refused.
	if strings.HasSuffix(text, "e+09") {
		if seconds, err := strconv.ParseFloat(text, 64); err == nil {
			text = strconv.FormatFloat(seconds, 'f', -1, 64)
		}
	}
	unit := time.Second
	if !strings.Contains(text, ":") && strings.TrimLeft(text, "0123456789.,") == "" {
		t, err = c.readNumber(text)
		unit = c.unit
	} else {
		t, err = c.readDate(text)
	}
	if err != nil {
		return 0, err
	}
	if c.zoneless && (c.zoned || c.numbers) {
		return 0, fmt.Errorf("the time %.40q cannot be compared with earlier ones, since only some have a time zone: "+
			"end every date with Z or an offset", text)
	}
	w.see(text, int64(unit))
	if first || t < c.earliest {
		c.earliest = t
	}
	c.latest = max(c.latest, t)
	for c.grain = cmp.Or(c.grain, int64(time.Second)); t%c.grain != 0; {
		c.grain /= 1000
	}
	return t, nil
}

var groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+$`)

func (c *clock) readNumber(text string) (int64, error) {
	plain := strings.Replace(text, ",", ".", 1)
	size, err := strconv.ParseFloat(plain, 64)
	if err != nil || plain != text && groupedDigits.MatchString(text) {
		return 0, fmt.Errorf("the time %.40q is not a plain number: write it with no thousands separator, and a point before any fraction", text)
	}
	if !c.stated {
		unit, sure := unitOf(size)
		if unit == 0 || c.numbers && unit != c.unit {
			return 0, fmt.Errorf("the unit of the time %.40q is not clear: give all times in one unit, and state it as in --time-unit ms", text)
		}
		c.unit, c.guessed = unit, c.guessed || !sure
	}
	t, err := time.ParseDuration(plain + units[c.unit][0]) // which keeps every digit, unlike a float
	if err != nil || int64(t) >= endOfTime.UnixNano() {
		return 0, fmt.Errorf("the time %.40q is after the year %d if it is in %s: check --time-unit", text, endOfTime.Year(), units[c.unit][1])
	}
	c.numbers = true
	return int64(t), nil
}

// unitOf finds the one unit in which a number is a Unix time from 2001 on. A smaller number is taken for seconds.
func unitOf(size float64) (unit time.Duration, sure bool) {
	const year2001 = 1e9
	if size < year2001 {
		return time.Second, false
	}
	for unit := range units {
		if seconds := size * unit.Seconds(); seconds >= year2001 && seconds < float64(endOfTime.Unix()) {
			return unit, true
		}
	}
	return 0, false
}

const zonelessLayout = "2006-01-02T15:04:05"

// time.Parse accepts a fraction after the seconds of each layout.
var layouts = []string{
	time.RFC3339, zonelessLayout, zonelessLayout + "Z0700", zonelessLayout + "Z07", zonelessLayout + " Z0700", zonelessLayout + " Z07:00",
}

func (c *clock) readDate(text string) (int64, error) {
	tidy := text
	if !strings.HasSuffix(text, "Z") || !strings.Contains(text, "T") { // Nearly all need no tidying.
		tidy = tidyDate(text)
	}
	for _, layout := range layouts {
		t, err := time.Parse(layout, tidy)
		if err != nil {
			continue
		}
		if t.Unix() < 0 || !t.Before(endOfTime) {
			return 0, fmt.Errorf("the time %.40q is not between the years 1970 and %d: was it ever set?", text, endOfTime.Year())
		}
		c.zoneless, c.zoned = c.zoneless || layout == zonelessLayout, c.zoned || layout != zonelessLayout
		return t.UnixNano(), nil
	}
	return 0, fmt.Errorf("cannot read the time %.40q: write it as in 2026-01-31T09:30:00.125Z, or as a Unix time with all its digits", text)
}

func (c *clock) notes() (notes []string) {
	if c.numbers && !c.stated {
		notes = append(notes, fmt.Sprintf("Times that are numbers were read as %s. --time-unit states another unit.", units[c.unit][1]))
	}
	if c.zoneless {
		notes = append(notes, "The times have no time zone, so all were taken to be in the same one.")
	}
	const year = 365 * 24 * time.Hour
	if years := time.Duration(c.latest-c.earliest) / year; years > 10 {
		notes = append(notes, fmt.Sprintf("The times span %d years. Do all the files count from the same moment, in the same unit?", years))
	}
	return notes
}

func (c *clock) show(t int64) string {
	whole := time.Unix(0, t).UTC().Format(zonelessLayout)
	unit := int64(time.Second)
	zone := ""
	if c.zoned {
		zone = "Z"
	} else if c.numbers {
		unit = int64(c.unit)
		whole = strconv.FormatInt(t/unit, 10)
	}
	if c.grain >= unit {
		return whole + zone
	}
	return whole + "." + strconv.FormatInt((unit+t%unit)/c.grain, 10)[1:] + zone // adding a unit keeps the leading zeros
}

func tidyDate(text string) string {
	tidy := strings.ToUpper(text)
	if day := len(time.DateOnly); len(tidy) > day && tidy[day] == ' ' {
		tidy = strings.ReplaceAll(tidy[:day], "/", "-") + "T" + tidy[day+1:]
	}
	if strings.Count(tidy, " ") == 2 { // The name of a zone adds nothing to its offset.
		tidy = tidy[:strings.LastIndexByte(tidy, ' ')]
	}
	if local, found := strings.CutSuffix(tidy, " UTC"); found {
		tidy = local + "Z"
	}
	return tidy
}
