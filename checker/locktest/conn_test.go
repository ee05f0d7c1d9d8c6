package locktest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// converse has ann talk over one connection to a server that echoes lines. It gives what each of them saw.
func converse(t *testing.T, schedule string, talk func(c net.Conn, saw func(any))) string {
	t.Helper()
	seen := map[string][]string{}
	s := mustSearch(t, only(), func(w *World) {
		witness := func(who string) func(any) {
			return func(what any) {
				w.mu.Lock()
				defer w.mu.Unlock()
				seen[who] = append(seen[who], fmt.Sprintf("%v %v", w.now(), what))
			}
		}
		db := w.Server("db")
		db.OnRestart(func() { time.Sleep(time.Second) })
		go func() {
			c, _ := db.Listen().Accept()
			defer c.Close()
			for lines := bufio.NewScanner(c); lines.Scan(); {
				witness("db")(lines.Text())
				fmt.Fprintln(c, lines.Text())
			}
			witness("db")("end")
		}()
		w.Client("ann", func(ctx context.Context, client *Node) {
			c, _ := client.Dial(ctx, "tcp", "db:5432")
			talk(c, witness("ann"))
			c.Close()
			if _, err := client.Dial(ctx, "tcp", "db"); err == nil {
				witness("ann")("dialled")
			}
			time.Sleep(lease)
		})
	})
	p, err := parsePlan(schedule)
	if err != nil {
		t.Fatal(err)
	}
	if r := s.take(p); r.failure != nil {
		t.Fatal(s.report(r))
	}
	return "db: " + strings.Join(seen["db"], ", ") + "; ann: " + strings.Join(seen["ann"], ", ")
}

func TestConnectionsUnderEachFault(t *testing.T) {
	talk := func(c net.Conn, saw func(any)) {
		replies := bufio.NewReader(c)
		for _, word := range []string{"one", "two"} {
			fmt.Fprint(c, word)
			fmt.Fprintln(c)
			_ = c.SetDeadline(time.Now().Add(2 * time.Second))
			reply, err := replies.ReadString('\n')
			_ = c.SetDeadline(time.Time{})
			switch {
			case errors.Is(err, os.ErrDeadlineExceeded):
				saw("timeout")
			case errors.Is(err, io.EOF):
				saw("end")
				return
			default:
				saw(strings.TrimSpace(reply))
			}
		}
	}
	for schedule, want := range map[string]string{
		"plain":                     "db: 0s one, 0s two, 0s end; ann: 0s one, 0s two, 0s dialled",
		"db>ann#1=delay+3s":         "db: 0s one, 2s two, 3s end; ann: 2s timeout, 3s one, 3s dialled",
		"ann>db#1=delay+5s":         "db: 5s one, 5s two, 5s end; ann: 2s timeout, 4s timeout, 4s dialled",
		"ann>db#2=lose":             "db: 0s one, 0s end; ann: 0s one, 0s end, 0s dialled",
		"ann>db#2=partition@ann+5s": "db: 0s one, 5s two, 5s end; ann: 0s one, 2s timeout, 5s dialled",
		"ann>db#2=restart@db":       "db: 0s one, 0s end; ann: 0s one, 1s end, 1s dialled",
	} {
		if got := converse(t, schedule, talk); got != want {
			t.Errorf("%s:\n got %s\nwant %s", schedule, got, want)
		}
	}
}

func TestAMessageThatNobodyAwaitsIsTold(t *testing.T) {
	t.Setenv(scheduleVariable, "db>ann#1=delay+5s")
	mention(t, outcome(t, only(), alone(func(ctx context.Context, c, db *Node) {
		hurried, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		ping(hurried, c, db)
		time.Sleep(time.Second)
		panic("no pong")
	})), "db → ann #1  pong  (never arrives: ann has hung up)")
}

func TestExcerpts(t *testing.T) {
	for content, want := range map[string]string{
		"*3\r\n$3\r\nset\r\n$3\r\njob\r\n$24\r\ncSFm/RHBhjxMfGk+d7r2dA==\r\n": "set job cSFm/RHB…",
		"PUT /lock HTTP/1.1\r\nHost: db\r\nContent-Length: 3\r\n\r\nann":      "PUT /lock HTTP/1.1 ann",
		"\x1b[2J\x00":              `\x1b[2J\x00`,
		strings.Repeat("é ", 5000): strings.Repeat("é ", 36) + "…",
	} {
		if got := excerpt(content); got != want {
			t.Errorf("%.40q gives %q, want %q", content, got, want)
		}
	}
}
