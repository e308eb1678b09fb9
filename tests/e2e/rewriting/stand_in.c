// In place of HIP. It prints each bundle that is registered, after its length.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct wrapper { uint32_t magic, version; const char *bundle; };

static uint64_t number(const char *at, size_t bytes) {
  uint64_t value = 0;
  memcpy(&value, at, bytes);
  return value;
}

static uint64_t length_of(const char *bundle) {
  if (!memcmp(bundle, "CCOB", 4)) return number(bundle + 8, bundle[4] == 2 ? 4 : 8);
  uint64_t length = 0;
  const char *row = bundle + 32;
  for (uint64_t left = number(bundle + 24, 8); left; left--, row += 24 + number(row + 16, 8)) {
    uint64_t end = number(row, 8) + number(row + 8, 8);
    if (end > length) length = end;
  }
  return length;
}

void __hipRegisterFatBinary(const struct wrapper *wrapper) {
  uint64_t length = length_of(wrapper->bundle);
  fwrite(&length, sizeof length, 1, stdout);
  fwrite(wrapper->bundle, 1, length, stdout);
}
