// A Node addon that has the C library give its free pages back to the kernel.
// It declares what it calls, so that building it takes no headers.

typedef void *handle;
typedef handle (*function)(handle env, handle call);
int malloc_trim(unsigned long keep);
int mallopt(int setting, int value);
int napi_create_function(handle env, const char *name, unsigned long length, function body, void *data, handle *result);
int napi_set_named_property(handle env, handle object, const char *name, handle value);

enum { M_TRIM_THRESHOLD = -1, M_MMAP_THRESHOLD = -3, FIRST_THRESHOLD_BYTES = 128 * 1024 };

static handle trim(handle env, handle call) {
  malloc_trim(0);
  return 0;
}

// glibc raises both thresholds with each large block that is freed. A thread's heap then keeps megabytes at its top,
// where malloc_trim does not look.
static handle keepTight(handle env, handle call) {
  mallopt(M_TRIM_THRESHOLD, FIRST_THRESHOLD_BYTES);
  mallopt(M_MMAP_THRESHOLD, FIRST_THRESHOLD_BYTES);
  return 0;
}

static void offer(handle env, handle exports, const char *name, function body) {
  handle value = 0;
  napi_create_function(env, 0, 0, body, 0, &value);
  napi_set_named_property(env, exports, name, value);
}

handle napi_register_module_v1(handle env, handle exports) {
  offer(env, exports, "trim", trim);
  offer(env, exports, "keepTight", keepTight);
  return exports;
}
