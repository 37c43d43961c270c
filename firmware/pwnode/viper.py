"""The names that viper kernels use, on a board and on the host.

A kernel gives the same bits with 32-bit words, the unix port's 64-bit words and numba if it keeps to this:
- No value passes 2**31. Literals, and integers passed between kernels, stay under 2**30.
- A load of a negative number is unsigned on some targets. Store it with a bias, or load it as
  `((word + HALF) & MASK) - HALF`.
- Arrays travel between kernels as objects, never as pointers.

In a hot loop, each of these is worth about a third of the time:
- Walk an array with `ptr32(uint(words) + byte_offset)`, and index it with constants.
- Only the first two arguments live in registers, so they are the ones to walk.
- Write `words[1] = words[1] + x`. With `+=`, viper forgets that the index is constant.
"""

import sys

if sys.implementation.name == "micropython":
    import micropython
    from micropython import const

    ptr8 = ptr16 = ptr32 = uint = None  # the compiler knows these by name
else:
    from ..viper_on_host import const, micropython, ptr8, ptr16, ptr32, uint

__all__ = ["const", "micropython", "ptr8", "ptr16", "ptr32", "uint"]
