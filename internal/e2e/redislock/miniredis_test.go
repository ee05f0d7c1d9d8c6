package redislock

import (
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/turnstile-mc/turnstile/checker/locktest"
)

// startRedis serves a fresh miniredis with no socket.
func startRedis(w *locktest.World, name string) (*locktest.Node, *miniredis.Miniredis) {
	m := miniredis.NewMiniRedis()
	first, _ := m.Dial() // This starts it, and cannot fail.
	first.Close()
	w.Cleanup(m.Close)

	node, redis, clock := w.Server(name), m.Server(), time.Now()
	redis.SetPreHook(func(*server.Peer, string, ...string) bool { // Its keys expire only when it is told the time.
		if passed := time.Since(clock); passed > 0 {
			clock = time.Now()
			m.FastForward(passed)
		}
		return false
	})
	go func() {
		listener := node.Listen()
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			redis.ServeConn(conn)
		}
	}()
	return node, m
}
