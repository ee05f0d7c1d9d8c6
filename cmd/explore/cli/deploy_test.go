//go:build linux

package cli_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// writeCertificate writes one that is its own authority, and serves both the server and its clients.
func (l *lab) writeCertificate() {
	public, private, err := ed25519.GenerateKey(nil)
	l.must(err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	certificate := sure(x509.CreateCertificate(rand.Reader, template, template, public, private))
	l.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	l.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: sure(x509.MarshalPKCS8PrivateKey(private))})))
}

// writeCredentials writes a user's credentials file, and returns the settings of a server that accepts it.
func (l *lab) writeCredentials() string {
	operator, system, account, user := sure(nkeys.CreateOperator()), sure(nkeys.CreateAccount()), sure(nkeys.CreateAccount()), sure(nkeys.CreateUser())
	id := func(key nkeys.KeyPair) string { return sure(key.PublicKey()) }
	claims := jwt.NewAccountClaims(id(account))
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: -1, MemoryStorage: -1}
	l.write("user.creds", string(sure(jwt.FormatUserConfig(sure(jwt.NewUserClaims(id(user)).Encode(account)), sure(user.Seed())))))
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[2]s: %q, %s: %q}\n",
		sure(jwt.NewOperatorClaims(id(operator)).Encode(operator)),
		id(system), sure(jwt.NewAccountClaims(id(system)).Encode(operator)), id(account), sure(claims.Encode(operator)))
}

func TestClusterWithTLSAndACredentialsFile(t *testing.T) {
	need(t, "nats-server")
	l := newLab(t)
	l.writeCertificate()
	s := l.serve(l.writeCredentials()+`jetstream: true
		tls {cert_file: cert.pem, key_file: key.pem, ca_file: cert.pem, verify: true}`, "-1")

	const authority, certificate, credentials = "--tlsca cert.pem", "--tlscert cert.pem --tlskey key.pem", "--creds user.creds"
	for _, two := range [][2]string{{authority, certificate}, {authority, credentials}, {certificate, credentials}} {
		l.start("gated work %s %s %s", s.url, two[0], two[1]).output(2)
	}
	l.start("gated work %s %s %s %s", s.url, authority, certificate, credentials)
	l.env = []string{"NATS_CA=cert.pem", "NATS_CERT=cert.pem", "NATS_KEY=key.pem", "NATS_CREDS=user.creds"}
	l.start("gated sweep central --nodes 2 --cluster tls://%s", s.address).output(0)
}

const slurmSettings = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
PartitionName=all Nodes=localhost Default=YES
`

func freePort() int {
	listener := sure(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestTheSlurmRecipe(t *testing.T) {
	need(t, "munged", "slurmctld", "slurmd", "sbatch")
	slow.Skip(t, "it starts Slurm's daemons as root")
	l, s := newCluster(t, "")
	l.env = append(l.env, "SLURM_CONF="+l.path("slurm.conf"))
	l.write("slurm.conf", fmt.Sprintf(slurmSettings, l.dir, freePort(), freePort()))
	l.write("munge.key", strings.Repeat(rand.Text(), 2))
	l.start("munged -F -f --socket %s --key-file munge.key --pid-file munge.pid --seed-file munge.seed", l.path("munge.socket"))
	l.await("munged", func() bool { return exists(l.path("munge.socket")) })
	// The daemons listen on the address of the host's name, so each gets a name that leads to the loopback interface.
	l.write("as-localhost", `hostname localhost && exec "$@"`)
	l.start("unshare --uts sh as-localhost slurmctld -D -i")
	l.start("unshare --uts sh as-localhost slurmd -D -N localhost")

	submitter := l.start("gated %s --cluster %s", grid, s.url)
	submitter.awaitSaying("Queueing")
	l.start("sbatch --wait --array=1-2 --cpus-per-task=1 --mem=400M %s %s %s --idle 1s",
		absolute(t, root+"/docs/cluster/workers.sbatch"), sure(exec.LookPath("gated")), s.url).output(0)
	l.wantLocalTable(submitter.output(1))
}

// No Kubernetes runs here. The test runs the Job's command with the Job's environment.
func TestTheCommandOfTheKubernetesJob(t *testing.T) {
	l, s := newCluster(t, "")
	job := read(t, root+"/docs/cluster/workers.yaml")
	command := regexp.MustCompile(`command: \[(.*)\]`).FindStringSubmatch(job)[1]
	l.env = []string{regexp.MustCompile(`env:\s+- name: (\w+)`).FindStringSubmatch(job)[1] + "=" + secret}
	line := strings.NewReplacer("/explore", "gated", `"nats://nats:4222"`, s.url, ",", "").Replace(command)
	if !strings.Contains(line, s.url) {
		t.Fatalf("the Job's command names another server: %s", line)
	}
	worker := l.start("%s", line)
	worker.awaitSaying("Taking jobs")
	l.must(worker.Process.Signal(syscall.SIGTERM))
	worker.output(0)
}

func TestTheManualStartsTheServerThatIsTested(t *testing.T) {
	version := regexp.MustCompile(`nats_version=(\S+)`).FindStringSubmatch(read(t, root+"/.ci/run"))[1]
	if !strings.Contains(read(t, root+"/docs/sweeps.md"), "nats-server/v2@v"+version+" ") {
		t.Errorf("docs/sweeps.md does not start version %s", version)
	}
}
