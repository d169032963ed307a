"""Compile a program for an NVIDIA card that is not there, and count what it would do.

It needs JAX's plugin for CUDA, but no card and no driver.
"""

import math
import re
import resource
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import jax
from jax.experimental.topologies import get_topology_desc
from jax.sharding import SingleDeviceSharding

# Without the three versions, XLA leaves branches out of its CUDA graphs.
DESCRIPTION = """
platform_name: "CUDA"
device_description_str: "{name}"
gpu_device_info {{
  {figures}
  driver_version: "13.0.0" runtime_version: "13.0.0" compile_time_toolkit_version: "13.0.0"
  threads_per_warp: 32 threads_per_block_limit: 1024 shared_memory_per_block: 49152
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  registers_per_block_limit: 65536 registers_per_core_limit: 65536
}}
"""
# XLA ships no description of a T4, so its figures are not from XLA.
CARDS = {
    "H100": """cuda_compute_capability { major: 9 minor: 0 }
      core_count: 132 fpus_per_core: 128 clock_rate_ghz: 1.98 threads_per_core_limit: 2048
      device_memory_size: 85000000000 memory_bandwidth: 3350000000000 l2_cache_size: 52428800
      shared_memory_per_block_optin: 232448 shared_memory_per_core: 233472""",
    "T4": """cuda_compute_capability { major: 7 minor: 5 }
      core_count: 40 fpus_per_core: 64 clock_rate_ghz: 1.59 threads_per_core_limit: 1024
      device_memory_size: 15800000000 memory_bandwidth: 320000000000 l2_cache_size: 4194304
      shared_memory_per_block_optin: 65536 shared_memory_per_core: 65536""",
}
# These only name or arrange what is already in memory.
FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "opt-barrier"}
FREE |= {"after-all", "add-dependency"}


class Compiled(NamedTuple):
    text: str
    memory: int  # arguments, temporaries, and results that do not take an argument's place
    seconds: float  # of CPU, in XLA and its assembler


class Launch(NamedTuple):
    name: str
    times: int
    read: int  # bytes of one launch, if every operand is read once at most
    written: int


class Work(NamedTuple):
    launches: list[Launch]
    host_waits: int

    @property
    def num_launches(self) -> int:
        return sum(launch.times for launch in self.launches)

    @property
    def read(self) -> int:
        return sum(launch.times * launch.read for launch in self.launches)

    @property
    def written(self) -> int:
        return sum(launch.times * launch.written for launch in self.launches)


@cache
def absent_card(name: str) -> jax.Device:
    jax.config.update("jax_platforms", "cpu")
    jax.devices()  # which also finds the plugin
    description = DESCRIPTION.format(name=f"NVIDIA {name}", figures=CARDS[name])
    return get_topology_desc(name, "cuda", topology="1x1x1", target_config=description).devices[0]


def compile_for(card: str, program: Any, *arguments: Any, **options: Any) -> Compiled:
    """`program` is jitted. Only the shapes of the arrays among its arguments matter."""
    sharding = SingleDeviceSharding(absent_card(card))

    def on_card(leaf: Any) -> Any:
        if not hasattr(leaf, "shape"):
            return leaf
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=sharding)

    lowered = program.lower(*jax.tree.map(on_card, arguments), **options)
    start = cpu_seconds()
    compiled = lowered.compile()
    seconds, report = cpu_seconds() - start, compiled.memory_analysis()
    results = report.output_size_in_bytes - report.alias_size_in_bytes
    memory = report.argument_size_in_bytes + report.temp_size_in_bytes + results
    return Compiled(compiled.as_text(), memory, seconds)


def cpu_seconds() -> float:
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


