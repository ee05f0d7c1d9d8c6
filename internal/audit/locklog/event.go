package locklog

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var modes = map[string]Mode{
	"": Unstated, "exclusive": Exclusive, "write": Exclusive, "w": Exclusive, "x": Exclusive,
	"shared": Shared, "read": Shared, "r": Shared, "s": Shared,
}

// add makes an event of the record.
func (r *reader) add(text string, line int32) (err error) {
	values := &r.values
	kind, _ := r.options.kindOf(values[EventField])
	if err := cmp.Or(r.check(), r.complete(kind)); err != nil {
		return err
	}
	isOpen := !r.lines.ended && r.form != jsonForm
	if isOpen && r.seemsCut(kind, text) {
		return errCutShort
	}
	e := Event{Kind: kind, Token: NoToken, Line: line}
	if kind == Request || kind == Enter {
		mode, known := modes[fold(values[ModeField])]
		if !known {
			return fmt.Errorf("unknown mode %.40q: use shared or exclusive, name another field with --mode-field, or write --mode-field %s",
				values[ModeField], Absent)
		}
		e.Mode = mode
	}
	if kind == Enter && values[TokenField] != "" {
		whole := strings.TrimSuffix(values[TokenField], ".0") // as a data frame writes a column that has gaps
		e.Token, err = strconv.ParseInt(whole, 10, 64)
		if err != nil || e.Token < 0 {
			return fmt.Errorf("the token %.40q is not a fencing token, which is a whole number from 0 up: "+
				"name another field with --token-field, or write --token-field %s", values[TokenField], Absent)
		}
		if isOpen && strings.HasSuffix(text, values[TokenField]) {
			r.file.OpenToken = line
		}
	}
	e.writer, err = r.writer()
	if err != nil {
		return err
	}
	e.Time, err = r.clock.read(values[TimeField], r.writers[e.writer])
	if err != nil {
		return err
	}
	for f, value := range values {
		r.seen[f] = r.seen[f] || value != ""
	}
	e.Client = r.Clients.number(values[ClientField])
	e.Lock = r.Locks.number(values[LockField])
	r.file.add(e)
	r.lastTime = values[TimeField]
	r.suspects.noteUse(values[EventField])
	r.keepOthers(r.rest)
	r.count++
	return nil
}

// rotated matches what follows the name of a service in those of its logs, such as .log.2.gz, or the time that lumberjack adds.
var rotated = regexp.MustCompile(`(-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3})?(\.log([.-][\d-]+)?)?(\.gz)?$`)

// complete tidies the record's values, gives it a client from outside the line, and refuses it if it lacks a value.
func (r *reader) complete(kind Kind) error {
	for f := range r.values {
		r.values[f] = strings.TrimSpace(r.values[f])
	}
	from := ""
	switch r.options.ClientFrom {
	case FromFile:
		from = r.fileClient
	case FromPrefix:
		from = r.prefix
		if from == "" {
			return fmt.Errorf("this %v has no prefix of kubectl logs --prefix or docker compose logs: leave out --client-from", kind)
		}
	}
	if from != "" && r.values[ClientField] != "" {
		from += "/"
	}
	r.values[ClientField] = from + r.values[ClientField]
	switch {
	case r.values[TimeField] == "":
		return fmt.Errorf("this %v has no %q: add it, or name the field that holds it with --time-field", kind, r.options.Fields[TimeField])
	case r.values[ClientField] == "":
		return fmt.Errorf("this %v has no %q: name the field that holds it with --client-field, or write --client-from %s or %s; "+
			"if it is no event of the lock, pass over it with --ignore", kind, r.options.Fields[ClientField], FromFile, FromPrefix)
	}
	return nil
}

// seemsCut says whether a line with no line end stops in the middle of a value, or before one that it needs.
func (r *reader) seemsCut(kind Kind, text string) bool {
	v := r.values
	endsWith := func(f Field) bool { return strings.HasSuffix(text, v[f]) }
	return endsWith(TimeField) && len(v[TimeField]) < len(r.lastTime) && !strings.HasSuffix(text, "Z") ||
		endsWith(ClientField) && r.Clients.onlyBegins(v[ClientField]) ||
		endsWith(LockField) && kind != Crash && r.Locks.onlyBegins(v[LockField]) ||
		kind == Enter && v[ModeField] == "" && r.seen[ModeField]
}

// writer gives the number of the record's writer.
func (r *reader) writer() (uint16, error) {
	key := origin{r.form, r.prefix}
	if number, known := r.own[key]; known {
		return number, nil
	}
	if len(r.writers) > math.MaxUint16 {
		return 0, fmt.Errorf("there are more than %d files and prefixes: audit fewer at a time", len(r.writers))
	}
	r.own[key] = uint16(len(r.writers))
	r.writers = append(r.writers, &writer{file: r.file})
	return r.own[key], nil
}
