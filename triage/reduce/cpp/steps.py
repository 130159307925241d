"""What is tried on C++, as edits of tree-sitter's syntax tree. It reads users' text, and so is called in a child.

No edit invents a name, and none leaves a function without its last `return`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from .edits import Edit, Splice
from .needs import PROTOCOL
from .outline import Declaration, outline
from .tokens import COROUTINE_WORDS

BLOCKS = ("compound_statement", "case_statement")
SCOPES = (*BLOCKS, "field_declaration_list", "declaration_list", "translation_unit")
NAMES = ("identifier", "field_identifier", "type_identifier", "namespace_identifier")
#: For each kind of node, the fields that can stand in its place.
PARTS = {
    "if_statement": ("consequence", "alternative"),
    "for_statement": ("body",),
    "for_range_loop": ("body",),
    "while_statement": ("body",),
    "do_statement": ("body",),
    "try_statement": ("body",),
    "binary_expression": ("left", "right"),
    "comma_expression": ("left", "right"),
    "assignment_expression": ("right",),
    "conditional_expression": ("consequence", "alternative"),
    "unary_expression": ("argument",),
    "cast_expression": ("value",),
}
CALLS = ("call_expression", "compound_literal_expression")
COMPUTED = (*CALLS, "binary_expression", "conditional_expression", "co_await_expression", "field_expression")
TRIMMINGS = (
    *("attribute_declaration", "attribute_specifier", "alignas_qualifier", "ms_declspec_modifier", "requires_clause"),
    *("base_class_clause", "field_initializer_list", "else_clause", "catch_clause", "virtual_specifier"),
)
SPECIFIERS = ("static", "inline", "constexpr", "explicit", "virtual", "volatile", "thread_local")


class Tree:
    def __init__(self, text: str) -> None:
        self.text = text
        # With one byte for each character, offsets are the text's. The grammar knows co_yield only as a statement.
        data = text.encode("ascii", "replace").replace(b"co_yield", b"co_await")
        self.nodes = list(_within(Parser(Language(tree_sitter_cpp.language())).parse(data).root_node))

    @cached_property
    def declarations(self) -> list[Declaration]:
        return outline(self.text)

    @cached_property
    def mentions(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self.of_type(*NAMES):
            found[self.text_of(node)].append(node)
        return found

    def of_type(self, *types: str) -> list[Node]:
        return [node for node in self.nodes if node.type in types]

    def text_of(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def suspends(self, node: Node) -> bool:
        text = self.text_of(node)
        return any(word in text for word in COROUTINE_WORDS)

    def name_in(self, node: Node | None) -> str:
        """The name that a declarator declares, or that a call calls."""
        while node is not None and node.type not in NAMES:
            inner = next(filter(None, map(node.child_by_field_name, ("declarator", "name", "field"))), None)
            node = inner or (node.named_children[-1] if node.type == "reference_declarator" else None)
        return self.text_of(node) if node else ""

    def edit(self, node: Node, *splices: Splice) -> Edit:
        home = _enclosing(node, "function_definition")
        changes = [(self.text[start:end], new) for start, end, new in splices[:2]]
        place = self.name_in(home), self.text[node.start_byte : node.end_byte + 20]
        return Edit(list(splices), (node.start_byte, node.end_byte), repr((place, changes)))


def _within(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def _enclosing(node: Node, *types: str) -> Node | None:
    parent = node.parent
    while parent is not None and parent.type not in types:
        parent = parent.parent
    return parent


def _cut(node: Node, new: str = "") -> Splice:
    return Splice(node.start_byte, node.end_byte, new)


def _down_to(node: Node, part: Node) -> tuple[Splice, Splice]:
    return Splice(node.start_byte, part.start_byte), Splice(part.end_byte, node.end_byte)


def _from_list(item: Node) -> Splice:
    """With one of its commas, or the colon of a list that has nothing else."""
    before, after = item.prev_sibling, item.next_sibling
    if after and after.type == ",":
        return Splice(item.start_byte, (after.next_sibling or after).start_byte)
    return Splice(before.start_byte, item.end_byte) if before and before.type in (",", ":") else _cut(item)


def _without(node: Node) -> Splice:
    """Cuts out the statement, member or initialiser that the node is in."""
    while (parent := node.parent) is not None and parent.type not in SCOPES:
        if node.type == "field_initializer":
            return _from_list(node)
        node = parent
    if _is_last_return(node):
        return _cut(node.named_children[0], "{}")
    after = node.next_sibling
    return Splice(node.start_byte, after.end_byte if after and after.type == ";" else node.end_byte)


def _is_last_return(node: Node) -> bool:
    return node.type == "return_statement" and bool(node.named_children) and node.next_named_sibling is None


def includes(tree: Tree) -> Iterator[Edit]:
    for each in tree.declarations:
        line = tree.text[each.start : each.end]
        if each.kind == "include" and "<coroutine>" not in line:
            yield Edit([Splice(each.start, each.end)], (each.start, each.end), line)


def bodies(tree: Tree) -> Iterator[Edit]:
    """`int f() { ... }` becomes `int f();`."""
    for function in tree.of_type("function_definition"):
        body, head = function.child_by_field_name("body"), function.child_by_field_name("declarator")
        if body and head and body.named_children and not tree.suspends(body):
            yield tree.edit(function, Splice(head.end_byte, body.end_byte, ";"))


def _statements(tree: Tree, *, of_coroutines: bool) -> Iterator[Edit]:
    """From the last to the first. A variable takes the statements that use it along."""
    for block in tree.of_type(*BLOCKS):
        if tree.suspends(_enclosing(block, "function_definition", "lambda_expression") or block) != of_coroutines:
            continue
        for statement in reversed(block.named_children):
            if statement == block.child_by_field_name("value"):
                continue
            names = map(tree.name_in, statement.children_by_field_name("declarator"))
            uses = [use for name in names for use in tree.mentions.get(name, ())]
            later = [use for use in uses if statement.end_byte <= use.start_byte < block.end_byte]
            yield tree.edit(statement, _without(statement), *map(_without, later))


def names(tree: Tree) -> Iterator[Edit]:
    """A type, function or variable, with every statement and member that mentions it."""
    declared = [name for each in reversed(tree.declarations) for name in sorted(each.names)]
    for name in dict.fromkeys(declared):
        if name not in PROTOCOL and name != "main" and (uses := tree.mentions.get(name)):
            yield Edit(list(map(_without, uses)), uses[0].byte_range, f"{name} {len(uses)}")


def declarations(tree: Tree) -> Iterator[Edit]:
    """Those that may go alone though their name is in use: overloads, operators, constructors and the like."""
    counts = Counter(name for each in tree.declarations for name in each.names)
    siblings = Counter((each.parent, name) for each in tree.declarations for name in each.names)
    parents = {each.parent for each in tree.declarations}
    for position, each in reversed(list(enumerate(tree.declarations))):
        is_required = any(name in PROTOCOL and siblings[each.parent, name] == 1 for name in each.names)
        is_in_use = any(counts[name] == 1 < len(tree.mentions.get(name, ())) for name in each.names)
        may_go = position not in parents if each.kind == "namespace" else not (is_required or is_in_use)
        if may_go and each.kind != "include":
            yield Edit([Splice(each.start, each.end)], (each.start, each.end), tree.text[each.start : each.end])


def nesting(tree: Tree) -> Iterator[Edit]:
    """A branch in place of its `if`, a body in place of its loop, and the contents of a block or a namespace."""
    for node in tree.nodes:
        if node.type in PARTS and not node.type.endswith("expression"):
            for part in filter(None, map(node.child_by_field_name, PARTS[node.type])):
                inner = part.named_children[-1] if part.type == "else_clause" else part
                yield tree.edit(node, *_down_to(node, inner))
        elif node.type == "compound_statement" and node.parent and node.parent.type in BLOCKS:
            yield tree.edit(node, _cut(node.children[0]), _cut(node.children[-1]))
        elif node.type == "namespace_definition" and (body := node.child_by_field_name("body")):
            name = tree.name_in(node)
            uses = [use for use in tree.mentions.get(name, ()) if use.next_sibling and use.next_sibling.type == "::"]
            qualifiers = [Splice(use.start_byte, use.end_byte + len("::")) for use in uses]
            if name != "std":
                opening = Splice(node.start_byte, body.start_byte + 1)
                yield tree.edit(node, opening, _cut(body.children[-1]), *qualifiers)


def expressions(tree: Tree) -> Iterator[Edit]:
    """From the outside in: a constant, a suspend that is inside, or an operand."""
    for node in tree.nodes:
        if not node.type.endswith("expression") or node.parent is None:
            continue
        parent = node.parent
        if parent.type == "call_expression" and node == parent.child_by_field_name("function"):
            continue
        is_value = parent.type not in ("expression_statement", "co_await_expression", "field_expression")
        if node.type in COMPUTED and is_value and parent.type != "return_statement":
            yield tree.edit(node, _cut(node, "0"))
        parts = list(filter(None, map(node.child_by_field_name, PARTS.get(node.type, ()))))
        if node.type in (*CALLS, "co_await_expression"):
            parts = [each for each in _within(node) if each.type == "co_await_expression" and each != node][:2]
        if node.type == "parenthesized_expression":
            parts = node.named_children
        for part in parts:
            yield tree.edit(node, *_down_to(node, part))
        initialises = node.type == "co_await_expression" and parent.type in ("init_declarator", "initializer_list")
        if initialises and (statement := _enclosing(node, "declaration")):
            yield tree.edit(statement, _down_to(statement, node)[0], Splice(node.end_byte, statement.end_byte, ";"))


def parameters(tree: Tree) -> Iterator[Edit]:
    """One that is not used, with its argument in each call of that name."""
    lists = defaultdict(list)
    for node in tree.of_type("function_declarator", "call_expression"):
        callee = node.child_by_field_name("function") or node
        if items := node.child_by_field_name("parameters") or node.child_by_field_name("arguments"):
            lists[tree.name_in(callee), items.named_child_count].append(items)
    for function in tree.of_type("function_declarator"):
        items, name = function.child_by_field_name("parameters"), tree.name_in(function)
        if items is None or not name or name in PROTOCOL:
            continue
        whole = _enclosing(function, "function_definition") or function
        for position, parameter in enumerate(items.named_children):
            uses = tree.mentions.get(tree.name_in(parameter), ())
            if not any(parameter.end_byte <= use.start_byte < whole.end_byte for use in uses):
                alike = lists[name, items.named_child_count]
                yield tree.edit(parameter, *(_from_list(each.named_children[position]) for each in alike))


def trimmings(tree: Tree) -> Iterator[Edit]:
    for node in tree.nodes:
        if node.type in TRIMMINGS or (node.type in SPECIFIERS and not node.is_named):
            yield tree.edit(node, _cut(node))
        elif node.type == "access_specifier" and node.next_sibling and node.next_sibling.type == ":":
            yield tree.edit(node, Splice(node.start_byte, node.next_sibling.end_byte))
        elif node.type == "field_initializer":
            yield tree.edit(node, _from_list(node))


class SourceStep(NamedTuple):
    name: str  # shown while it runs
    edits: Callable[[Tree], Iterator[Edit]]
    mostly_holds: bool = False  # so all of its edits are first tried at once
    is_safe: bool = False  # it takes away only what no run can reach


INCLUDES = SourceStep("includes", includes, mostly_holds=True, is_safe=True)
BODIES = SourceStep("bodies", bodies, mostly_holds=True)
STEPS = (
    INCLUDES,
    BODIES,
    SourceStep("statements of coroutines", partial(_statements, of_coroutines=True)),
    SourceStep("names", names),
    SourceStep("statements", partial(_statements, of_coroutines=False)),
    SourceStep("nesting", nesting),
    SourceStep("expressions", expressions),
    SourceStep("declarations", declarations),
    SourceStep("parameters", parameters),
    SourceStep("trimmings", trimmings, mostly_holds=True),
)


def edits_of(text: str, name: str) -> list[Edit]:
    return [edit for step in STEPS if step.name == name for edit in step.edits(Tree(text))]
