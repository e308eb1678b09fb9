/* Logs what the dynamic linker looks for and loads, through its audit interface (rtld-audit(7)). log.rs reads the log.
 *
 * LD_DEBUG tells the same, but keeps a descriptor open. A program that closes that and opens a file of its own gets the
 * linker's lines in its file. So each record here opens the log anew. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

/* Every variable that bears on ROCm begins with one of these. No other is logged, since it may be a secret. */
static const char *const PREFIXES[] = {"HSA_",      "HIP",         "ROC",           "GPU_",           "CUDA_VISIBLE_",
                                       "AMD_COMGR", "LOADER_USE_", "TRITON_OVERRIDE", "LD_LIBRARY_PATH",
                                       "OMP_TARGET_OFFLOAD", "OMP_DEFAULT_DEVICE"};

static char log_path[PATH_MAX];
/* A fork keeps it, as it keeps the libraries. An exec gets another. */
static char process[48];
/* The linker calls one hook at a time, and a thread's stack may be too small for this. */
static char path_buffer[PATH_MAX];
static struct link_map *program, *runtime;
/* This library has a C library of its own, whose `environ` does not follow the program's setenv. */
static char ***environment = &environ;

/* Four fields, each ended by a NUL, in one write. */
static void record(const char *kind, const char *first, const char *second)
{
    const char *fields[] = {kind, process, first, second};
    struct iovec parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = (struct iovec){(void *)fields[i], strlen(fields[i]) + 1};
    int log = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);
    if (log >= 0) {
        (void)!writev(log, parts, 4);
        close(log);
    }
}

static void record_variables(void)
{
    record("variables", "", "");
    for (char **entry = *environment; entry && *entry; entry++)
        for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++)
            if (!strncmp(*entry, PREFIXES[i], strlen(PREFIXES[i])))
                record("variable", *entry, "");
}

static const char *path_of(const struct link_map *file)
{
    const char *name = file->l_name;
    /* With no interpreter, the process's own file is the linker, which was given the program. */
    if (!*name)
        name = getauxval(AT_BASE) ? "/proc/self/exe" : program_invocation_name;
    return (*name != '/' || !*file->l_name) && realpath(name, path_buffer) ? path_buffer : name;
}

unsigned la_version(unsigned version)
{
    (void)version;
    const char *path = getenv("GFXFIT_RUN_LOG");
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(log_path, sizeof log_path, "%s", path ? path : "");
    snprintf(process, sizeof process, "%d.%ld", getpid(), now.tv_nsec);
    record_variables();
    /* Every glibc has the first version, and that has all that is used here. */
    return 1;
}

char *la_objsearch(const char *name, uintptr_t *asker, unsigned stage)
{
    if (stage == LA_SER_ORIG)
        record("wanted", name, path_of((struct link_map *)*asker));
    return (char *)name;
}

unsigned la_objopen(struct link_map *file, Lmid_t space, uintptr_t *cookie)
{
    (void)space, (void)cookie;
    if (!program)
        program = file;
    if (strstr(file->l_name, "libhsa-runtime64"))
        runtime = file;
    record("loaded", path_of(file), "");
    return 0;
}

void la_preinit(uintptr_t *cookie)
{
    (void)cookie;
    char ***found = dlsym(program, "environ");
    if (found)
        environment = found;
    record("started", "", "");
}

/* The runtime reads its variables when it is first used, and a script may set them after it has loaded that. */
void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    if (runtime && activity != LA_ACT_ADD)
        record_variables();
}
