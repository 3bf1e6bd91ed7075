"""Kernels written in Python on vectors of 16 floats, and compiled by LLVM for this processor.

A kernel's function runs once, and its operators emit instructions. llvmlite, on which Numba is
built, compiles them in a fraction of the time that Numba takes to import. Nothing is reordered
or approximated, so a kernel gives the same digits on every processor.
"""

import ctypes
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import torch
from llvmlite import binding, ir

LANES = 16

_INDEX, _FLOAT, _POINTER = ir.IntType(64), ir.FloatType(), ir.PointerType()
_FLOATS, _INTEGERS, _BYTES = (
    ir.VectorType(lane, LANES) for lane in (_FLOAT, ir.IntType(32), ir.IntType(8))
)
_builder: ContextVar[Any] = ContextVar("builder")


class _Value:
    type: Any

    def __init__(self, code: Any) -> None:
        self.code = code

    @classmethod
    def of(cls, value: "_Value | float | Sequence[float]") -> Self:
        return value if isinstance(value, cls) else cls(ir.Constant(cls.type, value))

    def _emit(self, instruction: str, other: "_Value | float") -> Self:
        return type(self)(getattr(_builder.get(), instruction)(self.code, self.of(other).code))

    def _call(self, intrinsic: str, *others: "_Value | float") -> Self:
        builder, operands = _builder.get(), [self, *map(self.of, others)]
        signature = ir.FunctionType(self.type, [self.type] * len(operands))
        function = builder.module.declare_intrinsic(f"llvm.{intrinsic}", fnty=signature)
        return type(self)(builder.call(function, [operand.code for operand in operands]))


class Index(_Value):
    type = _INDEX

    def __add__(self, other: "Index | int") -> "Index":
        return self._emit("add", other)

    def __sub__(self, other: "Index | int") -> "Index":
        return self._emit("sub", other)

    def __mul__(self, other: "Index | int") -> "Index":
        return self._emit("mul", other)

    def at_most(self, other: "Index") -> "Index":
        return self._call("smin.i64", other)


class Vector(_Value):
    type = _FLOATS

    def __add__(self, other: "Vector | float") -> "Vector":
        return self._emit("fadd", other)

    def __sub__(self, other: "Vector | float") -> "Vector":
        return self._emit("fsub", other)

    def __mul__(self, other: "Vector | float") -> "Vector":
        return self._emit("fmul", other)

    def __truediv__(self, other: "Vector | float") -> "Vector":
        return self._emit("fdiv", other)

    def fma(self, factor: "Vector | float", term: "Vector | float") -> "Vector":
        """`self * factor + term`, rounded once."""
        return self._call("fma.v16f32", factor, term)

    def abs(self) -> "Vector":
        return self._call("fabs.v16f32")

    def sqrt(self) -> "Vector":
        return self._call("sqrt.v16f32")

    def at_least(self, other: "Vector | float") -> "Vector":
        return self._unless("<", self.of(other))

    def at_most(self, other: "Vector | float") -> "Vector":
        return self._unless(">", self.of(other))

    def _unless(self, comparison: str, other: "Vector") -> "Vector":
        builder = _builder.get()
        replaced = builder.fcmp_ordered(comparison, self.code, other.code)
        return Vector(builder.select(replaced, other.code, self.code))

    def shuffled(self, lanes: Sequence[int], other: "Vector | None" = None) -> "Vector":
        """Lanes 16 to 31 are those of `other`."""
        order = ir.Constant(_INTEGERS, list(lanes))
        return Vector(_builder.get().shuffle_vector(self.code, (other or self).code, order))

    def swapped(self, distance: int) -> "Vector":
        """Each lane changes places with the one at this distance, a power of two."""
        return self.shuffled([lane ^ distance for lane in range(LANES)])

    def reduced(self, combine: Callable[["Vector", "Vector"], "Vector"]) -> "Vector":
        """All lanes combined, in every lane."""
        for distance in (8, 4, 2, 1):
            self = combine(self, self.swapped(distance))
        return self

    def shifted(self, bits: int) -> "Vector":
        """The floats whose bit patterns are these, shifted left."""
        builder = _builder.get()
        moved = builder.shl(builder.bitcast(self.code, _INTEGERS), ir.Constant(_INTEGERS, bits))
        return Vector(builder.bitcast(moved, _FLOATS))


