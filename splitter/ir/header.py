"""What a module says about a function or a global variable, apart from a function's body."""

from .types import VOID, FunctionType, Type
from .values import Argument, Constant


class Header:
    """A function's `define` or `declare` line."""

    def __init__(self) -> None:
        #: Linkage, preemption, visibility and DLL storage, as written.
        self.linkage: list[str] = []
        #: The C convention is the empty string.
        self.convention = ""
        self.return_attributes: list[str] = []
        self.return_type: Type = VOID
        self.arguments: list[Argument] = []
        self.variadic = False
        #: `unnamed_addr` and `addrspace(N)`.
        self.address: list[str] = []
        #: As written, groups (`#0`) included: `Module.expand` opens those.
        self.attributes: list[str] = []
        #: The whole text of `section`, `comdat`, `align`, `gc`, `personality` and the like, by that first word.
        self.trailers: dict[str, str] = {}
        self.personality: Constant | None = None
        #: Such as `{"!dbg": "!7"}`.
        self.attachments: dict[str, str] = {}

    @property
    def type(self) -> FunctionType:
        return FunctionType(self.return_type, [argument.type for argument in self.arguments], self.variadic)


class Variable:
    """A global variable. For an `alias` or `ifunc`, `initializer` is what it stands for."""

    def __init__(self, ref: str, line: int) -> None:
        self.ref = ref
        self.line = line
        #: All that stands before `kind`: linkage, `thread_local`, `unnamed_addr` and so on.
        self.linkage: list[str] = []
        #: `global`, `constant`, `alias` or `ifunc`.
        self.kind = "global"
        self.value_type: Type = VOID
        self.initializer: Constant | None = None
        #: As written; 0 if it was left out.
        self.align = 0
        #: The text after the initializer: `, section "x", align 8`.
        self.trailers = ""
