"""Budgets for a sweep as XLA compiles it for an H100. They need JAX's plugin for CUDA, no card."""

from importlib.util import find_spec

import pytest

from benchmarks.cards import Module
from benchmarks.compiled import compile_chunk
from benchmarks.programs import lay_out
from benchmarks.zipf import CORA_SIZES, LARGE_SIZES, zipf_corpus
from jaxnrt.fitting.backends.jax.memory import Footprint

PROGRAM = """
%add (a: f32[8,4]) -> f32[100,4] {
  %a = f32[8,4]{1,0} parameter(0)
  %b = f32[100,4]{1,0} parameter(1)
  ROOT %c = f32[100,4]{1,0} dynamic-update-slice(%b, %a)
}
%inner (p: f32[8,4]) -> f32[100,4] {
  %p = f32[8,4]{1,0} parameter(0)
  ROOT %fusion = f32[100,4]{1,0} fusion(%p, %p), kind=kLoop, calls=%add
}
%test (p: pred[5]) -> pred[5] {
  %p = pred[5]{0} parameter(0)
  ROOT %copy = pred[5]{0} copy(%p)
}
%outer (p: f32[8,4]) -> f32[8,4] {
  %p = f32[8,4]{1,0} parameter(0)
  ROOT %while = (f32[8,4]) while(%p), condition=%test, body=%inner, "known_trip_count":{"n":"3"}
}
ENTRY %main (p: f32[8,4]) -> f32[8,4] {
  %p = f32[8,4]{1,0} parameter(0)
  ROOT %while = (f32[8,4]) while(%p), condition=%test, body=%outer
}
"""


def test_a_program_is_counted_by_its_loops_and_its_updates_in_place():
    work = Module(PROGRAM).turn()
    assert (work.num_launches, work.host_waits) == (3 + 1, 1)
    assert work.read == work.written == 3 * 128 + 5


@pytest.mark.long
@pytest.mark.skipif(not find_spec("jax_cuda13_plugin"), reason="needs JAX's plugin for CUDA")
@pytest.mark.parametrize(
    ("sizes", "budgets"),
    [(CORA_SIZES, {128: (60, 0.04e9)}), (LARGE_SIZES, {128: (600, 15e9), 1024: (600, 55e9)})],
    ids=["Cora's size", "large"],
)
def test_a_sweep_keeps_to_its_budget(sizes, budgets):
    data = lay_out(zipf_corpus(*sizes))
    for capacity, (launches, written) in budgets.items():
        compiled = compile_chunk("H100", data, "binary", capacity, 1)
        work = Module(compiled.text).turn()
        assert 20 < work.num_launches <= launches
        assert written / 4 < work.written <= written
        assert work.host_waits == 2  # whether to go on, and whether to add to the averages
        estimate = Footprint.of(data, "binary", capacity, is_cpu=False).total(1)
        assert 0.95 <= estimate / compiled.memory <= 1.2
