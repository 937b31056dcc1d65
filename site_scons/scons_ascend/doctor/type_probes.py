"""What the build assumes about entries whose type the manifest does not state."""

from __future__ import annotations

from scons_ascend.doctor.probe_builder import ProbeBuilder
from scons_ascend.doctor.probe_sources import VENDOR_HEADER, entry
from scons_ascend.doctor.probes import Observation, builds_as

#: The attribute stands in place of __aicore__, as in most of the vendor's examples.
_BARE_ENTRY = (
    'extern "C" __global__ __vector__ void probe(__gm__ unsigned char* x) { x[0] = AscendC::GetBlockIdx(); }\n'
)

_VECTOR_WORK = """\
AscendC::TBuf<AscendC::TPosition::VECCALC> vectors;
pipe.InitBuffer(vectors, 256);
AscendC::Duplicate(vectors.Get<float>(), 1.0f, 64);
"""
_CUBE_WORK = """\
AscendC::TBuf<AscendC::TPosition::A2> left;
AscendC::TBuf<AscendC::TPosition::B2> right;
AscendC::TBuf<AscendC::TPosition::CO1> product;
pipe.InitBuffer(left, 512);
pipe.InitBuffer(right, 512);
pipe.InitBuffer(product, 1024);
AscendC::MmadParams sizes;
sizes.m = sizes.n = sizes.k = 16;
AscendC::Mmad(product.Get<float>(), left.Get<half>(), right.Get<half>(), sizes);
"""
#: The body from which each type should be inferred.
WORK_OF_TYPE = {"aiv_only": _VECTOR_WORK, "aic_only": _CUBE_WORK, "mix_aic_1_2": _VECTOR_WORK + _CUBE_WORK}


def bare_attribute(builder: ProbeBuilder, is_wrapped: bool) -> Observation:
    # With another default, an attribute that goes unseen cannot be made up for by inference.
    keys = {"wrapper": is_wrapped, "default_type": "aic_only"}
    return builds_as(builder, VENDOR_HEADER + _BARE_ENTRY, "aiv_only", keys)


def inferred_type(builder: ProbeBuilder, type_name: str) -> Observation:
    """The toolchain file's patterns find the instructions that this compiler writes, and no others."""
    body = "AscendC::TPipe pipe;\n" + WORK_OF_TYPE[type_name]
    return builds_as(builder, VENDOR_HEADER + entry(body=body), type_name, keys={})
