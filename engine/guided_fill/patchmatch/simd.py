"""Whole patch rows as vectors. Only generic LLVM operations are used, so one kernel serves x86 and ARM."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

intrinsic: Any = _intrinsic  # numba's own types count the typing context as an argument of each call

PATCH = 7
BLOCK = 8
"""Pixels in one vector load of the matcher."""
LANES = 4
"""Values in a pixel that is voted on: three colours, and texture or alpha."""

_I8, _I16, _I32, _I64, _F32 = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
_ROW = ir.VectorType(_F32, PATCH * LANES)


def padded_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array with spare bytes on both sides, since `block_moments` loads a little beyond its block."""
    spare = BLOCK * 8
    return (
        np.zeros(int(np.prod(shape)) * np.dtype(dtype).itemsize + 2 * spare, np.uint8)[spare:-spare]
        .view(dtype)
        .reshape(shape)
    )


class _Emitter:
    """Shorthand for the few operations that the intrinsics share."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.types, self.values = context, builder, signature.args, values

    def integer(self, argument: int) -> Any:
        return self.context.cast(self.builder, self.values[argument], self.types[argument], types.int64)

    def address(self, argument: int, row: Any, column: Any, last_column: Any) -> Any:
        """Where a run of pixels starts. With numba's bounds checks on, both of its ends are checked."""
        kind = self.types[argument]
        array = self.context.make_array(kind)(self.context, self.builder, self.values[argument])
        lane = [_I64(0)] * (kind.ndim - 2)
        _, first = (
            cgutils.get_item_pointer(
                self.context, self.builder, kind, array, [row, end, *lane], boundscheck=self.context.enable_boundscheck
            )
            for end in (last_column, column)
        )
        return first

    def load(self, address: Any, vector: Any) -> Any:
        return self.builder.load(self.builder.bitcast(address, vector.as_pointer()), align=1, typ=vector)

    def accumulate(self, address: Any, addend: Any) -> None:
        total = self.builder.fadd(self.load(address, addend.type), addend, flags=["contract"])
        self.builder.store(total, self.builder.bitcast(address, addend.type.as_pointer()), align=1)

    def pick(self, vector: Any, lanes: Any) -> Any:
        lanes = list(lanes)
        return self.builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))

    def vector(self, scalars: list[Any], repeats: int = 1) -> Any:
        vector = ir.Constant(ir.VectorType(scalars[0].type, len(scalars)), ir.Undefined)
        for lane, scalar in enumerate(scalars):
            vector = self.builder.insert_element(vector, scalar, _I32(lane))
        return self.pick(vector, list(range(len(scalars))) * repeats)

    def fold(self, vector: Any, count: int) -> Any:
        """Add the halves of an integer vector until `count` lanes remain."""
        while (half := vector.type.count // 2) >= count:
            vector = self.builder.add(self.pick(vector, range(half)), self.pick(vector, range(half, 2 * half)))
        return vector

    def paired_squares(self, shorts: Any) -> Any:
        """Squares added in neighbouring pairs: one multiply-add instruction on both architectures."""
        count = shorts.type.count
        wide = self.builder.sext(shorts, ir.VectorType(_I32, count))
        squares = self.builder.mul(wide, wide)
        return self.builder.add(self.pick(squares, range(0, count, 2)), self.pick(squares, range(1, count, 2)))

    def float_row(self, argument: int, row: Any, column: Any) -> Any:
        dtype = self.types[argument].dtype
        address = self.address(argument, row, column, self.builder.add(column, _I64(PATCH - 1)))
        values = self.load(address, ir.VectorType(self.context.get_value_type(dtype), PATCH * LANES))
        return values if dtype == types.float32 else self.builder.uitofp(values, _ROW)


@intrinsic
def block_moments(typing, query, query_row, query_column, database, row, column, rows, columns, mirrored):  # type: ignore[no-untyped-def]
    """Compare blocks of up to 8 x 8 pixels, each pixel being 4 or 8 bytes packed into one integer.

    Returns the squared difference over bytes 0-3 and over bytes 4-7, then the database block's sum of squares over
    bytes 0-2 and its sums of bytes 0, 1 and 2. LLVM drops whatever the caller leaves unused.
    """
    depth = query.dtype.bitwidth // 8
    pixel, count = ir.IntType(8 * depth), BLOCK * depth
    pixels, shorts = ir.VectorType(pixel, BLOCK), ir.VectorType(_I16, count)

    def emit(context, builder, signature, values):  # type: ignore[no-untyped-def]
        e = _Emitter(context, builder, signature, values)
        query_row, query_column, row, column, rows, columns = map(e.integer, (1, 2, 4, 5, 6, 7))
        mirrored, last = values[8], builder.sub(columns, _I64(1))
        places = ir.Constant(ir.VectorType(_I32, BLOCK), list(range(BLOCK)))
        inside = builder.sext(builder.icmp_signed("<", places, e.vector([builder.trunc(columns, _I32)], BLOCK)), pixels)
        lead = builder.select(mirrored, builder.sub(columns, _I64(BLOCK)), _I64(0))

        def widened(packed):  # type: ignore[no-untyped-def]
            return builder.zext(builder.bitcast(builder.and_(packed, inside), ir.VectorType(_I8, count)), shorts)

        zeros = ir.Constant(ir.VectorType(_I32, count // 2), None)
        totals = [cgutils.alloca_once_value(builder, start) for start in (zeros, zeros, ir.Constant(shorts, None))]
        colours = ir.Constant(shorts, [-1 if lane % depth < 3 else 0 for lane in range(count)])
        with cgutils.for_range(builder, rows) as loop:
            ours = e.address(0, builder.add(query_row, loop.index), query_column, builder.add(query_column, last))
            theirs = e.address(3, builder.add(row, loop.index), column, builder.add(column, last))
            theirs = e.load(builder.gep(theirs, [lead]), pixels)
            theirs = widened(builder.select(mirrored, e.pick(theirs, range(BLOCK - 1, -1, -1)), theirs))
            difference = builder.sub(widened(e.load(ours, pixels)), theirs)
            terms = e.paired_squares(difference), e.paired_squares(builder.and_(theirs, colours)), theirs
            for total, term in zip(totals, terms, strict=True):
                builder.store(builder.add(builder.load(total), term), total)

        differences, squares, sums = (builder.load(total) for total in totals)
        differences, sums = e.fold(differences, depth // 2), e.fold(sums, depth)
        pairs = [builder.extract_element(differences, _I32(lane)) for lane in range(depth // 2)] + [_I32(0)] * 2
        moments = [
            builder.add(pairs[0], pairs[1]),
            builder.add(pairs[2], pairs[3]),
            builder.extract_element(e.fold(squares, 1), _I32(0)),
            *(builder.extract_element(sums, _I32(lane)) for lane in range(3)),
        ]
        return context.make_tuple(builder, signature.return_type, [builder.zext(value, _I64) for value in moments])

    arguments = query, query_row, query_column, database, row, column, rows, columns, types.boolean
    return types.UniTuple(types.int64, 6)(*arguments), emit


@intrinsic
def patch_statistics(typing, picture, row, column):  # type: ignore[no-untyped-def]
    """A patch's three mean colours, and its squared deviation from them summed over pixels and colours."""

    def emit(context, builder, signature, values):  # type: ignore[no-untyped-def]
        e = _Emitter(context, builder, signature, values)
        rows = [e.float_row(0, builder.add(e.integer(1), _I64(down)), e.integer(2)) for down in range(PATCH)]

        def total(vectors):  # type: ignore[no-untyped-def]
            return vectors[0] if len(vectors) == 1 else builder.fadd(total(vectors[::2]), total(vectors[1::2]))

        def per_lane(rows):  # type: ignore[no-untyped-def]
            columns = total(rows)
            return total([e.pick(columns, range(x * LANES, (x + 1) * LANES)) for x in range(PATCH)])

        means = builder.fmul(per_lane(rows), e.vector([_F32(1 / PATCH**2)], LANES))
        deviations = [builder.fsub(values, e.pick(means, list(range(LANES)) * PATCH)) for values in rows]
        squares = per_lane([builder.fmul(values, values) for values in deviations])
        means, squares = ([builder.extract_element(of, _I32(lane)) for lane in range(3)] for of in (means, squares))
        return context.make_tuple(builder, signature.return_type, [*means, total(squares)])

    return types.UniTuple(types.float32, 4)(picture, row, column), emit


@intrinsic
def add_row(typing, sums, weights, y, x, picture, row, column, mirrored, gain, bias, window, window_row, weight):  # type: ignore[no-untyped-def]
    """Add one row of `weight * window * (gain * picture + bias)` to `sums`, and its weight to `weights`."""

    def emit(context, builder, signature, values):  # type: ignore[no-untyped-def]
        e = _Emitter(context, builder, signature, values)
        y, x = e.integer(2), e.integer(3)
        colours = e.float_row(4, e.integer(5), e.integer(6))
        backwards = [(PATCH - 1 - pixel) * LANES + lane for pixel in range(PATCH) for lane in range(LANES)]
        colours = builder.select(values[7], e.pick(colours, backwards), colours)
        gain, bias = (e.vector(cgutils.unpack_tuple(builder, values[argument]), PATCH) for argument in (8, 9))
        colours = builder.fadd(builder.fmul(colours, gain, flags=["contract"]), bias, flags=["contract"])
        shares = e.load(e.address(10, e.integer(11), _I64(0), _I64(BLOCK - 1)), ir.VectorType(_F32, BLOCK))
        shares = builder.fmul(shares, e.vector([values[12]], BLOCK))
        by_lane = e.pick(shares, [lane // LANES for lane in range(PATCH * LANES)])
        e.accumulate(
            e.address(0, y, x, builder.add(x, _I64(PATCH - 1))), builder.fmul(colours, by_lane, flags=["contract"])
        )
        e.accumulate(e.address(1, y, x, builder.add(x, _I64(BLOCK - 1))), shares)

    lanes = types.UniTuple(types.float32, LANES)
    arguments = sums, weights, y, x, picture, row, column, types.boolean, lanes, lanes, window, window_row
    return types.void(*arguments, types.float32), emit
