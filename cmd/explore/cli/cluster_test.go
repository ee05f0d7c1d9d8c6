//go:build linux

package cli_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

const secret = "s3cret-of-this-test"

// need skips a test that lacks a program, except in CI.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skipf("%s is not on PATH; .ci/run installs it", program)
		}
	}
}

// A server is a NATS server on the loopback interface.
type server struct {
	*process
	address, url string
}

// newCluster starts a server with the manual's settings, and any others. The lab's processes have its token.
func newCluster(t *testing.T, settings string) (*lab, *server) {
	need(t, "nats-server")
	l := newLab(t)
	l.env = []string{"NATS_TOKEN=" + secret}
	return l, l.serve(read(t, root+"/docs/cluster/nats.conf")+settings, "-1")
}

// serve starts a server on a port, or on a free one if that is -1.
func (l *lab) serve(settings, port string) *server {
	l.write("nats.conf", settings)
	s := &server{process: l.start("nats-server -c nats.conf -sd store -a 127.0.0.1 -p %s", port)}
	return s.ready()
}

// ready waits for a server to start, and learns its address.
func (s *server) ready() *server {
	s.awaitSaying("Server is ready")
	s.address = regexp.MustCompile(`client connections on (\S+)`).FindStringSubmatch(read(s.lab.T, s.stderr))[1]
	s.url = "nats://" + s.address
	return s
}

// serveAgain starts a server that has been killed, at the same address.
func (l *lab) serveAgain(s *server) *server {
	_, port, _ := net.SplitHostPort(s.address)
	return l.serve(read(l.T, l.path("nats.conf")), port)
}

