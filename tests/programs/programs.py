"""The real programs, and how to run one on a simulated GPU from a folder that has only its own files."""

import ctypes
import os
import re
import shutil
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES = "usr/lib/x86_64-linux-gnu"
LLAMA_TESTS = "usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-backend-ops"
# One operation of llama.cpp's own, and one that it hands to rocBLAS.
LLAMA_OPERATIONS = ["-o", "ARGMAX,MUL_MAT", "-p", "ne=.32,1,1,1|type_a=f32,type_b=f32,m=64,n=77,"]
LLAMA_CPU = "ggml/backends0/libggml-cpu-x64.so"
# The runtimes open these by name.
OPENED_BY_NAME = ["libhiprtc-builtins.so.?", "libamd_comgr.so.?", "libdrm_amdgpu.so.1"]
TIMEOUT_SECONDS = 300
IN_OPEN = 0x20


@dataclass(frozen=True)
class Program:
    name: str
    runtime: str
    library: str
    kernel_folder: str | None

    @property
    def title(self):
        return f"{self.name}-{self.runtime}"


def build_probes(build: Path) -> None:
    for source in HERE.glob("probes/*.c"):
        subprocess.run(["cc", "-std=gnu11", "-Wall", "-o", build / source.stem, source, "-ldl"], check=True)


def link(source, folder):
    """As a hard link, with the symbolic link that leads to it."""
    for path in {source, source.resolve()}:
        if not os.path.lexists(folder / path.name):
            os.link(path, folder / path.name, follow_symlinks=False)


def needs(path):
    listing = subprocess.run(["readelf", "-d", path], capture_output=True, text=True, check=True).stdout
    return re.findall(r"NEEDED.*\[(.*)\]", listing)


def gather(program, debian, folder):
    """Fills a folder with the program's library, all that it links, and its kernel files."""
    libraries = debian / LIBRARIES
    folder.mkdir(parents=True)
    first = libraries / program.library
    if program.name == "hiprtc":
        first = folder / program.library
        linked = [*libraries.glob("libhiprtc.so.?"), *libraries.glob("libamdhip64.so.?")]
        subprocess.run(["cc", "-shared", "-o", first, "-Wl,--no-as-needed", *linked], check=True)
    waiting = [first, *(path for name in OPENED_BY_NAME for path in libraries.glob(name))]
    if program.name == "llama":
        waiting += [libraries / name for name in [LLAMA_CPU, *needs(debian / LLAMA_TESTS)]]
    seen = set()
    while waiting:
        path = waiting.pop()
        if path not in seen:
            seen.add(path)
            link(path, folder)
            waiting += [next(libraries.rglob(name)) for name in needs(path)]
    for name in "rocblas", "hipblaslt":
        if any(folder.glob(f"lib{name}.so.*")):
            shutil.copytree(libraries / name, folder / name, copy_function=os.link)


def without(whole, removed, folder):
    shutil.copytree(whole, folder, symlinks=True, copy_function=os.link)
    for path in (folder / name for name in removed):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


class Watch:
    """Notes which files of a folder are opened."""

    def __init__(self, folder):
        libc = ctypes.CDLL(None)
        self.events = os.fdopen(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "rb")
        libc.inotify_add_watch(self.events.fileno(), bytes(folder), IN_OPEN)

    def opened(self):
        with self.events:
            events, names = self.events.read() or b"", set()
        while events:
            end = 16 + struct.unpack_from("I", events, 12)[0]
            names.add(events[16:end].rstrip(b"\0").decode())
            events = events[end:]
        return sorted(names - {""})


def run(program, debian, folder, build, gpu, setting):
    """Returns whether every call succeeded, and if not, how the program ended. `setting` is NAME=VALUE or empty."""
    library = folder / Path(program.library).name
    command = [build / program.name, library]
    with tempfile.TemporaryDirectory() as home:
        # Nothing else is set, and the new home has no caches.
        environment = {"PATH": os.environ["PATH"], "HOME": home, "SIMGPU": gpu, "SIMGPU_SKIP_KERNELS": "1"}
        environment.update([setting.split("=")] if setting else [])
        if program.name == "llama":
            command = [debian / LLAMA_TESTS, "test", "-b", "ROCm0", *LLAMA_OPERATIONS]
            environment |= {"GGML_BACKEND_PATH": str(library), "GGML_NO_BACKTRACE": "1"}
        done = subprocess.run([HERE.parent / "simgpu/run", build, folder, *command], env=environment, cwd=folder,
                              capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False)
    if done.returncode in (2, 127) or "simgpu: " in done.stderr:
        raise RuntimeError(f"{program.title} on {gpu} could not be tried: {done.stderr}")
    if done.returncode < 0:
        return False, f"signal {-done.returncode}"
    if program.name == "llama":
        # No kernel really runs, so both results are wrong.
        ran = "0/2 tests passed" in done.stdout
        return ran, "" if ran else "no GPU"
    return done.returncode == 0, done.stdout.strip().rpartition("\n")[2] if done.returncode else ""
