// The few members of GpuMat that are not in OpenCV's headers, for machines whose OpenCV has no CUDA.
// They count references as a build with CUDA does.
#include <opencv2/core/cuda.hpp>

using cv::cuda::GpuMat;

GpuMat::Allocator* GpuMat::defaultAllocator() { return nullptr; }

GpuMat::GpuMat(int height, int width, int type, void* pixels, size_t pitch) : GpuMat() {
    flags = cv::Mat::MAGIC_VAL + type, rows = height, cols = width, step = pitch;
    data = datastart = static_cast<uchar*>(pixels), dataend = data + step * (rows - 1) + cols * elemSize();
}

void GpuMat::release() {
    if (refcount && CV_XADD(refcount, -1) == 1) allocator->free(this);
    dataend = data = datastart = nullptr, step = rows = cols = 0, refcount = nullptr;
}

int cv::cuda::getDevice() { return 0; }

// No stream can be made without CUDA, so this only satisfies the linker.
void* cv::cuda::Stream::cudaPtr() const { std::abort(); }
