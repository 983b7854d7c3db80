// An ID3D11Texture2D to a cv::cuda::GpuMat, and to a model's input, without touching the CPU.
#include <gpuframe/opencv.hpp>
#include <iostream>

#include "d3d11_scene.hpp"

GF_PREFER_NVIDIA_GPU;

int main() try {
    Scene scene(gpuframe::Device::cuda());
    scene.draw();

    // Link once; the other two statements are each frame's work.
    auto texture = gpuframe::d3d11::link(scene.back_buffer.Get());
    cv::cuda::GpuMat mat = gpuframe::to_gpumat(texture, gpuframe::Format::Bgr8);
    auto input = texture.to_tensor(gpuframe::TensorSpec::letterbox(640, 640).f16());

    std::cout << texture.route() << "\na " << mat.cols << "x" << mat.rows << " GpuMat, with rows " << mat.step
              << " bytes apart\n";
    // Only this check reads pixels back: the square's last, and the one beside it.
    auto edge = gpuframe::as_frame(mat).crop({199, 199, 2, 1}).to_vector();
    require(edge == std::vector<uint8_t>{20, 140, 255, 80, 20, 10}, "the mat does not hold the scene");
    require(input.transform().content().y == 140, "the picture does not lie under 140 rows of padding");
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
