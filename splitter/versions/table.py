"""What differs between the versions: one row for each construct, applied from the top down.

To add a release, raise NEWEST_SPELLING in `splitter.releases`, and add a row for each thing that it reads newly or no
longer. Until then it gets the spelling of the newest that has rows. For the versions before 24:

    promise(24, "some_attribute")                       is dropped
    field(24, "someField")                              that field of debug info is dropped
    new_intrinsics(24, "coro.something")                is refused; add it to `splitter.ir.intrinsics` too
    refuse(before(24), "some_keyword")                  is refused
    rewrite(before(24), "hint", r"pattern", function)   anything else: the function rewrites each match

A rewrite sees the text without its comments and strings, and runs only if its hint is in the file. One that must know
control flow calls `parsed.restructure`. Add each construct to a sample in `tests/splitter/versions`, which the tests
give to every LLVM.
"""

import re
from functools import cache

from splitter.ir.intrinsics import INTRINSICS
from splitter.releases import OLDEST, SPELLINGS
from splitter.versions import (
    assembly,
    await_suspend,
    constants,
    coro_end,
    debug_nodes,
    debug_records,
    denormals,
    handles,
    intrinsics,
    lifetimes,
    memory,
    numbering,
    outside_frame,
    pointers,
    ramp,
)
from splitter.versions.rows import (
    Row,
    arithmetic,
    attribute,
    before,
    dropping_a_promise,
    field,
    flags,
    from_any_tool,
    from_front_ends,
    given,
    if_foreign,
    in_text,
    new_intrinsics,
    promise,
    refuse,
    rename,
    replace,
    rewrite,
    since,
    unknown,
)
from splitter.versions.source import Source
from splitter.versions.syntax import word

ALL = since(OLDEST)
FAST_MATH = "fast|nnan|ninf|nsz|arcp|contract|afn|reassoc"
ASYNCHRONOUS_EXCEPTIONS = "asynchronous exception handling (/EHa)"
KNOWN_CORO = "|".join(
    re.escape(name.removeprefix("coro.")) + (r"\b" if row.is_overloaded else r"(?![\w.])")
    for name, row in INTRINSICS.items()
    if name.startswith("coro.")
)

SPELLING = (
    Row(before(20), in_text("/*"), Source.respell_block_comments),
    Row(ALL, in_text('@"llvm.'), intrinsics.unquote),
    rewrite(since(17), "*", r"\*", pointers.make_opaque),
    rewrite(before(17), "*", r"\*", pointers.make_opaque_if_mixed),
    from_any_tool(Row(before(23), constants.may_have_new_floats, constants.respell_floats)),
    Row(since(16), constants.may_have_removed_expressions, constants.make_instructions),
    from_any_tool(rewrite(before(23), "module asm", r"module\s+asm", assembly.as_separate_lines)),
    rewrite(before(18), "splat", word("splat"), constants.expand_splats),
)

COROUTINES = (
    attribute(ALL, '"coroutine.presplit"="0"', "presplitcoroutine"),
    attribute(ALL, '"coroutine.presplit"="1"', "presplitcoroutine"),
    from_any_tool(rewrite(before(23), "@llvm.coro.dead", r"@llvm\.coro\.dead", intrinsics.drop_calls, "coro.dead")),
    rewrite(since(23), "@llvm.coro.id", r"@llvm\.coro\.id", handles.name_promises_directly),
    rewrite(since(23), "@llvm.coro.subfn", r"@llvm\.coro\.subfn", handles.call_clones_as_they_will_be),
    Row(since(19), await_suspend.may_have_old_transfers, await_suspend.mark_transfers),
    rewrite(before(19), "@llvm.coro.await.", r"@llvm\.coro\.await\.suspend\.", await_suspend.call_wrappers),
    rewrite(before(22), "@llvm.coro.is_in_ramp", r"@llvm\.coro\.is_in_ramp", ramp.track_with_a_flag),
    rewrite(before(18), "!coro.outside.frame", r"!coro\.outside\.frame", outside_frame.keep_on_the_stack),
    unknown(SPELLINGS, "llvm.coro.", f"(?!{KNOWN_CORO})", "no supported LLVM has this intrinsic"),
    *(new_intrinsics(INTRINSICS[name].since, name) for name in ("coro.end.results", "coro.begin.custom.abi")),
    rewrite(since(22), "@llvm.coro.end", r"@llvm\.coro\.end(?<!void @llvm\.coro\.end)", coro_end.return_void),
    rewrite(before(22), "@llvm.coro.", r"@llvm\.coro\.(?:end(?<!i1 @llvm\.coro\.end)|is_in)", coro_end.return_flag),
    rewrite(since(18), "@llvm.coro.end", r"@llvm\.coro\.end\b(?!\.|\([^();]{0,99}, token)", coro_end.add_token),
    rewrite(before(18), "@llvm.coro.end", r"@llvm\.coro\.end", coro_end.drop_token),
    promise(18, "coro_only_destroy_when_complete"),
    promise(20, "coro_elide_safe"),
    rewrite(since(22), "@llvm.lifetime.", r"@llvm\.lifetime\.[\w.]++(?!\(ptr)", lifetimes.drop_sizes),
    rewrite(before(22), "@llvm.lifetime.", r"@llvm\.lifetime\.[\w.]++(?!\(i64)", lifetimes.add_sizes),
)

