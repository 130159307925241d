from splitter.ir.module import Module
from tests.llvm import assert_valid
from triage.reduce.body import Body

TEXT = """
define i32 @f() personality ptr @get {
entry:
  %got = invoke i32 @get() to label %returned unwind label %pad
pad:
  %thrown = landingpad i8 cleanup
  ret i32 0
returned:
  ret i32 %got
}
declare i32 @get()
"""


def test_an_invokes_result_gets_a_stand_in_where_it_may_have_unwound():
    module = Module(TEXT)
    body = Body(module.definitions[0], is_free=True)
    _, pad, returned = body.function.blocks
    body.jump(pad, returned)
    body.repair()
    assert "ret i32 %arg0" in module.text()
    assert_valid(module.text())
