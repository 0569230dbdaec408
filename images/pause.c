// The first process of every pod: it holds the namespaces open, reaps orphans, and ends when asked to.
// It uses no C library, so that it is a few pages on disk and in memory.

enum { SIGINT = 2, SIGTERM = 15, SIGCHLD = 17, SIG_BLOCK = 0, WNOHANG = 1, ANY_CHILD = -1 };

#if defined(__x86_64__)
enum { SYS_SIGPROCMASK = 14, SYS_SIGTIMEDWAIT = 128, SYS_WAIT4 = 61, SYS_EXIT = 60 };

static long call(long number, long first, long second, long third, long fourth) {
  register long r10 __asm__("r10") = fourth;
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
  return number;
}

// The kernel enters with the stack aligned otherwise than a call leaves it.
#define ENTRY __attribute__((force_align_arg_pointer))
#elif defined(__aarch64__)
enum { SYS_SIGPROCMASK = 135, SYS_SIGTIMEDWAIT = 137, SYS_WAIT4 = 260, SYS_EXIT = 93 };

static long call(long number, long first, long second, long third, long fourth) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second;
  register long x2 __asm__("x2") = third;
  register long x3 __asm__("x3") = fourth;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
}

#define ENTRY
#else
#error "the pause program is written for x86-64 and arm64"
#endif

ENTRY void _start(void) {
  // Blocked signals reach even process 1, which otherwise gets only those that it has a handler for.
  const unsigned long signals = 1UL << (SIGINT - 1) | 1UL << (SIGTERM - 1) | 1UL << (SIGCHLD - 1);
  call(SYS_SIGPROCMASK, SIG_BLOCK, (long)&signals, 0, sizeof signals);
  for (;;) {
    while (call(SYS_WAIT4, ANY_CHILD, 0, WNOHANG, 0) > 0) {}
    const long received = call(SYS_SIGTIMEDWAIT, (long)&signals, 0, 0, sizeof signals);
    if (received == SIGINT || received == SIGTERM) call(SYS_EXIT, 0, 0, 0, 0);
  }
}