ATTRIBUTES = (
    from_any_tool(
        replace(before(23), "target_mem:", r"target_mem:(\s*\w+)", "target_mem0:{1}, target_mem1:{1}", "no target_mem")
    ),
    rewrite(before(22), "target_mem", r"target_mem\d:", memory.merge, r"target_mem\d", "inaccessiblemem"),
    rewrite(before(21), "errnomem:", "errnomem:", memory.merge, "errnomem", ""),
    rewrite(before(16), "memory", word("memory"), memory.spell_as_keywords),
    promise(16, "skipprofile"),
    promise(17, "nofpclass"),
    promise(18, "dead_on_unwind"),
    promise(18, "writable"),
    promise(18, "optdebug"),
    replace(before(18), "code_model", r',\s*code_model\s*"\d+"', "", "code_model is dropped"),
    promise(19, "range"),
    promise(19, "initializes"),
    promise(19, "sanitize_numerical_stability"),
    refuse(before(19), "hybrid_patchable"),
    attribute(before(19), '"frame-pointer"="reserved"', '"frame-pointer"="all"'),
    replace(
        before(20), "captures", rf"{word('captures')}\s*\(\s*none\s*\)", "nocapture", "captures(none) becomes nocapture"
    ),
    promise(20, "captures"),
    promise(20, "noext"),
    promise(20, "nodivergencesource"),
    promise(20, "sanitize_realtime"),
    promise(20, "sanitize_realtime_blocking"),
    promise(20, "sanitize_type"),
    promise(21, "dead_on_return"),
    # Without its size it would promise more.
    dropping_a_promise(
        from_any_tool(
            replace(
                before(23), "dead_on_return", r"dead_on_return\s*\(\s*\d+\s*\) ?", "", "dead_on_return(N) is dropped"
            )
        ),
    ),
    *from_front_ends(*(promise(23, name) for name in ("flatten", "noipa", "nooutline", "prefalign"))),
    rewrite(before(23), "denormal_fpenv", "denormal_fpenv", denormals.as_strings),
    Row(since(23), in_text('"denormal-fp-math'), denormals.as_keyword),
    promise(22, "nocreateundeforpoison"),
    promise(22, "sanitize_alloc_token"),
    attribute(before(22), '"frame-pointer"="non-leaf-no-reserve"', '"frame-pointer"="non-leaf"'),
    replace(
        before(22),
        "attributes",
        rf"{word('attributes')}\s*#\d+\s*=\s*{{\s*}}",
        "",
        "empty attribute groups are dropped",
    ),
    refuse(before(16), "aarch64_sme_preserve", r"aarch64_sme_preservemost_from_x[02]\b"),
    refuse(before(17), "amdgpu_cs_chain", r"amdgpu_cs_chain(?:_preserve)?\s"),
    refuse(before(18), "graalcc"),
    refuse(before(18), "m68k_rtdcc"),
    refuse(before(19), "aarch64_sme_preservemost_from_x1"),
    refuse(before(19), "preserve_nonecc"),
    refuse(before(19), "riscv_vector_cc"),
    refuse(before(21), "riscv_vls_cc"),
    refuse(before(22), "amdgpu_gfx_whole_wave"),
    refuse(since(18), "webkit_jscc"),
)

