// Reusable conversions, and operations in place.
#pragma once

#include <gpuframe/frame.hpp>

namespace gpuframe {

// The pictures in a tensor of any strides. Converting them costs the host the same however many there are.
struct Batch {
    Batch(Tensor pictures, Layout layout, Channels channels = Channels::Rgb)
        : pictures(std::move(pictures)), layout(layout), channels(channels) {}

    Tensor pictures;
    Layout layout;
    Channels channels;
};

// A checked spec, run as one launch that the host does not wait for: `Convert convert(spec);`.
template <class Spec> class Convert;
template <class Spec> Convert(Spec) -> Convert<Spec>;

template <> class Convert<ImageSpec> {
  public:
    explicit Convert(const ImageSpec& spec) : spec_(spec) { detail::check(gf_image_spec_check(&spec_.raw)); }

    Image run(const Frame& frame) const { return frame.to_image(spec_); }
    Transform run_into(const Frame& frame, const Frame& target) const {
        return target.copy_from(frame, spec_);
    }

  private:
    ImageSpec spec_;
};

template <> class Convert<TensorSpec> {
  public:
    explicit Convert(const TensorSpec& spec) : spec_(spec) {
        detail::check(gf_tensor_spec_check(&spec_.raw));
    }

    // Frames of any formats and sizes to one batch.
    Tensor run(const std::vector<Frame>& frames) const {
        return detail::make<Tensor>(gf_frames_to_tensor, detail::handles(frames).data(), frames.size(),
                                    &spec_.raw);
    }
    std::vector<Transform> run_into(const std::vector<Frame>& frames, const Tensor& target) const {
        std::vector<gf_transform> made(frames.size() * tiles());
        detail::check(gf_tensor_copy_from(target.handle(), detail::handles(frames).data(), frames.size(),
                                          &spec_.raw, made.data()));
        std::vector<Transform> transforms;
        for (const gf_transform& raw : made) transforms.push_back({raw});
        return transforms;
    }
    Tensor run_batch(const Batch& batch) const {
        return detail::make<Tensor>(gf_batch_to_tensor, batch.pictures.handle(), detail::number(batch.layout),
                                    detail::number(batch.channels), &spec_.raw);
    }
    void run_batch_into(const Batch& batch, const Tensor& target) const {
        detail::check(gf_tensor_copy_from_batch(target.handle(), batch.pictures.handle(),
                                                detail::number(batch.layout), detail::number(batch.channels),
                                                &spec_.raw, nullptr));
    }
    // The way back, for a tensor of one item, or of one for each tile.
    void run_back(const Tensor& tensor, const Frame& target) const { target.copy_from_tensor(tensor, spec_); }

  private:
    size_t tiles() const {
        return std::max<size_t>(spec_.raw.tile_columns, 1) * std::max<size_t>(spec_.raw.tile_rows, 1);
    }

    TensorSpec spec_;
};

namespace ops {

inline void invert(const Frame& frame) { detail::check(gf_ops_invert(frame.handle())); }
inline void swap_rb(const Frame& frame) { detail::check(gf_ops_swap_rb(frame.handle())); }
inline void gray(const Frame& frame) { detail::check(gf_ops_gray(frame.handle())); }
// The level is from 0 to 255 whatever the format.
inline void threshold(const Frame& frame, float level) {
    detail::check(gf_ops_threshold(frame.handle(), level));
}
inline void otsu(const Frame& frame) { detail::check(gf_ops_otsu(frame.handle())); }
inline void blur(const Frame& frame, float sigma) { detail::check(gf_ops_blur(frame.handle(), sigma)); }
inline void sobel(const Frame& frame) { detail::check(gf_ops_sobel(frame.handle())); }

struct Histogram {
    std::array<uint32_t, 256> counts;
    uint8_t otsu_level;
};

// Counts the picture's grey levels. The host waits.
inline Histogram histogram(const Frame& frame) {
    Histogram result{};
    detail::check(gf_ops_histogram(frame.handle(), result.counts.data(), &result.otsu_level));
    return result;
}

}  // namespace ops
}  // namespace gpuframe
