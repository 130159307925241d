"""Commands of `clang -cc1` and of clang-cl, as flags of clang++.

The flags of -cc1 change with every version, so only the driver's can be given to all of them.
"""

import re
from collections.abc import Iterator, Sequence

WINDOWS = "x86_64-pc-windows-msvc"

#: The flags of -cc1 that the driver spells alike.
ALIKE = re.compile(
    r"-O.*|-std=.*|-[DU].+|-pthread|-gcodeview|-flto(?:=.*)?|-f(?:no-)?sanitize(?:-recover|-trap)?=.*|-fvisibility=.*"
    r"|-f(?:no-)?(?:rtti|sized-deallocation|aligned-allocation|coro-aligned-allocation|coroutines(?:-ts)?|builtin"
    r"|async-exceptions|ms-extensions|ms-compatibility|declspec|delayed-template-parsing|char8_t|signed-char|wrapv"
    r"|fast-math|freestanding|threadsafe-statics|elide-constructors|inline(?:-functions)?|unroll-loops|blocks"
    r"|strict-vtable-pointers|strict-enums|delete-null-pointer-checks|assume-nothrow-exception-dtor|split-stack"
    r"|stack-clash-protection|sanitize-address-use-after-scope|visibility-inlines-hidden|experimental-library)"
    r"|-f(?:ms-compatibility-version|trivial-auto-var-init|cf-protection|clang-abi-compat|new-alignment)=.*"
    r"|-f(?:template-depth|constexpr-depth|constexpr-steps|extend-variable-liveness)=.*"
)
RESPELT = {
    "-debug-info-kind=line-tables-only": "-gline-tables-only",
    "-debug-info-kind=limited": "-g",
    "-debug-info-kind=constructor": "-g",
    "-debug-info-kind=standalone": "-g -fstandalone-debug",
    "-relaxed-aliasing": "-fno-strict-aliasing",
    "-fwasm-exceptions": "-fwasm-exceptions",
    "-exception-model=wasm": "-fwasm-exceptions",
    "-disable-O0-optnone": "-Xclang -disable-O0-optnone",
    "-disable-lifetime-markers": "-Xclang -disable-lifetime-markers",
    "-stack-protector 1": "-fstack-protector",
    "-stack-protector 2": "-fstack-protector-strong",
    "-stack-protector 3": "-fstack-protector-all",
}
WITH_NEXT = ("-triple", "-target-cpu", "-target-feature", "-stack-protector", "-mllvm", "-D", "-U", "-load")
X86 = re.compile(r"x86_64|i\d86|amd64")
#: Each is what the driver chooses by itself, and not every version takes it by name.
DEFAULT_PROCESSORS = ("generic", "x86-64", "pentium4")

CL_RESPELT = {
    "Od": "-O0",
    "O1": "-Os",
    "O2": "-O2",
    "Ox": "-O2",
    "Z7": "-g",
    "Zi": "-g",
    "GR-": "-fno-rtti",
    "EHsc": "-fexceptions",
    "EHs": "-fexceptions",
    "EHa": "-fexceptions -fcxx-exceptions -fasync-exceptions",
    "std:c++20": "-std=c++20",
    "std:c++latest": "-std=c++2b",
    "std:c++23preview": "-std=c++2b",
}


def of_cc1(words: Sequence[str]) -> list[str]:
    """What has no counterpart is left out: it is nearly all what the driver adds by itself."""
    flags = list(_pairs(words))
    values = dict(flag for flag in flags if len(flag) == 2)
    is_x86 = bool(X86.match(values.get("-triple", "")))
    found = [f"--target={values['-triple']}"] if "-triple" in values else []
    for name, *value in flags:
        if respelt := RESPELT.get(" ".join([name, *value])):
            found += respelt.split()
        elif name == "-target-cpu" and value[0] not in DEFAULT_PROCESSORS and not value[0].startswith("generic"):
            found.append(f"-m{'arch' if is_x86 else 'cpu'}={value[0]}")
        elif name == "-target-feature" and is_x86 and value[0].startswith("+") and "-march" not in "".join(found):
            found.append(f"-m{value[0][1:]}")
        elif name == "-mllvm" and "treat-scalable" in value[0]:
            continue
        elif name in ("-mllvm", "-D", "-U", "-load") or ALIKE.fullmatch(name) or "plugin" in name.partition("=")[0]:
            found += [name, *value]
    if "-fcxx-exceptions" not in words:
        found.append("-fno-exceptions")
    if "-pic-level" in words and "-pic-is-pie" not in words and "linux" in values.get("-triple", ""):
        found.append("-fPIC")
    return [flag for flag in found if not flag.startswith("-D__GCC_HAVE")]


def _pairs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    rest = iter(words)
    for word in rest:
        if word.startswith("-triple="):
            yield "-triple", word.partition("=")[2]
        else:
            yield (word, next(rest, "")) if word in WITH_NEXT else (word,)


def of_cl(words: Sequence[str]) -> list[str]:
    found = [f"--target={WINDOWS}"]
    if not any(word[1:].startswith("EH") for word in words):
        found.append("-fno-exceptions")
    for word in words:
        name = word[1:] if word.startswith(("/", "-")) else ""
        if name in CL_RESPELT:
            found += CL_RESPELT[name].split()
        elif re.fullmatch(r"[DU]\w.*", name):
            found.append(f"-{name}")
        elif name.startswith("clang:"):
            found.append(name.removeprefix("clang:"))
        elif word.startswith(("-f", "--target=", "-m32", "-march=")):
            found.append(word)
    return found
