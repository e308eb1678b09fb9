// LLVM's disassembler crashes on some senseless words, and a search for valid ones is bound to meet those.
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>

typedef size_t (*Decode)(void *, const uint8_t *, uint64_t, uint64_t, char *, size_t);

static _Thread_local sigjmp_buf *escape;

static void leave(int number) {
  if (escape)
    siglongjmp(*escape, 1);
  signal(number, SIG_DFL);
}

void catch_crashes(void) {
  const struct sigaction action = {.sa_handler = leave, .sa_flags = SA_NODEFER};
  sigaction(SIGSEGV, &action, NULL);
}

// A crash counts as no instruction.
size_t guarded_decode(Decode decode, void *context, const uint8_t *bytes, size_t size, char *text, size_t room) {
  sigjmp_buf here;
  volatile size_t length = 0;
  escape = &here;
  if (sigsetjmp(here, 0) == 0)
    length = decode(context, bytes, size, 0, text, room);
  escape = NULL;
  return length;
}
