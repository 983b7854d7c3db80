/* When a queued present outlives its window, Wine resizes the drawable to a rectangle that it never
 * filled in. The X server refuses a huge size, and Xlib then ends the program, so Wine's X driver
 * gets this instead, which drops such a request. */

#define _GNU_SOURCE
#include <dlfcn.h>

enum { WIDTH_AND_HEIGHT = 1 << 2 | 1 << 3, LARGEST_SIDE = 8192 };

/* The start of Xlib's XWindowChanges. */
struct changes {
    int x, y, width, height;
};

int XConfigureWindow(void *display, unsigned long window, unsigned mask, struct changes *to) {
    if (mask == WIDTH_AND_HEIGHT && (to->width > LARGEST_SIDE || to->height > LARGEST_SIDE)) {
        return 1;
    }
    __typeof__(XConfigureWindow) *xlibs = dlsym(RTLD_NEXT, "XConfigureWindow");
    return xlibs(display, window, mask, to);
}
