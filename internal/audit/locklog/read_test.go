package locklog_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
)

// read gives the events of a log in one line, with the notes, or else the error.
func read(text string, options locklog.Options) (events, remarks string) {
	log := locklog.New(options)
	err := log.Read("f", strings.NewReader(text))
	notes, failure := log.Finish()
	if err = cmp.Or(err, failure); err != nil {
		return "", err.Error()
	}
	for _, e := range log.Events {
		events += fmt.Sprintf("%d %s %v %s %d %d;", e.Time, log.Clients.All[e.Client], e.Kind, log.Locks.All[e.Lock], e.Mode, e.Token)
	}
	for _, s := range log.Suspects() {
		notes = append(notes, fmt.Sprintf("suspect %s %s", s.Place, s.Word))
	}
	return events, strings.Join(notes, " ")
}

const (
	header = "time,client,event,lock,mode,token\n"
	enter  = "2026-03-02T09:30:00.25Z,ann,enter,k,shared,9007199254740993\n"
	exit   = "2026-03-02T09:30:01Z,ann,exit,k,,\n"

	enterJSON = `{"time":"2026-03-02T09:30:00.25Z","client":"ann","event":"enter","lock":"k","mode":"shared","token":9007199254740993}` + "\n"
	exitJSON  = `{"time":"2026-03-02T09:30:01Z","client":"ann","event":"exit","lock":"k","token":null}` + "\n"
)

func TestEverySpellingGivesTheSameEvents(t *testing.T) {
	const want = "1772443800250000000 ann enter k 2 9007199254740993;1772443801000000000 ann exit k 0 -1;"
	table, lines := header+enter+exit, enterJSON+exitJSON
	with := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	times := func(first, second string) string {
		return with(table, "2026-03-02T09:30:00.25Z", first, "2026-03-02T09:30:01Z", second)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table)
	renamed := locklog.Options{Events: map[string]locklog.Kind{"got it": locklog.Enter}}
	renamed.Fields[locklog.EventField], renamed.Fields[locklog.ClientField] = "MSG", "who.name"
	wrap := func(format string, text string) (wrapped string) {
		for line := range strings.Lines(text) {
			wrapped += fmt.Sprintf(format, line) + "\n"
		}
		return wrapped
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, lines)
	packer.Close()
	nameless := with(lines, `"client":"ann",`, "")
	timeless := regexp.MustCompile(`"time":"[^"]*",`).ReplaceAllString(enterJSON, "")
	coloured, _ := json.Marshal([]rune("\x1b[32m" + exitJSON + "\x1b[0m"))
	var custom locklog.Options
	if err := custom.ParsePattern(`^(?P<time>\S+) (?P<client>\w+) does (?P<event>\w+) (?P<lock>\w+)(?: as (?P<mode>\w+) #(?P<token>\d+))?`); err != nil {
		t.Fatal(err)
	}
	const prose = "2026-03-02T09:30:00.25Z ann does enter k as shared #9007199254740993\n2026-03-02T09:30:01Z ann does exit k\n"

	for name, c := range map[string]struct {
		text, note string
		options    locklog.Options
	}{
		"CSV":                     {text: table},
		"JSON":                    {text: lines},
		"BOM and CRLF":            {text: "\ufeff" + with(table, "\n", "\r\n")},
		"a data frame":            {text: with(table, "993", "993.0")},
		"UTF-16":                  {text: wide},
		"no last line end":        {text: strings.TrimSpace(table)},
		"semicolons":              {text: with(table, ",", " ; ")},
		"tabs":                    {text: with(table, ",", "\t")},
		"a title":                 {text: "Locks, March\n\n" + table + ",,,\nTotal,2\n"},
		"letter case":             {text: with(table, "time", "Time", "enter", "ENTER", "shared", "Read", "T09", "t09", "Z", "z")},
		"joined files":            {text: header + enter + "event,lock,client,time\nexit,k,ann,2026-03-02T09:30:01Z\n"},
		"a quoted line end":       {text: with(table, "token\n", "token,remark\n", "993\n", "993,\"a\nb\"\n")},
		"other lines":             {text: "starting {now}\n" + enterJSON + `{"time":1,"msg":"request served"}` + "\npanic: no\nexit status 2\n" + exitJSON},
		"a collector":             {text: with(lines, `{"time"`, `app-1  | {"Time"`)},
		"CSV after JSON":          {text: enterJSON + "\ufeff" + header + exit},
		"JSON after CSV":          {text: header + enter + exitJSON},
		"logfmt after CSV":        {text: header + enter + `msg="a b"` + "\ntime=2026-03-02T09:30:01Z client=ann event=exit lock=k data={}\n"},
		"colours":                 {text: with(lines, "{", "\x1b[1;32m{", "}", "}\x1b[0m")},
		"gzip":                    {text: packed.String()},
		"Docker":                  {text: wrap(`{"log":%q,"stream":"stderr","time":"2026-03-02T09:31:00.123456789Z"}`, lines)},
		"Docker's time":           {text: wrap(`{"log":%q,"stream":"stderr","time":"2026-03-02T09:30:00.25Z"}`, timeless) + exitJSON},
		"journald":                {text: wrap(`{"__REALTIME_TIMESTAMP":"1772443800250000","MESSAGE":%q}`, timeless) + `{"MESSAGE":` + string(coloured) + "}\n", note: "read as microseconds"},
		"kubectl's prefix":        {text: with(nameless, `{"time"`, `[pod/ann] 2026-03-02T09:31:00Z {"time"`), options: locklog.Options{ClientFrom: locklog.FromPrefix}},
		"compose's prefix":        {text: with(nameless, `{"time"`, `ann    | {"time"`), options: locklog.Options{ClientFrom: locklog.FromPrefix}},
		"a pattern":               {text: prose, options: custom},
		"a pattern in Docker":     {text: wrap(`{"log":%q}`, prose), options: custom},
		"ignored lines":           {text: lines + "ann may enter\n" + `{"event":"request","path":"/"}` + "\n", options: locklog.Options{Ignore: regexp.MustCompile("ann|path")}},
		"Go's own times":          {text: times("2026-03-02 09:30:00.25 +0000 UTC m=+0.100000001", "2026-03-02 12:30:01 +0300 +03")},
		"the log package's times": {text: times("2026/03/02 09:30:00.250000", "2026/03/02 09:30:01"), note: "no time zone"},
		"other names":             {text: with(lines, `"event"`, `"msg"`, `"enter"`, `"Got it"`, `"client":"ann"`, `"who":{"name":"ann"}`), options: renamed},
		"other events":            {text: table + with(exit, "exit", "renew"), note: `"renew" (f:4)`},
		"JSON cut short":          {text: lines + enterJSON[:40], note: "f:3, seems to be cut short"},
		"CSV cut short":           {text: header + enter + exit + enter[:len(enter)-22], note: "f:4, seems to be cut short"},
		"offsets":                 {text: times("2026-03-02T10:30:00.25+01:00", "2026-03-02 04:30:01 -0500 EST")},
		"no zone":                 {text: times("2026-03-02 09:30:00.250", "2026-03-02T09:30:01"), note: "no time zone"},
		"Unix seconds":            {text: times("1772443800.25", "1772443801"), note: "read as seconds"},
		"Unix nanoseconds":        {text: times("1772443800250000000", "1772443801000000000"), note: "read as nanoseconds"},
		"a stated unit":           {text: times("1772443800250", "1772443801000"), options: locklog.Options{Unit: time.Millisecond}},
		"a comma as a point":      {text: times(`"1772443800,25"`, "1772443801"), options: locklog.Options{Unit: time.Second}},
	} {
		got, remarks := read(c.text, c.options)
		if got != want || !strings.Contains(remarks, c.note) || c.note == "" && remarks != "" {
			t.Errorf("%s: got %q, with the remarks %q", name, got, remarks)
		}
	}
}

