"""Reading many bytes of a text in one instruction, which numba does not work out from a loop.

These are for compiled code. As with any index there, nothing checks that the bytes are inside the text.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)


def _load(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    text, start = arguments[:2]
    address = builder.gep(context.make_array(signature.args[0])(context, builder, text).data, [start])
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


@intrinsic  # type: ignore[untyped-decorator]
def word_at(_typing: Any, text: Any, _start: Any) -> Any:
    """The eight bytes from `start`, as a number."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, signature, arguments, _WORD)

    return types.uint64(text, types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def bits_where(_typing: Any, text: Any, _start: Any, _byte: Any) -> Any:
    """A bit for each of the 64 bytes from `start`, which is set if it is this byte."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bytes_64 = ir.VectorType(_BYTE, 64)
        wanted = bytes_64(None)
        for place in range(64):
            wanted = builder.insert_element(wanted, arguments[2], _WORD(place))
        found = _load(context, builder, signature, arguments, bytes_64)
        return builder.bitcast(builder.icmp_unsigned("==", found, wanted), _WORD)

    return types.uint64(text, types.intp, types.uint8), build
