// A Direct3D 11 scene, changed in its back buffer by CUDA, with a UI then drawn on top.
// Give `cpu` as the argument on a machine with no NVIDIA GPU.
#include <gpuframe.hpp>
#include <iostream>

#include "d3d11_scene.hpp"

GF_PREFER_NVIDIA_GPU;

int main(int count, char** arguments) try {
    constexpr uint32_t BUTTON = 0xFFC81E3C;
    auto device = gpuframe::Device::open(count > 1 ? arguments[1] : "cuda");
    Scene scene(device);

    // A swap chain's link follows its back buffer, and never blocks ResizeBuffers.
    auto screen = gpuframe::d3d11::link(scene.swap_chain.Get(), gpuframe::LinkOptions().device(device));
    std::cout << screen.route() << "\n";

    for (int frame = 0; frame < 3; frame++) {
        scene.draw();
        screen.edit(gpuframe::ops::otsu);
        scene.fill(100, 100, 300, 40, BUTTON);

        require(scene.pixel(50, 50) == 0xFFFFFFFF && scene.pixel(900, 600) == 0xFF000000,
                "the scene is not black and white");
        require(scene.pixel(150, 120) == BUTTON, "the UI lost its colour");
        scene.swap_chain->Present(0, 0);
    }
    std::cout << "the scene is black and white, and the UI kept its colour\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