// connect gives the test its own client of a server.
func (l *lab) connect(s *server) (*nats.Conn, jetstream.JetStream) {
	conn, err := nats.Connect(s.url, nats.Token(secret), nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	l.must(err)
	l.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	l.must(err)
	return conn, js
}

// hurry makes the server deliver a job again after a second of silence, once a process has created the consumer.
func (l *lab) hurry(s *server) {
	_, js := l.connect(s)
	stream, err := js.Stream(l.Context(), "turnstile-jobs")
	l.must(err)
	for info := range stream.ListConsumers(l.Context()).Info() {
		info.Config.AckWait = time.Second
		_, err = stream.UpdateConsumer(l.Context(), info.Config)
		l.must(err)
	}
}

// midSweep starts a sweep of the grid and one worker, and returns when two jobs are done and the third is held up.
func (l *lab) midSweep(s *server) (submitter, worker *process) {
	l.write("gate", "")
	submitter = l.start("gated %s --cluster %s", grid, s.url)
	submitter.awaitSaying("Queueing")
	l.hurry(s)
	worker = l.start("gated work %s --workers 1", s.url)
	l.await("the third job", func() bool { return l.started() >= 3 && l.results() == 2 })
	return submitter, worker
}

func TestClusterSurvivesKill9OfAWorker(t *testing.T) {
	l, s := newCluster(t, "")
	submitter, worker := l.midSweep(s)
	worker.kill()
	l.must(os.Remove(l.path("gate")))
	l.start("gated work %s", s.url)
	l.wantLocalTable(submitter.output(1))
}

func TestClusterSurvivesKill9OfTheServer(t *testing.T) {
	slow.Skip(t, "it waits for the server to come back")
	t.Parallel()
	for name, loseStore := range map[string]bool{"with its store": false, "and its store": true} {
		t.Run(name, func(t *testing.T) {
			l, s := newCluster(t, "")
			submitter, worker := l.midSweep(s)
			s.kill()
			l.must(os.Remove(l.path("gate")))
			worker.awaitSaying("Lost the server")
			if loseStore {
				l.must(os.RemoveAll(l.path("store")))
			}
			l.serveAgain(s)
			l.wantLocalTable(submitter.output(1))
		})
	}
}

// After each outage the server delivers the job again, to the worker that does not have it.
func TestOutagesOfTheServerAreNotDeathsOfWorkers(t *testing.T) {
	slow.Skip(t, "it waits out three outages")
	l, s := newCluster(t, "")
	l.write("gate", "")
	l.write("started/first", "")
	l.write("started/second", "")
	submitter := l.start("gated sweep central --nodes 2 --property mutex --format csv --cluster %s", s.url)
	submitter.awaitSaying("Queueing")
	l.hurry(s)
	first := l.start("gated work %s --workers 1", s.url)
	l.await("the job", func() bool { return l.started() == 3 })
	second := l.start("gated work %s", s.url)
	second.awaitSaying("Taking jobs")
	for outage := 1; outage <= 3; outage++ {
		// The worker that has the job is stopped meanwhile, so that none of its reports can forestall the delivery.
		l.must(first.Process.Signal(syscall.SIGSTOP))
		s.kill()
		s = l.serveAgain(s)
		_, js := l.connect(s)
		stream, err := js.Stream(t.Context(), "turnstile-jobs")
		l.must(err)
		l.await("another delivery", func() bool {
			info := <-stream.ListConsumers(t.Context()).Info()
			return info.Delivered.Consumer > uint64(outage)
		})
		l.must(first.Process.Signal(syscall.SIGCONT))
		l.await("the second worker to leave the job alone", func() bool {
			return strings.Count(read(t, second.stderr), "still running") >= outage || l.started() > 3
		})
		if l.started() > 3 {
			t.Fatal("the job was started again")
		}
	}
	l.must(os.Remove(l.path("gate")))
	if got := submitter.output(0); !strings.HasSuffix(got, "holds"+usual) {
		t.Errorf("the table is:\n%s", got)
	}
}

func TestAWorkerWaitsForItsServerAndAnOutageIsNotIdleness(t *testing.T) {
	slow.Skip(t, "it waits out an outage")
	l, s := newCluster(t, "")
	s.kill()
	var worker *process
	for lost := false; !lost; { // On a loaded machine, the worker may rightly be idle before the server is killed.
		worker = l.start("gated work %s --idle 1s", s.url)
		worker.awaitSaying("Waiting up to 5m0s")
		s = l.serveAgain(s)
		worker.awaitSaying("Taking jobs")
		s.kill()
		l.await("the worker to notice", func() bool {
			lost = strings.Contains(read(t, worker.stderr), "Lost the server")
			return lost || worker.hasExited()
		})
	}
	time.Sleep(2500 * time.Millisecond)
	if worker.hasExited() {
		t.Fatal("the worker took the outage for idleness")
	}
	l.serveAgain(s)
	worker.output(0)
}

// The stream stores each job and gives no answer, so that the test can give that of a replicated stream.
func TestAReplicatedStreamsRefusalMeansThatTheJobIsQueued(t *testing.T) {
	l, s := newCluster(t, "")
	conn, js := l.connect(s)
	_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "turnstile-jobs", Subjects: []string{"turnstile.jobs.>"}, Retention: jetstream.WorkQueuePolicy, NoAck: true,
	})
	l.must(err)
	_, err = conn.Subscribe("turnstile.jobs.>", func(job *nats.Msg) {
		_ = job.Respond([]byte(`{"error": {"code": 400, "err_code": 10164, "description": "wrong last sequence"}}`))
	})
	l.must(err)
	l.must(conn.Flush())
	l.start("gated work %s", s.url)
	l.start("gated sweep central --nodes 2 --requests 1..2 --property mutex --cluster %s", s.url).output(0)
}

