/* Has MIOpen compile and launch a kernel, and multiply matrices through the rocBLAS that it links. */
#include "probe.h"

enum { FLOAT = 1, RELU = 3, SIZE = 16, GEMM_ALGORITHM = 0 };

/* miopenConvSolution_t */
struct solution {
    float time;
    size_t workspace;
    uint64_t id;
    int algorithm;
};

static void *tensor(int n, int c, int h, int w)
{
    void *description;
    CALL(miopenCreateTensorDescriptor, &description);
    CALL(miopenSet4dTensorDescriptor, description, FLOAT, n, c, h, w);
    return description;
}

int main(int argc, char **argv)
{
    open_library(argc, argv);
    void *handle, *activation, *convolution;
    CALL(miopenCreate, &handle);
    void *image = tensor(1, SIZE, SIZE, SIZE), *filter = tensor(SIZE, SIZE, 1, 1);
    void *input = allocate(1 << 20), *output = allocate(1 << 20);

    const float one = 1, zero = 0;
    CALL(miopenCreateActivationDescriptor, &activation);
    CALL(miopenSetActivationDescriptor, activation, RELU, 1.0, 1.0, 1.0);
    CALL(miopenActivationForward, handle, activation, &one, image, input, &zero, image, output);
    launches++;

    CALL(miopenCreateConvolutionDescriptor, &convolution);
    CALL(miopenInitConvolutionDescriptor, convolution, 0, 0, 0, 1, 1, 1, 1);
    struct solution solutions[SIZE];
    size_t count, index = 0;
    CALL(miopenConvolutionForwardGetSolution, handle, filter, image, convolution, image, (size_t)SIZE, &count, solutions);
    while (index < count && solutions[index].algorithm != GEMM_ALGORITHM)
        index++;
    if (index == count)
        fail("no solution by GEMM", 0);
    CALL(miopenConvolutionForwardImmediate, handle, filter, input, image, input, convolution, image, output, NULL,
         (size_t)0, solutions[index].id);
    launches++;
    return finish();
}
