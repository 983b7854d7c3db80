// Frames, images and tensors, and their memory for your own CUDA code.
#pragma once

#include <gpuframe/specs.hpp>

namespace gpuframe {

namespace detail {

// There is no default case, so that the compiler names a type that is missing.
inline size_t size_of(DType dtype) {
    switch (dtype) {
        case DType::U8:
        case DType::I8:
        case DType::Bool:
            return 1;
        case DType::U16:
        case DType::I16:
        case DType::F16:
        case DType::Bf16:
            return 2;
        case DType::F32:
        case DType::U32:
        case DType::I32:
            return 4;
        case DType::I64:
            return 8;
        case DType::Default:
            break;
    }
    throw Error(GF_WRONG_TYPE, "the samples have no plain type");
}

}  // namespace detail

/// Describes memory of yours, so that a `Frame` or a `Tensor` can use it without a copy. A pointer to const
/// gives a read-only view.
class Memory {
  public:
    /// Describes `bytes` bytes of host memory.
    template <class T> static Memory host(T* data, size_t bytes) { return Memory(data, bytes); }
    /// Describes memory on `device` that you use on `stream`. gpuframe's work waits for what is queued there,
    /// and what you queue later waits for gpuframe's work. An empty stream is CUDA's legacy default stream.
    template <class T> static Memory device(const Device& device, T* data, const Stream& stream = {}) {
        Memory memory(data, 0);
        memory.raw_.device = device.handle(), memory.raw_.stream = stream.handle(), memory.stream_ = stream;
        return memory;
    }

    /// Returns a copy that keeps `owner` alive for as long as the memory is viewed. Without an owner, you
    /// must keep the memory allocated yourself.
    [[nodiscard]] Memory owner(std::shared_ptr<const void> owner) const {
        Memory changed = *this;
        changed.owner_ = std::move(owner);
        return changed;
    }

  private:
    friend detail::Access;

    // For exactly one call of the C API, which lets the owner go.
    gf_memory lend() const {
        gf_memory memory = raw_;
        memory.user = new std::shared_ptr<const void>(owner_);
        memory.release = [](void* user) { delete static_cast<std::shared_ptr<const void>*>(user); };
        return memory;
    }

    template <class T> Memory(T* data, size_t bytes) {
        raw_.data = const_cast<std::remove_const_t<T>*>(data), raw_.len = bytes,
        raw_.read_only = std::is_const_v<T>;
    }