func TestReplicasThatLackALeaderAreWaitedFor(t *testing.T) {
	need(t, "nats-server")
	slow.Skip(t, "it waits for elections")
	l := newLab(t)
	l.env = []string{"NATS_TOKEN=" + secret}
	routes := [2]int{freePort(), freePort()}
	replica := func(i int) *server {
		l.write("nats.conf", fmt.Sprintf("%s\nserver_name: n%d\ncluster {name: c, listen: 127.0.0.1:%d, routes: [nats://127.0.0.1:%d]}\n",
			read(t, root+"/docs/cluster/nats.conf"), i, routes[i], routes[1-i]))
		s := &server{process: l.start("nats-server -c nats.conf -sd store%d -a 127.0.0.1 -p -1", i)}
		return s.ready()
	}
	first := replica(0)
	worker := l.start("gated work %s --workers 1", first.url)
	worker.awaitSaying("JetStream does not answer")
	second := replica(1)
	worker.awaitSaying("Taking jobs")

	l.write("gate", "")
	submitter := l.start("gated %s --cluster %s", grid, first.url)
	l.await("the third job", func() bool { return l.started() >= 3 && l.results() == 2 })
	second.kill()
	l.must(os.Remove(l.path("gate")))
	time.Sleep(45 * time.Second) // The submitter asks again only after half a minute of silence.
	replica(1)
	l.wantLocalTable(submitter.output(1))
	if worker.hasExited() {
		t.Error("the worker gave up")
	}
}

func TestTheServerRefusesToStartWithAnEmptyToken(t *testing.T) {
	need(t, "nats-server")
	l := newLab(t)
	for _, token := range []string{"", " ", `""`} {
		l.env = []string{"NATS_TOKEN=" + token}
		l.start("nats-server -c %s -sd store -a 127.0.0.1 -p -1", absolute(t, root+"/docs/cluster/nats.conf")).output(1)
	}
}

func TestClusterSurvivesKill9OfTheSubmitter(t *testing.T) {
	l, s := newCluster(t, "")
	submitter, worker := l.midSweep(s)
	submitter.kill()

	// The submitter attaches again while the jobs still wait, and must not queue them twice.
	submitter = l.start("gated %s --cluster %s", grid, s.url)
	submitter.awaitSaying("Queueing 6 jobs")
	l.must(os.Remove(l.path("gate")))
	got := submitter.output(1)
	worker.kill()

	// With no worker and no results file, it still finds every result on the server.
	l.must(os.RemoveAll(l.path("traces")))
	again := l.start("gated %s --cluster %s", grid, s.url).output(1)
	l.start("gated work %s --idle 1ms", s.url).output(0)
	if l.started() != 8 || again != got {
		t.Errorf("%d jobs were started, want 8; the last table is:\n%s", l.started(), again)
	}
	l.wantLocalTable(got)
}

func TestAStoppedWorkerHandsBackItsJob(t *testing.T) {
	l, s := newCluster(t, "")
	submitter, worker := l.midSweep(s)
	l.must(worker.Process.Signal(syscall.SIGTERM))
	if got := worker.output(0); got != "Finished 2 jobs.\n" {
		t.Errorf("the worker says %q", got)
	}
	l.must(os.Remove(l.path("gate")))
	l.start("gated work %s", s.url)
	l.wantLocalTable(submitter.output(1))
}

func TestAJobThatKillsEachWorkerIsGivenUp(t *testing.T) {
	slow.Skip(t, "it waits for three deaths to be noticed")
	l, s := newCluster(t, "")
	// The slow job shares a worker with the deadly one, and must not be given up with it.
	submitter := l.start("gated sweep slow kills-its-worker --nodes 2 --property mutex --format csv --cluster %s", s.url)
	submitter.awaitSaying("Queueing")
	l.hurry(s)
	deaths := -1
	var worker *process
	l.await("the sweep", func() bool {
		if worker == nil || worker.hasExited() {
			deaths, worker = deaths+1, l.start("gated work %s --workers 2", s.url)
		}
		return submitter.hasExited()
	})
	if got := submitter.output(3); deaths != 3 || !strings.HasSuffix(got, "slow,mutex,holds"+usual+"kills-its-worker,mutex,given up"+usual) {
		t.Errorf("%d workers died, and the table is:\n%s", deaths, got)
	}
}

