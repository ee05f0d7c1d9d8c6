package locktest

import (
	"cmp"
	"context"
	"io"
	"net"
)

// Dial connects this node to the one that the address names, with or without a port. It has the signature of
// [net.Dialer.DialContext], and ignores the network. It waits while either node is cut off or down.
//
// What a node writes in one go is one message. A connection keeps its messages in order, and what was written before
// Close still arrives.
func (n *Node) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	to := n.world.lookUp(address)
	if to == nil {
		return nil, errBroken
	}
	var conn net.Conn
	e := newExchange()
	opening := &message{from: n, to: to, control: true, unwanted: e.hasEnded}
	opening.arrive = func() {
		conn = n.world.connect(n, to)
		e.end(nil)
	}
	err := n.await(ctx, opening, e)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: addr(address), Err: err}
	}
	return conn, nil
}

func (w *World) lookUp(address string) *Node {
	w.mu.Lock()
	defer w.mu.Unlock()
	host, _, _ := net.SplitHostPort(address) // An address with no port gives no host.
	n := cmp.Or(w.node(address), w.node(host))
	if n == nil {
		w.fail(misuse, "the address %q names no node: give World.Server that name", address)
	}
	return n
}

// Listen returns a listener for the connections that are dialled to this node. It stays open through a restart, and is
// closed at the end of the run. Messages arrive one at a time, so handlers need no mutex unless they sleep or block.
func (n *Node) Listen() net.Listener {
	open, cancel := context.WithCancel(n.world.open)
	return listener{n, open.Done(), cancel}
}

type listener struct {
	node   *Node
	closed <-chan struct{}
	close  func()
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.node.dialled:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l listener) Close() error {
	l.close()
	return nil
}

func (l listener) Addr() net.Addr { return addr(l.node.name) }

type addr string

func (addr) Network() string  { return "tcp" }
func (a addr) String() string { return string(a) }

// A socket is one end of a connection. The code under test has one side of a net.Pipe, and the socket has the other.
type socket struct {
	node *Node
	peer *socket
	id   int
	pipe net.Conn
	// writing is the message that further writes join, until the network has numbered it.
	writing *message
	// drained is closed once all that has arrived so far has been read.
	drained chan struct{}
	closed  bool
}

// connect returns the dialler's end of a new connection, and offers the other to the listener.
func (w *World) connect(from, to *Node) net.Conn {
	near, dialled := w.newSocket(from)
	far, accepted := w.newSocket(to)
	near.peer = far
	far.peer = near
	go func() {
		select {
		case to.dialled <- accepted:
		case <-w.open.Done():
		}
	}()
	return dialled
}

func (w *World) newSocket(n *Node) (*socket, net.Conn) {
	ours, theirs := net.Pipe()
	s := &socket{node: n, id: len(w.sockets) + 1, pipe: ours, drained: make(chan struct{})}
	close(s.drained)
	w.sockets = append(w.sockets, s)
	go func() {
		_, _ = io.CopyBuffer(s, ours, make([]byte, 1024)) // It ends when either side is closed.
		w.mu.Lock()
		defer w.mu.Unlock()
		s.hangUp()
	}()
	return s, theirs
}

// Write sends what the code under test has written.
func (s *socket) Write(p []byte) (int, error) {
	s.node.world.mu.Lock()
	defer s.node.world.mu.Unlock()
	if s.closed {
		return 0, net.ErrClosed
	}
	if s.writing == nil || s.writing.number > 0 {
		s.writing = s.post(func(m *message) { _, _ = s.peer.pipe.Write(m.data) }) // It fails only if nobody will read.
	}
	s.writing.data = append(s.writing.data, p...)
	return len(p), nil
}

// post sends a message to the other end. It is handed over there once those before it have been read.
func (s *socket) post(handOver func(*message)) *message {
	m := &message{from: s.node, to: s.peer.node, stream: s.id}
	m.unwanted = func() bool { return s.peer.closed }
	m.lose = func() {
		s.close()
		s.peer.close()
	}
	m.arrive = func() {
		earlier, drained := s.peer.drained, make(chan struct{})
		s.peer.drained = drained
		go func() {
			defer close(drained)
			<-earlier
			handOver(m)
		}()
	}
	s.node.world.send(m)
	return m
}

func (s *socket) close() {
	s.closed = true
	s.pipe.Close()
}

// hangUp closes this end. The other learns of it after all that was written.
func (s *socket) hangUp() {
	if !s.closed {
		s.close()
		m := s.post(func(*message) { s.peer.pipe.Close() })
		m.control = true
	}
}

// hangUp ends the connections of a node, and the calls that are running there.
func (n *Node) hangUp() {
	for _, s := range n.world.sockets {
		if s.node == n {
			s.hangUp()
		}
	}
	for _, e := range n.serving {
		e.end(errBroken)
	}
}
