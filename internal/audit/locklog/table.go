package locklog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const separators = ",;\t|"

// A table reads the rows under a CSV header.
type table struct {
	*csv.Reader
	header []string
}

func newCSV(content io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(content)
	rows.Comma = separator
	rows.FieldsPerRecord = -1
	rows.ReuseRecord = true
	rows.TrimLeadingSpace = separator != '\t' // which would swallow an empty value
	return rows
}

// findHeader returns the cells of the latest line if, with some separator, they name the fields that every event needs.
// Files that were joined keep their own headers, so any line may be one.
func (r *reader) findHeader(text string) (separator rune, header []string) {
	if lower := strings.ToLower(text); !strings.Contains(lower, r.options.key(EventField)) || !strings.Contains(lower, r.options.key(TimeField)) {
		return 0, nil
	}
	for _, separator := range separators {
		if !strings.ContainsRune(text, separator) {
			continue
		}
		cells, err := newCSV(bytes.NewReader(r.lines.unread), separator).Read()
		if err == nil && r.isHeader(cells) {
			return separator, cells
		}
	}
	return 0, nil
}

func (r *reader) isHeader(cells []string) bool {
	var named [len(Fields)]bool
	for _, cell := range cells {
		if f, known := r.options.fieldNamed(cell); known {
			named[f] = true
		}
	}
	return named[TimeField] && named[EventField] && (named[ClientField] || r.options.ClientFrom != "")
}

func (r *reader) startTable(separator rune, header []string) error {
	var named [len(Fields)]bool
	for i, cell := range header {
		header[i] = strings.TrimSpace(cell)
		if f, known := r.options.fieldNamed(cell); known {
			if named[f] {
				return fmt.Errorf("the header has two columns named %q: rename one of them", r.options.Fields[f])
			}
			named[f] = true
		}
	}
	r.table = &table{newCSV(r.lines, separator), header}
	return nil
}

// readRow fills the record from the row that begins on the latest line.
func (r *reader) readRow() (content, error) {
	r.reset()
	r.form = csvForm
	cells, err := r.table.Read()
	if errors.Is(err, csv.ErrBareQuote) && !slices.ContainsFunc(cells, r.options.isEvent) {
		return somethingElse, nil // It is a line of some other log, which was joined to this one.
	}
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return somethingElse, fmt.Errorf("the line is not CSV: %w", bad.Err)
	}
	blank := true
	for i, cell := range cells {
		if strings.TrimSpace(cell) == "" {
			continue
		}
		if i >= len(r.table.header) {
			return somethingElse, fmt.Errorf("the line has %d values, and the header %d: put quotes round a value that holds the separator",
				len(cells), len(r.table.header))
		}
		r.set(r.table.header[i], cell)
		blank = false
	}
	switch {
	case blank:
		return nothing, nil
	case r.hasEvent():
		return anEvent, nil
	case r.isShifted(cells):
		return somethingElse, errors.New("the line has an event, but not in the column of events: give it a value for every column, with the header's separator")
	}
	return somethingElse, nil
}

// isShifted says whether a row that is too short holds an event, as it does if it lacks a value or has another separator.
func (r *reader) isShifted(cells []string) bool {
	isSeparator := func(c rune) bool { return strings.ContainsRune(separators, c) }
	return len(cells) < len(r.table.header) && slices.ContainsFunc(strings.FieldsFunc(strings.Join(cells, ","), isSeparator), r.options.isEvent)
}
