"""The first moments of a native run: a child that gives up all but what a program needs, and then becomes the program.

These rules name the process itself, so the thread that starts it cannot apply them.
"""

import errno
import fcntl
import os
import resource
import signal
import sys
import termios
from typing import NoReturn

from seccompy import Action, ArgCmp, CmpOp, Filter

from .confinement import FORBIDDEN, known_calls, restrict_files

ALLOWED = {
    "memory": "brk munmap mremap mprotect madvise mincore msync membarrier get_mempolicy",
    "threads": """
        futex futex_waitv set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity sched_getparam
        sched_getscheduler sched_get_priority_min sched_get_priority_max getcpu exit exit_group restart_syscall""",
    "signals": "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending sigaltstack pause",
    "time": """
        clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times alarm setitimer getitimer
        timer_create timer_settime timer_gettime timer_delete""",
    "files": """
        read readv pread64 preadv write writev pwrite64 pwritev lseek close dup dup2 dup3 ftruncate fsync fdatasync
        stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64 getcwd chdir
        creat unlink unlinkat rename renameat umask""",
    "events": """
        pipe pipe2 poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
        eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime signalfd4""",
    "itself": """
        getpid getppid gettid getuid geteuid getgid getegid getrlimit setrlimit getrusage uname sysinfo getrandom""",
    "starting": "execve personality",  # the same process under the same rules; ThreadSanitizer starts itself again
}
#: A program that is denied these would go on to do something else than by hand. Ending it tells us so.
FATAL = f"fork vfork clone {FORBIDDEN['reach someone']} {FORBIDDEN['look into a process']}"
#: What the sanitizers read.
OWN_FILES = ("maps", "cmdline", "environ", "auxv", "stat", "statm", "status")

MOST_OPEN_FILES = 64  # each may be as large as the output, and be hidden from the count by having no name
CLONE_THREAD, CLONE_NAMESPACES = 0x10000, 0x7E020000
MAP_SHARED_ANONYMOUS = 0x21  # memory that can be held without being counted
PRCTL_OPTIONS = (3, 15, 16, 0x53564D41)  # whether it is dumpable, and the names of threads and mappings
FCNTL_COMMANDS = (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL)


def serve() -> NoReturn:
    """The arguments are the program and what it may read. A byte written to standard input says that all went well."""
    program, *readable = sys.argv[1:]
    own = [f"/proc/self/{name}" for name in OWN_FILES]
    for path in own:  # Landlock knows a file of /proc only for as long as the kernel keeps it
        os.set_inheritable(os.open(path, os.O_PATH), True)
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # by Python
        signal.signal(ignored, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_NOFILE, (MOST_OPEN_FILES, MOST_OPEN_FILES))
    rules = _rules(os.getpid())
    restrict_files([program, *readable, *own], [os.devnull, os.getcwd()])
    rules.load()
    signpost = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.write(signpost, b".")
    try:
        os.execv(program, [os.path.basename(program)])
    finally:
        os.ftruncate(signpost, 0)


def _rules(own_id: int) -> Filter:
    """The first rule that matches counts. What none matches seems not to exist, which libraries are ready for."""
    rules = Filter(default=Action.ERRNO | errno.ENOSYS)
    rules.allow("clone", args=[ArgCmp(0, CmpOp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD | CLONE_NAMESPACES)])
    rules.errno("mmap", errno.EACCES, args=[ArgCmp(3, CmpOp.MASKED_EQ, MAP_SHARED_ANONYMOUS, MAP_SHARED_ANONYMOUS)])
    for name, flags in (("open", 1), ("openat", 2)):
        for number in known_calls(name):  # before Linux 6.2, Landlock lets a file that may be read be emptied
            rules.errno(number, errno.EACCES, args=[ArgCmp(flags, CmpOp.MASKED_EQ, os.O_TRUNC, os.O_TRUNC | 3)])
    for name, values in (
        ("kill", [own_id]),
        ("tgkill", [own_id]),
        ("prlimit64", [0]),
        ("sched_setaffinity", [0]),
        ("prctl", PRCTL_OPTIONS),
    ):
        for value in values:
            rules.allow(name, args={0: value})
    for name, commands in (("fcntl", FCNTL_COMMANDS), ("ioctl", (termios.FIONBIO, termios.FIONREAD, termios.TCGETS))):
        for command in commands:
            rules.allow(name, args={1: command})
    for number in known_calls(FATAL):
        rules.kill(number)
    for number in known_calls(" ".join(["mmap open openat", *ALLOWED.values()])):
        rules.allow(number)
    return rules
