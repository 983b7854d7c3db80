// EGL on Linux and Jetson: images, streams, and frames that you have mapped yourself.
#pragma once

#include <gpuframe/source.hpp>

namespace gpuframe::egl {

// Links an EGLImage, which outlives the link. Its first row is taken as the top.
inline Texture link(void* display, void* image, const LinkOptions& options = {}) {
    return detail::make<Texture>(gf_egl_link, display, image, &options.raw);
}

// The giving end of a stream. Each call gives none, or false, if the consumer still has every buffer.
class Producer : public detail::Handle<gf_egl_producer> {
  public:
    using Handle::Handle;

    // Presents `source`, converted and stretched to suit unless `spec` says otherwise.
    std::optional<Transform> copy_from(const Frame& source, const ImageSpec& spec = {}) const {
        Transform made;
        bool is_presented =
            detail::get<bool>(gf_egl_producer_copy_from, handle(), source.handle(), &spec.raw, &made.raw);
        return is_presented ? std::optional(made) : std::nullopt;
    }
    // Has `work(frame)` fill a buffer, and presents it.
    template <class Work> bool write(Work&& work) const {
        auto lend = [&](gf_frame* lent) {
            Frame frame = detail::make<Frame>(gf_frame_clone, lent);
            work(frame);
        };
        detail::Callback<decltype(lend)> callback{lend};
        bool is_presented = false;
        callback.check(
            gf_egl_producer_write(handle(), callback.template run<gf_frame*>, &callback, &is_presented));
        return is_presented;
    }
};

// An EGLStream. Connect its consumer first, and then its producer.
class Stream : public detail::Handle<gf_egl_stream> {
  public:
    using Handle::Handle;

    // Up to `depth` frames wait in it; with 0, each replaces the one that is waiting.
    Stream(const Device& device, size_t depth)
        : Handle(detail::get<gf_egl_stream*>(gf_egl_stream_new, device.handle(), depth)) {}
    // Borrows one, such as Argus's, which outlives all that is made from it.
    static Stream from_raw(void* display, void* stream) {
        return detail::make<Stream>(gf_egl_stream_from_raw, display, stream);
    }

    void* as_raw() const { return detail::get<void*>(gf_egl_stream_get_raw, handle(), nullptr); }
    void* display() const {
        void* display = nullptr;
        detail::check(gf_egl_stream_get_raw(handle(), &display, nullptr));
        return display;
    }
    // Frames are the producer's own buffers, with no copy.
    Source consume(const LinkOptions& options = {}) const {
        return detail::make<Source>(gf_egl_stream_consume, handle(), &options.raw);
    }
    // The buffers are arrays, unless `desc` has a pitch.
    Producer produce(const FrameDesc& desc, size_t buffers) const {
        return detail::make<Producer>(gf_egl_stream_produce, handle(), &desc.raw, buffers);
    }
};

// Remembers one camera's buffers, so that their texture and surface objects are made once.
class Pool : public detail::Handle<gf_egl_pool> {
  public:
    explicit Pool(const Device& device, const LinkOptions& options = {})
        : Handle(detail::get<gf_egl_pool*>(gf_egl_pool_new, device.handle(), &options.raw)) {}

    // Takes over a CUeglFrame that is ready on `stream`. `release()` runs once, on any thread, and must not
    // throw; `stream` by then waits for all our work on the frame.
    template <class Release>
    Captured adopt(const void* frame, const gpuframe::Stream& stream, Release release) const {
        gf_release_fn run = [](void* user) noexcept {
            (*std::unique_ptr<Release>(static_cast<Release*>(user)))();
        };
        return detail::make<Captured>(gf_egl_pool_adopt, handle(), frame, stream.handle(), run,
                                      new Release(std::move(release)));
    }
    // Call it when a buffer is unregistered or freed, since CUDA may reuse its handle.
    void forget() const { detail::check(gf_egl_pool_forget(handle())); }
};

}  // namespace gpuframe::egl
