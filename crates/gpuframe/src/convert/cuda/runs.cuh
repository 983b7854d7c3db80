// Runs: the readers of a scan. Each gives the pixels of one stored row, from left to right.
//
// `load` fetches LENGTH pixels from a stored column that is a multiple of that, and each `take` decodes the next
// STEP of them. Where a pixel needs its right neighbours, `take` gives it LAG columns late. The first few pixels that
// a run gives are then wrong, so the caller starts LAG columns early.
//
// Pixels come unscaled and in their stored channel order. `real` scales a value, and `order` puts a pixel in RGB order.
#pragma once
#include "layout.cuh"
#include "line.cuh"

namespace runs {

typedef float4 Pixels[STEP];

INLINE u64 row_of(u64 base, int channel, int j) { return advance(base, j, job.channels[channel].step[1]); }
INLINE u64 row_of(int channel, int j) { return row_of(job.channels[channel].base, channel, j); }

// What most runs share.
struct Run {
    static constexpr int LENGTH = STEP, LAG = 0;
    // The first two are as in a reader. A run that DECODES takes YUV, and has a quick way from that to clamped RGB.
    static constexpr bool FLOATS = false, ALPHA = false, DECODES = false, MAY_BE_YUV = false;
    // Whether a load fills many registers.
    static constexpr bool IS_LARGE = false;

    INLINE static float real(float value) { return value; }
    INLINE static float4 order(float4 p) { return p; }
    INLINE bool is_aligned() const { return true; }
    template <bool WHOLE> INLINE void load(int) {}
    INLINE void decode(Pixels&) const {}
};

// Three planes, or one that is grey.
template <int SIZE> struct Planes : Run {
    using Plane = Line<SIZE, STEP, SIZE < 4 ? 2 * STEP : STEP>;
    static constexpr int LENGTH = Plane::LENGTH;
    static constexpr bool FLOATS = SIZE > 1, MAY_BE_YUV = SIZE < 4, IS_LARGE = SIZE > 1;
    int j;
    Plane planes[3];

    INLINE Planes(int j) : j(j) {}
    INLINE static float real(float value) { return Plane::real(value); }
    INLINE bool is_aligned() const { return Plane::is_aligned(row_of(0, j) | row_of(1, j) | row_of(2, j)); }

    template <bool WHOLE> INLINE void load(int i) {
        planes[0].template load<WHOLE>(row_of(0, j), i, picture_columns());
        if (job.channels[0].base == job.channels[1].base) {
            planes[1] = planes[2] = planes[0];
            return;
        }
        for (int c = 1; c < 3; c++) planes[c].template load<WHOLE>(row_of(c, j), i, picture_columns());
    }

    INLINE void take(Pixels& pixels, int) {
        float values[3][STEP];
        for (int c = 0; c < 3; c++) planes[c].take_any(values[c]);
        for (int n = 0; n < STEP; n++) pixels[n] = {values[0][n], values[1][n], values[2][n], 0.0f};
    }
};

// RGB or BGR, and then a sample that may be alpha if there are four CHANNELS. Four bytes may be a word of either kind.
template <int SIZE, int CHANNELS, bool HAS_ALPHA = false> struct Interleaved : Run {
    using Row = Line<SIZE, CHANNELS * STEP, SIZE * CHANNELS == 3 ? 2 * STEP : STEP>;
    static constexpr int LENGTH = Row::LENGTH;
    static constexpr bool FLOATS = SIZE > 1, ALPHA = HAS_ALPHA, MAY_BE_WORDS = SIZE * CHANNELS == 4;
    u64 start;
    Row row;

    INLINE Interleaved(int j) : start(row_of(min(job.channels[0].base, job.channels[2].base), 0, j)) {}
    INLINE static bool has_fields() { return MAY_BE_WORDS && job.sample == WORD10; }
    INLINE static float real(float value) { return has_fields() ? value : Row::real(value); }
    INLINE bool is_aligned() const { return Row::is_aligned(start); }
    template <bool WHOLE> INLINE void load(int i) { row.template load<WHOLE>(start, i, picture_columns()); }

    INLINE static float4 order(float4 p) {
        const bool is_reversed = MAY_BE_WORDS && job.sample != U8 ? job.shifts[0] > job.shifts[2] : job.channels[0].base > job.channels[2].base;
        return {is_reversed ? p.z : p.x, p.y, is_reversed ? p.x : p.z, p.w};
    }

    INLINE void take(Pixels& pixels, int) {
        if (has_fields()) {
#pragma unroll
            for (int n = 0; n < STEP; n++) {
                auto code = [&](int c) { return small(row.words[n % Row::WORDS] >> 10 * c & 1023); };
                pixels[n] = {code(0), code(1), code(2), ALPHA ? code(3) : 0.0f};
            }
            return;
        }
        float values[CHANNELS * STEP];
        row.take_any(values);
        for (int n = 0; n < STEP; n++) {
            const float* own = values + CHANNELS * n;
            pixels[n] = {own[0], own[1], own[2], ALPHA ? own[CHANNELS - 1] : 0.0f};
        }
    }
};

// Grey, packed in 10 or 12 bits.
struct Gray12 : Run {
    static constexpr int LENGTH = PackedLine::LENGTH;
    u64 start;
    PackedLine row;

    INLINE Gray12(int j) : start(row_of(0, j)) {}
    INLINE bool is_aligned() const { return PackedLine::is_aligned(start); }
    template <bool WHOLE> INLINE void load(int i) { row.load<WHOLE>(start, i, picture_columns()); }

