// The caller's own nvcc code on our memory, with streams that run late.
#include <gpuframe.cuh>
#include <gpuframe/opencv.hpp>

#include "harness.hpp"

namespace {

__global__ void stall(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

__global__ void add(cv::cuda::PtrStepSz<uchar3> mat, unsigned long long* sum) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    if (x >= mat.cols) return;
    atomicAdd(sum, mat(y, x).x + 256ull * mat(y, x).z);
    mat(y, x).y = static_cast<unsigned char>(x + 3 * y);
}

__global__ void probe(gf::Array<gf::TextureObjects, 8> cameras, float* out) {
    const gf::TextureObjects& camera = cameras[threadIdx.x];
    out[threadIdx.x] = rintf(
        255 * (tex2D<float>(camera.textures[0], 0, 0) + 256 * tex2D<float2>(camera.textures[1], 0, 0).y));
}

__global__ void rotate_channels(gf::Image<const uchar3> from, gf::ColorsMut to) {
    int2 p = gf::position();
    if (!to.contains(p.x, p.y)) return;
    uchar3 c = from.get(p.x, p.y);
    to.set(p.x, p.y, {c.y / 255.0f, c.z / 255.0f, c.x / 255.0f, 1});
}

struct Own {
    cudaStream_t raw;
    Own() { cudaStreamCreateWithFlags(&raw, cudaStreamNonBlocking); }
    ~Own() { cudaStreamDestroy(raw); }
};

constexpr long long LATE = 20'000'000;

}  // namespace

TEST_CASE("a kernel takes OpenCV's PtrStepSz of a GpuMat that is filled again and again") {
    Device device = *cuda();
    FrameDesc desc(Format::Rgb8, 301, 7);
    Stream late(device);
    Image image(device, FrameDesc(Format::Bgr8, 301, 7));
    cv::cuda::GpuMat mat = as_gpumat(image);
    Tensor sums = Tensor::zeros(device, TensorDesc(DType::U8, {20, 8}));
    Export out = sums.export_mut();
    std::vector<unsigned long long> wanted(20);
    Bytes last;
    for (unsigned number = 0; number < 20; number++) {
        last = noise(301 * 7 * 3, number);
        Image source = image_of(device, last, desc);
        for (size_t at = 0; at < last.size(); at += 3) wanted[number] += last[at + 2] + 256ull * last[at];
        // Each side in turn is the late one.
        stall<<<1, 1, 0, number % 2 ? nullptr : static_cast<cudaStream_t>(late.as_raw())>>>(LATE);
        if (number % 2) add<<<dim3(10, 7), 32>>>(mat, out.ptr<unsigned long long>() + number - 1);
        image.copy_from(source, ImageSpec().on(late));
        add<<<dim3(10, 7), 32>>>(mat, out.ptr<unsigned long long>() + number);
        if (number % 2) wanted[number - 1] *= 2;
    }
    CHECK(std::memcmp(sums.to_vector<uint8_t>().data(), wanted.data(), 160) == 0);
    CHECK(image.crop({300, 6, 1, 1}).to_vector() == Bytes{last.end()[-1], 318 % 256, last.end()[-3]});
}

TEST_CASE("every consumer of one image is waited for, before a refill and before reuse") {
    Device device = *cuda();
    FrameDesc desc(Format::Bgr8, 301, 7);
    Stream late(device), other(device), third(device);
    Tensor sums = Tensor::zeros(device, TensorDesc(DType::U8, {4, 8}));
    Export out = sums.export_mut(late);
    Image ones = image_of(device, Bytes(301 * 7 * 3, 1), desc), zeros(device, desc);
    for (int trial = 0; trial < 4; trial++) {
        Image image = ones.to_image();
        std::optional<Export> first = trial % 2 ? image.export_mut(late) : image.export_to(late),
                              second = image.export_mut(other);
        auto raw = static_cast<cudaStream_t>(late.as_raw());
        stall<<<1, 1, 0, raw>>>(LATE);
        add<<<dim3(10, 7), 32, 0, raw>>>({7, 301, first->ptr<uchar3>(), first->pitch()},
                                         out.ptr<unsigned long long>() + trial);
        if (trial < 2) {
            image.copy_from(zeros, ImageSpec().on(third));
        } else {
            first.reset(), second.reset(), image = {};
            std::vector<Image> reused;
            for (int count = 0; count < 8; count++) reused.push_back(zeros.to_image(ImageSpec().on(third)));
        }
    }
    CHECK(std::memcmp(sums.to_vector<uint8_t>().data(), std::vector(4, 301ull * 7 * 257).data(), 32) == 0);
}

TEST_CASE("a set's buffers go back only when the caller's late kernel is done") {
    Device device = *cuda();
    FrameDesc desc(Format::Nv12, 2, 2);
    std::vector<egl::Producer> cameras;
    std::vector<Source> sources;
    for (int camera = 0; camera < 8; camera++) {
        egl::Stream stream(device, 2);
        sources.push_back(stream.consume()), cameras.push_back(stream.produce(desc, 2));
    }
    Rig rig(sources, 5s, 5s);
    Own own;
    Stream stream = Stream::from_raw(device, own.raw);
    Tensor seen = Tensor::zeros(device, TensorDesc(DType::F32, {12, 8}));
    Export out = seen.export_mut(stream);
    std::vector<float> wanted;
    for (uint8_t number = 0; number < 12; number++) {
        for (uint8_t camera = 0; camera < 8; camera++) {
            REQUIRE(cameras[camera].copy_from(image_of(device, {number, 0, 0, 0, 0, camera}, desc)));
            wanted.push_back(number + 256.0f * camera);
        }
        auto exported = rig.next(5s).export_to<8>(stream);
        stall<<<1, 1, 0, own.raw>>>(LATE);
        probe<<<1, 8, 0, own.raw>>>(exported.texture_objects(), out.ptr<float>() + 8 * number);
    }
    CHECK(seen.to_vector<float>() == wanted);
}

TEST_CASE("an export is a view in the caller's own launch") {
    Device device = *cuda();
    Bytes pixels = noise(37 * 5 * 3, 1), wanted;
    for (size_t at = 0; at < pixels.size(); at += 3)
        wanted.insert(wanted.end(), {pixels[at], pixels[at + 2], pixels[at + 1], 255});
    Image from = image_of(device, pixels, FrameDesc(Format::Rgb8, 37, 5));
    Image to(device, FrameDesc(Format::Bgra8, 37, 5));
    rotate_channels<<<dim3(2, 5), 32>>>(from.export_to(), to.export_mut());
    CHECK(to.to_vector() == wanted);
    CHECK_THROWS_AS([&]() -> gf::ColorsMut { return to.export_to(); }(), Error);
    CHECK_THROWS_AS([&]() -> gf::Image<const float> { return to.export_to(); }(), Error);
}
