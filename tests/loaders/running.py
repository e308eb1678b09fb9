"""One program on one loader, runtime and simulated machine."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES = "usr/lib/x86_64-linux-gnu"
LIBGOMP_TREES = {"12": "bookworm", "14": "trixie", "16": "sid"}
OPENCL_TREES = {"5.7.1-debian": "trixie", "6.4.3-debian": "sid", "7.2.4-debian": "experimental"}
OPENCL_STATUSES = {"0": "ok", "-6": "CL_OUT_OF_HOST_MEMORY", "-11": "CL_BUILD_PROGRAM_FAILURE", "-42": "CL_INVALID_BINARY"}
TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Case:
    loader: str
    version: str
    runtime: str
    gpus: str
    environment: str
    program: str


@dataclass(frozen=True)
class Bench:
    """Where the simulator, Debian's trees, the runtimes and the built programs are."""

    simulator: Path
    trees: Path
    runtimes: Path
    work: Path

    def libraries(self, case: Case) -> Path:
        """A folder of links to one loader, one ROCr, and sid's build of all else. The first of a name wins."""
        if case.loader == "opencl":
            return self.trees / OPENCL_TREES[case.runtime] / LIBRARIES
        folder = self.work / f"{case.loader}-{case.version}-{case.runtime}"
        if folder.exists():
            return folder
        rocr = self.runtimes / case.runtime / (LIBRARIES if case.runtime.endswith("debian") else "lib")
        if case.loader == "openmp":
            loader = (self.trees / f"sid/usr/lib/llvm-{case.version}/lib").glob("libomptarget.so.*")
        else:
            loader = (self.trees / LIBGOMP_TREES[case.version] / LIBRARIES).glob("libgomp*.so.1")
        folder.mkdir()
        # libomptarget opens ROCr by a name that Debian has only in the -dev package.
        (folder / "libhsa-runtime64.so").symlink_to(rocr / "libhsa-runtime64.so.1")
        others = [it for it in (self.trees / "sid" / LIBRARIES).iterdir() if not it.name.startswith("libomptarget")]
        for path in [*loader, *rocr.glob("libhsa*"), *others, *rocr.iterdir()]:
            if not (folder / path.name).is_symlink():
                (folder / path.name).symlink_to(path)
        return folder

    def start(self, case: Case, command: list[Path], extra: dict[str, str]) -> subprocess.CompletedProcess[str]:
        with tempfile.TemporaryDirectory() as home:
            settings = [word.split("=") for word in case.environment.split() if word != "-"]
            environment = {"PATH": "/usr/bin:/bin", "HOME": home, "SIMGPU": case.gpus} | extra | dict(settings)
            done = subprocess.run([HERE.parent / "simgpu/run", self.simulator, self.libraries(case), *command],
                                  env=environment, cwd=home, capture_output=True, text=True, errors="replace",
                                  timeout=TIMEOUT_SECONDS, check=False)
        if done.returncode in (2, 127) or "instruction is not simulated" in done.stderr:
            raise RuntimeError(f"{case} could not be tried: {done.stderr}")
        return done

    def openmp(self, case: Case, runs_kernels: bool) -> tuple[str, str]:
        """Where the region ran, or `died`, and what the program printed."""
        extra = {"SIMGPU_TRACE": "1", "PATH": f"{self.work / 'linker'}:/usr/bin:/bin"}
        done = self.start(case, [self.work / case.program], extra | ({} if runs_kernels else {"SIMGPU_SKIP_KERNELS": "1"}))
        gpus = re.findall(r"GPU (\d+) is given a kernel", done.stderr)
        printed = " ".join(line for line in done.stderr.splitlines() if not line.startswith("simgpu: "))
        printed = re.sub(r"0x[0-9a-f]{8,}", "0x…", re.sub(r"/tmp/\S*/", "", " ".join(printed.split())))
        if done.returncode < 0:
            printed += f" [signal {-done.returncode}]"
        return "died" if done.returncode else f"gpu {gpus[-1]}" if gpus else "cpu", printed.strip() or "-"

    def opencl(self, case: Case) -> tuple[str, str]:
        """The status on each device, or `no-device`, or `died`."""
        driver = next(self.libraries(case).glob("libamdocl64.so*"))
        binary = [] if case.program == "source" else [self.work / "cases" / case.program.replace("/", "_")]
        done = self.start(case, [self.work / "opencl", *binary], {"OCL_ICD_VENDORS": str(driver), "SIMGPU_SKIP_KERNELS": "1"})
        devices = [line.rpartition("=") for line in done.stdout.split()]
        statuses = " ".join(f"{name}={OPENCL_STATUSES.get(status, status)}" for name, _, status in devices)
        return "died" if done.returncode else statuses or "no-device", "-"