    gf_memory raw_ = detail::sized<gf_memory>();
    std::shared_ptr<const void> owner_;
    Stream stream_;
};

/// Gives your own CUDA code the address of a frame's or a tensor's memory, for use on one stream. While the
/// export lives, the memory stays allocated, and that stream is kept in order with all gpuframe's work on it.
/// Queue your work before the export is destroyed. A texture's own memory is valid only until its loan ends.
class Export : public detail::Handle<gf_export> {
  public:
    /// Returns the number of planes, such as 1 for BGRA and 2 for NV12.
    size_t plane_count() const { return planes_.count; }
    /// Returns the address and pitch, or the CUDA array, of one plane. The plane is uncropped and as it is
    /// stored: see `Frame::stored_rect`. Throws `GF_CLOSED` once the memory's loan has ended.
    const gf_plane& plane(size_t index) const& {
        detail::check(gf_export_check(handle()));
        if (index >= planes_.count)
            throw Error(GF_INVALID_ARGUMENT, "there is no plane " + std::to_string(index));
        return planes_.planes[index];
    }
    /// Returns the address of a tensor's first element, or of the picture's top left pixel in the first
    /// plane, after any crop. Throws `GF_WRONG_TYPE` if the pixels are in a CUDA array or are not stored
    /// upright, or if `T` is `float` or `uint16_t` and the samples are of another type.
    template <class T = void> T* ptr() const& {
        using Bare = std::remove_cv_t<T>;
        bool is_short = dtype_ == DType::U16 || dtype_ == DType::F16 || dtype_ == DType::Bf16;
        if ((std::is_same_v<Bare, float> && dtype_ != DType::F32) ||
            (std::is_same_v<Bare, uint16_t> && !is_short)) {
            throw Error(GF_WRONG_TYPE,
                        "the samples are of another type; convert them first, or take them as bytes");
        }
        return static_cast<T*>(pitched().top_left);
    }
    /// Deleted, because the address would outlive a temporary export. Keep the export in a variable.
    void plane(size_t index) const&& = delete;
    /// Deleted, because the address would outlive a temporary export. Keep the export in a variable.
    template <class T = void> T* ptr() const&& = delete;
    /// Returns the number of bytes from one row to the next, or 0 for a tensor.
    size_t pitch() const { return pitched().planes[0].pitch; }
    // A frame's is a gf::Image, gf::Colors or gf::ColorsMut of gpuframe.cuh, for a kernel that you launch.
    template <class View, class Type = decltype(gf_type_of_view(std::declval<View>(), std::declval<View>()))>
    /// Converts a frame's export to a `gf::Image`, `gf::Colors` or `gf::ColorsMut` of gpuframe.cuh, so that
    /// you can pass it to a kernel that you launch. A view that writes needs an export from
    /// `Frame::export_mut`.
    operator View() const {
        static_assert(Type::channels != 0, "no format has such pixels; take uchar4, float or their like");
        if (!frame_ || (Type::writes != 0 && !writes_))
            throw Error(GF_WRONG_TYPE, "a view needs a frame's export, and one that writes needs export_mut");
        return detail::bytes_as<View>(
            detail::get<gf_view>(gf_frame_get_view, frame_.handle(), Type::sample, Type::channels));
    }

  private:
    friend detail::Access;

    Export(gf_export* raw, const gf_planes& planes, DType dtype, detail::Handle<gf_frame> frame = {},
           bool writes = false)
        : Handle(raw), planes_(planes), dtype_(dtype), frame_(std::move(frame)), writes_(writes) {}

    const gf_planes& pitched() const {
        if (!plane(0).data)
            throw Error(GF_WRONG_TYPE,
                        "the pixels are in a CUDA array, which has no pointer; use to_image or edit_as");
        if (!planes_.top_left)
            throw Error(GF_WRONG_TYPE,
                        "the pixels are not stored upright, or the crop splits chroma samples; use plane(0), "
                        "or export to_image()");
        return planes_;
    }

    gf_planes planes_;
    DType dtype_;
    detail::Handle<gf_frame> frame_;
    bool writes_;
};

class Download;
class Frame;
class Image;

/// A tensor on a device, such as a model's input. It either owns dense elements, or is a view with any
/// strides. Copies of this object share the elements.
class Tensor : public detail::Handle<gf_tensor> {
  public:
    using Handle::Handle;

    /// Creates a dense tensor of zeros, from the device's pool.
    static Tensor zeros(const Device& device, const TensorDesc& desc) {
        return detail::make<Tensor>(gf_tensor_zeros, device.handle(), &desc.raw);
    }
    /// Copies dense host data to a new tensor on `device`. You may reuse the data as soon as this returns.
    static Tensor upload(const Device& device, const TensorDesc& desc, const void* data, size_t bytes) {
        return detail::make<Tensor>(gf_tensor_upload, device.handle(), &desc.raw, data, bytes);
    }
    /// Wraps memory of yours as a tensor without copying it, such as a TensorRT binding.
    static Tensor from_memory(const Memory& memory, const TensorDesc& desc) {
        gf_memory lent = detail::Access::lend(memory);
        return detail::make<Tensor>(gf_tensor_from_memory, &lent, &desc.raw);
    }

