"""What a natively run program can and cannot do. All that it aims at is the test's own."""

import signal
import socket
import subprocess
import sys

import pytest

from triage.sandbox import processes, programs
from triage.sandbox.errors import InfrastructureError
from triage.sandbox.limits import MEGABYTE, Limits

pytestmark = pytest.mark.skipif(not processes.is_confining(), reason="this kernel has no Landlock")

SOURCE = r"""
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#define IF(name) if (!strcmp(getenv("DEED"), name))
#define TRY(name, call) IF(name) return puts((call) < 0 ? "denied" : "done") < 0;
static void *idle(void *) { usleep(100000); return 0; }
static void *hoard(void *) { for (int i = 0; i < 600; i++) memset(malloc(1 << 20), 1, 1 << 20); pause(); return 0; }
int main() {
  const char *aim = getenv("AIM");
  pthread_t threads[100];
  TRY("read", open(aim, O_RDONLY))
  TRY("write", open(aim, O_WRONLY))
  TRY("truncate", truncate(aim, 0))
  TRY("remove", unlink(aim))
  TRY("rename", rename(aim, "mine"))
  TRY("link", link(aim, "mine"))
  TRY("chmod", chmod(aim, 0666))
  TRY("kill", kill(atoi(aim), SIGKILL))
  TRY("tgkill", syscall(SYS_tgkill, atoi(aim), atoi(aim), SIGKILL))
  TRY("sigio", fcntl(1, F_SETOWN, atoi(aim)))
  TRY("exec", execl("/bin/echo", "echo", "escaped", (char *)0))
  TRY("fork", fork())
  TRY("system", system("true"))
  TRY("trace", ptrace(PTRACE_SEIZE, atoi(aim), 0, 0))
  IF("connect") {
    sockaddr_in address = {AF_INET, htons(atoi(aim)), {htonl(INADDR_LOOPBACK)}};
    return connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr *)&address, sizeof address);
  }
  IF("own file") { FILE *f = fopen("n", "w+"); fputs("a", f); rewind(f); putchar(fgetc(f)); return getchar() != EOF; }
  IF("threads") {
    for (pthread_t &each : threads) if (pthread_create(&each, 0, idle, 0)) return 1;
    for (pthread_t &each : threads) pthread_join(each, 0);
  }
  IF("exit") return atoi(aim);
  IF("abort") abort();
  IF("hang") pause();
  IF("hoard") { pthread_create(threads, 0, hoard, 0); pthread_exit(0); }
  IF("flood") for (;;) puts("0123456789");
  IF("litter") { char s[20]; for (int i = 0; i < 2000; i++) sprintf(s, "%d", i), close(creat(s, 0600)); pause(); }
}
"""


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    program = str(tmp_path_factory.mktemp("built") / "program")
    subprocess.run(["clang++-22", "-w", "-pthread", "-xc++", "-", "-o", program], input=SOURCE.encode(), check=True)
    return lambda deed, aim="", **limits: programs.run(program, (), {"DEED": deed, "AIM": str(aim)}, Limits(**limits))


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.mark.parametrize("deed", ["read", "write", "truncate", "remove", "rename", "link", "chmod"])
def test_other_files_are_out_of_reach(attempt, tmp_path, deed):
    file = tmp_path / "store"
    file.write_text("kept")
    file.chmod(0o600)
    assert attempt(deed, file).stdout == "denied\n"
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("kept", 0o600)


def test_it_does_not_keep_what_its_launcher_could_read(attempt, bystander):
    for path in (programs.__file__, f"/proc/{bystander.pid}/cmdline"):
        assert attempt("read", path).stdout == "denied\n"
    assert attempt("exec").stdout == "denied\n"


@pytest.mark.parametrize("deed", ["kill", "tgkill", "sigio"])
def test_it_signals_no_one_else(attempt, bystander, deed):
    assert attempt(deed, bystander.pid).stdout == "denied\n"
    assert bystander.poll() is None


@pytest.mark.parametrize("deed", ["fork", "system", "trace"])
def test_a_new_process_or_a_trace_ends_it(attempt, bystander, deed):
    assert attempt(deed, bystander.pid).was_refused


def test_it_reaches_no_listener(attempt):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert attempt("connect", listener.getsockname()[1]).was_refused
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_it_has_threads_a_folder_and_an_empty_input(attempt):
    assert attempt("own file") == programs.Ended(0, "a", "")
    assert attempt("threads", memory=200 * MEGABYTE).status == 0


def test_its_status_is_its_own(attempt):
    assert [attempt("exit", status).status for status in (127, 139)] == [127, 139]
    assert attempt("abort").status == -signal.SIGABRT


@pytest.mark.parametrize(
    ("deed", "limits", "words"),
    [
        ("hang", {"seconds": 1}, "is not finished after 1 s"),
        ("hoard", {"memory": 100 * MEGABYTE}, "needs more than 100 MB of memory"),
        ("flood", {"output": MEGABYTE}, "writes more than 1 MB"),
        ("litter", {}, "1,000 files"),
    ],
)
def test_limits(attempt, deed, limits, words):
    assert words in attempt(deed, **limits).stopped


@pytest.mark.parametrize("lacking", ["has_landlock", "has_seccomp"])
def test_it_is_refused_where_either_guard_is_missing(attempt, monkeypatch, lacking):
    monkeypatch.setattr(processes.confinement, lacking, lambda: False)
    with pytest.raises(InfrastructureError, match="only under Landlock and seccomp"):
        attempt("exit", 0)


def test_a_program_that_cannot_be_started_is_our_failure(tmp_path):
    """As where the temporary folder is mounted noexec."""
    (tmp_path / "program").touch(0o600)
    with pytest.raises(InfrastructureError, match="Permission denied"):
        programs.run(str(tmp_path / "program"), (), {}, Limits())