    INLINE void take(Pixels& pixels, int) {
        float codes[STEP];
        row.take(codes);
        for (int n = 0; n < STEP; n++) pixels[n] = {codes[n], codes[n], codes[n], 0.0f};
    }
};

// An array of integers with no alpha, unless it is of ANY kind.
template <bool ANY> struct Texels : Run {
    static constexpr bool FLOATS = ANY, ALPHA = ANY;
    int j;

    INLINE Texels(int j) : j(j) {}
    INLINE static float4 order(float4 t) { return ::Texture::order(t); }

    INLINE void take(Pixels& pixels, int i) {
        for (int n = 0; n < STEP; n++) pixels[n] = fetch(job.channels[0].base, i + n, j);
        for (float4& p : pixels) p.w = ALPHA ? p.w : 0.0f;
    }
};

// A mosaic, interpolated as in `load_bayer`. Its first visible column is even, and its last is odd.
template <class Row> struct Mosaic : Run {
    static constexpr int LENGTH = Row::LENGTH, LAG = 2, KEPT = LAG + 1;
    int j;
    Row rows[3];
    // For each column, the row's own sample, and the sum of those above and below it.
    float middle[KEPT + STEP] = {}, ends[KEPT + STEP] = {};

    INLINE Mosaic(int j) : j(clamp(j, job.axes[1].chroma_low + 1, job.axes[1].chroma_high - 1)) {}
    // Pixels are taken at twice their value.
    INLINE static float real(float value) { return Row::real(0.5f * value); }
    INLINE bool is_aligned() const { return Row::is_aligned(row_of(0, j) | job.channels[0].step[1]); }

    template <bool WHOLE> INLINE void load(int i) {
#pragma unroll
        for (int r = 0; r < 3; r++) rows[r].template load<WHOLE>(row_of(0, j + r - 1), i, {job.axes[0].chroma_low, job.axes[0].chroma_high + 1});
    }

    INLINE void take(Pixels& pixels, int i) {
        const Axis& x = job.axes[0];
        float codes[3][STEP];
#pragma unroll
        for (int r = 0; r < 3; r++) rows[r].take(codes[r]);
        for (int n = 0; n < KEPT; n++) middle[n] = middle[STEP + n], ends[n] = ends[STEP + n];
        for (int n = 0; n < STEP; n++) middle[KEPT + n] = codes[1][n], ends[KEPT + n] = codes[0][n] + codes[2][n];
        const bool red_row = ((j ^ job.axes[1].chroma_offset) & 1) == 0, starts_green = (x.chroma_offset == 0) != red_row;
#pragma unroll
        for (int n = 0; n < STEP; n++) {
            const bool is_green = starts_green != n % 2;
            const float own = 2.0f * middle[n + 1], across = middle[n] + middle[n + 2];
            const float of_row = is_green ? across : own, other = is_green ? ends[n + 1] : 0.5f * (ends[n] + ends[n + 2]);
            pixels[n] = {red_row ? of_row : other, is_green ? own : 0.5f * (across + ends[n + 1]), red_row ? other : of_row, 0.0f};
        }
        if (i - LAG > x.chroma_low && i - LAG + STEP <= x.chroma_high) return;
#pragma unroll
        for (int n = 0; n < STEP; n += 2) {
            if (i - LAG + n == x.chroma_low) pixels[n] = pixels[n + 1];
            if (i - LAG + n + 1 == x.chroma_high) pixels[n + 1] = pixels[n];
        }
    }
};

// Loads a run's pixels as they are needed, by the quickest means that is safe.
template <class R> struct Loader {
    // How many columns from the picture's first may begin a run that is aligned and within it.
    u32 wholes;

    INLINE Loader(const R& run) : wholes(run.is_aligned() ? max(job.axes[0].length - R::LENGTH + 1, 0) : 0) {}

    // For the step at this stored column.
    INLINE void load(R& run, int i) const {
        if (i & (R::LENGTH - STEP)) return;
        (u32)(i - picture_columns().x) < wholes ? run.template load<true>(i) : run.template load<false>(i);
    }
};

// From what a run gives to RGBA from 0 to 1, before any curve.
template <class R> INLINE void to_rgba(Pixels& pixels) {
    for (float4& p : pixels) p = R::order({R::real(p.x), R::real(p.y), R::real(p.z), R::real(p.w)});
    if (R::DECODES || (R::MAY_BE_YUV && job.flags & YUV)) {
        for (float4& p : pixels) p = mix(job.matrix, p);
        if (!(job.flags & CLAMP)) return;
        for (float4& p : pixels) p = saturate(p);
    } else {
        for (float4& p : pixels) p = to_unit(p);
    }
}

using Planes8 = Planes<1>;
using Planes16 = Planes<2>;
using Planes32 = Planes<4>;
using Rgb8 = Interleaved<1, 3>;
using Rgb16 = Interleaved<2, 3>;
using Rgb32 = Interleaved<4, 3>;
using Rgbx8 = Interleaved<1, 4>;
using Rgbx16 = Interleaved<2, 4>;
using Rgba8 = Interleaved<1, 4, true>;
using Rgba16 = Interleaved<2, 4, true>;
using Rgba32 = Interleaved<4, 4, true>;
using Opaque = Texels<false>;
using Texture = Texels<true>;
using Bayer8 = Mosaic<Line<1, STEP, 2 * STEP>>;
using Bayer12 = Mosaic<PackedLine>;
using Bayer16 = Mosaic<Line<2, STEP, STEP>>;

}  // namespace runs
