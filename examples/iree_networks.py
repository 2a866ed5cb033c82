"""Take torchvision's networks through torch-mlir and IREE, with poolir's kernels and without.

    PYTHONPATH=build/python build/peers/bin/python examples/iree_networks.py [NETWORK...]

The weights are random. Compiling a network takes IREE a minute or so.
"""

import argparse
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

# PyTorch goes first, as it may need a newer C++ library than IREE would load.
import torch

# isort: split
import iree.compiler
import iree.runtime
import numpy as np
import poolir.iree
import torchvision
from torch_mlir import fx

NETWORKS: dict[str, Callable[[], torch.nn.Module]] = {
    "resnet18": torchvision.models.resnet18,
    "googlenet": lambda: torchvision.models.googlenet(aux_logits=False, init_weights=False),
}
COMPILERS = {"IREE alone": iree.compiler.compile_str, "with poolir": poolir.iree.compile_str}
ALIGN_TO_PAGES = "--align-all-functions=12"


def create(name: str, image: torch.Tensor) -> torch.nn.Module:
    """The network, with batch norms that fit its weights, so that no signal dies away."""
    network = NETWORKS[name]()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
    with torch.no_grad():
        network(torch.randn_like(image))
    return network.eval()


def compare(name: str, driver: str, rounds: int, align: bool) -> None:
    torch.manual_seed(0)
    image = torch.randn(1, 3, 224, 224)
    network = create(name, image)
    expected = network(image).detach().numpy()
    text = str(fx.export_and_import(network, image, output_type="linalg-on-tensors"))

    flags = ["--iree-llvmcpu-target-cpu=host"] + [ALIGN_TO_PAGES] * align
    options = {"target_backends": ["llvm-cpu"], "extra_args": flags}
    with ThreadPoolExecutor() as threads:
        modules = list(threads.map(lambda each: each(text, **options), COMPILERS.values()))
    functions = [iree.runtime.load_vm_flatbuffer(each, driver=driver).main for each in modules]
    runs = [lambda function=function: function(image.numpy()).to_host() for function in functions]
    for run in runs:
        np.testing.assert_allclose(run(), expected, atol=1e-3 * np.abs(expected).max())

    # Rounds alternate, so that a noisy machine slows both alike.
    seconds = np.min([[timeit.timeit(run, number=1) for run in runs] for _ in range(rounds)], 0)
    times = ", ".join(
        f"{1e3 * s:.1f} ms {label}" for label, s in zip(COMPILERS, seconds, strict=True)
    )
    print(f"{name}: matches PyTorch; {times}; speed-up {seconds[0] / seconds[1]:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("networks", nargs="*", default=list(NETWORKS), metavar="NETWORK")
    parser.add_argument("--driver", default="local-sync", help="local-task uses all cores")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument(
        "--align", action="store_true", help="start each of IREE's functions on a page in both"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.networks) - set(NETWORKS):
        parser.error(f"expected {' or '.join(NETWORKS)}, found {', '.join(unknown)}")
    for name in arguments.networks:
        compare(name, arguments.driver, arguments.rounds, arguments.align)


if __name__ == "__main__":
    main()
