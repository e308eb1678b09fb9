/* Compiles a kernel for the GPU at hand with hiprtc, and launches it. */
#include "probe.h"

static const char SOURCE[] = "extern \"C\" __global__ void fill(int *out) { out[threadIdx.x] = 7; }";

int main(int argc, char **argv)
{
    open_library(argc, argv);
    void *program, *module, *kernel, *output = allocate(256);
    size_t size;
    CALL(hiprtcCreateProgram, &program, SOURCE, "fill.hip", 0, NULL, NULL);
    /* Given no target, hiprtc opens HIP as libamdhip64.so, which is in Debian's development package. */
    char target[100];
    snprintf(target, sizeof target, "--offload-arch=%s", getenv("SIMGPU"));
    const char *options[] = {target};
    CALL(hiprtcCompileProgram, program, 1, options);
    CALL(hiprtcGetCodeSize, program, &size);
    char *code = malloc(size);
    CALL(hiprtcGetCode, program, code);
    CALL(hipModuleLoadData, &module, code);
    CALL(hipModuleGetFunction, &kernel, module, "fill");
    void *arguments[] = {&output};
    CALL(hipModuleLaunchKernel, kernel, 1, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL);
    launches++;
    return finish();
}
