"""Compiles C++ to the IR that clang hands to LLVM's first pass, in the sandbox."""

import glob
import os
import re

from splitter.input import Content
from splitter.ir.errors import IRError
from splitter.releases import SPLITTER_SPELLING
from triage.running import pipelines
from triage.running.diagnostics import outcomes
from triage.sandbox import processes
from triage.sandbox.limits import Limits
from triage.toolchains.registry import Compiler, Registry

from .report import Options, Report

STANDARD = re.compile(r"(?:c|gnu)\+\+\d[\da-z]")
TARGET = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
LEVELS = ("0", "1", "2", "3", "s", "z")
# For a pipeline without a level. Below 1, clang emits no lifetime markers, and forbids most passes to run.
DEFAULT_LEVEL = "2"
WINDOWS = "x86_64-pc-windows-msvc"
ERROR = re.compile(
    r"^(?:(?P<file>[^\n]*?):(?P<line>\d+):(?P<column>\d+): )?(?:\S+: )?(?:fatal )?error: (?P<text>.*)", re.M
)
SYSTEM_HEADERS = (
    *("/usr/include", "/usr/local/include", "/usr/*-linux-*/include"),
    *("/usr/lib*/gcc", "/usr/lib/gcc-cross", "/usr/lib*/clang"),
)
TOOLCHAIN_HEADERS = ("include", "*-linux-*", "bin/*.cfg")  # the sysroot and its configuration, in conda's layout


def compile_source(content: Content, name: str, options: Options, registry: Registry, limits: Limits) -> Report:
    if not content.text.strip():
        raise IRError("the file is empty")
    flags, passes = _flags(options)
    compiler = registry.compiler()
    if compiler is None:
        raise IRError(
            f"C++ needs a clang, and there is none: corotriage toolchains install --clang {SPLITTER_SPELLING}"
        )

    language = "c++-cpp-output" if re.search(r"\.ii(?:\.txt)?$", name, re.IGNORECASE) else "c++"
    command = [
        compiler.path,
        "--driver-mode=g++",
        *flags,
        "-w",
        "-fno-crash-diagnostics",
        "-x",
        language,
        "-",
        "-o",
        "-",
    ]
    source = content.text.encode(errors="surrogateescape")
    finished = processes.run(command, source, _grants(compiler), limits)
    if not finished.succeeded:
        raise _compile_error(finished, content.first_line, limits)
    note = f"Compiled by clang {compiler.version} with {' '.join(flags)}"
    return Report(finished.stdout, passes, (*content.notes, note), processes.as_text(source))


def _flags(options: Options) -> tuple[list[str], str]:
    """clang's flags, and the pipeline. Someone who names a level and no pipeline means that level's."""
    standard = options.standard.strip().lower() or "c++20"
    standard = f"c++{standard}" if standard[0].isdigit() else standard
    if not STANDARD.fullmatch(standard):
        raise IRError(f"{options.standard!r} is not a C++ standard, such as c++20")
    level = options.level.strip().lstrip("-O")
    if level and level not in LEVELS:
        raise IRError(f"{options.level!r} is not an optimisation level: one of {', '.join(LEVELS)}")
    target = options.target.strip() or (WINDOWS if options.async_exceptions else "")
    if target and not TARGET.fullmatch(target):
        raise IRError(f"{options.target!r} is not a target triple, such as {WINDOWS}")
    if options.async_exceptions and "windows" not in target and "win32" not in target:
        raise IRError(f"/EHa needs a Windows target, such as {WINDOWS}")

    passes = options.passes or (f"default<O{level}>" if level else pipelines.STANDARD_PIPELINE)
    flags = [f"-std={standard}", f"-O{level or pipelines.level(passes) or DEFAULT_LEVEL}"]
    if target:
        flags.append(f"--target={target}")
    if options.async_exceptions:
        flags += ["-fexceptions", "-fcxx-exceptions", "-fasync-exceptions"]
    return [*flags, "-S", "-emit-llvm", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes"], passes


def _grants(compiler: Compiler) -> processes.Grants:
    """Whatever clang can read, an #include can: so only headers, and the libraries that it takes to start."""
    prefix = glob.escape(os.path.dirname(os.path.dirname(compiler.path)))
    patterns = (*SYSTEM_HEADERS, *(os.path.join(prefix, pattern) for pattern in TOOLCHAIN_HEADERS))
    headers = [path for pattern in patterns for path in glob.glob(pattern)]
    libraries = {os.path.dirname(os.path.realpath(library)) for library in compiler.libraries}
    return processes.Grants(
        read=(*processes.program_files(compiler.path, compiler.libraries), *headers),
        environment={"LLVM_DISABLE_SYMBOLIZATION": "1"},
        system=tuple(libraries),
    )


def _compile_error(finished: processes.Finished, first_line: int, limits: Limits) -> IRError:
    error = ERROR.search(outcomes.shortened(finished.stderr))
    if error is None or finished.status != 1:
        return IRError(f"clang did not compile it: {outcomes.of_failed_process(finished, limits).message}")
    message = outcomes.one_line(error["text"])
    if "file not found" in message or "Permission denied" in message:
        message += "; only the system's headers can be included, so send the preprocessed file (clang++ -E)"
    if error["file"] == "<stdin>":
        return IRError(message, int(error["line"]) + first_line - 1, int(error["column"]))
    return IRError(f"{error['file']}:{error['line']}: {message}" if error["file"] else message)
