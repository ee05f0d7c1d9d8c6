// Awkward is explore with one more algorithm, whose text would break out of a page. The tests in a browser play it.
package main

import (
	"github.com/turnstile-mc/turnstile/cmd/explore/cli"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
)

func main() {
	const text = `</script><b x="1">&amp;`
	spec := toy.Spec{Actions: toy.Offers(toy.Action{Name: text, Do: toy.Sends(0, text)})}
	cli.Main(toy.Define(spec))
}
