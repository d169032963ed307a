"""The versions and devices that `make accelerator` runs on. It fails if JAX is on the CPU."""

import platform
import sys
from importlib.metadata import distributions
from typing import Any

import jax

from jaxnrt.samplers.kernels.xla import default_device, on_accelerator
from jaxnrt.utils.nvidia import find_card


def describe() -> dict[str, Any]:
    ours = (one for one in distributions() if one.name.startswith(("jax", "libtpu", "num")))
    return {
        "python": f"{platform.python_version()} on {platform.platform()}",
        "packages": ", ".join(sorted({f"{one.name} {one.version}" for one in ours})),
        "nvidia_card": str(find_card() or "none"),
        "platform": default_device().platform,
        "kind": default_device().device_kind,
        "devices": jax.device_count(),
    }


def main() -> None:
    for name, value in describe().items():
        print(f"{name}: {value}")
    if not on_accelerator():
        sys.exit("JAX finds no accelerator; name its build, as in make accelerator JAX='jax[tpu]'")


if __name__ == "__main__":
    main()
