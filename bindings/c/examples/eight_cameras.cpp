// Eight YUV cameras as EGL streams: one batch tensor in one launch, and every plane's texture object for
// a kernel of your own, with no copy. It needs Linux and an NVIDIA GPU.
#include <gpuframe.hpp>
#include <iostream>

using namespace gpuframe;
using namespace std::chrono_literals;

int main() try {
    Device device = Device::cuda();
    FrameDesc desc(Format::Nv12, 1920, 1080);
    std::vector<egl::Producer> cameras;
    std::vector<Source> sources;
    for (int camera = 0; camera < 8; camera++) {
        // With Argus this is egl::Stream::from_raw, and the camera is the producer.
        egl::Stream stream(device, 10);
        sources.push_back(stream.consume());
        cameras.push_back(stream.produce(desc, 10));
    }
    Rig rig(sources, 1s, 5s);

    Image scene(device, desc);
    for (int number = 0; number < 3; number++) {
        for (const auto& camera : cameras) camera.copy_from(scene);
        FrameSet set = rig.next(5s);
        Tensor batch = set.to_tensor(TensorSpec::letterbox(640, 640).f16());

        // Pass these by value, as a gf::Array<gf::TextureObjects, 8>, to a kernel on CUDA's default
        // stream. The buffers go back to the cameras when that kernel is done.
        auto exported = set.export_to<8>();
        const gf_texture_objects& last = exported.texture_objects()[7];
        std::cout << "a batch of " << batch.shape()[0] << "; camera 7 has luma " << last.textures[0]
                  << " and chroma " << last.textures[1] << "\n";
        if (!set.is_complete() || last.width != 1920) return 1;
    }
} catch (const Error& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
