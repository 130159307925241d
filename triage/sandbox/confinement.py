"""What Linux takes from a thread, and from every process that it starts: files, capabilities and system calls.

None of it can be undone, and none of it reaches the other threads of the process.
"""

import contextlib
import ctypes
import errno
import functools
import os
import stat
import struct
import sys
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from landlockpy import Ruleset

PR_SET_DUMPABLE = 4
PR_SET_NO_NEW_PRIVS = 38
CAPABILITIES_VERSION = 0x20080522
CAP_DAC_READ_SEARCH = 1 << 2
SECCOMP_SET_MODE_FILTER = 1
LANDLOCK_RESTRICT_SELF = 446  # on every architecture
X32_CALLS = 0x40000000  # from here on, x86-64 has a second number for each system call

#: What no child may do. Landlock covers some of it on new kernels, and some on none.
FORBIDDEN = {
    "reach someone": "socket socketpair io_uring_setup",
    "look into a process": "ptrace process_vm_readv process_vm_writev pidfd_getfd perf_event_open",
    "change a file without opening it": """
        chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat truncate utime utimes futimesat utimensat
        setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat file_setattr""",
    "get round the rules": "open_by_handle_at unshare setns bpf keyctl add_key request_key",
}

_libc = ctypes.CDLL(None, use_errno=True)


class _Program(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p)]


@functools.cache
def has_landlock() -> bool:
    if sys.platform != "linux":
        return False
    import landlockpy

    try:
        return landlockpy.supported()
    except OSError:  # a container's system call filter answers EPERM
        return False


@functools.cache
def has_seccomp() -> bool:
    if sys.platform != "linux":
        return False
    import seccompy

    try:
        return seccompy.supported() and bool(_filter_of_every_child())
    except (OSError, seccompy.UnsupportedError):
        return False


def confine_this_thread(read: Collection[str], write: Collection[str]) -> None:
    """As far as this system can."""
    if sys.platform != "linux":
        return
    # A child shares its sandbox with this thread, whose memory is ours.
    _checked(_libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
    _checked(_libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))  # or root would get its capabilities back with each program
    if has_seccomp():  # first, since asking imports a library
        _load(_filter_of_every_child())
    if has_landlock():
        restrict_files(read, write)
    _drop_capabilities(read)


def restrict_files(read: Iterable[str], write: Iterable[str]) -> None:
    """Each thread gets a domain of its own, also from rules that another has used."""
    rules = _ruleset(_as_they_stand(read), _as_they_stand(write))
    _checked(_libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _checked(_libc.syscall(LANDLOCK_RESTRICT_SELF, rules.fileno(), 0))


class _File(NamedTuple):
    """A rule holds for a file, not for its path: after a rebuild, the same path needs new rules."""

    path: str
    is_folder: bool
    device: int
    inode: int


def _as_they_stand(paths: Iterable[str]) -> tuple[_File, ...]:
    files = []
    for path in paths:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = os.stat(path)
            files.append(_File(path, stat.S_ISDIR(status.st_mode), status.st_dev, status.st_ino))
    return tuple(files)


@functools.lru_cache(maxsize=16)
def _ruleset(read: tuple[_File, ...], write: tuple[_File, ...]) -> "Ruleset":
    """landlockpy enforces a ruleset only once, and making one anew costs more than starting the child."""
    from landlockpy import AccessFS, Ruleset, Scope

    read_file = AccessFS.READ_FILE | AccessFS.EXECUTE
    read_folder = read_file | AccessFS.READ_DIR
    write_file = AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
    write_folder = write_file | AccessFS.READ_DIR | AccessFS.MAKE_REG | AccessFS.REMOVE_FILE
    ruleset = Ruleset(scoped=Scope.ABSTRACT_UNIX_SOCKET | Scope.SIGNAL)
    for files, for_file, for_folder in ((read, read_file, read_folder), (write, write_file, write_folder)):
        for file in files:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                ruleset.allow_path(file.path, for_folder if file.is_folder else for_file)
    return ruleset


def known_calls(names: str) -> list[int]:
    """The numbers of those that this architecture has."""
    from seccompy import syscall_nr

    numbers = []
    for name in names.split():
        with contextlib.suppress(ValueError):
            numbers.append(syscall_nr(name))
    return numbers


def _drop_capabilities(read: Collection[str]) -> None:
    """Root keeps one if what it is granted lies in another user's private folder: Landlock still says what it reads."""
    header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITIES_VERSION, 0))
    held = (ctypes.c_uint32 * 6)()  # effective, permitted and inheritable; then the same for the upper half
    _checked(_libc.capget(header, held))

    def keep(effective: int, permitted: int) -> None:
        _checked(_libc.capset(header, (ctypes.c_uint32 * 6)(effective, permitted)))

    kept = held[1] & CAP_DAC_READ_SEARCH
    if kept:
        keep(0, kept)
        if not any(map(_is_closed, read)):
            kept = 0
    keep(kept, kept)


def _is_closed(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno == errno.EACCES
    return not os.access(path, os.R_OK, effective_ids=True)


@functools.cache
def _filter_of_every_child() -> bytes:
    from seccompy import Action, Filter, bpf

    rules = Filter(default=Action.ALLOW)
    for number in known_calls(" ".join(FORBIDDEN.values())):
        rules.errno(number, errno.EACCES)
    no_x32: list[bpf.Insn] = [bpf.Load(0), bpf.Jump(bpf.BPF_JGEQ, X32_CALLS, None, "on"), bpf.Ret(Action.KILL_PROCESS)]
    return bpf.assemble([*no_x32, bpf.Load(0)], {"on": len(no_x32)}) + rules.program


def _load(instructions: bytes) -> None:
    """seccompy loads a filter only once, and compiling one anew would cost each child more than all the rest."""
    from seccompy import FilterFlag, syscall_nr

    program = _Program(len(instructions) // 8, instructions)
    flags = FilterFlag.SPEC_ALLOW  # or older kernels slow the child down, against attacks on the child itself
    _checked(_libc.syscall(syscall_nr("seccomp"), SECCOMP_SET_MODE_FILTER, int(flags), ctypes.byref(program)))


def _checked(result: int) -> None:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"cannot confine it: {os.strerror(ctypes.get_errno())}")