INSTRUCTIONS = (
    refuse(before(16), "target", rf"{word('target')}\s*\(", "target extension types"),
    refuse(before(16), "uinc_wrap"),
    refuse(before(16), "udec_wrap"),
    from_any_tool(flags(23, "sitofp", FAST_MATH)),
    from_any_tool(flags(23, "uitofp", FAST_MATH, kept="nneg")),
    flags(18, "or", "disjoint"),
    flags(18, "zext", "nneg"),
    flags(19, "uitofp", "nneg"),
    flags(19, "trunc", "nuw|nsw"),
    flags(19, "getelementptr", "nuw|nusw", kept="inbounds"),
    replace(before(19), "inrange", rf"{word('inrange')}\s*\([^()]*\) ?", "", "inrange(…) is dropped"),
    replace(since(19), "inrange", rf"{word('inrange')}(?!\s*\() ?", "", "inrange on an index is dropped"),
    refuse(before(19), "ptrauth"),
    flags(20, "icmp", "samesign"),
    flags(20, "fpext", FAST_MATH),
    flags(20, "fptrunc", FAST_MATH),
    refuse(before(20), "usub_cond"),
    refuse(before(20), "usub_sat"),
    refuse(before(21), "fmaximum"),
    refuse(before(21), "fminimum"),
    rename(before(22), "ptrtoaddr", "ptrtoint"),
    *from_front_ends(
        *(refuse(before(23), keyword) for keyword in ("fmaximumnum", "fminimumnum", "elementwise")),
        *(refuse(before(23), f"b{bits}", construct=f"the byte type b{bits}") for bits in (8, 16, 32, 64, 128)),
    ),
)

DEBUG_INFO = (
    replace(before(22), "#dbg_declare_value", "#dbg_declare_value", "#dbg_value", "#dbg_declare_value becomes a value"),
    rewrite(before(19), "#dbg_", "#dbg_", debug_records.make_intrinsics),
    rewrite(before(16), "!DIAssignID", "!DIAssignID", debug_records.forget_assignments),
    rewrite(before(17), "!DIImportedEntity", "!DIImportedEntity", debug_nodes.release_imports),
    rewrite(since(23), "!DICompileUnit", "!DICompileUnit", debug_nodes.unlist_locals),
    rewrite(since(23), "!DISubprogram", "!DISubprogram", debug_nodes.give_subprograms_types),
    replace(before(17), "nameTableKind:", r"nameTableKind:\s*Apple", "nameTableKind: Default", "no Apple name table"),
    replace(
        before(18),
        "DW_TAG_variable",
        r"(!DIDerivedType\s*\(\s*tag:\s*)DW_TAG_variable",
        "{1}DW_TAG_member",
        "static members are tagged DW_TAG_member",
    ),
    rename(before(19), "DW_TAG_template_alias", "DW_TAG_typedef"),
    refuse(before(19), "DW_TAG_LLVM_ptrauth_type"),
    refuse(before(19), "DW_OP_LLVM_extract_bits", r"DW_OP_LLVM_extract_bits_[sz]ext\s*,"),
    field(20, "num_extra_inhabitants"),
    field(20, "specification"),
    field(21, "enumKind"),
    field(21, "bitStride"),
    field(21, "atomGroup"),
    field(21, "atomRank"),
    field(21, "keyInstructions"),
    field(21, "coroSuspendIdx"),
    field(21, "column", "!DILabel"),
    field(21, "isArtificial", "!DILabel"),
    refuse(before(21), "!DIFixedPointType", "!DIFixedPointType"),
    refuse(before(21), "!DISubrangeType", "!DISubrangeType"),
    field(22, "dataSize"),
    field(22, "sourceLanguageVersion"),
    rewrite(before(22), "sourceLanguageName:", "sourceLanguageName:", debug_nodes.name_language),
    *from_front_ends(
        Row(before(23), in_text("retainedNodes:"), debug_nodes.release_types),
        *(field(23, name, "!DIBasicType") for name in ("scope", "file", "line")),
        field(23, "dialect"),
    ),
    rename(before(22), "DIFlagNameIsSimplified", "DIFlagZero"),
    rename(before(21), "DW_CC_LLVM_DeviceKernel", "DW_CC_LLVM_OpenCLKernel"),
    # coro-split describes the frame only in a language that it knows to be C++, so these do not become numbers.
    rename(before(16), "DW_LANG_C_plus_plus_17", "DW_LANG_C_plus_plus_14"),
    rename(before(16), "DW_LANG_C_plus_plus_20", "DW_LANG_C_plus_plus_14"),
    rename(before(16), "DW_LANG_C17", "DW_LANG_C11"),
    rename(before(16), "DW_LANG_Kotlin", "38"),
    rename(before(16), "DW_LANG_Zig", "39"),
    rename(before(16), "DW_LANG_Crystal", "40"),
    rename(before(17), "DW_LANG_Mojo", "51"),
    rename(before(19), "DW_LANG_HIP", "48"),
    rename(before(19), "DW_CC_LLVM_SwiftTail", "207"),
)

