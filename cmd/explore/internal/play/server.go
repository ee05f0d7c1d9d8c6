package play

import (
	"bytes"
	"context"
	_ "embed" // for the page's parts
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/frame"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

var (
	//go:embed assets/panel.html
	panelHTML string
	//go:embed assets/play.css
	playCSS string
	//go:embed assets/keep.js
	keepJS string
	//go:embed assets/play.js
	playJS string

	panel = frame.Template(panelHTML)
)

// The limits on one request.
const (
	mostBodyBytes = 1 << 20
	hintsTime     = 4 * time.Second
	requestTime   = 20 * time.Second
)

// Listen opens a port on the loopback address alone. For port 0 it takes a free one.
func Listen(ctx context.Context, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
}

// Serve answers the page's requests until the context ends.
func (g *Game) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: g.Handler(), ReadTimeout: requestTime, WriteTimeout: 2 * requestTime, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler serves the page, and answers its script.
func (g *Game) Handler() http.Handler {
	// One search and one other request are at work at a time, so that their limits bound the whole process.
	searching, working := make(turn, 1), make(turn, 1)
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", working.serve("text/html", g.page))
	mux.Handle("POST /view", working.serve("application/json", g.call(g.view)))
	mux.Handle("POST /choices", working.serve("application/json", g.call(g.choices)))
	mux.Handle("POST /hints", searching.serve("application/json", g.call(g.hints)))
	return http.MaxBytesHandler(ownPageOnly(mux), mostBodyBytes)
}

// ownPageOnly keeps out other sites, whose scripts can reach a loopback port through the user's browser. Such a request
// names the site in Origin or, if the site has pointed its own name at this machine, in Host.
func ownPageOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := strings.Cut(strings.ToLower(r.Host), ":")
		origins := r.Header.Values("Origin")
		if name != "127.0.0.1" && name != "localhost" || slices.ContainsFunc(origins, func(origin string) bool { return origin != "http://"+r.Host }) {
			http.Error(w, "this server answers only its own page: open the address that explore play printed", http.StatusForbidden)
			return
		}
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// A turn lets one request work at a time.
type turn chan struct{}

// A responder writes the answer to a request's body.
type responder func(ctx context.Context, w io.Writer, body []byte) error

func (t turn) serve(contentType string, respond responder) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, "the request is cut short, or larger than 1 MiB", http.StatusRequestEntityTooLarge)
			return
		}
		ctx, cancel := context.WithTimeoutCause(r.Context(), requestTime, fmt.Errorf("the request took more than %v", requestTime))
		defer cancel()
		select {
		case t <- struct{}{}:
			defer func() { <-t }()
		case <-ctx.Done():
			http.Error(w, "the server is busy with another request", http.StatusServiceUnavailable)
			return
		}
		var answer bytes.Buffer
		if err := respond(ctx, &answer, body); err != nil {
			status := http.StatusBadRequest
			if errors.Is(err, errOtherGame) {
				status = http.StatusConflict
			}
			http.Error(w, words.Printable(err.Error()), status)
			return
		}
		w.Header().Set("Content-Type", contentType+"; charset=utf-8")
		_, _ = answer.WriteTo(w) // It fails only if the page has gone away.
	})
}

// errOtherGame answers a tab that outlived its server, whose steps would mean something else here.
var errOtherGame = errors.New("it now plays another game")

// call makes a responder of a function of the run that the request's body holds.
func (g *Game) call(answer func(ctx context.Context, p *played, sought string) (any, error)) responder {
	return func(ctx context.Context, w io.Writer, body []byte) error {
		var steps []scope.Step
		var sought, game string
		if err := scope.DecodeObject(body, map[string]any{"steps": &steps, "property": &sought, "game": &game}); err != nil {
			return fmt.Errorf("the request is not a run: %w", err)
		}
		if game != "" && game != g.title() {
			return fmt.Errorf("%w (%s)", errOtherGame, g.title())
		}
		p, err := g.take(ctx, steps)
		if err != nil {
			return err
		}
		result, err := answer(ctx, p, sought)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(result)
	}
}

func (g *Game) page(ctx context.Context, w io.Writer, _ []byte) error {
	p, err := g.take(ctx, g.opening.Steps)
	if err != nil {
		return err
	}
	told, file, err := g.tellAndFile(ctx, p)
	if err != nil {
		return err
	}
	var sought []string // No single run breaks a state to reach, and hints cannot judge availability.
	for _, watched := range g.watched {
		if watched.Kind != property.Reachable && !watched.Future {
			sought = append(sought, watched.Name)
		}
	}
	opening := struct {
		Game    string       `json:"game"`
		Command string       `json:"command"`
		Steps   []scope.Step `json:"steps"`
		File    download     `json:"file"`
	}{g.title(), g.Command, g.opening.Steps, file}
	var markup strings.Builder
	if err := panel().Execute(&markup, map[string]any{"Opening": opening, "Property": g.opening.Property, "Sought": sought}); err != nil {
		return err
	}
	return draw.LivePage(w, told, draw.Live{Panel: template.HTML(markup.String()), Style: playCSS, Script: keepJS + playJS})
}

// A download is a trace file for the browser to save. The server writes no file.
type download struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// tellAndFile gives the file with each telling of the run, so that the page can save it after the server has stopped.
func (g *Game) tellAndFile(ctx context.Context, p *played) (*story.Story, download, error) {
	told, trace, err := g.tell(ctx, p)
	if err != nil {
		return nil, download{}, err
	}
	content, err := json.MarshalIndent(trace, "", "  ")
	return told, download{"played-" + trace.Name() + ".json", string(content) + "\n"}, err
}

func (g *Game) view(ctx context.Context, p *played, _ string) (any, error) {
	told, file, err := g.tellAndFile(ctx, p)
	if err != nil {
		return nil, err
	}
	var view strings.Builder
	err = draw.View(&view, told)
	return map[string]any{"view": view.String(), "file": file}, err
}

func (g *Game) choices(ctx context.Context, p *played, _ string) (any, error) {
	return offerAfter(ctx, p.run)
}

func (g *Game) hints(ctx context.Context, p *played, sought string) (any, error) {
	watched := g.watched
	if sought != "" {
		at, err := words.Match("property", sought, property.Names(watched))
		if err != nil {
			return nil, err
		}
		watched = watched[at : at+1]
	}
	ctx, cancel := context.WithTimeout(ctx, hintsTime)
	defer cancel()
	all, states := hints(ctx, p.run, watched, mostBytes)
	return map[string]any{"hints": all, "searched": words.Count(states, "state") + " searched."}, nil
}
