// Package term writes text for people: wrapped to the width at hand, and coloured on a terminal. It knows nothing of
// verdicts. All text passes through words.Printable on its way out.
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

// The widths of anything that is no terminal.
const (
	pipeProse = 100
	pipeTable = 120
)

// ProseWidth returns the column at which prose wraps. A terminal's last column is left free, as some wrap on reaching it.
func (c *Console) ProseWidth() int {
	if c.width == 0 {
		return pipeProse
	}
	return c.width - 1
}

// TableWidth returns the columns that a table may fill.
func (c *Console) TableWidth() int {
	if c.width == 0 {
		return pipeTable
	}
	return c.ProseWidth()
}

// Err returns the first failure to write.
func (c *Console) Err() error { return c.err }

// Say writes one line, and never breaks it, so that a path or a command can be copied.
func (c *Console) Say(tone Tone, format string, args ...any) {
	fmt.Fprintln(c, c.paint(tone, fmt.Sprintf(format, args...)))
}

// Gap writes an empty line.
func (c *Console) Gap() { fmt.Fprintln(c) }

// Paragraph writes indented prose, wrapped between words.
func (c *Console) Paragraph(tone Tone, prose string) {
	for _, line := range words.Wrap(words.Printable(prose), c.ProseWidth()-len(indent)) {
		c.Say(tone, "%s%s", indent, line)
	}
}

// Conclude writes prose that starts at the margin, and goes on indented.
func (c *Console) Conclude(tone Tone, format string, args ...any) {
	start := ""
	for _, line := range words.Wrap(words.Printable(fmt.Sprintf(format, args...)), c.ProseWidth()-len(indent)) {
		c.Say(tone, "%s%s", start, line)
		start = indent
	}
}

// Offer writes prose, and then a path or a command to copy: on the same line if there is room, and never broken.
func (c *Console) Offer(tone Tone, prose, literal string) {
	if text.StringWidth(words.Printable(indent+prose+" "+literal)) <= c.TableWidth() {
		fmt.Fprintln(c, indent+c.paint(tone, prose), c.paint(Plain, literal))
		return
	}
	c.Paragraph(tone, prose)
	c.Say(Plain, "%s%s%s", indent, indent, literal)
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

// Table writes indented columns. The layout has an "l" or an "r" for each, to align it left or right. The last one is
// wrapped.
func (c *Console) Table(layout string, rows [][]Cell) {
	grid := table.NewWriter()
	grid.SetStyle(table.Style{Box: table.BoxStyle{PaddingLeft: indent}})
	grid.SuppressTrailingSpaces()
	room := c.TableWidth() - margin(rows, len(layout)-1)
	for _, cells := range rows {
		var row table.Row
		for i, cell := range cells {
			row = append(row, c.fit(cell, room, i == len(layout)-1))
		}
		grid.AppendRow(row)
	}
	columns := make([]table.ColumnConfig, len(layout))
	for i, side := range layout {
		columns[i].Number = i + 1
		if side == 'r' {
			columns[i].Align = text.AlignRight
		}
	}
	grid.SetColumnConfigs(columns)
	fmt.Fprintln(c, grid.Render())
}

// margin gives the room that the first columns take, up to where the next one starts.
func margin(rows [][]Cell, columns int) int {
	total := len(indent)
	for column := range columns {
		widest := 0
		for _, row := range rows {
			if column < len(row) {
				widest = max(widest, text.StringWidth(words.Printable(row[column].Text)))
			}
		}
		total += widest + len(indent)
	}
	return total
}

// fit paints a cell. It wraps the last cell of a row into the room that the others leave.
func (c *Console) fit(cell Cell, room int, last bool) string {
	if !last {
		return c.paint(cell.Tone, cell.Text)
	}
	lines := words.Wrap(words.Printable(cell.Text), room)
	for i, line := range lines {
		lines[i] = c.paint(cell.Tone, line)
	}
	return strings.Join(lines, "\n")
}
