/* What the probes share. Each opens one library by its path, so that none needs ROCm's headers. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { NO_TRANSPOSE = 111, TRANSPOSE = 112 };

static void *library;
static int launches;

static void fail(const char *what, int status)
{
    printf("%s: status %d\n", what, status);
    exit(1);
}

/* Calls a function of the library, or of one that it links. Pass each argument with its exact type. */
#define TRY(name, ...) ((int (*)())function(#name))(__VA_ARGS__)
#define CALL(name, ...)                      \
    do {                                     \
        int status = TRY(name, __VA_ARGS__); \
        if (status)                          \
            fail(#name, status);             \
    } while (0)

static void *function(const char *name)
{
    void *found = dlsym(library, name);
    if (!found) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
    return found;
}

static void open_library(int argc, char **argv)
{
    library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!library) {
        fprintf(stderr, "%s\n", argc > 1 ? dlerror() : "usage: PROBE LIBRARY");
        exit(2);
    }
}

static inline void *allocate(size_t bytes)
{
    void *memory;
    CALL(hipMalloc, &memory, bytes);
    return memory;
}

static int finish(void)
{
    CALL(hipDeviceSynchronize);
    printf("%d launches\n", launches);
    return launches == 0;
}
