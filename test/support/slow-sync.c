// Preloaded, it makes each fsync take two seconds for as long as the file /run/slow-disk exists.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

static int slowly(long call, int descriptor) {
  if (access("/run/slow-disk", F_OK) == 0) sleep(2);
  return syscall(call, descriptor);
}

int fsync(int descriptor) { return slowly(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return slowly(SYS_fdatasync, descriptor); }