func TestNamesThatLookAlikeAreNoted(t *testing.T) {
	for _, other := range []string{"Caf\u00e9", "cafe\u0301"} {
		if _, notes := read(header+"1,ann,enter,caf\u00e9\n2,bob,enter,"+other+"\n", locklog.Options{}); !strings.Contains(notes, "two locks") {
			t.Errorf("%q: the notes are %q", other, notes)
		}
	}
}

func TestALineThatMayHideAnEventIsAnError(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "f is empty"},
		{strings.ReplaceAll(header+enter+exit, "\n", "\r"), "carriage return"},
		{header, "f has no event of a lock"},
		{"hello\n{}\n", `with the fields "time", "client" and "event"`},
		{header + "1,ann,acquired\n", `"acquired" (f:2)`},
		{"\x28\xb5\x2f\xfd\x00", "f is not text"},
		{"\x1f\x8b\x08\x00", "cannot read f"},
		{`{"time":1,"client":"a","event":"enter","lock":{"name":"k"}}`, "as in --lock-field lock.name"},
		{"time=1 client=a event=enter lock.name=k\n", "as in --lock-field lock.name"},
		{`{"time":1,"client":"a","event":"enter","token":[1]}`, `the field "token" is neither text nor a number`},
		{`{"time":1,"client":true,"event":"enter"}`, `the field "client" is neither text nor a number`},
		{`{"time":1,"event":"enter"}`, `f:1: this enter has no "client"`},
		{`{"time":1,"client":"a","event":"enter","EVENT":"other"}`, `f:1: the line has two values for "EVENT"`},
		{"title\n" + header + enter + "1,\"ann,exit\n" + exit + strings.TrimSpace(exit), "f:4: the line is not CSV"},
		{header + enter + "ann,exit,k\n" + exit, "f:3: the line has an event, but not in the column"},
		{header + enter + "1;ann;exit;k\n" + exit, "f:3: the line has an event, but not in the column"},
		{header + "1,Smith, Ann,enter,k,,7\n", "f:2: the line has 7 values, and the header 6"},
		{"time,client,event,Time\n", `f:1: the header has two columns named "time"`},
		{header + enter + "2026-03-02T09:30:01Z,bob,enter\n", "f:3: this enter names no lock"},
		{header + "1,ann,enter,k,intent\n", `f:2: unknown mode "intent"`},
		{header + "1,ann,enter,k,,3f9a\n", `f:2: the token "3f9a"`},
		{header + "02/03/2026 09:30,ann,enter\n", "f:2: cannot read the time"},
		{header + "1.77244E+09,ann,enter\n", "f:2: cannot read the time"},
		{header + "\"1,250\",ann,enter\n", "no thousands separator"},
		{header + "0001-01-01T00:00:00Z,ann,enter\n", "was it ever set?"},
		{header + "1772443800,ann,enter\n1772443800250,ann,exit\n", "f:3: the unit of the time"},
		{header + enter + "2026-03-02 09:30:01,ann,exit,k\n", "only some have a time zone"},
		{strings.Repeat("x", 17<<20), "f:1: the line is longer than 16 MiB"},
	} {
		if got, remarks := read(c.text, locklog.Options{}); got != "" || !strings.Contains(remarks, c.want) {
			t.Errorf("%.200q: got %q and %q, want the error %q", c.text, got, remarks, c.want)
		}
	}
}

