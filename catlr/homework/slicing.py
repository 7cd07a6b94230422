"""Select the statements that the exercise's functions depend on.

The rest of a submission loads data, trains and plots. It is slow or fails away from the student's
computer, and says nothing about the definitions, so it never runs.
"""

import ast
import symtable
from collections.abc import Iterable, Iterator

from catlr.homework.parsing import InvalidBlock, Item, Statement
from catlr.homework.results import FUNCTION_NAMES

WILDCARD = "*"  # the name that `from module import *` binds


def select_dependencies(items: list[Item], names: Iterable[str] = FUNCTION_NAMES) -> list[Item]:
    """Return, in order, the items that define `names` or a global name that those need."""
    nodes = [item.node for item in items if isinstance(item, Statement)]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    bound_names = [find_bound_names(item) for item in items]
    needed_names = {*names, WILDCARD}
    selected: set[int] = set()
    for index, item in enumerate(items):
        if isinstance(item, Statement) and not _is_function_definition(item.node):
            bound_names[index] -= defined  # such as `model = model(X, Y, ...)`

    while indices := {i for i, bound in enumerate(bound_names) if bound & needed_names} - selected:
        selected |= indices
        for item in (items[index] for index in indices):
            if isinstance(item, Statement):
                needed_names.update(_find_global_names(_build_symbol_table(item.node)))
    return [items[index] for index in sorted(selected)]


def find_bound_names(item: Item) -> set[str]:
    """Return the global names that `item` defines, imports, assigns or assigns an item of."""
    if isinstance(item, InvalidBlock):
        return set(item.function_names)
    match item.node:
        case ast.ImportFrom(names=[ast.alias(name="*")]):
            return {WILDCARD}
        case ast.Assign(targets=[ast.Subscript(ast.Name(name)) | ast.Attribute(ast.Name(name))]):
            return {name}
    symbols = _build_symbol_table(item.node).get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def _is_function_definition(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef() | ast.Assign(value=ast.Lambda() | ast.Name()):
            return True
        case ast.Assign(targets=[ast.Name(target)], value=ast.Call(args=[ast.Name(argument), *_])):
            return target == argument  # such as `sigmoid = np.vectorize(sigmoid)`
    return False


def _build_symbol_table(node: ast.stmt) -> symtable.SymbolTable:
    return symtable.symtable(ast.unparse(node), "<statement>", "exec")


def _find_global_names(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _find_global_names(child)
