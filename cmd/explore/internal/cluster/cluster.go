// Package cluster runs the jobs of a sweep on many machines, through a NATS server with JetStream.
//
// Jobs wait on a work-queue stream, under the build of the program that submitted them, and the workers of each build
// share one consumer. A worker stores a result in a key-value bucket before it acknowledges the job. JetStream delivers
// a job again if no acknowledgement comes, so a job may run twice, and then stores the same result twice. tries.go tells
// the death of a job's worker from an outage of the server.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	jobsStream    = "turnstile-jobs"
	jobsSubject   = "turnstile.jobs." // followed by the build, a dot, and the job's ID
	resultsBucket = "turnstile-results"
	// largeBucket is an object store, for results that do not fit in one message. Their value in resultsBucket is empty.
	largeBucket = "turnstile-large-results"

	// ackWait is how long a job's worker may be silent before JetStream gives the job to another.
	ackWait = 5 * time.Second
	// patience is how long to wait for an answer from the server.
	patience = 4 * time.Second
	// reconnectWait is the time between two attempts to reach the server.
	reconnectWait = time.Second / 2
	// LongestAbsence is how long a worker waits for a server that has not started yet. One that is to exit when it is idle
	// waits at least as long for a server that has gone.
	LongestAbsence = 5 * time.Minute
	// keep is how long the server keeps jobs and results. The submitter's results file is the lasting copy.
	keep = 14 * 24 * time.Hour
)

// An Address says where the server is, and how to prove who is calling.
type Address struct {
	// URL may hold a token or a password, so it is never shown.
	URL string
	// These are paths of files: NATS credentials, a certificate authority, and the client's certificate and key.
	Credentials, CA, Certificate, Key string
}

// A Queue is one build's view of the server.
type Queue struct {
	// Server names the server, without any secret.
	Server string

	build       string
	say         func(sentence string)
	conn        *nats.Conn
	js          jetstream.JetStream
	reconnected chan struct{}
	outage      atomic.Pointer[time.Time] // when the server last went or came, if it ever did
}

// Open connects to the server, and creates what is missing there. It waits up to wait for a server that is not there yet.
// If the connection is lost later, the queue says so, and tries again for as long as it takes.
func Open(ctx context.Context, address Address, build string, wait time.Duration, say func(sentence string)) (*Queue, error) {
	server, err := address.server()
	if err != nil {
		return nil, err
	}
	q := &Queue{Server: server, build: build, say: say, reconnected: make(chan struct{}, 1)}
	deadline := time.Now().Add(wait)
	err = q.connect(address)
	if isAbsence(err) && wait > 0 {
		say(fmt.Sprintf("No server answers at %s (%v). Waiting up to %v for it to start.", server, err, wait))
	}
	for isAbsence(err) && time.Now().Before(deadline) {
		if err := sleep(ctx, reconnectWait); err != nil {
			return nil, err
		}
		err = q.connect(address)
		q.outage.Store(new(time.Now()))
	}
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("the NATS server at %s refused this client: give its token in NATS_TOKEN, or a credentials file with --creds", server)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach a NATS server at %s (%w): check the address, that the server runs, and any --creds or --tlsca", server, err)
	}
	q.js, err = jetstream.New(q.conn, jetstream.WithDefaultTimeout(patience))
	if err != nil {
		q.Close()
		return nil, err
	}
	_, err = q.prepare(ctx)
	if isLeaderless(err) && wait > 0 {
		say(fmt.Sprintf("JetStream does not answer at %s (%v). Waiting up to %v for it to start.", server, err, wait))
	}
	for isLeaderless(err) && time.Now().Before(deadline) && sleep(ctx, reconnectWait) == nil {
		_, err = q.prepare(ctx)
	}
	if err != nil {
		q.Close()
		return nil, fmt.Errorf("cannot use JetStream at %s (%w): start the server with JetStream on, and let this client use it", server, cmp.Or(ctx.Err(), err))
	}
	return q, nil
}

func (q *Queue) connect(address Address) (err error) {
	lost := func(*nats.Conn, error) {
		q.outage.Store(new(time.Now())) // The handler of the reconnection may run only after the new connection is in use.
		q.say("Lost the server at " + q.Server + ", and waiting for it to come back.")
	}
	back := func(*nats.Conn) {
		q.outage.Store(new(time.Now()))
		q.say("The server is back.")
		select {
		case q.reconnected <- struct{}{}:
		default:
		}
	}
	report := func(_ *nats.Conn, _ *nats.Subscription, err error) { q.say(fmt.Sprintf("NATS reports: %v.", err)) }
	options := append(address.options(),
		nats.Name("turnstile"), nats.Timeout(patience), nats.PingInterval(10*time.Second),
		nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(lost), nats.ReconnectHandler(back), nats.ErrorHandler(report))
	q.conn, err = nats.Connect(address.URL, options...)
	return err
}

