"""The programs that are tried. Those of OpenMP are each built by Debian's compiler inside its own tree."""

import itertools
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROBES = Path(__file__).resolve().parent / "probes"
AMDGPU_ELF = b"\x7fELF\x02\x01\x01\x40"
SHT_PROGBITS = 1
GCC_TREES = {12: "bookworm", 13: "gcc-13", 14: "trixie", 15: "sid", 16: "sid"}
FLAGS = {
    "usm": ["-DSHARED_MEMORY"],
    "unified-address": ["-DUNIFIED_ADDRESS"],
    "jit": ["-fopenmp-target-jit"],
    "v4": ["-mcode-object-version=4"],
    "v5": ["-mcode-object-version=5"],
    "v6": ["-mcode-object-version=6"],
    "no-pie": ["-fno-pie", "-no-pie"],
    "xnack-on": ["-foffload-options=amdgcn-amdhsa=-mxnack=on"],
    "xnack-off": ["-foffload-options=amdgcn-amdhsa=-mxnack=off"],
    "c++": ["-xc++"],
    "fortran": ["-cpp"],
}
# A program is linked with its own clang's libomptarget, unless a trait such as links-21 names another.
LLVM_VERSIONS = [19, 21, 22, 23]

FOR_EVERY_CLANG = """
    gfx900 gfx906 gfx908 gfx90a gfx942 gfx1010 gfx1030 gfx1031 gfx1100 gfx1151 gfx1152 gfx1201
    gfx90a:xnack+ gfx90a:xnack- gfx906:sramecc+ gfx942:sramecc-:xnack+ gfx90a:xnack+,gfx90a:xnack-
    gfx90a,gfx942,gfx1030,gfx1100 gfx90a/usm gfx942/usm gfx1100/usm gfx90a:xnack+/usm gfx90a/unified-address
    gfx90a/jit gfx90a/v4 gfx1030/v5 gfx90a/v6
    gfx10-3-generic/v6 gfx11-generic/v6 gfx9-generic/v6 gfx1100,gfx11-generic/v6"""
FROM_CLANG_21 = "gfx950 gfx1153 gfx12-generic gfx9-4-generic gfx9-4-generic:xnack+ gfx9-4-generic/usm"
CLANG = {
    19: f"{FOR_EVERY_CLANG} gfx90a/device-runtime gfx1030/device-runtime",
    21: f"{FOR_EVERY_CLANG} {FROM_CLANG_21} gfx90a/device-runtime gfx1030/device-runtime",
    22: f"{FOR_EVERY_CLANG} {FROM_CLANG_21}",
    23: f"{FOR_EVERY_CLANG} {FROM_CLANG_21}",
}
# Debian builds GCC's device libraries for these processors only.
GCC = {
    12: "gfx900 gfx906",
    13: "gfx900 gfx906 gfx906/usm gfx900/unified-address",
    14: "gfx906 gfx90a gfx90c gfx1030 gfx1036 gfx1100 gfx1103 gfx90a/usm gfx90a/unified-address gfx90a/xnack-on",
    15: "gfx908 gfx90a gfx1030 gfx1100 gfx90a/usm gfx90a/usm/no-pie gfx90a/xnack-on",
    16: """gfx908 gfx90a gfx9-generic gfx9-4-generic gfx10-3-generic gfx11-generic gfx90a/c++ gfx90a/fortran
        gfx90a/usm gfx9-4-generic/usm/fortran gfx11-generic/usm gfx90a/xnack-on gfx90a/xnack-off""",
}


@dataclass(frozen=True)
class Program:
    compiler: str
    version: int
    targets: tuple[str, ...]
    traits: tuple[str, ...]

    @property
    def name(self) -> str:
        return "_".join([f"{self.compiler}-{self.version}", ",".join(self.targets), *self.traits])

    @property
    def linked_version(self) -> int:
        return next((int(it.removeprefix("links-")) for it in self.traits if it.startswith("links-")), self.version)

    @property
    def can_be_simulated(self) -> bool:
        """The simulator has too few instructions for a real device runtime."""
        return self.compiler == "clang" and "device-runtime" not in self.traits


def programs() -> list[Program]:
    mixed = [
        Program("clang", version, ("gfx90a", "gfx1100"), (f"links-{other}",))
        for version, other in itertools.permutations(LLVM_VERSIONS, 2)
    ]
    return mixed + [
        Program(compiler, version, tuple(targets.split(",")), tuple(traits))
        for compiler, table in [("clang", CLANG), ("gcc", GCC)]
        for version, words in table.items()
        for targets, *traits in (word.split("/") for word in words.split())
    ]


def command(program: Program) -> list[str]:
    flags = ["-O2", "-s", "-fopenmp", *(flag for trait in program.traits for flag in FLAGS.get(trait, []))]
    if program.compiler == "gcc":
        driver, source = ("gfortran", "openmp.f90") if "fortran" in program.traits else ("gcc", "openmp.c")
        device = f"-foffload-options=amdgcn-amdhsa=-march={program.targets[0]} -Wl,--strip-debug"
        return [f"{driver}-{program.version}", *flags, "-foffload=amdgcn-amdhsa", device, f"/tmp/{source}"]
    if program.can_be_simulated:
        runtime = ["-DSTAND_IN"]
    elif program.version == 19:
        runtime = ["-lomptarget.devicertl"]
    else:
        runtime = ["-Xoffload-linker", f"/usr/lib/llvm-{program.version}/lib/amdgcn-amd-amdhsa/libompdevice.a"]
    flags.append(f"-L/usr/lib/llvm-{program.linked_version}/lib")
    return ["clang", *flags, "-nogpulib", f"--offload-arch={','.join(program.targets)}", "/tmp/openmp.c", *runtime]


def build(program: Program, trees: Path) -> bytes:
    """It takes root, since a compiler starts its tools by their paths."""
    tree = trees / (GCC_TREES[program.version] if program.compiler == "gcc" else "sid")
    shutil.copytree(PROBES, tree / "tmp", dirs_exist_ok=True)
    for name in "bin", "lib", "lib64":
        if not (tree / name).exists():
            (tree / name).symlink_to(f"usr/{name}")
    path = f"/usr/lib/llvm-{program.version}/bin:/usr/bin:/usr/sbin"
    subprocess.run(["chroot", tree, *command(program), "-o", "/tmp/program"], env={"PATH": path}, check=True)
    built = (tree / "tmp/program").read_bytes()
    return built if program.can_be_simulated else without_gpu_contents(built)


def build_opencl(trees: Path) -> bytes:
    output, library = trees / "opencl", trees / "trixie/usr/lib/x86_64-linux-gnu/libOpenCL.so.1"
    subprocess.run(["cc", "-Wall", "-s", "-o", output, PROBES / "opencl.c", library, "-Wl,--allow-shlib-undefined"], check=True)
    return output.read_bytes()


def without_gpu_contents(program: bytes) -> bytes:
    """Zeroes the GPU's code and data, which are the compiler's libraries and not ours. No loader looks at them."""
    result, start = bytearray(program), program.index(AMDGPU_ELF)
    (table,), (count, names) = struct.unpack_from("Q", program, start + 40), struct.unpack_from("HH", program, start + 60)
    sections = [struct.unpack_from("IIQQQQ", program, start + table + 64 * index) for index in range(count)]
    names_start = start + sections[names][4]
    for name, kind, _, _, offset, size in sections:
        if kind == SHT_PROGBITS and program.startswith((b".text\0", b".data\0"), names_start + name):
            result[start + offset : start + offset + size] = bytes(size)
    return bytes(result)
