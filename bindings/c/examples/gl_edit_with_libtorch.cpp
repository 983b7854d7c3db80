// A rendered frame goes through a libtorch network and back, with no copy through the CPU. With Direct3D
// only the link differs. Give `cpu` as the argument on a machine with no NVIDIA GPU.
#include <GL/glcorearb.h>

#include <gpuframe/torch.hpp>
#include <iostream>

using namespace gpuframe;

#define GL(name, type) reinterpret_cast<type>(context.proc_address(name))

int main(int count, char** arguments) try {
    Device device = Device::open(count > 1 ? arguments[1] : "cuda");
    gl::Headless context(gl::HeadlessOptions().device(device).framebuffer(1280, 720));
    Texture screen = gl::link_framebuffer(LinkOptions().device(device));
    std::cout << screen.route() << "\n";

    // Your renderer's: an orange ground.
    GL("glClearColor", PFNGLCLEARCOLORPROC)(1.0f, 0.6f, 0.2f, 1.0f);
    GL("glClear", PFNGLCLEARPROC)(GL_COLOR_BUFFER_BIT);

    // Your network's: a 1x1 convolution that exchanges red and blue.
    TensorSpec spec = TensorSpec::letterbox(640, 640);
    screen.edit([&](const Frame& frame) {
        at::Tensor input = as_torch(frame.to_tensor(spec));
        at::Tensor weights = at::eye(3, input.options()).flip(0).view({3, 3, 1, 1});
        frame.copy_from_tensor(as_tensor(at::conv2d(input, weights)), spec);
    });

    // Only this check reads a pixel back.
    std::array<uint8_t, 4> pixel{};
    GL("glReadPixels", PFNGLREADPIXELSPROC)(1279, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel.data());
    std::cout << "the frame is now " << +pixel[0] << ", " << +pixel[1] << ", " << +pixel[2] << "\n";
    return pixel == std::array<uint8_t, 4>{51, 153, 255, 255} ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
