"""Which of clang's flags a report may have. The sandbox is the second guard; this is the first.

A flag is kept if it describes the compilation, dropped if it only says where the result goes or what is printed, and
refused otherwise. A flag with a value is kept only if it is listed here by name. A switch can name no file, so those of
the families -f, -m and -g are kept by their form, apart from the ones that use a file of a fixed name.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from splitter.ir.errors import IRError

from .flags import FORWARDING, LEVEL, SEARCH, Flags

MOST_CHARACTERS = 200_000
LOADS = "loads code"


def _one_of(names: str) -> str:
    return f"(?:{'|'.join(names.split())})"


#: Other spellings of flags whose value may be the next word, and the one that we store.
JOINED = {
    **{name: name for name in ("-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include")},
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-directory": "-I",
    "--include": "-include",
    "-target": "--target=",
    "--target": "--target=",
    "--std": "-std=",
    "--stdlib": "-stdlib=",
}
VALUE = r"[\w+][\w+.,:=-]*|-[\w+,-]+"
#: Some warnings are errors unless they are turned off, so these decide whether the source compiles.
EXCUSES = r"-Wno-(?:error=)?[\w+-]+"
KEPT = re.compile(
    "|".join(
        (
            LEVEL.pattern,
            SEARCH.pattern,
            r"-[DU][A-Za-z_]\w*(?:[(=].*)?",
            EXCUSES,
            r"-std=(?:c|gnu)\+\+\d[\da-z]",
            r"-stdlib=lib(?:std)?c\+\+",
            r"--target=\w[\w.-]{0,99}",
            r"-[fmg][a-zA-Z0-9][\w+-]*|-g|-msse4\.[12]|-mno-sse4\.[12]|-mavx10\.[\d-]+",
            _one_of(r"-pthread -nostdinc -nostdinc\+\+ -nostdlibinc -nobuiltininc -undef -trigraphs -pg"),
            "-f"
            + _one_of(
                """
                (?:no-)?sanitize(?:-recover|-trap|-merge|-coverage|-address-use-after-return|-address-destructor)?
                sanitize-memory-track-origins sanitize-address-field-padding lto cf-protection visibility
                trivial-auto-var-init(?:-max-size|-stop-after)? zero-call-used-regs strict-flex-arrays
                template-depth constexpr-(?:depth|steps) bracket-depth operator-arrow-depth
                fp-(?:contract|model|exception-behavior|eval-method) denormal-fp-math(?:-f32)? excess-precision
                complex-arithmetic ms-compatibility-version msc-version gnuc-version clang-abi-compat c\\+\\+-abi
                tls-model new-alignment aligned-new pack-struct max-type-align align-(?:functions|loops)
                patchable-function-entry extend-variable-liveness openmp(?:-version)? veclib debug-default-version
                (?:exec|input)-charset lax-vector-conversions xray-instruction-threshold profile-update
                experimental-assignment-tracking inline-max-stacksize init-global-var-stop-after
                """
            )
            + f"=(?:{VALUE})",
            "-m"
            + _one_of(
                """
                arch cpu tune abi fpu fpmath float-abi cmodel prefer-vector-width branch-protection regparm
                stack-alignment stack-probe-size stack-protector-guard(?:-reg|-offset)? tls-dialect function-return
                harden-sls guard (?:macosx?|ios|iphoneos|ios-simulator|tvos|watchos)-version-min code-object-version
                """
            )
            + f"=(?:{VALUE})",
        )
    ),
    re.ASCII,
)
DROPPED_WITH_NEXT = re.compile(
    _one_of(
        """
        -o --output -x -l -L -MF -MT -MQ -MJ -Xlinker -Xassembler -z -u -T -rpath -framework --param
        -serialize-diagnostics --serialize-diagnostics -fdebug-compilation-dir -dumpdir
        """
    )
)
DROPPED = re.compile(
    _one_of(
        r"""
        -[cSEvw] -s -\#\#\# -emit-llvm -pipe -o.+ --output=.* -x[a-z+-]+ -[lL].+ -M[MDPG]* -M[FTQJ].+ -R.+ -W(?!p,).*
        --?pedantic(?:-errors)? --?static(?:-.*)? -shared(?:-.*)? -(?:no-?)?pie -rdynamic -nostdlib(?:\+\+)?
        -nodefaultlibs -nostartfiles --?(?:rtlib|unwindlib)=.* -fuse-ld=.* --ld-path=.* --param=.* -Qunused-arguments
        --driver-mode=g(?:\+\+|cc) -(?:no-)?canonical-prefixes --(?:start|end)-no-unused-arguments --no-default-config
        --?save-temps(?:=.*)? -fsyntax-only -f(?:no-)?(?:color-|caret-|crash-)?diagnostics(?:-.*)?
        -fansi-escape-codes -fmessage-length=.* -ferror-limit=.* -fmax-errors=.* -f[\w-]+-backtrace-limit=.*
        -f(?:file|debug|macro|coverage)-(?:prefix-map|compilation-dir)=.* -f(?:no-)?discard-value-names
        -f(?:no-)?integrated-(?:as|cc1) -ftime-(?:trace|report).* -fstack-usage -fsave-optimization-record.*
        -foptimization-record-.* -g(?:no-)?split-dwarf.* -gen-reproducer.* -g(?:no-)?record-.* -frecord-.* -gz(?:=.*)?
        -f(?:no-)?verbose-asm -masm=.* -flto-jobs=.* -frandom-seed=.* -fproc-stat-report.*
        -fcrash-diagnostics=.* -fembed-bitcode.* -fconcepts.* --coverage -ftest-coverage -fprofile-arcs
        """
    )
)
LOADS_CODE = re.compile(r"-(?:fplugin|fpass-plugin|load|plugin|add-plugin|B|ccc-|-hipspv-pass-plugin).*")
USES_FILES = re.compile(
    r"@.*|--?(?:config|sysroot|isysroot|gcc-|resource-dir|include-pch|imacros|ivfsoverlay|working-directory).*"
    r"|-f(?:implicit-|cxx-|prebuilt-|builtin-)?module.*|-gmodules|-f(?:auto-|memory-|cs-)?profile(?!-update).*"
    r"|-f[\w-]*(?:list|file|path|dir|index)(?:=.*)?|-module-.*|-mlink-.*|-gen-.*|-main-file-name"
)
#: What may follow -Xclang, beside the switches of the family -f.
FRONT_END = re.compile(
    r"-(?:disable-O0-optnone|disable-lifetime-markers|(?:no-)?opaque-pointers|(?:no-)?enable-noundef-analysis"
    r"|(?:new|no)-struct-path-tbaa|relaxed-aliasing|m(?:no-)?constructor-aliases|sloppy-temporary-lifetimes)"
)
FRONT_END_DROPPED = re.compile(r"-(?:disable-llvm-(?:passes|optzns|verifier)|emit-\w+|verify.*|ast-dump.*|fdump-.*)")
LLVM_OPTION = re.compile(r"--?([a-zA-Z][\w-]*)(?:=-?\w+(?:\.\d+)?)?", re.ASCII)
LLVM_PRINTING = re.compile(
    r"--?(?:(?:filter-)?print|debug(?:$|=|-only|-pass)|stats|time-passes|pass-remarks|crash-diagnostics|help|version"
    r"|x86-asm-syntax).*"
)
LLVM_FILE_WORD = re.compile(
    _one_of("load plugin files? filename dir directory folder path output dump dot view profile summary .*list log")
)


class Sifted(NamedTuple):
    flags: Flags
    dropped: tuple[str, ...]
    operands: tuple[str, ...]  # the words that are no flags: the compiler, and its input files
    refused: dict[str, str]  # each with the reason

    def accepted(self) -> Flags:
        """Raises IRError if any was refused."""
        for flag, reason in self.refused.items():
            raise IRError(refusal(flag, reason))
        return self.flags


def refusal(flag: str, reason: str) -> str:
    return f"the flag {flag[:200]} is refused: it {reason}"


def split(command: str) -> list[str]:
    """The words of a command, as a shell would cut it. Nothing is expanded."""
    if len(command) > MOST_CHARACTERS:
        raise IRError(f"the flags are longer than the limit of {MOST_CHARACTERS:,} characters")
    try:
        return shlex.split(re.sub(r"\\\r?\n", " ", command).replace("\xa0", " "))
    except ValueError as error:
        raise IRError(f"the flags cannot be read: {str(error).lower()}") from None


def sift(words: Sequence[str]) -> Sifted:
    kept: list[str] = []
    dropped, operands, refused = [], [], {}
    for flag in _one_by_one(words):
        typed = " ".join(flag)
        if typed == "-" or not typed.startswith(("-", "@")):
            operands.append(typed)
        elif _is_dropped(flag):
            dropped.append(typed)
        elif objection := _objection(flag):
            refused[typed] = objection
        else:
            kept += flag
    return Sifted(Flags(tuple(kept)), tuple(dropped), tuple(operands), refused)


def _one_by_one(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each flag with its value, in the one spelling that we store."""
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if word in JOINED:
            yield (JOINED[word] + next(rest, ""),)
        elif equals and name in JOINED and name.startswith("--"):
            yield (JOINED[name] + value,)
        elif equals and name in FORWARDING:
            yield name, value
        elif word.startswith(("-Wp,-D", "-Wp,-U")):
            yield from _one_by_one(word.split(",")[1:])
        elif word in (*FORWARDING, "-isysroot", "--sysroot", "-include-pch") or DROPPED_WITH_NEXT.fullmatch(word):
            yield word, next(rest, "")
        else:
            yield (word,)


