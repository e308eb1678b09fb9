// One region for the default device. The simulator's trace tells where it ran.
#if defined(SHARED_MEMORY)
#pragma omp requires unified_shared_memory
#elif defined(UNIFIED_ADDRESS)
#pragma omp requires unified_address
#endif

int main(void) {
  int answer = 0;
#pragma omp target map(tofrom : answer)
  answer = 42;
  return 0;
}

// Debian ships no device runtime with clang 22 and 23. These stand in for it, and the simulator can run them.
#if defined(__AMDGCN__) && defined(STAND_IN)
#pragma omp begin declare target device_type(nohost)
int __kmpc_target_init(void *kernel, void *launch) { return -1; }
void __kmpc_target_deinit(void) {}
int __kmpc_get_hardware_thread_id_in_block(void) { return 0; }
#pragma omp end declare target
#endif