class Instruction(NamedTuple):
    name: str
    shape: str
    opcode: str
    operands: list[str]
    attributes: str

    @property
    def size(self) -> int:
        """Of its results, in bytes."""
        arrays = re.findall(r"(?:pred|[a-z]+(\d+))\[([\d,]*)\]", self.shape)
        cells = ((int(bits or 8), re.findall(r"\d+", sizes)) for bits, sizes in arrays)
        return sum(bits // 8 * math.prod(map(int, sizes)) for bits, sizes in cells)

    def called(self, role: str) -> str:
        return re.findall(rf"{role}=%([\w.-]+)", self.attributes)[0]


class Module:
    """The text of a compiled program."""

    def __init__(self, text: str) -> None:
        self._computations: dict[str, dict[str, Instruction]] = {}
        pattern = r"^(ENTRY )?%([\w.-]+) [^\n]*\{\n(.*?)^\}"
        for is_entry, name, body in re.findall(pattern, text, re.MULTILINE | re.DOTALL):
            lines = re.findall(r"%([\w.-]+) = (\(.*?\)|\S+) ([\w-]+)\((.*?)\)(.*)", body)
            self._computations[name] = {
                own: Instruction(own, shape, opcode, re.findall(r"%([\w.-]+)", operands), rest)
                for own, shape, opcode, operands, rest in lines
            }
            if is_entry:
                self._entry = name

    def turn(self, branch: str = "false") -> Work:
        """One turn of the outermost loop, with its test, taking that side of every branch."""
        (loop,) = (one for one in self._computations[self._entry].values() if one.opcode == "while")
        steps = list(self._turn(loop, 1, branch))
        launches = [step for step in steps if isinstance(step, Launch)]
        return Work(launches, sum(step for step in steps if isinstance(step, int)))

    def _turn(self, loop: Instruction, times: int, branch: str) -> Iterator[Launch | int]:
        yield from self._walk(loop.called("body"), times, branch)
        if "known_trip_count" not in loop.attributes:
            yield from self._walk(loop.called("condition"), times, branch)
            yield times

    def _walk(self, name: str, times: int, branch: str) -> Iterator[Launch | int]:
        """Launches, and numbers of waits for the host. A loop of unknown length turns once."""
        computation = self._computations[name]
        for one in computation.values():
            if one.opcode == "while":
                turns = re.search(r'known_trip_count":\{"n":"(\d+)"', one.attributes)
                yield from self._turn(one, times * int(turns[1] if turns else 1), branch)
            elif one.opcode == "conditional":
                yield times
                yield from self._walk(one.called(f"{branch}_computation"), times, branch)
            elif one.opcode in ("call", "async-start"):
                yield from self._walk(one.called("(?:to_apply|calls)"), times, branch)
            elif one.opcode not in FREE and not one.opcode.endswith("-done"):
                yield Launch(one.name, times, *self._traffic(one, computation))

    def _traffic(self, one: Instruction, around: dict[str, Instruction]) -> tuple[int, int]:
        if not one.opcode.startswith("fusion"):
            return sum(around[name].size for name in one.operands), _written(one, around)
        inside = self._computations[one.called("calls")]
        parameters = (own for own in inside.values() if own.opcode == "parameter")
        read = sum(min(own.size, _read(own, inside)) for own in parameters)
        return read, _written(list(inside.values())[-1], inside)


def _written(one: Instruction, around: dict[str, Instruction]) -> int:
    """An update in place writes the cells that it is given, or the whole table if that is less."""
    operands = [around[name] for name in one.operands]
    if one.opcode in ("tuple", "bitcast"):
        return sum(_written(operand, around) for operand in operands)
    if one.opcode in ("dynamic-update-slice", "scatter"):
        return min(one.size, operands[-1 if one.opcode == "scatter" else 1].size)
    return one.size


def _read(table: Instruction, around: dict[str, Instruction]) -> int:
    total = 0
    for user in (one for one in around.values() if table.name in one.operands):
        is_first = user.operands[0] == table.name
        if user.opcode == "bitcast":
            total += _read(user, around)
        elif is_first and user.opcode in ("slice", "dynamic-slice", "gather", "scatter"):
            total += _written(user, around)
        elif not (is_first and user.opcode == "dynamic-update-slice"):
            total += table.size
    return total
