// Package frame holds what every picture and page of Turnstile has in common: the colours for light and dark, the
// envelope of an SVG file, and the shell of an HTML page. It knows nothing of runs.
package frame

import (
	_ "embed" // for the shell's parts
	"fmt"
	"html"
	"html/template"
	"image"
	"io"
	"sync"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A Picture is a stand-alone SVG file, on paper of its own so that it is legible on any page.
type Picture struct {
	Title string      // plain text
	Size  image.Point // in pixels
	Style string      // CSS, which may name a colour of the palette as var(--ink)
	Body  string      // SVG elements, in which an author's text has been through [Escape]
}

const pictureCSS = `text { font-family: Helvetica, Arial, "Liberation Sans", sans-serif; fill: var(--ink); white-space: pre; }
.paper { fill: var(--paper); }
`

// Write writes the file.
func (p Picture) Write(w io.Writer) error {
	const envelope = `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">
<title>%s</title>
<style>
%s</style>
<rect class="paper" width="%[1]d" height="%[2]d"/>
%[5]s</svg>
`
	_, err := fmt.Fprintf(w, envelope, p.Size.X, p.Size.Y, Escape(p.Title), themed(pictureCSS+p.Style), p.Body)
	return err
}

// Escape makes any text safe to stand in SVG or HTML, as an element's content or an attribute's value.
func Escape(text string) string { return html.EscapeString(words.Printable(text)) }

// A Page is a self-contained HTML file. Its policy lets it load nothing.
type Page struct {
	Title  string // plain text
	Style  string // follows shell.css, and may name colours as a Picture's may
	Body   template.HTML
	Script string
	Served bool // lets the script call the server that the page came from
}

var (
	//go:embed shell.html
	shellHTML string
	//go:embed shell.css
	shellCSS string

	shell = Template(shellHTML)
)

// Template returns a function that parses an HTML template when it is first called. The template may call printable,
// which shows the control characters in an author's text.
func Template(source string) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"printable": words.Printable}).Parse(source))
	})
}

// Write writes the file.
func (p Page) Write(w io.Writer) error {
	return shell().Execute(w, map[string]any{
		"Title": p.Title, "Body": p.Body, "Served": p.Served,
		"Style": template.CSS(themed(pictureCSS + shellCSS + p.Style)), "Script": template.JS(p.Script),
	})
}
