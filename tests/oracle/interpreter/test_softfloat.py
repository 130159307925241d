import math
from random import Random

import pytest

from triage.oracle.interpreter import floats, softfloat
from triage.oracle.interpreter.data import UNDEF

ON_DOUBLES = {
    "fadd": lambda left, right: left + right,
    "fsub": lambda left, right: left - right,
    "fmul": lambda left, right: left * right,
    "fdiv": lambda left, right: left / right,
    "frem": math.fmod,
    "sqrt": lambda left, right: math.sqrt(left),
}


@pytest.mark.parametrize("name", ON_DOUBLES)
def test_arithmetic_on_integers_rounds_as_the_processor_does(name):
    random, form = Random(1), floats.FORMATS["double"]
    for _ in range(2000):
        fields = [random.choice((0, 1, 500, 1023, 1024, 1076, 2046)) for _ in range(2)]
        operands = [field << 52 | random.getrandbits(52) & random.getrandbits(52) | 1 for field in fields]
        exact = softfloat.OPERATIONS[name](*map(form.unpack, operands[: 1 if name == "sqrt" else 2]))
        expected = ON_DOUBLES[name](*[floats.decode(bits, "double") for bits in operands])
        assert floats.decode(form.pack(*exact), "double") == expected, operands


@pytest.mark.parametrize(
    ("type_name", "third"),
    [("x86_fp80", 0x3FFDAAAAAAAAAAAAAAAB), ("fp128", 0x3FFD5555555555555555555555555555), ("bfloat", 0x3EAB)],
)
def test_a_third_in_each_format(type_name, third):
    assert floats.exactly("fdiv", type_name)(floats.encode(1, type_name), floats.encode(3, type_name)) == third


@pytest.mark.parametrize("type_name", ["half", "float", "double"])
@pytest.mark.parametrize("name", floats.BASIC)
def test_a_whole_vector_gives_what_its_lanes_give_or_leaves_it_to_them(name, type_name):
    random, form = Random(1), floats.FORMATS[type_name]
    together, alone = floats.on_all_lanes(name, type_name, 2), floats.exactly(name, type_name)
    special = [0, 1, form.sign, form.infinity - 1, form.infinity, form.nan]
    answered = 0
    for _ in range(500):
        lanes = [random.choice([*special, *[random.randrange(2 * form.sign)] * 12]) for _ in range(4)]
        if result := together(lanes[:2], lanes[2:]):
            answered += 1
            assert result == tuple(map(alone, lanes[:2], lanes[2:]))
            assert not any(floats.is_nan(lane, type_name) for lane in result)
    assert answered > 200
    assert together((1, UNDEF), (1, 1)) is None
