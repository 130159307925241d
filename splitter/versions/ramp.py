"""`llvm.coro.is_in_ramp`, for the versions in which only the result of coro.end tells the ramp from its clones."""

from splitter.analysis.shape import Shape, is_unwinding
from splitter.cfg.dominance_violations import dominance_violations
from splitter.cfg.dominators import Dominators
from splitter.cfg.edit import CFGEdit, replace_terminator
from splitter.cfg.graph import successor_graph
from splitter.ir.building import Builder
from splitter.ir.calls import Call
from splitter.ir.function import Function
from splitter.ir.instructions import Block, Instruction
from splitter.ir.intrinsics import ENDS
from splitter.ir.values import FALSE, Global, Value
from splitter.versions.await_suspend import Transfer, has_no_effect, transfers
from splitter.versions.bodies import definitions
from splitter.versions.coro_end import ANY_END, IN_RAMP
from splitter.versions.parsed import InexpressibleError, restructure
from splitter.versions.source import Source, regex
from splitter.versions.syntax import LOCAL

AWAY = "llvm.coro.is_in_ramp away from llvm.coro.end"
LOSES_TRANSFER = "a flag in its place would cost this coroutine its symmetric transfer"
RIGHT_AFTER_END = rf"@{ANY_END}\([^()]*\)(?: #\d+| \[[^\[\]]*\]|, !dbg !\d+)*\s*{LOCAL} = call i1 @{IN_RAMP}"


def track_with_a_flag(source: Source) -> None:
    """Answers each `llvm.coro.is_in_ramp` that cannot take its answer from a coro.end earlier in its block.

    Each function that coro-split makes has its own copy of an alloca that stays out of the frame:

        %flag = alloca i1, !coro.outside.frame !{}        in the entry block
        store true, %flag
        store false, %flag                                after each suspend, if it was resumed or destroyed
        %answer = load %flag

    Its address escapes into an operand bundle, so that no earlier pass makes it a value that lives across suspends.
    Volatile accesses would do that too, but they can be observed.
    """
    code = source.code
    doubtful = [
        each
        for each in definitions(code, f"@{IN_RAMP}")
        if code.count("@llvm.coro.is_in_ramp", each.body, each.end)
        > len(regex(RIGHT_AFTER_END).findall(code, each.body, each.end))
    ]
    description = "llvm.coro.is_in_ramp reads a flag on the stack"
    restructure(source, doubtful, lambda function: _add_flag(function, source.version), description)


def _add_flag(function: Function, version: int) -> list[Instruction]:
    questions = _away_from_coro_end(function)
    if not questions:
        return []
    suspends = Shape(function).suspends
    if any(suspend.intrinsic != "coro.suspend" for suspend in suspends):
        raise InexpressibleError(AWAY, questions[0], "a flag can stand in for it only in the switch ABI")

    builder = Builder(function)
    flag = builder.add("alloca i1", name="%in.ramp")
    flag.attachments = ", !coro.outside.frame !{}"
    builder.add('call void %_() [ "escapes"(ptr %_) ]', Global("@llvm.sideeffect"), flag)
    builder.add("store i1 true, ptr %_", flag)
    builder.insert(function.blocks[0], 0)
    seen_to = _keep_tail_calls(function, flag) if version < 19 else set()
    for suspend in (each for each in suspends if each not in seen_to):
        old = builder.add("load i1, ptr %_", flag, name="%was.in.ramp")
        suspended = builder.add("icmp eq i8 %_, -1", suspend, name="%suspended")
        builder.add("store i1 %_, ptr %_", builder.select(suspended, old, FALSE, "%is.in.ramp"), flag)
        builder.insert_after(suspend)
    for question in questions:
        answer = builder.add("load i1, ptr %_", flag)
        answer.ref, answer.line, answer.location = question.ref, question.line, question.location
        builder.substitute(question)  # uses are printed by name, so they need no change
    return questions


def _away_from_coro_end(function: Function) -> list[Instruction]:
    away = []
    ended = None
    for call in function.intrinsic_calls():
        if call.intrinsic in ENDS:
            ended = call.block
        elif call.intrinsic == "coro.is_in_ramp" and call.block is not ended:
            away.append(call)
    return away


def _keep_tail_calls(function: Function, flag: Instruction) -> set[Instruction]:
    """Up to 18, a resume becomes a tail call only if plain branches lead from it to the return. The flag's do not.

    So such a suspend goes straight to coro.end, which is all that a clone has left to do. The ramp goes round it,
    and can, because the coro.save has stored the index. Returns those suspends.

        br i1 %flag, label %ramp, label %clone
      ramp:
        call void @llvm.coro.resume(ptr %next) nomerge
        br label %suspended
      clone:
        call void @llvm.coro.resume(ptr %next)
        %how = call i8 @llvm.coro.suspend(token %save, i1 false)
        switch i8 %how, label %block.of.coro.end [i8 0, label %clears.the.flag …]
    """
    ends = {transfer: _end_of_a_clone(transfer) for transfer in transfers(function)}
    dominators = Dominators(successor_graph(function.blocks), function.blocks[:1])
    edit = CFGEdit(function)
    for resume, suspend, _ in ends:
        # A ramp that came to the suspend by another way would miss what it has left to do.
        if suspend.block in dominators and not dominators.dominates(resume.block, suspend.block):
            raise InexpressibleError(AWAY, resume, LOSES_TRANSFER)
    for transfer, end in ends.items():
        resume, _, switch = transfer
        builder = Builder.near(function, resume)
        copy = Call(builder.intrinsic(resume.type, "coro.resume", *resume.arguments))
        copy.attributes.append("nomerge")
        copy.write(function.module)
        builder.jump(transfer.suspended)
        ramp = edit.stands_for(builder.new_block("%ramp"), switch.block)
        for number, target in enumerate(switch.successors):
            if number != transfer.way_out:
                builder.add("store i1 false, ptr %_", flag)
                builder.jump(target)
                switch.set_successor(number, edit.stands_for(builder.new_block("%resumed"), switch.block))
        switch.set_successor(transfer.way_out, end)

        in_ramp = builder.add("load i1, ptr %_", flag, name="%transfers.in.ramp")
        builder.insert_before(resume)
        edit.cut_after({in_ramp: "%clone"})
        builder.branch(in_ramp, ramp, resume.block)
        replace_terminator(in_ramp.block, builder)
    edit.finish(keeps_unreachable=True)
    if ends and dominance_violations(function):
        raise InexpressibleError(AWAY, next(iter(ends)).resume, LOSES_TRANSFER)
    return {transfer.suspend for transfer in ends}


def _end_of_a_clone(transfer: Transfer) -> Block:
    """The block of the coro.end that a clone reaches once it has suspended, if it does nothing on the way."""
    origin, block = transfer.switch.block, transfer.suspended
    known: dict[Value, Value] = {}
    edges = set()
    while (origin, block) not in edges:
        edges.add((origin, block))
        known |= {phi: value for phi in block.phis for value, source in phi.incoming if source is origin}
        known |= {each: FALSE for each in block.instructions if each.intrinsic == "coro.is_in_ramp"}
        first = next(each for each in block.instructions if each not in known and not has_no_effect(each))
        if first.intrinsic == "coro.end" and not is_unwinding(first):
            return block
        if first.opcode != "br":
            break
        condition = known.get(first.condition, first.condition).ref if first.is_conditional else "true"
        if condition not in ("true", "false"):
            break
        origin, block = block, first.successors[condition == "false"]
    raise InexpressibleError(AWAY, transfer.resume, LOSES_TRANSFER)
