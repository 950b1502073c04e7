"""Runs random programs through the driver API, on whichever libcuda it finds, and prints a digest for each."""

import hashlib
import random
import sys
from ctypes import c_uint32, c_uint64

from generate import KERNEL_NAME, Program, generate
from gpu import Gpu
from seeds import parser_for_seeds, seeds_of
from writer import F32_EDGES

from memory import INPUT_BYTES


def make_input() -> bytes:
    """Noise, small integers and special floats, word by word."""
    rng = random.Random(0)
    words = (
        rng.choice([rng.getrandbits(32), rng.randrange(100), rng.choice(F32_EDGES)]) for _ in range(INPUT_BYTES // 4)
    )
    return b"".join(word.to_bytes(4, "little") for word in words)


def run(gpu: Gpu, program: Program, input_middle: c_uint64, number: int) -> bytes:
    output = gpu.upload(bytes(program.output_bytes))
    gpu.run(program.ptx, KERNEL_NAME, program.blocks, program.block_shape, [input_middle, output, c_uint32(number)])
    return gpu.download(output, program.output_bytes)


def main() -> int:
    parser = parser_for_seeds(__doc__)
    parser.add_argument("--ptx", action="store_true", help="print the programs instead of running them")
    parser.add_argument("--dump", action="store_true", help="print all of the output, to diff two engines")
    arguments = parser.parse_args()
    if arguments.ptx:
        print(*(generate(seed).ptx for seed in seeds_of(arguments)), sep="\n")
        return 0

    gpu = Gpu()
    input_middle = c_uint64(gpu.upload(make_input()).value + INPUT_BYTES // 2)
    for seed in seeds_of(arguments):
        # The seed comes first, so that a crash or a hang shows which it was.
        print(f"seed {seed}: ", end="", flush=True)
        output = run(gpu, generate(seed), input_middle, seed)
        print(hashlib.sha256(output).hexdigest()[:16], flush=True)
        if arguments.dump:
            for offset in range(0, len(output), 16):
                print(f"{offset:6x}: {output[offset : offset + 16].hex(' ', 4)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
