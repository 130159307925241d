"""As much of opt as corotriage uses, for a toolchain that has only libLLVM: `libopt.py LIBRARY [opt's flags] [FILE]`.

It reads, prints and fails as opt does, so that one driver serves both. It runs as a script and imports nothing of
ours, to start quickly. LLVM ends the process on any failure, so nothing is ever freed.
"""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p

BACK_ENDS = (
    *("AArch64", "AMDGPU", "ARC", "ARM", "AVR", "BPF", "CSKY", "DirectX", "Hexagon", "Lanai", "LoongArch", "M68k"),
    *("MSP430", "Mips", "NVPTX", "PowerPC", "RISCV", "SPIRV", "Sparc", "SystemZ", "VE", "WebAssembly", "X86"),
    *("XCore", "Xtensa"),
)
#: The flags that opt has of its own, and one that does llc's work at a level. All others are the library's.
OWN_FLAGS = ("S", "passes", "disable-output", "disable-verify", "verify-each", "debug-pass-manager", "generate-code")
PRINT_STACK_ON_SIGNAL = "_ZN4llvm3sys28PrintStackTraceOnErrorSignalENS_9StringRefEb"  # the C API has no word for it
ASSEMBLY = 0  # of LLVMCodeGenFileType
RETURN_STATUS = 2  # of LLVMVerifierFailureAction


class OptError(Exception):
    """What opt would print before it exits with 1."""


class CApi:
    def __init__(self, path: str) -> None:
        self._functions = ctypes.CDLL(path)
        for back_end in BACK_ENDS:
            for part in ("TargetInfo", "Target", "TargetMC", "AsmParser", "AsmPrinter"):
                self.call_if_there(f"LLVMInitialize{back_end}{part}")

    def handle(self, name: str, *arguments: object) -> c_void_p:
        function = self._functions[name]
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def text(self, name: str, *arguments: object) -> bytes:
        return ctypes.string_at(self.handle(name, *arguments))

    def status(self, name: str, *arguments: object) -> int:
        return int(self._functions[name](*arguments))

    def call_if_there(self, name: str, *arguments: object) -> None:
        if hasattr(self._functions, name):
            self.status(name, *arguments)


def main(path: str, arguments: list[str]) -> int:
    """The exit status."""
    status, output = run(path, arguments, None)
    with open(1, "wb", closefd=False) as stdout:
        stdout.write(output)
    return status


def run(path: str, arguments: list[str], stdin: bytes | None) -> tuple[int, bytes]:
    """The exit status and the standard output. Messages go to standard error. A process can call this only once."""
    own, others, file = {}, [b"opt"], "-"
    for argument in arguments:
        name, _, value = argument.lstrip("-").partition("=")
        if argument == "-" or not argument.startswith("-"):
            file = argument
        elif name in OWN_FLAGS:
            own[name] = value
        else:
            others.append(os.fsencode(argument))
    try:
        llvm = CApi(path)
        llvm.call_if_there("LLVMEnablePrettyStackTrace")
        llvm.call_if_there(PRINT_STACK_ON_SIGNAL, b"opt", c_size_t(3), False)
        llvm.status("LLVMParseCommandLineOptions", len(others), (c_char_p * len(others))(*others), b"")
        if stdin is None:
            with open(0 if file == "-" else file, "rb") as source:
                stdin = source.read()
        return 0, _optimised(llvm, stdin, b"<stdin>" if file == "-" else os.fsencode(file), own)
    except (OptError, OSError, AttributeError) as error:
        os.write(2, f"opt: {error}\n".encode(errors="replace"))
        return 1, b""


def _optimised(llvm: CApi, source: bytes, name: bytes, flags: dict[str, str]) -> bytes:
    module = _parsed(llvm, source, name)
    machine = _target_machine(llvm, llvm.text("LLVMGetTarget", module), int(flags.get("generate-code") or 0))
    if machine and not llvm.text("LLVMGetDataLayoutStr", module):
        layout = llvm.handle("LLVMCreateTargetDataLayout", machine)
        if b"target triple" in source:  # text, whose default alignments are settled as it is read
            setting = b'target datalayout = "%s" ' % llvm.text("LLVMCopyStringRepOfTargetData", layout)
            module = _parsed(llvm, setting + source, name)
        llvm.handle("LLVMSetModuleDataLayout", module, layout)

    verifies = "disable-verify" not in flags
    complaints = c_char_p()
    if verifies and llvm.status("LLVMVerifyModule", module, RETURN_STATUS, byref(complaints)):
        os.write(2, complaints.value or b"")
        raise OptError(f"{os.fsdecode(name)}: error: input module is broken!")

    if "generate-code" in flags:
        _generate_code(llvm, module, machine)
        return b""

    options = llvm.handle("LLVMCreatePassBuilderOptions")
    llvm.handle("LLVMPassBuilderOptionsSetVerifyEach", options, "verify-each" in flags)
    llvm.handle("LLVMPassBuilderOptionsSetDebugLogging", options, "debug-pass-manager" in flags)
    for passes in filter(None, (flags.get("passes"), verifies and "verify")):
        if error := llvm.handle("LLVMRunPasses", module, str(passes).encode(), machine, options):
            raise OptError(llvm.text("LLVMGetErrorMessage", error).decode(errors="replace"))
    return b"" if "disable-output" in flags else llvm.text("LLVMPrintModuleToString", module)


def _generate_code(llvm: CApi, module: c_void_p, machine: c_void_p) -> None:
    error, code = c_char_p(), c_void_p()
    if not machine:
        raise OptError("error: this library has no back end for the module's target")
    if llvm.status("LLVMTargetMachineEmitToMemoryBuffer", machine, module, ASSEMBLY, byref(error), byref(code)):
        raise OptError((error.value or b"").decode(errors="replace"))


def _parsed(llvm: CApi, source: bytes, name: bytes) -> c_void_p:
    module, error = c_void_p(), c_char_p()
    buffer = llvm.handle("LLVMCreateMemoryBufferWithMemoryRangeCopy", source, c_size_t(len(source)), name)
    if llvm.status("LLVMParseIRInContext", llvm.handle("LLVMContextCreate"), buffer, byref(module), byref(error)):
        raise OptError((error.value or b"").decode(errors="replace").rstrip())
    return module


def _target_machine(llvm: CApi, triple: bytes, level: int) -> c_void_p:
    """Splitting asks the target whether it has tail calls. A module without one is run without one."""
    target, error = c_void_p(), c_char_p()
    if triple.partition(b"-")[0] in (b"", b"unknown"):
        return c_void_p()
    if llvm.status("LLVMGetTargetFromTriple", triple, byref(target), byref(error)):
        os.write(2, b"opt: warning: failed to create target machine for '%s': %s\n" % (triple, error.value or b""))
        return c_void_p()
    return llvm.handle("LLVMCreateTargetMachine", target, triple, b"", b"", level, 0, 0)


if __name__ == "__main__":
    os._exit(main(sys.argv[1], sys.argv[2:]))
