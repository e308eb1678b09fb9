! As openmp.c.
program probe
  implicit none
#ifdef SHARED_MEMORY
  !$omp requires unified_shared_memory
#endif
  integer :: answer
  !$omp target map(from: answer)
  answer = 42
  !$omp end target
end program
