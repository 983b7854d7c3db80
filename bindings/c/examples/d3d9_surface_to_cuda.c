// A Direct3D 9 surface's pixels in CUDA, with no lock and no copy through the CPU.
#include <d3d9.h>
#include <gpuframe.h>
#include <stdio.h>

// Your renderer's: an orange square in the corner of a navy ground. CUDA needs a 9Ex device.
static IDirect3DSurface9* render(void) {
    D3DPRESENT_PARAMETERS present = {.SwapEffect = D3DSWAPEFFECT_DISCARD, .Windowed = TRUE};
    HWND window = CreateWindowA("STATIC", "", WS_POPUP, 0, 0, 64, 64, NULL, NULL, NULL, NULL);
    IDirect3D9Ex* d3d;
    IDirect3DDevice9Ex* device;
    IDirect3DSurface9* surface;
    if (FAILED(Direct3DCreate9Ex(D3D_SDK_VERSION, &d3d)) ||
        FAILED(IDirect3D9Ex_CreateDeviceEx(d3d, 0, D3DDEVTYPE_HAL, window,
                                           D3DCREATE_HARDWARE_VERTEXPROCESSING, &present, NULL, &device)) ||
        FAILED(IDirect3DDevice9Ex_CreateRenderTarget(device, 1280, 720, D3DFMT_X8R8G8B8, 0, 0, FALSE,
                                                     &surface, NULL))) {
        return NULL;
    }
    IDirect3DDevice9Ex_ColorFill(device, surface, NULL, 0xFF0A1450);
    IDirect3DDevice9Ex_ColorFill(device, surface, &((RECT){0, 0, 200, 200}), 0xFFFF8C14);
    return surface;
}

GF_PREFER_NVIDIA_GPU;

int main(void) {
    static uint32_t pixels[720][1280];
    gf_texture* texture;
    gf_frame* image;
    gf_export* memory;
    gf_image_spec spec = {.struct_size = sizeof spec, .format = GF_FORMAT_BGRA8};
    gf_planes planes = {.struct_size = sizeof planes};

    // LockRect gives a host pointer, which no kernel can use. This gives a device pointer.
    if (gf_d3d9_link(render(), NULL, &texture) || gf_texture_to_image(texture, &spec, &image) ||
        gf_frame_export(image, NULL, false, &planes, &memory)) {
        return fprintf(stderr, "%s\n", gf_last_error()), 1;
    }
    printf("the pixels are at %p, with rows %u bytes apart\n", planes.top_left,
           (unsigned)planes.planes[0].pitch);
    // Launch your kernel here, on CUDA's default stream, before the export is released.
    gf_release(memory);

    // Only this check reads them back.
    if (gf_frame_copy_to_host(image, pixels, sizeof pixels))
        return fprintf(stderr, "%s\n", gf_last_error()), 1;
    gf_release(image);
    gf_release(texture);
    return pixels[199][199] == 0xFFFF8C14 && pixels[200][200] == 0xFF0A1450 ? 0 : 1;
}