func TestResultsLargerThanAMessageArrive(t *testing.T) {
	const payload = 1500
	l, s := newCluster(t, fmt.Sprint("max_payload: ", payload))
	l.start("gated work %s", s.url)
	l.wantLocalTable(l.start("gated %s --cluster %s", grid, s.url).output(1))
	if !regexp.MustCompile(`.{1000}.{600}`).MatchString(read(t, l.path("traces/sweep.jsonl"))) {
		t.Error("no result is larger than a message")
	}
}

func TestAWorkerOfAnotherBuildTakesNoJob(t *testing.T) {
	l, s := newCluster(t, "")
	l.start("mine sweep central --nodes 2 --cluster %s", s.url)
	other := l.start("gated work %s", s.url)
	other.awaitSaying("Leaving 1 job of the build")
	idle := l.start("gated work %s --idle 1ms", s.url)
	idle.output(2)
	idle.awaitSaying("run the very program that submitted them")
	if l.started() > 0 {
		t.Error("a job was started")
	}
}

func TestAWorkerKeepsItsOwnLimitsAndDropsWhatIsNoJob(t *testing.T) {
	l, s := newCluster(t, "")
	worker := l.start("gated work %s --max-states 5", s.url)
	worker.awaitSaying("Taking jobs")
	build := regexp.MustCompile(`build (\w+)`).FindStringSubmatch(read(t, worker.stderr))[1]

	_, js := l.connect(s)
	_, err := js.Publish(t.Context(), "turnstile.jobs."+build+".x", []byte(`{"command": "check", "algorithm": "central"}`))
	l.must(err)
	worker.awaitSaying("Dropped the message")

	const sweep = "gated sweep central --nodes 2 --property mutex --format csv --cluster %s"
	if got := l.start(sweep, s.url).output(3); !strings.HasSuffix(got, "inconclusive"+usual) || l.started() != 1 {
		t.Errorf("%d jobs were started, and the table is:\n%s", l.started(), got)
	}
	// Neither the file nor the server passes that result off as the best that can be had.
	worker.kill()
	l.start("gated work %s", s.url)
	l.start(sweep, s.url).output(0)
}

func TestNoSecretIsPrinted(t *testing.T) {
	l, s := newCluster(t, "")
	l.env = nil
	right, wrong := "nats://"+secret+"@"+s.address, "nats://user:"+secret+"@"+s.address
	l.start("gated work %s", right)
	for line, says := range map[string]string{
		"sweep central --nodes 2 --cluster " + right:     "gated work " + s.url,
		"sweep central --nodes 3 --cluster " + wrong:     "refused this client",
		"work --json " + wrong:                           "refused this client",
		"work " + s.url:                                  "NATS_TOKEN",
		"work nats://user:" + secret + "/x@" + s.address: "not valid",
		"work " + right + " " + right:                    "nothing else",
		"sweep --json central " + right:                  "unknown algorithm",
	} {
		p := l.start("gated %s", line)
		p.awaitSaying(says)
		l.await("the end", p.hasExited)
		if output := read(t, p.stdout) + read(t, p.stderr); strings.Contains(output, secret) {
			t.Errorf("%s prints:\n%s", line, output)
		}
	}
}

func TestAServerThatDoesNotAnswerGetsAClearMessage(t *testing.T) {
	slow.Skip(t, "it waits for a connection to time out")
	l := newLab(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	l.must(err)
	defer silent.Close()
	for _, p := range []*process{l.start("gated work %s", silent.Addr()), l.start("gated %s --cluster %s", grid, silent.Addr())} {
		p.output(2)
		p.awaitSaying("cannot reach a NATS server at nats://" + silent.Addr().String())
	}
}

func TestAServerWithoutJetStreamGetsAClearMessage(t *testing.T) {
	need(t, "nats-server")
	l := newLab(t)
	p := l.start("gated work %s", l.serve("", "-1").url)
	p.output(2)
	p.awaitSaying("start the server with JetStream on")
}