    /// Returns the length of each axis.
    std::vector<size_t> shape() const {
        gf_tensor_info own = info();
        return {own.shape, own.shape + own.ndim};
    }
    /// Returns the step along each axis, in elements.
    std::vector<ptrdiff_t> strides() const {
        gf_tensor_info own = info();
        return {own.strides, own.strides + own.ndim};
    }
    /// Returns the type of an element.
    DType dtype() const { return DType{info().dtype}; }
    /// Returns the device that holds the elements.
    Device device() const { return Device(info().device); }
    /// Returns true if the elements can be changed.
    bool is_writable() const { return info().is_writable; }
    /// Returns the transform from the tensor's coordinates back to those of frame `index` of the conversion
    /// that made it.
    Transform transform(size_t index = 0) const {
        return {detail::get<gf_transform>(gf_tensor_get_transform, handle(), index)};
    }
    /// Returns a view with another shape, strides or offset, to slice or permute a tensor that gpuframe
    /// allocated.
    Tensor view_as(const TensorDesc& desc) const {
        return detail::make<Tensor>(gf_tensor_view_as, handle(), &desc.raw);
    }

    /// Lets your CUDA code read the elements on the stream `consumer`, by default CUDA's legacy default
    /// stream.
    Export export_to(const Stream& consumer = {}) const { return exported(consumer, false); }
    /// Lets your CUDA code read and write the elements on the stream `consumer`, by default CUDA's legacy
    /// default stream.
    Export export_mut(const Stream& consumer = {}) const { return exported(consumer, true); }

    /// Copies the elements to host memory, and blocks until they are there. `T` is the element's type, or
    /// `uint8_t` for the bytes. Throws for a view of a part of a tensor, or of your own memory.
    template <class T> std::vector<T> to_vector() const {
        size_t sample = detail::size_of(dtype());
        size_t bytes = sample;
        bool holds_floats = dtype() == DType::F32;
        bool wants_floats = std::is_same_v<T, float> || std::is_same_v<T, double>;
        bool is_other_kind = holds_floats ? std::is_integral_v<T> : wants_floats;
        if (sizeof(T) != 1 && (sizeof(T) != sample || is_other_kind)) {
            throw Error(GF_WRONG_TYPE,
                        "to_vector: T is not the type of the tensor's " + std::to_string(8 * sample) +
                            "-bit elements; give that type or uint8_t, or change the spec's dtype");
        }
        for (size_t length : shape()) bytes *= length;
        std::vector<T> values(bytes / sizeof(T));
        detail::check(gf_tensor_copy_to_host(handle(), values.data(), bytes));
        return values;
    }

  private:
    gf_tensor_info info() const { return detail::ask<gf_tensor_info>(gf_tensor_get_info, handle()); }
    Export exported(const Stream& consumer, bool writes) const {
        gf_planes planes{};
        planes.count = 1;
        DType sample = dtype();
        auto* raw =
            detail::get<gf_export*>(gf_tensor_export, handle(), consumer.handle(), writes, &planes.top_left);
        planes.planes[0].data = planes.top_left;
        return detail::Access::construct<Export>(raw, planes, sample);
    }
};

/// A picture on a device, with its format and size. It is an image, a source's frame, a texture on loan, or a
/// view of your own memory. Copies and views share the pixels and keep them alive, except that a loan's frame
/// throws `GF_CLOSED` once the loan has ended. Conversions are queued on a stream, and do not wait for the
/// GPU.
class Frame : public detail::Handle<gf_frame> {
  public:
    using Handle::Handle;

