package locklog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logfmt/logfmt"
	"github.com/tidwall/gjson"
)

// A form is a way to write the fields of a line.
type form int

const (
	textForm form = iota
	jsonForm
	csvForm
	patternForm
)

// A record is the fields of one line.
type record struct {
	form   form
	values row
	rest   []pair // the fields that mean nothing to the audit
	prefix string // the name that a collector put before the line
	// misfits has, for a field that holds no plain value, its own name or that of a field inside it.
	misfits row
	twice   string // the name of a field that has two values
	broken  bool   // the line begins as JSON, and is not
}

type pair struct{ name, value string }

func (c *record) reset() { *c = record{rest: c.rest[:0]} }

// restart forgets the fields, so that the same line can be tried in another form.
func (c *record) restart(f form) {
	*c = record{form: f, rest: c.rest[:0], prefix: c.prefix, broken: c.broken}
}

func (r *reader) set(name, value string) {
	f, known := r.options.fieldNamed(name)
	if !known {
		r.rest = append(r.rest, pair{name, value})
		if dot := strings.LastIndexByte(name, '.'); dot > 0 {
			r.setMisfit(name[:dot], name)
		}
		return
	}
	if r.values[f] != "" && r.values[f] != value {
		r.twice = name
	}
	if f != EventField || r.values[f] == "" || !r.hasEvent() { // A second value must not hide an event.
		r.values[f] = value
	}
}

func (r *reader) setMisfit(field, name string) {
	if f, known := r.options.fieldNamed(field); known && r.misfits[f] == "" {
		r.misfits[f] = name
	}
}

func (r *reader) hasEvent() bool { return r.options.isEvent(r.values[EventField]) }

// check refuses a record whose fields cannot be trusted. To pass over a lock's name would merge the locks.
func (r *reader) check() error {
	if r.twice != "" {
		return fmt.Errorf("the line has two values for %q: rename one of them", r.twice)
	}
	for f, name := range r.misfits {
		if name == "" || r.values[f] != "" {
			continue
		}
		field := r.options.Fields[f]
		if slices.ContainsFunc(r.options.Fields[:], func(other string) bool { return strings.HasPrefix(fold(other), fold(field)+".") }) {
			continue // The user knows that it is a group.
		}
		cure := fmt.Sprintf("name another field with --%s-field", Fields[f])
		if len(name) > len(field) {
			cure = fmt.Sprintf("name a field inside it, as in --%s-field %.60s", Fields[f], name)
		}
		if Field(f) > EventField {
			cure += fmt.Sprintf(", or write --%s-field %s", Fields[f], Absent)
		}
		return fmt.Errorf("the field %q is neither text nor a number: %s", field, cure)
	}
	return nil
}

// parse fills the record from a line that is not CSV, and says whether it is an event.
func (r *reader) parse(line string) bool {
	var text string
	r.prefix, text = cutPrefix(line)
	inner, wrapped := unwrap(text)
	if !wrapped {
		return r.prefix != "" && r.match(line) && r.hasEvent() || r.parseOwn(text)
	}
	if r.parseJSON(text) {
		return true
	}
	outer := r.values
	outer[EventField] = ""
	outer[TimeField] = cmp.Or(outer[TimeField], r.other("__REALTIME_TIMESTAMP"))
	r.restart(textForm)
	found := r.parseOwn(inner)
	for f := range outer {
		r.values[f] = cmp.Or(r.values[f], outer[f])
	}
	r.form = jsonForm
	return found
}

// cutPrefix splits off the name that kubectl logs --prefix or docker compose logs puts before a line.
func cutPrefix(line string) (name, rest string) {
	if after, found := strings.CutPrefix(line, "[pod/"); found {
		name, rest, _ = strings.Cut(after, "] ")
		return name, strings.TrimSpace(rest)
	}
	if strings.HasPrefix(line, "{") {
		return "", line
	}
	name, rest, _ = strings.Cut(line, " ")
	rest, found := strings.CutPrefix(strings.TrimLeft(rest, " "), "| ")
	if !found || strings.ContainsAny(name, "=:") || strings.Trim(name, "0123456789.") == "" {
		return "", line
	}
	return name, strings.TrimSpace(rest)
}

// unwrap returns the service's own line from one of Docker's json-file, or of journalctl -o json.
func unwrap(text string) (inner string, wrapped bool) {
	for _, key := range [...]string{`log"`, `MESSAGE"`} { // A first quote would slow the search, since a line has so many.
		if !strings.HasPrefix(text, "{") || !strings.Contains(text, key) || !gjson.Valid(text) {
			continue
		}
		value := gjson.Get(text, strings.Trim(key, `"`))
		line := []byte(value.Str)
		if value.IsArray() { // journalctl writes a line that has colours as its bytes.
			for _, b := range value.Array() {
				line = append(line, byte(b.Int()))
			}
		}
		if len(line) > 0 {
			return strings.TrimSpace(string(withoutColours(line))), true
		}
	}
	return "", false
}

// parseOwn reads a line as the service wrote it.
func (r *reader) parseOwn(text string) bool {
	if r.match(text) && r.hasEvent() {
		return true
	}
	unknown := r.values[EventField]
	found := r.parseJSON(text)
	if !found && (r.form != jsonForm || strings.Contains(text[:strings.IndexByte(text, '{')], "=")) {
		found = r.parseText(text)
	}
	if r.options.Pattern != nil && !found {
		r.values[EventField] = unknown // so that the report can list it
	}
	return found
}

