import pytest

from splitter.ir.errors import IRError
from triage.clang import allowed


def sifted(command):
    return allowed.sift(allowed.split(command))


@pytest.mark.parametrize(
    "command",
    [
        "-std=gnu++2b -Og -g3 -gdwarf-4 '-DF(x)=x + 1' -UNDEBUG -Iinclude -pthread -stdlib=libc++",
        "-fno-exceptions -fsanitize=address,undefined -fno-sanitize-recover=all -flto=thin -fPIC -fvisibility=hidden",
        "--target=riscv64-linux-gnu -march=armv8.2-a+sve -msse4.2 -m32 -ftrivial-auto-var-init=pattern",
        "-mllvm -inline-threshold=0 -mllvm -regalloc=basic -Xclang -disable-O0-optnone -Xclang -fno-pch-timestamp",
    ],
)
def test_what_describes_a_compilation_is_kept(command):
    assert str(sifted(command).accepted()) == command


def test_each_flag_has_one_spelling():
    flags = sifted("-D X=1 -I inc --std=c++20 -target wasm32 -mllvm=-a -Wp,-DY,-UZ --include a.h").accepted()
    assert str(flags) == "-DX=1 -Iinc -std=c++20 --target=wasm32 -mllvm -a -DY -UZ -includea.h"


def test_what_only_concerns_output_is_dropped():
    found = sifted(
        "clang++ -c a.cpp -o a.o -Wall -Werror -lm -MD -MF a.d -x c++ -mllvm -print-after-all -ftime-trace"
        " -fembed-bitcode"
    )
    assert (found.accepted().words, found.operands) == ((), ("clang++", "a.cpp"))


@pytest.mark.parametrize(
    ("flag", "reason"),
    [
        *((flag, "loads code") for flag in ["-fplugin=a.so", "-fpass-plugin=a.so", "-Xclang -load", "-mllvm -load=a"]),
        *((flag, "names a file") for flag in ["@flags", "--config=a", "-fprofile-use=a", "-fmodules", "--sysroot=/"]),
        *((flag, "names a file") for flag in ["-fsanitize-ignorelist=a", "-include-pch a", "-Xclang -ivfsoverlay"]),
        *((flag, "may name a file") for flag in ["-mllvm -info-output-file=a", "-mllvm -x=/a", "-mllvm @a"]),
        *((flag, "is not known") for flag in ["-D@a", "-I@a", "-Xpreprocessor", "-fnew-thing=a", "-Wp,-MD,a"]),
    ],
)
def test_the_rest_is_refused_by_name(flag, reason):
    with pytest.raises(IRError, match=f"the flag {flag} is refused: it {reason}"):
        sifted(f"-O2 {flag}").accepted()


@pytest.mark.parametrize(
    ("command", "pipeline"),
    [
        ("", "default<O0>"),
        ("-O3 -Og", "default<O1>"),
        ("-Ofast -flto -fno-lto -mllvm -O0", "default<O3>"),
        ("-Os -flto=thin", "thinlto-pre-link<Os>,thinlto<Os>"),
        ("-O4 -flto", "lto-pre-link<O3>,lto<O3>"),
    ],
)
def test_the_last_level_counts(command, pipeline):
    assert sifted(command).accepted().pipeline == pipeline
