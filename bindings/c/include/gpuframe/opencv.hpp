// cv::cuda::GpuMat over our memory, and our frames over OpenCV's, with no copy. It needs OpenCV 4.5.
//
//     cv::cuda::GpuMat mat = gpuframe::to_gpumat(texture, gpuframe::Format::Bgr8);
//
// Give each call the cv::cuda::Stream that your work on the mat runs on, if that is not the default one.
#pragma once

#include <gpuframe.hpp>
#include <gpuframe/packed.hpp>
#include <opencv2/core/cuda.hpp>

namespace gpuframe {

// One of OpenCV's streams, or none for the default one.
using CvStream = std::optional<cv::cuda::Stream>;

namespace detail {

inline Stream stream_of(const Device& device, const CvStream& stream) {
    return stream ? Stream::from_raw(device, stream->cudaPtr()) : Stream();
}

// A GpuMat made from a pointer owns nothing. Ours carry a count of references, as OpenCV's own do, and
// this allocator, which lets the export go with the last copy or region.
struct MatOwner : cv::cuda::GpuMat::Allocator {
    struct Count {
        int references;
        std::pair<CvStream, Export>* held;
    };

    bool allocate(cv::cuda::GpuMat* mat, int rows, int cols, size_t element) override {
        mat->allocator = cv::cuda::GpuMat::defaultAllocator();
        return mat->allocator->allocate(mat, rows, cols, element);
    }
    void free(cv::cuda::GpuMat* mat) override {
        std::unique_ptr<Count> count(reinterpret_cast<Count*>(mat->refcount));
        delete count->held;
    }
    // Never destroyed, since a static mat may outlive it.
    static MatOwner* get() {
        static auto* owner = new MatOwner;
        return owner;
    }
};

// OpenCV has no unsigned 32-bit type, so such IDs are signed there.
inline int depth_of(DType dtype) {
    switch (dtype) {
        case DType::U8:
            return CV_8U;
        case DType::U16:
            return CV_16U;
        case DType::F16:
            return CV_16F;
        case DType::U32:
        case DType::I32:
            return CV_32S;
        default:
            return CV_32F;
    }
}

// OpenCV's own reading of a type: grey, BGR or BGRA. Deeper colour is RGBA only here, so it must be named.
inline FrameDesc desc_of(int type, int cols, int rows, size_t step, Format format) {
    int depth = CV_MAT_DEPTH(type);
    bool is_unsigned = format == Format::R32u || format == Format::Rgba32u;
    DType dtype = depth == CV_8U    ? DType::U8
                  : depth == CV_16U ? DType::U16
                  : depth == CV_16F ? DType::F16
                  : depth == CV_32S ? (is_unsigned ? DType::U32 : DType::I32)
                                    : DType::F32;
    const std::pair<int, Format> usual[] = {{CV_8UC1, Format::Gray8}, {CV_16UC1, Format::Gray16},
                                            {CV_32FC1, Format::R32f}, {CV_32SC1, Format::R32i},
                                            {CV_8UC3, Format::Bgr8},  {CV_8UC4, Format::Bgra8}};
    for (auto [own, meant] : usual) format = format == Format::Default && own == type ? meant : format;
    if (format == Format::Default || depth_of(dtype) != depth) {
        throw Error(GF_WRONG_TYPE, "a mat of type " + std::to_string(type) +
                                       " has no format of its own; name one that suits it");
    }
    // OpenCV holds 4:2:0 as one grey mat, half as high again.
    if (type == CV_8UC1 && rows % 3 == 0 &&
        (format == Format::Nv12 || format == Format::Nv21 || format == Format::I420 ||
         format == Format::Yv12)) {
        // It packs two rows of planar chroma into each of its own, which no pitch can describe.
        if (info_of(format).plane_count == 3 && step != static_cast<size_t>(cols)) {
            throw Error(GF_WRONG_TYPE,
                        "a mat of " + name_of(format) + " has padded rows; make it with createContinuous");
        }
        return FrameDesc(format, static_cast<uint32_t>(cols), static_cast<uint32_t>(rows / 3 * 2))
            .pitch(step);
    }
    return packed_desc(format, dtype, cols, rows, CV_MAT_CN(type), step);
}

}  // namespace detail

// Views a frame's pixels. The mat, its copies and its regions keep them alive, and `stream` stays in order
// with our later work on them. For a texture, use edit_as. Do not write a source's frame.
inline cv::cuda::GpuMat as_gpumat(const Frame& frame, const CvStream& stream = {}) {
    if (!frame.device().is_cuda())
        throw Error(GF_WRONG_DEVICE, "a GpuMat cannot view pixels on the CPU device; upload them first");
    if (static_cast<int>(frame.device().ordinal()) != cv::cuda::getDevice()) {
        std::string ordinal = std::to_string(frame.device().ordinal());
        throw Error(GF_WRONG_DEVICE, "the pixels are on GPU " + ordinal +
                                         ", which is not OpenCV's current one; call cv::cuda::setDevice(" +
                                         ordinal + ") first");
    }
    detail::Packed rows = detail::packed(frame, detail::stream_of(frame.device(), stream));
    cv::cuda::GpuMat mat(rows.height, rows.width, CV_MAKETYPE(detail::depth_of(rows.dtype), rows.channels),
                         rows.data, rows.memory.pitch());
    auto held = std::make_unique<std::pair<CvStream, Export>>(stream, rows.memory);
    auto* count = new detail::MatOwner::Count{1, nullptr};
    count->held = held.release();
    mat.refcount = &count->references, mat.allocator = detail::MatOwner::get();
    return mat;
}

// Nothing else would see what is written through a view of a temporary. Name it, or use to_gpumat.
cv::cuda::GpuMat as_gpumat(const Frame&&, const CvStream& = {}) = delete;

// Converts a Texture or a Frame to a new mat, which owns its pixels. It is BGR unless the spec has a format.
template <class From> cv::cuda::GpuMat to_gpumat(const From& from, const ImageSpec& spec = Format::Bgr8,
                                                 const CvStream& stream = {}) {
    bool follows_mat = stream && !spec.raw.stream && from.device().is_cuda();
    ImageSpec made = spec.raw.format ? spec : spec.format(Format::Bgr8);
    Image image = from.to_image(follows_mat ? made.on(detail::stream_of(from.device(), stream)) : made);
    return as_gpumat(image, stream);
}

// Views a mat on OpenCV's current GPU, and keeps it alive. Our work waits for `stream`, and it for ours.
inline Frame as_frame(const cv::cuda::GpuMat& mat, Format format = Format::Default,
                      const CvStream& stream = {}) {
    FrameDesc desc = detail::desc_of(mat.type(), mat.cols, mat.rows, mat.step, format);
    Device device = Device::cuda(static_cast<uint32_t>(cv::cuda::getDevice()));
    auto owner = std::make_shared<std::pair<CvStream, cv::cuda::GpuMat>>(stream, mat);
    return Frame::from_memory(
        Memory::device(device, mat.data, detail::stream_of(device, stream)).owner(owner), desc);
}

// Views a mat in host memory, and keeps it alive.
inline Frame as_frame(const cv::Mat& mat, Format format = Format::Default) {
    if (mat.dims > 2)
        throw Error(GF_WRONG_TYPE, "a mat of " + std::to_string(mat.dims) + " dimensions is no picture");
    FrameDesc desc = detail::desc_of(mat.type(), mat.cols, mat.rows, mat.step, format);
    size_t bytes =
        mat.step * static_cast<size_t>(mat.rows - 1) + mat.elemSize() * static_cast<size_t>(mat.cols);
    return Frame::from_memory(Memory::host(mat.data, bytes).owner(std::make_shared<cv::Mat>(mat)), desc);
}

// Converts into your own mat, with its size and type. An empty one is first made as to_gpumat would.
inline Transform fill(cv::cuda::GpuMat& mat, const Frame& frame, const ImageSpec& spec = {},
                      const CvStream& stream = {}) {
    Format format{spec.raw.format};
    if (!mat.empty()) return as_frame(mat, format, stream).copy_from(frame, spec);
    Image image = frame.to_image(ImageSpec(spec).format(format == Format::Default ? Format::Bgr8 : format));
    mat = as_gpumat(image, stream);
    return image.transform();
}

inline Transform fill(cv::cuda::GpuMat& mat, const Texture& texture, const ImageSpec& spec = {},
                      const CvStream& stream = {}) {
    Loan loan = texture.begin(Mode::Read, Format::Default, detail::stream_of(texture.device(), stream));
    Transform transform = fill(mat, loan.frame(), spec, stream);
    loan.end();
    return transform;
}

}  // namespace gpuframe