OTHER_INTRINSICS = (
    rewrite(before(16), "@llvm.threadlocal.", r"@llvm\.threadlocal\.address", intrinsics.define_threadlocal_address),
    rewrite(before(19), "cmp.", r"@llvm\.[su]cmp\.", intrinsics.expand_comparisons),
    rewrite(before(20), "@llvm.fake.use", r"@llvm\.fake\.use", intrinsics.drop_calls, "fake.use"),
    replace(before(16), "@llvm.get.rounding", r"@llvm\.get\.rounding\b", "@llvm.flt.rounds", "llvm.flt.rounds is used"),
    replace(
        before(18), "@llvm.stack", r"(@llvm\.stack(?:save|restore))\.p0\b", "{1}", "llvm.stacksave is not overloaded"
    ),
    replace(before(19), "@llvm.va_", r"(@llvm\.va_(?:start|end|copy))\.p0\b", "{1}", "llvm.va_start is not overloaded"),
    replace(
        before(21), "@llvm.thread.", r"(@llvm\.thread\.pointer)\.p0\b", "{1}", "llvm.thread.pointer is not overloaded"
    ),
    arithmetic(17, "frexp ldexp"),
    arithmetic(18, "exp10"),
    arithmetic(19, "tan asin acos atan sinh cosh tanh"),
    arithmetic(20, "atan2 sincos maximumnum minimumnum"),
    arithmetic(21, "modf sincospi"),
    new_intrinsics(17, "get.fpenv set.fpenv reset.fpenv callbr.landingpad type.checked.load.relative"),
    new_intrinsics(17, "instrprof.timestamp experimental.convergence vector.reduce.fmaximum vector.reduce.fminimum"),
    new_intrinsics(18, "get.fpmode set.fpmode reset.fpmode preserve.static.offset instrprof.mcdc"),
    new_intrinsics(19, "scmp ucmp readsteadycounter instrprof.callsite"),
    new_intrinsics(19, "allow.runtime.check allow.ubsan.check vector.reverse vector.splice vector.interleave2"),
    new_intrinsics(19, "vector.deinterleave2 experimental.vector.compress experimental.vector.histogram"),
    new_intrinsics(20, "stepvector experimental.memset.pattern"),
    new_intrinsics(22, "alloc.token.id allow.sanitize clmul loop.dependence protected.field.ptr"),
    new_intrinsics(22, "reloc.none stackaddress vector.partial.reduce vector.splice.left vector.splice.right"),
    arithmetic(23, "pdep pext"),
    new_intrinsics(23, "cond.loop looptrap convert.from.arbitrary.fp convert.to.arbitrary.fp structured"),
    new_intrinsics(23, "masked.sdiv masked.srem masked.udiv masked.urem write_volatile_register"),
)

# These come late, since the rows above add calls and remove values.
BOOKKEEPING = (
    rewrite(before(18), "@llvm.", r"@llvm\.", intrinsics.declare),
    rewrite(before(18), "", r"%\d|\d:", numbering.close_gaps),
    rewrite(before(19), "@", r"@\d", numbering.close_gaps_in_globals),
)

# The version reads these as they are. So they come after all that can show a file to be another version's.
IF_FOREIGN = (
    if_foreign(rewrite(before(23), "@llvm.coro.subfn", r"@llvm\.coro\.subfn", handles.call_clones_as_they_will_be)),
    if_foreign(replace(before(17), "!annotation", r",\s*!annotation\s*!\d+", "", "!annotation is dropped")),
    if_foreign(rewrite(since(19), "@llvm.dbg.", r"@llvm\.dbg\.", debug_records.make_records), or_inexact=True),
    if_foreign(rewrite(since(23), "@llvm.", r"@llvm\.", intrinsics.drop_unused_declarations)),
    # 15 and 16 read the flag, but remove the unwind edges that it is there to keep.
    if_foreign(given('"eh-asynch"', refuse(before(17), "@llvm.seh.", r"@llvm\.seh\.", ASYNCHRONOUS_EXCEPTIONS))),
)

TABLE = SPELLING + COROUTINES + ATTRIBUTES + INSTRUCTIONS + DEBUG_INFO + OTHER_INTRINSICS + BOOKKEEPING + IF_FOREIGN


@cache
def rows_for(version: int) -> tuple[Row, ...]:
    return tuple(row for row in TABLE if version in row.versions)
