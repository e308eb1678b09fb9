/* Multiplies 16-bit matrices with hipBLASLt, by each of the algorithms that it suggests. */
#include "probe.h"

enum { R_32F = 0, R_16F = 2, R_16BF = 14, COMPUTE_32F = 2 };
enum { DESCRIPTION_TRANSPOSE_A = 0, PREFERENCE_WORKSPACE = 1, SUGGESTIONS = 40 };
static const uint64_t SIZE = 256, DEPTH = 8192, WORKSPACE_BYTES = 32 << 20;

/* hipblasLtMatmulHeuristicResult_t */
struct suggestion {
    uint64_t algorithm[3];
    size_t workspace;
    int state;
    float waves;
    int reserved[4];
};

static void multiply(void *handle, int type, int transpose_a, void *matrix, void *workspace)
{
    void *description, *a, *b, *c, *preference;
    CALL(hipblasLtMatmulDescCreate, &description, COMPUTE_32F, R_32F);
    CALL(hipblasLtMatmulDescSetAttribute, description, DESCRIPTION_TRANSPOSE_A, &transpose_a, sizeof transpose_a);
    const uint64_t rows = transpose_a == TRANSPOSE ? DEPTH : SIZE;
    CALL(hipblasLtMatrixLayoutCreate, &a, type, rows, SIZE * DEPTH / rows, rows);
    CALL(hipblasLtMatrixLayoutCreate, &b, type, DEPTH, SIZE, DEPTH);
    CALL(hipblasLtMatrixLayoutCreate, &c, type, SIZE, SIZE, SIZE);
    CALL(hipblasLtMatmulPreferenceCreate, &preference);
    CALL(hipblasLtMatmulPreferenceSetAttribute, preference, PREFERENCE_WORKSPACE, &WORKSPACE_BYTES, sizeof(uint64_t));

    struct suggestion suggestions[SUGGESTIONS];
    int count = 0;
    CALL(hipblasLtMatmulAlgoGetHeuristic, handle, description, a, b, c, c, preference, SUGGESTIONS, suggestions, &count);
    if (count == 0)
        fail("no algorithm", 0);
    const float one = 1;
    for (int index = 0; index < count; index++, launches++)
        CALL(hipblasLtMatmul, handle, description, &one, matrix, a, matrix, b, &one, matrix, c, matrix, c,
             suggestions[index].algorithm, workspace, WORKSPACE_BYTES, NULL);
}

int main(int argc, char **argv)
{
    open_library(argc, argv);
    void *handle;
    CALL(hipblasLtCreate, &handle);
    void *matrix = allocate(SIZE * DEPTH * 2), *workspace = allocate(WORKSPACE_BYTES);
    multiply(handle, R_16F, NO_TRANSPOSE, matrix, workspace);
    multiply(handle, R_16BF, TRANSPOSE, matrix, workspace);
    return finish();
}
