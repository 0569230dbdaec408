// A Node addon whose whole export is a function that has the C library give its free pages back to the kernel.
// It declares what it calls, so that building it takes no headers.

typedef void *handle;
int malloc_trim(unsigned long keep);
int napi_create_function(handle env, const char *name, unsigned long length, handle (*body)(handle, handle), void *data,
                         handle *result);

static handle trim(handle env, handle call) {
  malloc_trim(0);
  return 0;
}

handle napi_register_module_v1(handle env, handle exports) {
  handle function = 0;
  napi_create_function(env, "trim", 4, trim, 0, &function);
  return function;
}
