#!/usr/bin/env python3
"""Prints the processors for which the installed Triton compiles a kernel, as a row of compilers.toml."""

import os
import sys
import tempfile
import tomllib
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def total(values, result):
    tl.store(result, tl.sum(tl.load(values + tl.arange(0, 1024))))


def compiles(processor: str, wave_size: int) -> bool:
    """In a process of its own, since Triton aborts on some targets."""
    child = os.fork()
    if child == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        source = triton.compiler.ASTSource(total, {"values": "*fp32", "result": "*fp32"})
        os._exit(not triton.compile(source, target=GPUTarget("hip", processor, wave_size)).asm["hsaco"])
    return os.waitpid(child, 0)[1] == 0


def main() -> None:
    table = tomllib.loads((Path(__file__).parent.parent / "processors.toml").read_text())
    gpus = [row for row in table["processor"] if "version" in row and int(row["version"].split(".")[0]) >= 8]
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        targets = " ".join(row["name"] for row in gpus if compiles(row["name"], row["waves"][0]))
    print(f'"{triton.__version__.rpartition(".")[0]}" = "{targets}"')


if __name__ == "__main__":
    main()
