"""Times a kernel of kernels.cu on the first OpenCL device, and prints the CPU seconds of the fastest repeat."""

import argparse
import time
from pathlib import Path

import pyopencl as cl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entry")
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--grid", type=int, nargs=3, required=True)
    parser.add_argument("--block", type=int, nargs=3, required=True)
    parser.add_argument("--output-bytes", type=int, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--repeats", type=int, required=True)
    given = parser.parse_args()

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, (Path(__file__).parent / "kernels.cu").read_text()).build()
    kernel = cl.Kernel(program, given.entry)
    inputs = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=file.read_bytes()) for file in given.inputs]
    output = cl.Buffer(context, cl.mem_flags.READ_WRITE, given.output_bytes)
    threads = [blocks * size for blocks, size in zip(given.grid, given.block, strict=True)]
    seconds = []
    for _ in range(given.repeats):
        start = time.process_time()
        kernel(queue, threads, given.block, *inputs, output).wait()
        seconds.append(time.process_time() - start)
    result = bytearray(given.output_bytes)
    cl.enqueue_copy(queue, result, output)
    given.output.write_bytes(result)
    print(min(seconds))


if __name__ == "__main__":
    main()