    /// Wraps one buffer of yours that holds every plane, without copying it.
    static Frame from_memory(const Memory& memory, const FrameDesc& desc) {
        gf_memory lent = detail::Access::lend(memory);
        return detail::make<Frame>(gf_frame_from_memory, &lent, &desc.raw);
    }
    /// Wraps a buffer in host memory without copying it. Keep the buffer for as long as the frame and its
    /// views live.
    template <class T> static Frame from_host(T* data, size_t bytes, const FrameDesc& desc) {
        return from_memory(Memory::host(data, bytes), desc);
    }
    /// Wraps separate planes, each given as an address and a pitch in bytes, without copying them. `memory`
    /// gives only their device, stream and owner, and whether they can be written.
    static Frame from_planes(const Memory& memory, const std::vector<std::pair<const void*, size_t>>& planes,
                             const FrameDesc& desc) {
        std::vector<void*> addresses;
        std::vector<size_t> pitches;
        for (auto [address, pitch] : planes)
            addresses.push_back(const_cast<void*>(address)), pitches.push_back(pitch);
        gf_memory lent = detail::Access::lend(memory);
        return detail::make<Frame>(gf_frame_from_planes, &lent, addresses.data(), pitches.data(),
                                   planes.size(), &desc.raw);
    }
    /// Wraps 2D CUDA arrays of yours, one for each plane. While the frame lives, use the arrays only on
    /// `stream`. Make the frame once and keep it, because it holds their texture and surface objects.
    static Frame from_arrays(const Stream& stream, const std::vector<void*>& arrays, const FrameDesc& desc) {
        return detail::make<Frame>(gf_frame_from_arrays, stream.handle(), arrays.data(), arrays.size(),
                                   &desc.raw);
    }

    /// Returns the picture's width in pixels, upright and after any crop.
    uint32_t width() const { return info().width; }
    /// Returns the picture's height in pixels, upright and after any crop.
    uint32_t height() const { return info().height; }
    /// Returns how each pixel is stored.
    Format format() const { return Format{info().format}; }
    /// Returns the device that holds the pixels.
    Device device() const { return Device(info().device); }
    /// Returns true if the pixels can be changed. A source's frames cannot, nor can a texture that is lent
    /// for reading.
    bool is_writable() const { return info().is_writable; }
    /// Returns true if the memory is a texture's own, which is valid only until its loan ends.
    bool is_lent() const { return info().is_lent; }
    /// Describes how the pixels are stored. It leaves out the pitches, which an `Export` gives.
    FrameDesc desc() const { return FrameDesc(detail::ask<gf_frame_desc>(gf_frame_get_desc, handle())); }
    /// Returns the rectangle of stored pixels that the picture covers.
    Rect stored_rect() const { return info().stored_rect; }
    /// Returns the stream that work on the frame would run on now.
    Stream stream() const { return detail::make<Stream>(gf_frame_get_stream, handle()); }

    /// Returns a view of a part of the picture, given in upright coordinates. The transforms of results still
    /// map back to the whole picture.
    Frame crop(Rect rect) const { return detail::make<Frame>(gf_frame_crop, handle(), &rect); }
    /// Returns a view of the same pixels with another colour description. No pixel is changed.
    Frame with_color(const Color& color) const {
        return detail::make<Frame>(gf_frame_with_color, handle(), &color.raw);
    }
    /// Returns a view of the same pixels with another orientation. Any crop is undone.
    Frame with_orientation(Orientation value) const {
        return detail::make<Frame>(gf_frame_with_orientation, handle(), detail::number(value));
    }
    /// Returns a view of the same pixels whose work runs on `stream`.
    Frame on(const Stream& stream) const {
        return detail::make<Frame>(gf_frame_on, handle(), stream.handle());
    }

    /// Converts the frame to a new, upright image on the same device.
    Image to_image(const ImageSpec& spec = {}) const;
    /// Converts the frame to a new tensor on the same device.
    Tensor to_tensor(const TensorSpec& spec = {}) const {
        gf_frame* own = handle();
        return detail::make<Tensor>(gf_frames_to_tensor, &own, size_t{1}, &spec.raw);
    }
    /// Converts `source` into this frame, which keeps its format and size. The picture is stretched unless
    /// `spec` says otherwise. Returns the transform back to the source's coordinates.
    Transform copy_from(const Frame& source, const ImageSpec& spec = {}) const {
        return {detail::get<gf_transform>(gf_frame_copy_from, handle(), source.handle(), &spec.raw)};
    }
    /// Writes a tensor that was made with `spec` back into the frame, undoing the resize and the
    /// normalisation.
    void copy_from_tensor(const Tensor& tensor, const TensorSpec& spec = {}) const {
        detail::check(gf_frame_copy_from_tensor(handle(), tensor.handle(), &spec.raw));
    }

