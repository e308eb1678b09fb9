/* Builds a program on each GPU that OpenCL lists, and prints NAME=STATUS for it.
 * Usage: opencl [BINARY]. With no binary it builds from source. */
#include <stdint.h>
#include <stdio.h>

typedef void *handle;
int clGetPlatformIDs(unsigned, handle *, unsigned *);
int clGetDeviceIDs(handle, uint64_t, unsigned, handle *, unsigned *);
int clGetDeviceInfo(handle, unsigned, size_t, void *, size_t *);
handle clCreateContext(void *, unsigned, handle *, void *, void *, int *);
handle clCreateProgramWithSource(handle, unsigned, const char **, size_t *, int *);
handle clCreateProgramWithBinary(handle, unsigned, handle *, size_t *, const char **, int *, int *);
int clBuildProgram(handle, unsigned, handle *, const char *, void *, void *);
handle clCreateKernel(handle, const char *, int *);

enum { TYPE_GPU = 4, DEVICE_NAME = 0x102b, MOST_GPUS = 8 };

static char binary[1 << 20];

static int build(handle device, size_t size)
{
    const char *text = size ? binary : "kernel void probe(global int *out) { *out = 42; }";
    int status;
    handle context = clCreateContext(NULL, 1, &device, NULL, NULL, &status), program = NULL;
    if (!status)
        program = size ? clCreateProgramWithBinary(context, 1, &device, &size, &text, NULL, &status)
                       : clCreateProgramWithSource(context, 1, &text, NULL, &status);
    if (!status)
        status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    if (!status)
        clCreateKernel(program, "probe", &status);
    return status;
}

int main(int count, char **arguments)
{
    FILE *file = count > 1 ? fopen(arguments[1], "rb") : NULL;
    if (count > 1 && !file)
        return 2;
    size_t size = file ? fread(binary, 1, sizeof binary, file) : 0;
    handle platform, devices[MOST_GPUS];
    unsigned found = 0;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, TYPE_GPU, MOST_GPUS, devices, &found))
        return 0;
    for (unsigned i = 0; i < found; i++) {
        char name[64];
        clGetDeviceInfo(devices[i], DEVICE_NAME, sizeof name, name, NULL);
        printf("%s=%d\n", name, build(devices[i], size));
    }
}
