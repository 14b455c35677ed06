"""Operations on a run of 16 blocks that LLVM turns into one or two instructions on any CPU.

Each takes a flat uint16 array and the offset of the run. Nothing checks that the run is inside the array.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from blocky_planet.arrays import Blocks

_RUN = ir.VectorType(ir.IntType(16), 16)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _RUN.as_pointer())


def _load(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.load(_address(context, builder, array_type, array, offset), align=2)


def _as_mask(builder: Any, comparisons: Any) -> Any:
    return builder.zext(builder.bitcast(comparisons, ir.IntType(16)), ir.IntType(64))


def _at_least(_typing: Any, blocks: Any, offset: Any, threshold: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = builder.insert_element(_RUN(None), builder.trunc(values[2], _RUN.element), ir.IntType(32)(0))
        thresholds = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 16)(None))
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


# Bit i is set where block i of the run has at least this id.
at_least = cast(Callable[[Blocks, int, int], int], intrinsic(_at_least))
# Bit i is set where block i differs between two runs.
differing = cast(Callable[[Blocks, int, Blocks, int], int], intrinsic(_differing))
copy_run = cast(Callable[[Blocks, int, Blocks, int], None], intrinsic(_copy_run))