// match fills the record from the user's pattern, and says whether that matches.
func (r *reader) match(text string) bool {
	if r.options.Pattern == nil {
		return false
	}
	r.restart(patternForm)
	groups := r.options.Pattern.FindStringSubmatch(text)
	if groups == nil {
		return false
	}
	for i, name := range r.options.Pattern.SubexpNames() {
		if f := slices.Index(Fields[:], name); f >= 0 && groups[i] != "" {
			r.values[f] = groups[i]
		}
	}
	return true
}

// parseJSON reads a line that ends in an object. Before that may stand the columns of zap's console form.
func (r *reader) parseJSON(text string) bool {
	r.restart(textForm)
	start := strings.IndexByte(text, '{')
	if start > 0 {
		start = max(start, strings.LastIndex(text, "\t{")+1)
	}
	if start < 0 {
		return false
	}
	if !gjson.Valid(text[start:]) {
		r.broken = strings.HasPrefix(text, `{"`)
		return false
	}
	r.form = jsonForm
	r.setGroup("", gjson.Parse(text[start:]))
	if r.values[TimeField] == "" || r.values[EventField] == "" {
		r.fillFrom(text[:start])
	}
	return r.hasEvent()
}

func (r *reader) setGroup(prefix string, group gjson.Result) {
	const deepest = 200 // in letters of a name, which bounds the recursion too
	group.ForEach(func(key, value gjson.Result) bool {
		name := prefix + key.Str
		switch {
		case value.Type == gjson.String:
			r.set(name, value.Str)
		case value.Type == gjson.Number:
			r.set(name, value.Raw) // which keeps every digit
		case value.Type != gjson.Null:
			if value.IsObject() && len(name) < deepest {
				r.setGroup(name+".", value)
			}
			r.setMisfit(name, name)
		}
		return true
	})
}

// parseText reads logfmt. Before that may stand a time, a level and a message, as the log package writes them.
func (r *reader) parseText(text string) bool {
	r.restart(textForm)
	if strings.Contains(text, `"=`) || strings.Contains(text, `\`) {
		text = goString.ReplaceAllStringFunc(text, asLogfmt)
	}
	afterTime := len(leadingTimes.FindString(text))
	start := len(text)
	if equals := strings.IndexByte(text[afterTime:], '='); equals >= 0 {
		start = afterTime + strings.LastIndexAny(text[afterTime:afterTime+equals], " \t") + 1
	}
	pairs := logfmt.NewDecoderSize(strings.NewReader(text[start:]), len(text)+1)
	pairs.ScanRecord()
	for pairs.ScanKeyval() {
		if pairs.Value() != nil { // A bare word is no field.
			r.set(string(pairs.Key()), string(pairs.Value()))
		}
	}
	r.fillFrom(text[:start])
	r.broken = r.broken || pairs.Err() != nil && r.hasEvent()
	return !r.broken && r.hasEvent()
}

var goString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"=?`)

// asLogfmt respells what slog and logrus write as Go does, and logfmt lacks: a key in quotes, or an escape such as \x00.
func asLogfmt(quoted string) string {
	if key, isKey := strings.CutSuffix(quoted, `"=`); isKey {
		return strings.ReplaceAll(key[1:], " ", "_") + "="
	}
	value, err := strconv.Unquote(quoted)
	if err != nil || !strings.Contains(quoted, `\`) {
		return quoted
	}
	return string(gjson.AppendJSONString(nil, value))
}

const datePattern = `\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| [+-]\d{4} \S+(?: m=\S+)?)?`

var (
	// A collector may put its own time before the service's. The group keeps the last. logrus writes INFO[time].
	leadingTimes = regexp.MustCompile(`^(?:(?:[A-Z]*\[)?(` + datePattern + `|\d{10}[\d.]*|1\.\d+e\+09)\]?(?:\s+|$)(?:std(?:out|err) F )?)+`)
	// These stand between the time and the message: a place in the source, and a level.
	sourceAndLevel = regexp.MustCompile(`^(?:\S+\.go:\d+: )?(?:(?:DEBUG|INFO|WARN|ERROR)\S* )?`)
)

// fillFrom takes a time and an event that the fields lack from the text before them.
func (r *reader) fillFrom(head string) {
	if r.values[TimeField] == "" && r.options.Fields[TimeField] == Fields[TimeField] {
		r.values[TimeField] = r.other("ts") // as zap calls it
	}
	if head == "" {
		return
	}
	if found := leadingTimes.FindStringSubmatch(head); found != nil {
		r.values[TimeField] = cmp.Or(r.values[TimeField], found[1])
		head = head[len(found[0]):]
	}
	head = strings.TrimSpace(head)
	message := head[strings.LastIndexByte(head, '\t')+1:]
	message = message[len(sourceAndLevel.FindString(message)):]
	_, mapped := r.options.Events[fold(message)]
	if key := r.options.key(EventField); mapped || key == "msg" || key == "message" {
		r.values[EventField] = cmp.Or(r.values[EventField], message)
	}
}

// other gives the value of a field that means nothing to the audit.
func (r *reader) other(name string) string {
	if at := slices.IndexFunc(r.rest, func(p pair) bool { return p.name == name }); at >= 0 {
		return r.rest[at].value
	}
	return ""
}
