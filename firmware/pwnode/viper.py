"""The names that viper kernels use, on a board and on the host.

A kernel gives the same bits with 32-bit words, the unix port's 64-bit words and numba if it keeps to this:
- No value passes 2**31. Literals, and integers passed between kernels, stay under 2**30.
- A load of a negative number is unsigned on some targets. Store it with a bias, or load it as
  `((word + HALF) & MASK) - HALF`.
- Arrays travel between kernels as objects, never as pointers.
- A kernel with no result is annotated `-> object`: viper does not parse `-> None`.
"""

import sys

if sys.implementation.name == "micropython":
    import micropython
    from micropython import const

    ptr8 = ptr16 = ptr32 = None  # the compiler knows these by name
else:
    from ..viper_on_host import const, micropython, ptr8, ptr16, ptr32

__all__ = ["const", "micropython", "ptr8", "ptr16", "ptr32"]
