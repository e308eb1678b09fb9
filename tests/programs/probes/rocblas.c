/* Multiplies matrices with rocBLAS, by the solution that it picks and by a sample of all others. */
#include "probe.h"

enum { F32 = 151, F64 };
enum { STANDARD, BY_SOLUTION, SIZE = 256, MOST_SOLUTIONS = 4096, SAMPLED = 40 };

/* rocBLAS 5.5 reports success whatever became of its launch. HIP 5 has the status of the last call. */
static void check_launch(void)
{
    int version, last = TRY(hipGetLastError);
    CALL(hipRuntimeGetVersion, &version);
    if (last && version < 60000000)
        fail("a launch", last);
    launches++;
}

static void multiply(void *handle, int type, int transpose_a, int transpose_b, void *matrix)
{
    /* It is not zero as a float either. */
    const double scale = 1.1;
#define MATRIX matrix, type, SIZE
#define PROBLEM handle, transpose_a, transpose_b, SIZE, SIZE, SIZE, &scale, MATRIX, MATRIX, &scale, MATRIX, MATRIX, type
    CALL(rocblas_gemm_ex, PROBLEM, STANDARD, 0, 0);
    check_launch();
    int solutions[MOST_SOLUTIONS], count = MOST_SOLUTIONS;
    CALL(rocblas_gemm_ex_get_solutions, PROBLEM, BY_SOLUTION, 0, NULL, &count);
    count = count < MOST_SOLUTIONS ? count : MOST_SOLUTIONS;
    CALL(rocblas_gemm_ex_get_solutions, PROBLEM, BY_SOLUTION, 0, solutions, &count);
    for (int index = 0; index < count; index += 1 + count / SAMPLED) {
        CALL(rocblas_gemm_ex, PROBLEM, BY_SOLUTION, solutions[index], 0);
        check_launch();
    }
}

int main(int argc, char **argv)
{
    open_library(argc, argv);
    void *handle;
    CALL(rocblas_create_handle, &handle);
    void *matrix = allocate(SIZE * SIZE * sizeof(double));
    /* This one is the library's own code, and not Tensile's. */
    const float two = 2;
    CALL(rocblas_sscal, handle, SIZE, &two, matrix, 1);
    check_launch();
    multiply(handle, F32, NO_TRANSPOSE, TRANSPOSE, matrix);
    multiply(handle, F64, TRANSPOSE, NO_TRANSPOSE, matrix);
    return finish();
}