func TestASkippedLineThatMayBeAnEventIsASuspect(t *testing.T) {
	options := locklog.Options{Events: map[string]locklog.Kind{"lock acquired": locklog.Enter}}
	for line, want := range map[string]string{
		enterJSON[:40]:                                              "suspect f:2 ",
		"[" + strings.TrimSpace(enterJSON) + "]":                    "suspect f:2 enter",
		`{"time":2,"req":{"client":"bob","event":"enter"}}`:         "suspect f:2 enter",
		"{\n  \"client\": \"bob\",\n  \"event\": \"enter\"\n}":      "suspect f:4 enter",
		`{"message":"Lock acquired","client":"bob"}`:                "suspect f:2 lock acquired",
		`{"line":"{\"who\":\"bob\",\"event\":\"\u001b[1menter\"}"}`: "suspect f:2 enter",
		`time=2 client=bob event=enter url=/?a=b lock=k`:            "suspect f:2 enter",
		"09:30:00 bob enter":                                        "suspect f:2 enter",
		"\x1f\x8b\x08\x00":                                          "suspect f:2 ",
		`{"__REALTIME_TIMESTAMP":"2","MESSAGE":null}`:               "suspect f:2 ",
		"Ann: exit": "suspect f:2 exit",
		"zoe: exit\n" + strings.Replace(exitJSON, "ann", "zoe", 1): "suspect f:2 exit",
		"zoe: exit":                   "",
		"ann entered the data center": "",
		`{"time":2,"client":"ann","msg":"request served","status":200}`: "",
	} {
		if _, remarks := read(enterJSON+line+"\n"+exitJSON, options); remarks != want {
			t.Errorf("%q: got %q, want %q", line, remarks, want)
		}
	}
}

func TestALastLineThatIsCutInAValueIsLeftOut(t *testing.T) {
	for _, text := range []string{
		"time,client,event,lock\n1,ann,enter,orders\n2,bob,enter,ord",
		"time,event,client\n1,enter,w12\n2,enter,w1",
		"client,event,time\nann,enter,10.25\nbob,enter,10.",
		header + enter + "2026-03-02T09:30:01Z,bob,enter,k,",
	} {
		if got, remarks := read(text, locklog.Options{}); strings.Count(got, ";") != 1 || !strings.Contains(remarks, "cut short") {
			t.Errorf("%q: got %q and %q", text, got, remarks)
		}
	}
}

func TestPrecisionIsJudgedByTheFile(t *testing.T) {
	for times, want := range map[string]time.Duration{
		"01Z 02Z": time.Second, "01.000Z 02.000Z": time.Millisecond, "01Z 01.4Z": time.Millisecond, "01.1Z 01.4Z": 100 * time.Millisecond,
		"01Z 01.1234567Z": time.Nanosecond,
	} {
		log := locklog.New(locklog.Options{})
		text := ""
		for seconds := range strings.FieldsSeq(times) {
			text += "time=2026-03-02T09:30:" + seconds + " client=ann event=request\n"
		}
		if err := log.Read("f", strings.NewReader(text)); err != nil || log.Files[0].Precision != want {
			t.Errorf("%s: got %v and %v, want %v", times, log.Files[0].Precision, err, want)
		}
	}
}

func TestLongNamesKeepThePartThatDiffers(t *testing.T) {
	long := strings.Repeat("é", 70)
	var deeds []locklog.Deed
	for _, name := range []string{long + "1", long + "2", long + "A" + long, long + "B" + long, "x" + long + "A" + long + "1", "x" + long + "A" + long + "2", "x" + long + "B" + long + "1", "x" + long + "B" + long + "2"} {
		deeds = append(deeds, locklog.Deed{Client: name})
	}
	clients := locklog.Of(deeds).Clients
	seen := map[string]bool{}
	for i := range deeds {
		short := clients.Short(int32(i))
		if seen[short] || i < 4 && len([]rune(short)) > 60 {
			t.Errorf("name %d reads %q", i, short)
		}
		seen[short] = true
	}
}
