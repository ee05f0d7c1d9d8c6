// Package term writes text for people: plain in a file or a pipe, coloured and wrapped on a terminal. All text
// passes through words.Printable on its way out.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/mattn/go-colorable"
	"golang.org/x/term"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A Tone is the Select Graphic Rendition of a piece of text. The text must say the same without it.
type Tone string

// The tones.
const (
	Plain   Tone = ""
	Strong  Tone = "1"
	Faint   Tone = "2"
	Good    Tone = "32"
	Bad     Tone = "1;31"
	Warning Tone = "33"
)

// A Console is standard output or standard error.
type Console struct {
	// Colour says whether tones are shown.
	Colour bool

	to    io.Writer
	width int  // 0 unless it is a terminal
	live  bool // a line is showing that the next write must erase
	err   error
}

// Open looks at what the file is connected to.
func Open(file *os.File) *Console {
	if !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return &Console{to: file}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || width == 0 {
		width = 80
	}
	return &Console{Colour: os.Getenv("NO_COLOR") == "", to: colorable.NewColorable(file), width: width}
}

// Write passes bytes on unchanged. After a failure it writes no more.
func (c *Console) Write(content []byte) (n int, err error) {
	c.Settle()
	if c.err == nil {
		n, c.err = c.to.Write(content)
	}
	return n, c.err
}

// Width returns the columns of a terminal, and 0 for anything else.
func (c *Console) Width() int { return c.width }

// Err returns the first failure to write.
func (c *Console) Err() error { return c.err }

// Say writes one line, and never breaks it, so that a path or a command can be copied.
func (c *Console) Say(tone Tone, format string, args ...any) {
	fmt.Fprintln(c, c.paint(tone, fmt.Sprintf(format, args...)))
}

// Gap writes an empty line.
func (c *Console) Gap() { fmt.Fprintln(c) }

// Paragraph writes indented prose, which a terminal shows wrapped between words.
func (c *Console) Paragraph(tone Tone, prose string) {
	for line := range strings.SplitSeq(c.wrap(words.Printable(prose), len(indent)), "\n") {
		c.Say(tone, "%s%s", indent, strings.TrimRight(line, " "))
	}
}

// Live shows a line that the next one replaces, if this is a terminal.
func (c *Console) Live(line string) {
	if c.width > 0 {
		fmt.Fprint(c, c.paint(Faint, text.Trim(words.Printable(line), c.width-1)))
		c.live = true
	}
}

// Settle erases the live line.
func (c *Console) Settle() {
	if c.live {
		c.live = false
		fmt.Fprint(c, "\r\x1b[K")
	}
}

func (c *Console) paint(tone Tone, piece string) string {
	piece = words.Printable(piece)
	if !c.Colour || tone == Plain || piece == "" {
		return piece
	}
	return "\x1b[" + string(tone) + "m" + piece + "\x1b[0m"
}

// wrap fits prose into what a margin leaves of the terminal, unless that is too little to read.
func (c *Console) wrap(prose string, margin int) string {
	const narrowest = 24
	if room := c.width - margin - 1; room >= narrowest {
		return text.WrapSoft(prose, room)
	}
	return prose
}

const indent = "  "

// A Cell is one entry of a table.
type Cell struct {
	Tone Tone
	Text string
}

// Row makes cells of one tone.
func Row(tone Tone, texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i] = Cell{tone, text}
	}
	return cells
}

// Table writes indented columns. The layout has an "l" or an "r" for each, to align it left or right. A terminal shows
// the last one wrapped.
func (c *Console) Table(layout string, rows [][]Cell) {
	grid := table.NewWriter()
	grid.SetStyle(table.Style{Box: table.BoxStyle{PaddingLeft: indent}})
	grid.SuppressTrailingSpaces()
	columns := make([]table.ColumnConfig, len(layout))
	widths := make([]int, len(layout))
	for _, cells := range rows {
		var row table.Row
		for i, cell := range cells {
			painted := c.paint(cell.Tone, cell.Text)
			row, widths[i] = append(row, painted), max(widths[i], text.StringWidthWithoutEscSequences(painted))
		}
		grid.AppendRow(row)
	}
	margin := len(indent)
	for i, side := range layout {
		columns[i].Number = i + 1
		if side == 'r' {
			columns[i].Align = text.AlignRight
		}
		if i < len(layout)-1 {
			margin += widths[i] + len(indent)
		} else {
			columns[i].Transformer = func(cell any) string { return c.wrap(fmt.Sprint(cell), margin) }
		}
	}
	grid.SetColumnConfigs(columns)
	fmt.Fprintln(c, grid.Render())
}
