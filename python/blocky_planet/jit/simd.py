"""Vector and bit operations that numba lacks. LLVM makes each a few instructions on any CPU.

The vector operations take flat arrays and offsets, and check no bounds. A run is 16 blocks in a row.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from blocky_planet.jit.decorators import intrinsic
from blocky_planet.jit.linked import IS_LINKED
from blocky_planet.util.arrays import Blocks, Floats32, Ints

if not IS_LINKED:
    from llvmlite import ir
    from numba import types

    _RUN = ir.VectorType(ir.IntType(16), 16)
    _RUN_BYTES = ir.VectorType(ir.IntType(8), 32)
    _WORDS = ir.VectorType(ir.IntType(64), 4)
    _POINT = ir.VectorType(ir.FloatType(), 3)
    _PADDED_POINT = ir.VectorType(ir.FloatType(), 4)
    _ZERO_IS_DEFINED = ir.IntType(1)(0)


def _address(
    context: Any, builder: Any, array_type: Any, array: Any, offset: Any, *, kind: Any = None
) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), (kind or _RUN).as_pointer())


def _load(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.load(_address(context, builder, array_type, array, offset), align=2)


def _repeat(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


def _as_mask(builder: Any, comparisons: Any) -> Any:
    return builder.zext(builder.bitcast(comparisons, ir.IntType(16)), ir.IntType(64))


def _at_least(_typing: Any, blocks: Any, offset: Any, threshold: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        thresholds = _repeat(builder, builder.trunc(values[2], _RUN.element), _RUN)
        run = _load(context, builder, blocks, *values[:2])
        return _as_mask(builder, builder.icmp_unsigned(">=", run, thresholds))

    return types.int64(blocks, types.int64, types.int64), build


def _differing(_typing: Any, blocks: Any, offset: Any, others: Any, other_offset: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        runs = _load(context, builder, blocks, *values[:2]), _load(context, builder, others, *values[2:])
        return _as_mask(builder, builder.icmp_unsigned("!=", *runs))

    return types.int64(blocks, types.int64, others, types.int64), build


def _copy_run(_typing: Any, source: Any, offset: Any, target: Any, target_offset: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        run = _load(context, builder, source, *values[:2])
        builder.store(run, _address(context, builder, target, *values[2:]), align=2)
        return context.get_dummy_value()

    return types.void(source, types.int64, target, types.int64), build


def _store_along(_typing: Any, lines: Any, offset: Any, length: Any, target: Any, target_offset: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        index = ir.IntType(32)
        line = _address(context, builder, lines, *values[:2], kind=_PADDED_POINT)
        start, step = (builder.load(builder.gep(line, [index(part)]), align=4) for part in range(2))
        lengths = _repeat(builder, values[2], _PADDED_POINT)
        padded = builder.fadd(start, builder.fmul(step, lengths))
        point = builder.shuffle_vector(padded, padded, ir.VectorType(index, 3)([0, 1, 2]))
        builder.store(point, _address(context, builder, target, *values[3:], kind=_POINT), align=4)
        return context.get_dummy_value()

    return types.void(lines, types.int64, types.float32, target, types.int64), build


def _store_merged(_typing: Any, words: Any, offset: Any, bits: Any, target: Any, target_offset: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        source = builder.load(_address(context, builder, words, *values[:2], kind=_WORDS), align=8)
        merged = builder.or_(source, _repeat(builder, values[2], _WORDS))
        builder.store(merged, _address(context, builder, target, *values[3:], kind=_WORDS), align=8)
        return context.get_dummy_value()

    return types.void(words, types.int64, types.int64, target, types.int64), build


def _lanes(builder: Any, mask: Any) -> Any:
    return builder.bitcast(builder.trunc(mask, ir.IntType(16)), ir.VectorType(ir.IntType(1), 16))


def _fill_where(_typing: Any, target: Any, offset: Any, mask: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        repeated = _repeat(builder, builder.trunc(values[3], _RUN.element), _RUN)
        run = builder.select(_lanes(builder, values[2]), repeated, _RUN(None))
        builder.store(run, _address(context, builder, target, *values[:2]), align=2)
        return context.get_dummy_value()

    return types.void(target, types.int64, types.int64, types.int64), build


def _copy_where(_typing: Any, source: Any, offset: Any, mask: Any, bits: Any, target: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        repeated = _repeat(builder, builder.trunc(values[3], _RUN.element), _RUN)
        merged = builder.or_(_load(context, builder, source, *values[:2]), repeated)
        run = builder.select(_lanes(builder, values[2]), merged, _RUN(None))
        builder.store(run, _address(context, builder, target, *values[4:]), align=2)
        return context.get_dummy_value()

    return types.void(source, types.int64, types.int64, types.int64, target, types.int64), build


def _brighten(_typing: Any, light: Any, run: Any, others: Any, mask: Any, step: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        def address(number: Any) -> Any:
            offset = builder.mul(number, number.type(_RUN.count))
            return _address(context, builder, light, values[0], offset, kind=_RUN_BYTES)

        def higher(first: Any, second: Any) -> Any:
            return builder.select(builder.icmp_unsigned(">", first, second), first, second)

        old = builder.load(address(values[1]), align=2)
        offered = steps = _repeat(builder, builder.trunc(values[4], _RUN_BYTES.element), _RUN_BYTES)
        for other in range(others.count):
            offered = higher(offered, builder.load(address(builder.extract_value(values[2], other)), align=2))
        for picks in ([*range(2, 34)], [32, 33, *range(30)]):
            order = ir.VectorType(ir.IntType(32), 32)(picks)
            offered = higher(offered, builder.shuffle_vector(old, _RUN_BYTES(None), order))
        weakened = builder.bitcast(builder.sub(offered, steps), _RUN)
        taken = builder.select(_lanes(builder, values[3]), weakened, _RUN(None))
        new = higher(old, builder.bitcast(taken, _RUN_BYTES))
        builder.store(new, address(values[1]), align=2)
        changes = builder.bitcast(builder.icmp_unsigned("!=", new, old), ir.IntType(32))
        return builder.icmp_unsigned("!=", changes, changes.type(0))

    numbers = types.UniTuple(types.int64, others.count)
    return types.boolean(light, types.int64, numbers, types.int64, types.int64), build


def _trailing_zeros(_typing: Any, bits: Any) -> Any:
    return bits(bits), lambda _context, builder, _signature, values: builder.cttz(values[0], _ZERO_IS_DEFINED)


def _leading_zeros(_typing: Any, bits: Any) -> Any:
    return bits(bits), lambda _context, builder, _signature, values: builder.ctlz(values[0], _ZERO_IS_DEFINED)


trailing_zeros = cast(Callable[[int], int], intrinsic(_trailing_zeros))
leading_zeros = cast(Callable[[int], int], intrinsic(_leading_zeros))
# Bit i is set where block i of the run has at least this id.
at_least = cast(Callable[[Blocks, int, int], int], intrinsic(_at_least))
# Bit i is set where block i differs between two runs.
differing = cast(Callable[[Blocks, int, Blocks, int], int], intrinsic(_differing))
copy_run = cast(Callable[[Blocks, int, Blocks, int], None], intrinsic(_copy_run))
# Sets a run to a value where the mask has a bit, and to 0 elsewhere.
fill_where = cast(Callable[[Blocks, int, int, int], None], intrinsic(_fill_where))
# Copies a run, setting further bits, where the mask has a bit. The rest of the target becomes 0.
copy_where = cast(Callable[[Blocks, int, int, int, Blocks, int], None], intrinsic(_copy_where))
# Where the mask has a bit, raises each byte of a run to a step less than that of the blocks before and after
# it, and beside it in other runs. Runs are given by number, not offset. Returns whether any byte rose.
brighten = cast(Callable[[Blocks, int, tuple[int, ...], int, int], bool], intrinsic(_brighten))
# Stores the three floats of start + step * length. A line is eight floats: start, unused, step, unused.
store_along = cast(Callable[[Floats32, int, np.float32, Floats32, int], None], intrinsic(_store_along))
# Copies four words, setting the same further bits in each.
store_merged = cast(Callable[[Ints, int, int, Ints, int], None], intrinsic(_store_merged))
