// The caller's kernels, with every kind of argument.
#include "harness.hpp"

namespace {

const char* const TINT =
    "__device__ float4 tint(float4 c, gf::Pixel, float red) { return make_float4(red, c.y, c.z, c.w); }";

// The stand-in driver runs no kernel of the caller's.
std::optional<Device> real_gpu() {
    if (!is_required("real-gpu")) std::cout << "skipped, for want of real-gpu in GPUFRAME_REQUIRE\n";
    return is_required("real-gpu") ? cuda() : std::nullopt;
}

}  // namespace

TEST_CASE("source compiles with no GPU, and its mistakes are shown") {
    auto ptx = need("nvrtc", [] { return Kernel::compile_ptx(TINT, "tint"); });
    if (!ptx) return;
    CHECK(ptx->find(".entry") != std::string::npos);
    CHECK_FAILS(Kernel::compile_ptx("__global__ void k() { oops(); }", "k"), GF_INVALID_ARGUMENT, "oops");
    CHECK_FAILS(Kernel::from_code(Device::cpu(), *ptx, "tint"), GF_WRONG_DEVICE, "CPU");
}

TEST_CASE("a kernel takes frames, tensors, numbers, bytes and arrays") {
    auto device = real_gpu();
    if (!device) return;
    struct Pair {
        short a, b;
    };
    Kernel kernel(*device, R"(struct Pair { short a, b; };
        __global__ void every(gf::Array<gf::Image<const unsigned char>, 2> in, gf::Image<unsigned char> out, gf::Image<const uchar2> chroma,
                            cudaTextureObject_t texture, gf::Array<gf::TextureObjects, 2> objects, const float* given, float* sums,
                            int i, unsigned long long u, double d, bool b, Pair pair) {
            out.set(1, 0, in[0].get(1, 0) + in[1].get(0, 0));
            float got[] = {(float)chroma.get(0, 0).y, rintf(255 * tex2D<float>(texture, 1, 0)), (float)objects[0].width, (float)objects[1].width,
                           given[1], (float)i, (float)(u >> 62), (float)d, (float)b, (float)pair.b};
            for (int at = 0; at < 10; at++) sums[at] = got[at];
        })",
                  "every");
    FrameDesc two(Format::Gray8, 2, 1);
    Image a = image_of(*device, {1, 2}, two), b = image_of(*device, {30, 40}, two), out(*device, two);
    Image yuv = image_of(*device, {0, 0, 0, 0, 5, 6}, FrameDesc(Format::Nv12, 2, 2));
    const float given[] = {0, 0.25f};
    Tensor sums = Tensor::zeros(*device, TensorDesc(DType::F32, {1, 10}));
    std::vector<Arg> args{Arg::array({a, b}),
                          Arg::mut(out),
                          Arg(yuv).plane(1),
                          Arg::texture(b),
                          Arg::array({Arg::texture_objects(yuv), Arg::texture_objects({})}),
                          Tensor::upload(*device, TensorDesc(DType::F32, {1, 2}), given, 8),
                          Arg::mut(sums),
                          -3,
                          ~0ull,
                          1.5,
                          true,
                          Arg::bytes(Pair{8, 9})};
    kernel.launch_with(Grid({1}, {1}), args);
    CHECK(out.to_vector() == Bytes{0, 32});
    CHECK(sums.to_vector<float>() == std::vector<float>{6, 40, 2, 0, 0.25f, -3, 3, 1.5f, 1, 9});
    args[1] = out;
    CHECK_FAILS(kernel.launch(args), GF_WRONG_TYPE, "read-only frame");
}

TEST_CASE("a per-pixel function runs on an image, on a texture and in the Vulkan queue") {
    auto device = real_gpu();
    if (!device) return;
    constexpr int32_t RGBA8 = 37, GENERAL = 1, STORAGE = 8;
    Kernel tint = Kernel::from_code(*device, Kernel::compile_ptx(TINT, "tint"), "tint");
    Image image = image_of(*device, {1, 2, 3, 4}, FrameDesc(Format::Rgba8, 1, 1));
    tint.apply(image, {0.2f});
    CHECK(image.to_vector() == Bytes{51, 2, 3, 4});

    vulkan::Headless queue(*device);
    Texture texture = queue.link(queue.create_image(vulkan::ImageDesc(RGBA8, 1, 1, STORAGE)), GENERAL);
    vulkan::set_layouts(texture, 0, GENERAL);
    texture.copy_from(image);
    Dispatch dispatch = texture.apply(tint, {0.4f});
    CHECK((dispatch.is_in_queue || !is_required("in-queue")));
    CHECK(dispatch.is_in_queue == dispatch.reason.empty());
    CHECK(texture.to_image().to_vector() == Bytes{102, 2, 3, 4});
    const char* source =
        R"(extern "C" __global__ void put(cudaSurfaceObject_t to, unsigned value) { surf2Dwrite(value, to, 0, 0); })";
    vulkan::Function(queue, Kernel::compile_ptx(source, "put"), "put")
        .launch(Grid({1}, {1}), {vulkan::edit(texture), 0x08070605u});
    CHECK(texture.to_image().to_vector() == Bytes{5, 6, 7, 8});
}
