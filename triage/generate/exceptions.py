"""Statements that throw and catch, and the pads that they need under each exception model."""

from triage.generate.body import Body, Cleanup, Statement
from triage.generate.features import Feature
from triage.generate.values import Value


class LandingPads:
    """The Itanium model. Cleanups are ordinary blocks, which hand the exception on through a phi."""

    personality = "@__gxx_personality_v0"
    thrower = "@may_throw"
    swallow = """\
  %exception = landingpad { ptr, i32 } catch ptr null
  %object = extractvalue { ptr, i32 } %exception, 0
  %thrown = call ptr @__cxa_begin_catch(ptr %object)
  call void @__cxa_end_catch()
  br label %caught"""

    def clean_up(self, body: Body, cleanup: Cleanup) -> None:
        if exception := self._receive(body, cleanup):
            if cleanup.action:
                cleanup.action()
            self._pass_on(body, exception)

    def catch(self, body: Body, region: Cleanup) -> None:
        header = body.define("object", f"extractvalue {{ ptr, i32 }} {self._receive(body, region)}, 0")
        thrown = body.define("thrown", f"call ptr @__cxa_begin_catch(ptr {header})")
        body.add(Value(body.define("caught", f"load i32, ptr {thrown}, align 4")))
        body.emit("call void @__cxa_end_catch()")

    def end_coroutine(self, body: Body, region: Cleanup) -> None:
        if exception := self._receive(body, region):
            body.emit("call void @llvm.coro.end(ptr null, i1 true, token none)")
            in_ramp, in_clone = body.label("in.ramp"), body.label("in.clone")
            body.branch(body.define("ramp", "call i1 @llvm.coro.is_in_ramp()"), in_ramp, in_clone)
            body.place(in_clone)
            body.emit(f"resume {{ ptr, i32 }} {exception}")
            body.place(in_ramp)
            self._pass_on(body, exception)

    def _receive(self, body: Body, cleanup: Cleanup) -> str | None:
        """Goes to where an exception arrives at this cleanup, if any does, and gives the exception."""
        if cleanup.pad.reached:
            body.place(cleanup.pad)
            is_caught = any(each.catches for each in (*body.cleanups, cleanup))
            exception = body.define(
                "exception", f"landingpad {{ ptr, i32 }} {'catch ptr null' if is_caught else 'cleanup'}"
            )
            body.observe(cleanup.pad.merged)
            if not cleanup.unwinding.reached:
                return exception
            body.jump(cleanup.unwinding, exception)
        if not cleanup.unwinding.reached:
            return None
        body.place(cleanup.unwinding)
        return cleanup.unwinding.block.phis[0].name

    def _pass_on(self, body: Body, exception: str) -> None:
        if body.cleanups:
            body.jump(body.cleanups[-1].unwinding, exception)
        else:
            body.emit(f"resume {{ ptr, i32 }} {exception}")


class Funclets:
    """The Windows model. Each cleanup is a funclet, and nothing suspends inside one."""

    personality = "@__CxxFrameHandler3"
    thrower = "@may_raise"
    swallow = """\
  %switch = catchswitch within none [label %handler] unwind to caller

handler:
  %catch = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %catch to label %caught"""

    def clean_up(self, body: Body, cleanup: Cleanup) -> None:
        if self._enter(body, cleanup):
            if cleanup.action:
                cleanup.action()
            self._leave(body)

    def catch(self, body: Body, region: Cleanup) -> None:
        body.place(region.pad)
        handler = body.label("handler")
        onward = body.edge(body.cleanups[-1].pad) if body.may_throw() else "to caller"
        switch = body.define("switch", f"catchswitch within none [{body.edge(handler)}] unwind {onward}")
        body.place(handler)

        slot = body.function.alloca("thrown", "i32, align 4") if body.dice.chance(0.5) else None
        clause = f'ptr @"??_R0H@8", i32 0, ptr {slot}' if slot else "ptr null, i32 64, ptr null"
        pad = body.function.funclet = body.define("catch", f"catchpad within {switch} [{clause}]")
        if slot:
            if body.wants(Feature.ESCAPES):
                body.emit(f"call void @bump(ptr {slot})")
            body.add(Value(body.define("caught", f"load i32, ptr {slot}, align 4")))
        if body.may_throw() and body.dice.chance(0.3):
            call_thrower(body)
        body.show(body.number())
        body.function.funclet = None

        handled = body.label("handled")
        body.emit(f"catchret from {pad} to {body.edge(handled)}")
        body.place(handled)
        body.observe(region.pad.merged)

    def end_coroutine(self, body: Body, region: Cleanup) -> None:
        if self._enter(body, region):
            if body.dice.chance(0.3):
                # With this argument it returns, but the edge has to agree with the funclet's other exits.
                body.invoke(f"i32 {self.thrower}(i32 1)", body.cleanups[-1].pad)
            body.emit("call void @llvm.coro.end(ptr null, i1 true, token none)")
            self._leave(body)

    def _enter(self, body: Body, cleanup: Cleanup) -> bool:
        if cleanup.pad.reached:
            body.place(cleanup.pad)
            body.function.funclet = body.define("funclet", "cleanuppad within none []")
            body.observe(cleanup.pad.merged)
        return cleanup.pad.reached

    def _leave(self, body: Body) -> None:
        onward = body.edge(body.cleanups[-1].pad) if body.cleanups else "to caller"
        body.emit(f"cleanupret from {body.function.funclet} unwind {onward}")
        body.function.funclet = None


def call_thrower(body: Body) -> None:
    call = f"i32 {body.plan.exceptions.thrower}(i32 {body.number()})"
    body.add(Value(body.invoke(call, body.cleanups[-1].pad)))


def try_and_catch(body: Body) -> None:
    merge = body.join("tried")
    region = body.push_cleanup(None)
    region.catches = True
    with body.scope():
        body.fill(body.dice.between(0, 3))
        call_thrower(body)
        body.fill(body.dice.between(0, 1))
    body.jump(merge)
    body.cleanups.pop()

    with body.scope():
        body.plan.exceptions.catch(body, region)
        body.fill(body.dice.between(0, 2))
    body.jump(merge)
    body.place(merge)


STATEMENTS = (
    Statement(try_and_catch, 3, Feature.INVOKES, lambda body: body.handle, nests=True),
    Statement(call_thrower, 4, Feature.INVOKES, Body.may_throw),
)