def _is_dropped(flag: tuple[str, ...]) -> bool:
    if flag[0] == "-mllvm":
        return bool(LLVM_PRINTING.fullmatch(flag[1]))
    if flag[0] == "-Xclang":
        return bool(FRONT_END_DROPPED.fullmatch(flag[1]) or (re.match("-[fW]", flag[1]) and DROPPED.fullmatch(flag[1])))
    if re.fullmatch(EXCUSES, flag[0], re.ASCII):
        return False
    return bool(DROPPED_WITH_NEXT.fullmatch(flag[0]) or DROPPED.fullmatch(flag[0]))


def _objection(flag: tuple[str, ...]) -> str:
    word = flag[1] if flag[0] in FORWARDING else flag[0]
    if LOADS_CODE.fullmatch(word):
        return LOADS
    if flag[0] == "-mllvm":
        option = LLVM_OPTION.fullmatch(word)
        is_plain = option and not any(map(LLVM_FILE_WORD.fullmatch, re.split("[-_]", option[1].lower())))
        return "" if is_plain else "may name a file; only switches, numbers and single words are passed on to LLVM"
    if USES_FILES.fullmatch(word):
        return "names a file to read or write"
    if flag[0] == "-Xclang":
        is_listed = FRONT_END.fullmatch(word) or (word.startswith("-f") and KEPT.fullmatch(word))
    else:
        is_listed = KEPT.fullmatch(word)
    return "" if is_listed and word.isprintable() else "is not known to describe a compilation of C++"