// isAbsence says whether nothing at all took the connection. Whatever took it and then failed will not mend by itself.
func isAbsence(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return errors.Is(err, nats.ErrNoServers) || ok && failure.Op == "dial"
}

// isLeaderless says whether JetStream may only lack a leader. A server takes connections even while too few of its replicas
// run to choose one, and then it either says so or does not answer.
func isLeaderless(err error) bool {
	const unavailable jetstream.ErrorCode = 10008
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == unavailable || errors.Is(err, context.DeadlineExceeded)
}

// sleep waits for a time, or returns the error of a context that ends sooner.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// Close ends the connection. What is on the server stays there.
func (q *Queue) Close() {
	_ = q.conn.FlushTimeout(time.Second) // Jobs that were not handed back will be delivered again anyway.
	q.conn.Close()
}

// server gives the URLs without their secrets. Its error quotes nothing, since any part of a bad URL may be a secret.
func (a Address) server() (string, error) {
	var servers []string
	for part := range strings.SplitSeq(a.URL, ",") {
		if part = strings.TrimSpace(part); !strings.Contains(part, "://") {
			part = "nats://" + part
		}
		u, err := url.Parse(part)
		if err != nil || u.Host == "" || u.User == nil && strings.Contains(a.URL, "@") {
			return "", errors.New("the server's URL is not valid: write it as in nats://host:4222, and put a token in NATS_TOKEN")
		}
		servers = append(servers, u.Scheme+"://"+u.Host)
	}
	return strings.Join(servers, ","), nil
}

// options falls back on the environment variables of the nats command.
func (a Address) options() (options []nats.Option) {
	if token := os.Getenv("NATS_TOKEN"); token != "" && !strings.Contains(a.URL, "@") {
		options = append(options, nats.Token(token))
	}
	if user := os.Getenv("NATS_USER"); user != "" {
		options = append(options, nats.UserInfo(user, os.Getenv("NATS_PASSWORD")))
	}
	if path := cmp.Or(a.Credentials, os.Getenv("NATS_CREDS")); path != "" {
		options = append(options, nats.UserCredentials(path))
	}
	if path := cmp.Or(a.CA, os.Getenv("NATS_CA")); path != "" {
		options = append(options, nats.RootCAs(path))
	}
	if path := cmp.Or(a.Certificate, os.Getenv("NATS_CERT")); path != "" {
		options = append(options, nats.ClientCert(path, cmp.Or(a.Key, os.Getenv("NATS_KEY"))))
	}
	return options
}

// stores are the handles of what the queue keeps on the server.
type stores struct {
	jobs     jetstream.Stream
	consumer jetstream.Consumer
	results  jetstream.KeyValue
	large    jetstream.ObjectStore
}

// prepare creates only what is missing, so that an operator can make the stream or the buckets with more replicas.
func (q *Queue) prepare(ctx context.Context) (s stores, err error) {
	if s.jobs, err = q.js.Stream(ctx, jobsStream); errors.Is(err, jetstream.ErrStreamNotFound) {
		s.jobs, err = q.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: jobsStream, Subjects: []string{jobsSubject + ">"}, Retention: jetstream.WorkQueuePolicy, MaxAge: keep,
		})
	}
	if err != nil {
		return s, err
	}
	if s.results, err = q.js.KeyValue(ctx, resultsBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		s.results, err = q.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: resultsBucket, TTL: keep})
	}
	if err != nil {
		return s, err
	}
	if s.large, err = q.js.ObjectStore(ctx, largeBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		s.large, err = q.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: largeBucket, TTL: 2 * keep})
	}
	if err != nil {
		return s, err
	}
	if s.consumer, err = s.jobs.Consumer(ctx, q.build); errors.Is(err, jetstream.ErrConsumerNotFound) {
		s.consumer, err = s.jobs.CreateConsumer(ctx, jetstream.ConsumerConfig{
			Durable: q.build, FilterSubject: jobsSubject + q.build + ".*", AckPolicy: jetstream.AckExplicitPolicy,
			AckWait: ackWait, MaxAckPending: -1, MaxWaiting: 10_000, InactiveThreshold: keep,
		})
	}
	return s, err
}

// persist repeats an exchange with the server until it succeeds or the context ends. While the server is away it waits
// for as long as it takes. It gives up if a server that is there refuses several times, or has no leader for LongestAbsence.
func (q *Queue) persist(ctx context.Context, exchange func(stores) error) error {
	const mostRefusals = 5
	var deadline time.Time // for a leader to be chosen
	for refusals := 0; ; {
		s, err := q.prepare(ctx)
		if err == nil {
			err = exchange(s)
		}
		if err == nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		switch {
		case !q.conn.IsConnected() || deadline.IsZero():
			deadline = time.Now().Add(LongestAbsence)
		case !isLeaderless(err) || time.Now().After(deadline):
			refusals++
		}
		if refusals == mostRefusals || q.conn.IsClosed() {
			return fmt.Errorf("the NATS server at %s keeps failing (%w): mend that, and give the same command again", q.Server, err)
		}
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}
