package redisproof

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// A server is a redis-server process that keeps nothing on disk, so a restart loses every key.
type server struct {
	mutex   sync.Mutex
	process *exec.Cmd
	address string // "" while it is down
}

// start runs the server on a free port of the loopback address, and waits until it listens.
func (s *server) start(t *testing.T) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	must(t, listener.Close())

	process := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", fmt.Sprint(address.Port), "--save", "", "--appendonly", "no")
	process.Dir = t.TempDir()
	output, err := process.StdoutPipe()
	must(t, err)
	must(t, process.Start())
	t.Cleanup(func() { kill(process) })
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.process, s.address = process, address.String()
			return
		}
	}
	t.Fatalf("redis-server did not start:\n%s", strings.Join(said, "\n"))
}

func (s *server) stop() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	kill(s.process)
	s.address = ""
}

// kill does nothing to a process that has already ended.
func kill(process *exec.Cmd) {
	_ = process.Process.Kill()
	_ = process.Wait()
}

func (s *server) dial() (net.Conn, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.address == "" {
		return nil, net.ErrClosed
	}
	return net.Dial("tcp", s.address)
}

// An exchange is one connection of a client to a server, which carries one command and its reply. The network holds each
// of the two back until it is delivered.
type exchange struct {
	command, reply chan struct{} // closed to deliver
	answered       chan string   // the first line of the reply, or "" if the server is down
}

// A link is the network between one client and one server. It passes bytes on unchanged.
type link struct {
	server *server
	healed <-chan struct{} // closed when the network stops holding anything back
	opened chan *exchange  // in the order in which the client opened them
}

// dial is how the client connects. Its pool keeps no idle connection, so each command gets an exchange of its own.
func (l *link) dial(string, string) (net.Conn, error) {
	near, far := net.Pipe()
	e := &exchange{make(chan struct{}), make(chan struct{}), make(chan string, 1)}
	select {
	case l.opened <- e:
	case <-l.healed:
	}
	go l.carry(e, far)
	return near, nil
}

func (l *link) carry(e *exchange, client net.Conn) {
	defer client.Close()
	await := func(delivery chan struct{}) {
		select {
		case <-delivery:
		case <-l.healed:
		}
	}
	await(e.command)
	server, err := l.server.dial()
	if err != nil {
		e.answered <- ""
		await(e.reply)
		return
	}
	go func() {
		_, _ = io.Copy(server, client) // The client sees any failure for itself.
		server.Close()
	}()
	replies := bufio.NewReader(server)
	first, _ := replies.ReadString('\n')
	e.answered <- strings.TrimSpace(first)
	await(e.reply)
	_, _ = io.Copy(client, io.MultiReader(strings.NewReader(first), replies))
}