class _Array(_Value):
    """A contiguous tensor, taken as flat. `array + n` is the part from element n on."""

    type = _POINTER
    element: Any
    dtype: torch.dtype

    def __add__(self, offset: Index | int) -> Self:
        offsets = [Index.of(offset).code]
        return type(self)(_builder.get().gep(self.code, offsets, source_etype=self.element))


class Floats(_Array):
    element, dtype = _FLOAT, torch.float32

    def __getitem__(self, at: Index | int) -> Vector:
        return Vector(_builder.get().load((self + at).code, typ=_FLOATS, align=4))

    def __setitem__(self, at: Index | int, vector: Vector) -> None:
        _builder.get().store(vector.code, (self + at).code, align=4)

    def one(self, at: Index | int) -> Vector:
        """One element, in every lane."""
        builder = _builder.get()
        element = builder.load((self + at).code, typ=_FLOAT, align=4)
        first = builder.insert_element(ir.Constant(_FLOATS, ir.Undefined), element, _INDEX(0))
        return Vector(builder.shuffle_vector(first, first, ir.Constant(_INTEGERS, None)))

    def set_one(self, at: Index | int, vector: Vector) -> None:
        builder = _builder.get()
        builder.store(builder.extract_element(vector.code, _INDEX(0)), (self + at).code, align=4)


class Bytes(_Array):
    element, dtype = ir.IntType(8), torch.uint8

    def __setitem__(self, at: Index | int, vector: Vector) -> None:
        """Store the lowest byte of each lane's bit pattern."""
        builder = _builder.get()
        low = builder.trunc(builder.bitcast(vector.code, _INTEGERS), _BYTES)
        builder.store(low, (self + at).code, align=1)


class Indices(_Array):
    element, dtype = _INDEX, torch.int64

    def __getitem__(self, at: Index | int) -> Index:
        return Index(_builder.get().load((self + at).code, typ=_INDEX, align=8))


@contextmanager
def loop(stop: Index | int, step: int = 1, carried: list[Vector] | None = None) -> Iterator[Index]:
    """Like `range(0, stop, step)`, but it runs at least once.

    What the body assigns to the items of `carried` is kept for the next turn, and after the last.
    """
    builder, carried = _builder.get(), carried or []
    before, body = builder.block, builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    firsts = [Index.of(0), *carried]
    merges = [builder.phi(value.type) for value in firsts]
    index, carried[:] = Index(merges[0]), map(Vector, merges[1:])
    yield index
    following = index + step
    for merge, first, later in zip(merges, firsts, [following, *carried], strict=True):
        merge.add_incoming(first.code, before)
        merge.add_incoming(later.code, builder.block)
    after = builder.append_basic_block()
    builder.cbranch(builder.icmp_signed("<", following.code, Index.of(stop).code), body, after)
    builder.position_at_end(after)


class Kernel:
    """A compiled function, called with tensors and integers. It runs without the GIL.

    Its positional parameters are annotated with this module's types, and `constants` are the rest.
    """

    def __init__(self, source: Callable[..., None], **constants: Any) -> None:
        parameters = inspect.signature(source).parameters.values()
        self._kinds = [each.annotation for each in parameters if each.name not in constants]
        module = ir.Module()
        signature = ir.FunctionType(ir.VoidType(), [kind.type for kind in self._kinds])
        function = ir.Function(module, signature, "kernel")
        _builder.set(ir.IRBuilder(function.append_basic_block()))
        arguments = (kind(code) for kind, code in zip(self._kinds, function.args, strict=True))
        source(*arguments, **constants)
        _builder.get().ret_void()
        self._engine = _compiled(str(module))
        types = (ctypes.c_int64 if kind is Index else ctypes.c_void_p for kind in self._kinds)
        self._run = ctypes.CFUNCTYPE(None, *types)(self._engine.get_function_address("kernel"))

    def __call__(self, *arguments: Any) -> None:
        self._run(*map(_raw, self._kinds, arguments))


def _raw(kind: Any, argument: Any) -> int:
    if kind is Index:
        return argument
    if not (argument.dtype == kind.dtype and argument.is_cpu and argument.is_contiguous()):
        raise TypeError(f"A kernel takes contiguous tensors of {kind.dtype} on the processor.")
    return argument.data_ptr()


def _compiled(code: str) -> Any:
    binding.check_jit_execution()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    engine = binding.create_mcjit_compiler(binding.parse_assembly(code), machine)
    engine.finalize_object()
    return engine
