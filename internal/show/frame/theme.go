package frame

import "strings"

// palette has no green, and whatever has a colour has a shape or a word as well.
var palette = []struct{ name, light, dark string }{
	{"paper", "#ffffff", "#0f141a"},
	{"panel", "#f5f7f9", "#181f27"},
	{"rule", "#d3d9e0", "#37414d"},
	{"ink", "#1b2129", "#e8edf2"},
	{"soft", "#57616d", "#a3aebb"},
	{"wait", "#ffe7ad", "#54400f"},
	{"wait-edge", "#b07800", "#dcab3c"},
	{"inside", "#1259b8", "#6db0ff"},
	{"current", "#dcebff", "#1b3557"},
	{"overtake", "#8a2bb5", "#d9a1ff"},
	{"timer", "#0b6f80", "#62cfe0"},
	{"alarm", "#bd2c0f", "#ff9274"},
	{"alarm-paper", "#fff1ec", "#331b16"},
}

// themed writes a style sheet out twice, with each var(--name) as its light and then its dark colour. Many programs
// that convert SVG know neither variables nor media queries, and so get the light picture.
func themed(css string) string {
	var light, dark []string
	for _, colour := range palette {
		variable := "var(--" + colour.name + ")"
		light, dark = append(light, variable, colour.light), append(dark, variable, colour.dark)
	}
	return strings.NewReplacer(light...).Replace(css) +
		"@media screen and (prefers-color-scheme: dark) {\n" + strings.NewReplacer(dark...).Replace(css) + "}\n"
}
