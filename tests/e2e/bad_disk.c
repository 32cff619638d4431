// Preloaded into shakedown, it makes the files in its work folder misbehave as BAD_DISK says.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic char holds_data[4096];

static int has(const char* fault) {
  const char* chosen = getenv("BAD_DISK");
  return chosen != NULL && strcmp(chosen, fault) == 0;
}

static int suffers(int file, const char* fault) {
  return file >= 0 && file < 4096 && holds_data[file] && has(fault);
}

static int fail(int code) {
  errno = code;
  return -1;
}

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = (flags & O_CREAT) ? va_arg(rest, int) : 0;
  va_end(rest);
  if ((flags & O_DIRECT) && has("refuses_direct")) return fail(EINVAL);
  if (has("ignores_direct")) flags &= ~O_DIRECT;
  const int file = syscall(SYS_openat, AT_FDCWD, path, flags, mode);
  if (file >= 0 && file < 4096)
    holds_data[file] = strstr(path, "shakedown-storage-") && !strstr(path, "/probe");
  return file;
}

ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
  struct stat facts;
  if (suffers(file, "full") && offset > 0) return fail(ENOSPC);
  if (suffers(file, "stale") && fstat(file, &facts) == 0 && facts.st_size > offset) return size;
  return syscall(SYS_pwrite64, file, data, size, offset);
}

ssize_t pread(int file, void* data, size_t size, off_t offset) {
  if (suffers(file, "slow")) usleep(50000);
  if (suffers(file, "broken")) return fail(EIO);
  if (suffers(file, "missing") && offset > 0) return 0;
  if (suffers(file, "misplaced")) offset = 0;
  const ssize_t got = syscall(SYS_pread64, file, data, size, offset);
  if (suffers(file, "corrupt") && got > 0) ((char*)data)[got - 1] ^= 1;
  if (suffers(file, "zeroed") && got >= 4096) memset(data, 0, 4096);
  return got;
}
