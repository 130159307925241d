"""Split modules for the tests to compare, and to edit."""

from triage.compare.rows import DiffRow, rows

SPLIT = """\
%f.Frame = type { ptr, ptr, i64, i64, i32, i2 }

@counter = global i32 0

define ptr @f(i64 %x, i64 %y) #0 personality ptr @personality {
entry:
  %frame = call ptr @malloc(i64 40)
  store ptr @f.resume, ptr %frame, align 8
  %destroy.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 1
  store ptr @f.destroy, ptr %destroy.addr, align 8
  %x.spill.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 2
  store i64 %x, ptr %x.spill.addr, align 8
  %y.spill.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 3
  store i64 %y, ptr %y.spill.addr, align 8
  %local.reload.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 4
  invoke void @fill(ptr %local.reload.addr) to label %filled unwind label %pad

filled:
  %index.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 5
  store i2 0, ptr %index.addr, align 1
  ret ptr %frame

pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

define internal fastcc void @f.resume(ptr noundef nonnull align 8 dereferenceable(40) %frame) #0 {
entry:
  %index.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 5
  %index = load i2, ptr %index.addr, align 1
  switch i2 %index, label %unreachable [
    i2 0, label %first
    i2 1, label %second
  ]

first:
  %x.reload.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 2
  %x.reload = load i64, ptr %x.reload.addr, align 8, !range !0
  call void @use(i64 %x.reload)
  store i2 1, ptr %index.addr, align 1
  %next = call ptr @next()
  musttail call fastcc void %next(ptr %next)
  ret void

second:
  %y.reload.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 3
  %y.reload = load i64, ptr %y.reload.addr, align 8
  call void @use(i64 %y.reload)
  call void @free(ptr %frame)
  ret void

unreachable:
  unreachable
}

define internal fastcc void @f.destroy(ptr noundef nonnull align 8 dereferenceable(40) %frame) #0 {
entry:
  %index.addr = getelementptr inbounds %f.Frame, ptr %frame, i32 0, i32 5
  %index = load i2, ptr %index.addr, align 1
  switch i2 %index, label %unreachable [ i2 0, label %free  i2 1, label %free ]

free:
  call void @free(ptr %frame)
  ret void

unreachable:
  unreachable
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @fill(ptr)
declare void @use(i64)
declare ptr @next()
declare i32 @personality(...)

attributes #0 = { uwtable noinline }

!0 = !{i64 0, i64 100}
"""

SWAPPED_SLOTS = ("i32 0, i32 2", "i32 0, i32 X", "i32 0, i32 3", "i32 0, i32 2", "i32 0, i32 X", "i32 0, i32 3")


def edited(text, *edits):
    """`edits` are pairs of old and new text. Each replaces every occurrence, and there must be one."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


def changed_lines(comparison):
    """As a unified diff without context would have them."""
    return [
        f"{sign} {lines[position].text.strip()}"
        for diff in comparison.diffs
        for row in rows(diff.stretches)
        if isinstance(row, DiffRow) and not row.same
        for sign, lines, position in (("-", diff.a, row.a), ("+", diff.b, row.b))
        if position is not None
    ]
