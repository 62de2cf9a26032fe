/* Starts a loader of its own before the program's, as a Python wheel does. */
#include <dlfcn.h>
#include <stddef.h>

__attribute__((constructor)) static void start(void) {
    void *loader = dlopen("./second.so", RTLD_NOW | RTLD_DEEPBIND);
    int (*get_platforms)(unsigned, void *, unsigned *) = dlsym(loader, "clGetPlatformIDs");
    unsigned count;
    get_platforms(0, NULL, &count);
}