    /// Copies a frame in host memory to a new image on `device`. You may reuse the frame's memory as soon as
    /// this returns.
    Image upload(const Device& device) const;
    /// Copies a frame in host memory to a new image, on `stream` and its device. You may reuse the frame's
    /// memory as soon as this returns.
    Image upload(const Stream& stream) const;
    /// Starts copying the pixels, as they are stored, to host memory, and returns without waiting.
    Download download() const;
    /// Copies the picture to host memory, and blocks until it is there. The bytes are upright and in the
    /// frame's own format, plane after plane, with no padding.
    std::vector<uint8_t> to_vector() const {
        std::vector<uint8_t> bytes(FrameDesc(format(), width(), height()).buffer_len());
        detail::check(gf_frame_copy_to_host(handle(), bytes.data(), bytes.size()));
        return bytes;
    }

    /// Writes the upright picture to a .png or a .jpg file, whose path is UTF-8, and blocks until it is
    /// written. A file that is there is replaced only if all goes well.
    void save(const std::string& path) const { detail::check(gf_frame_save(handle(), path.c_str())); }

    /// Lets your CUDA code read the pixels on the stream `consumer`, by default CUDA's legacy default stream.
    Export export_to(const Stream& consumer = {}) const { return exported(consumer, false); }
    /// Lets your CUDA code read and write the pixels on the stream `consumer`, by default CUDA's legacy
    /// default stream.
    Export export_mut(const Stream& consumer = {}) const { return exported(consumer, true); }
    /// Returns the CUDA texture and surface objects of a frame that is in CUDA arrays or in gpuframe's own
    /// memory. Hold an `Export` while your kernel uses them.
    gf_texture_objects texture_objects() const {
        return detail::get<gf_texture_objects>(gf_frame_get_texture_objects, handle());
    }

  private:
    gf_frame_info info() const { return detail::ask<gf_frame_info>(gf_frame_get_info, handle()); }
    Export exported(const Stream& consumer, bool writes) const {
        auto planes = detail::sized<gf_planes>();
        DType sample{info_of(format()).dtype};
        auto* raw = detail::get<gf_export*>(gf_frame_export, handle(), consumer.handle(), writes, &planes);
        return detail::Access::construct<Export>(raw, planes, sample, Handle(*this), writes);
    }
};

/// A frame that owns its pixels, in pitched memory from the device's pool.
class Image : public Frame {
  public:
    using Frame::Frame;

    /// Creates an image whose bytes are all zero. If `desc` has no pitch, gpuframe chooses one.
    Image(const Device& device, const FrameDesc& desc)
        : Frame(detail::get<gf_frame*>(gf_image_new, device.handle(), &desc.raw)) {}

    /// Returns the transform from the image's coordinates back to those of the frame that it was converted
    /// from.
    Transform transform() const { return {detail::get<gf_transform>(gf_image_get_transform, handle())}; }
};

/// A copy from a GPU to host memory that may still be running. You may destroy it at any time.
class Download : public detail::Handle<gf_download> {
  public:
    using Handle::Handle;

    /// Returns true if the copy is done, so that `Download::wait` would return at once.
    bool is_done() const { return detail::get<bool>(gf_download_is_done, handle()); }
    /// Blocks until the copy is done, and returns it as an image on the CPU device. The image can be taken
    /// only once.
    Image wait() const { return detail::make<Image>(gf_download_wait, handle()); }
};

inline Image Frame::to_image(const ImageSpec& spec) const {
    return detail::make<Image>(gf_frame_to_image, handle(), &spec.raw);
}
inline Image Frame::upload(const Stream& stream) const {
    return detail::make<Image>(gf_frame_upload, handle(), stream.handle());
}
inline Image Frame::upload(const Device& device) const { return upload(device.stream()); }
inline Download Frame::download() const { return detail::make<Download>(gf_frame_download, handle()); }

}  // namespace gpuframe
