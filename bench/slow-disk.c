// Preloaded into a measured server on Linux. Each sync takes SYNC_DELAY_US longer.
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int slowly(long call, int file) {
  usleep(atoi(getenv("SYNC_DELAY_US")));
  return syscall(call, file);
}

int fsync(int file) { return slowly(SYS_fsync, file); }
int fdatasync(int file) { return slowly(SYS_fdatasync, file); }
