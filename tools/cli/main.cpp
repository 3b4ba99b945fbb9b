#include <malloc.h>
#include <tercel/policy.h>

int main(int argc, char** argv) {
  // Memory that reading frees is used again by the replay, which spares the kernel clearing new pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  return tercel::policy::run_tercel(argc, argv, {});
}
