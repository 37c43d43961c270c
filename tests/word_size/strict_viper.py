"""Runs viper kernels in CPython with a 32-bit board's semantics, and fails on what a board would get wrong.

That is: a result that wraps, a shift of 32 or more, a literal or a boundary integer that is not a small int,
a float, and a load or store that is unaligned or outside its array.
"""

import ast
import importlib
import inspect
import sys
import textwrap
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np

from pierwatch import firmware

PWNODE = Path(firmware.__path__[0], "pwnode")
KERNELS = set()  # the names of all that were defined
CALLED = set()

_PACKAGE = "strict_pwnode"
_SLOT_BITS = 21
_RAM = 0x20000000
_buffers = []  # a buffer's address lies in the slot of its index
_addresses = {}


class BoardFault(AssertionError):
    pass


def _word(value):
    if not -0x80000000 <= value <= 0x7FFFFFFF:
        raise BoardFault(f"{value} wraps at 32 bits")
    return value


def _shift(count):
    if not 0 <= count < 32:
        raise BoardFault(f"a shift by {count} differs between processors")
    return count


def _small(value):
    if not isinstance(value, int | np.integer) or not -(1 << 30) <= value < 1 << 30:
        raise BoardFault(f"{value!r} is not a small int")
    return int(value)


def uint(source):
    if isinstance(source, int):
        return source
    if isinstance(source, _Pointer):
        return source.address
    if id(source) not in _addresses:
        octets = np.frombuffer(source, np.uint8)
        misalignment = octets.ctypes.data % 4
        view = memoryview(source).cast("B")
        items = {size: view[-misalignment % size :] for size in (1, 2, 4)}
        items = {size: part[: len(part) // size * size].cast(" BH i"[size]) for size, part in items.items()}
        _addresses[id(source)] = _RAM + (len(_buffers) << _SLOT_BITS) + misalignment
        _buffers.append((source, misalignment, items))
    return _addresses[id(source)]


class _Pointer:
    """Loads of 32 bits are signed, and narrower ones are not."""

    def __init__(self, source, size):
        self.address = uint(source)
        if self.address % size:
            raise BoardFault("an unaligned pointer hangs a Cortex-M0")
        slot, offset = divmod(self.address - _RAM, 1 << _SLOT_BITS)
        _, misalignment, items = _buffers[slot]
        self._items = items[size]
        self._first = (offset - misalignment) // size
        self._mask = -1 if size == 4 else (1 << 8 * size) - 1

    def _at(self, index):
        index += self._first
        if not 0 <= index < len(self._items):
            raise BoardFault(f"item {index} lies outside an array of {len(self._items)}")
        return index

    def __getitem__(self, index):
        return self._items[self._at(index)]

    def __setitem__(self, index, value):
        self._items[self._at(index)] = value & self._mask


_CASTS = {
    "ptr8": lambda source: _Pointer(source, 1),
    "ptr16": lambda source: _Pointer(source, 2),
    "ptr32": lambda source: _Pointer(source, 4),
    "uint": uint,
}


def _call(name, argument):
    return ast.Call(ast.Name(name, ast.Load()), [argument], [])


class _Checked(ast.NodeTransformer):
    def __init__(self, constants):
        self._constants = constants

    def visit_Constant(self, node):
        if isinstance(node.value, int | float):
            _small(node.value)
        return node

    def visit_Name(self, node):
        value = self._constants.get(node.id)
        return ast.Constant(_small(value)) if isinstance(value, int | float) else node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Div | ast.Pow):
            raise BoardFault("a kernel must not use floats")
        if isinstance(node.left, ast.Constant) and isinstance(node.right, ast.Constant):
            folded = eval(ast.unparse(node))  # as the compiler does
            return ast.Constant(_small(folded))
        if isinstance(node.op, ast.LShift | ast.RShift):
            is_constant = isinstance(node.right, ast.Constant)
            node.right = ast.Constant(_shift(node.right.value)) if is_constant else _call("_shift", node.right)
        return _call("_word", node) if isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.LShift) else node

    def visit_AugAssign(self, node):
        current = ast.parse(ast.unparse(node.target), mode="eval").body
        return self.visit(ast.Assign([node.target], ast.BinOp(current, node.op, node.value)))


def viper(kernel):
    lines, first_line = inspect.getsourcelines(kernel)
    tree = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first_line - 1)
    definition = tree.body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.decorator_list = []
    conversions = _CASTS | {"int": _small, "object": lambda value: value}
    arguments = [
        conversions[ast.unparse(argument.annotation or ast.Name("object"))] for argument in definition.args.args
    ]
    scope = kernel.__globals__
    scope.update(_CASTS, _word=_word, _shift=_shift)
    defined = {}
    checked = ast.fix_missing_locations(_Checked(scope).visit(tree))
    exec(compile(checked, kernel.__code__.co_filename, "exec"), scope, defined)
    name = f"{kernel.__module__.removeprefix(_PACKAGE + '.')}.{kernel.__name__}"
    KERNELS.add(name)

    def run(*values):
        CALLED.add(name)
        result = defined[kernel.__name__](*(convert(value) for convert, value in zip(arguments, values, strict=True)))
        return result if result is None else _small(result)

    return run


def load(name):
    """A module of the node, with its kernels checked."""
    if _PACKAGE not in sys.modules:
        package, names = ModuleType(_PACKAGE), ModuleType("viper")
        package.__path__ = [str(PWNODE)]
        vars(names).update(_CASTS, const=_small, micropython=SimpleNamespace(viper=viper))
        sys.modules.update({_PACKAGE: package, f"{_PACKAGE}.viper": names})
    return importlib.import_module(f"{_PACKAGE}.{name}")
