// Mesa's GLX, made to act as NVIDIA's does: it takes that name, and tells libglvnd that it has
// patched OpenGL's entry points.

#include <dlfcn.h>
#include <string.h>

enum { GLX_VENDOR = 1 };

// What a vendor gives libglvnd, as far as the last member that matters here.
struct imports {
    void* screen_check;
    void* (*find)(const char* name);
    void* unused[3];
    unsigned char (*can_patch)(void);
    unsigned char (*patch)(void);
};

typedef int vendor_main(unsigned version, const void* exports, void* vendor, struct imports*);
typedef const char* client_string(void* display, int name);

static void* (*find_in_mesa)(const char* name);

static const char* describe(void* display, int name) {
    client_string* mesas = (client_string*)find_in_mesa("glXGetClientString");
    return name == GLX_VENDOR ? "NVIDIA Corporation" : mesas(display, name);
}

static void* find(const char* name) {
    return strcmp(name, "glXGetClientString") == 0 ? (void*)describe : find_in_mesa(name);
}

static unsigned char yes(void) { return 1; }

int __glx_Main(unsigned version, const void* exports, void* vendor, struct imports* imports) {
    void* mesa = dlopen("libGLX_mesa.so.0", RTLD_NOW);
    if (!mesa) return 0;
    vendor_main* start = (vendor_main*)dlsym(mesa, "__glx_Main");
    if (!start(version, exports, vendor, imports)) return 0;
    find_in_mesa = imports->find;
    imports->find = find;
    imports->can_patch = imports->patch = yes;
    return 1;
}
