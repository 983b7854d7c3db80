// The runs of YUV that has a chroma sample for every two pixels of a row.
#pragma once
#include "runs.cuh"

namespace runs {

// A step's samples. Chroma has been interpolated along y.
struct Samples {
    float luma[STEP], u[STEP / 2], v[STEP / 2];
};

// What the layouts share.
struct Layout : Run {
    int j;
    Chroma rows;

    INLINE Layout(int j) : j(j), rows(Chroma::of(job.axes[1], j)) {}
    INLINE int chroma_row(int k) const { return k ? rows.high : rows.low; }
    INLINE float between(float low, float high) const { return low + 0.25f * small(rows.share) * (high - low); }
    // In pixels.
    INLINE static int2 chroma_columns() { return {2 * job.axes[0].chroma_low, 2 * job.axes[0].chroma_high + 2}; }
};

// Luma, and chroma in two PLANES or in one of pairs.
template <int SIZE, int PLANES> struct Planar : Layout {
    static constexpr int LENGTH = SIZE == 2 && PLANES == 1 ? STEP : 2 * STEP, COUNT = STEP / PLANES;
    using Luma = Line<SIZE, STEP, LENGTH>;
    using Colour = Line<SIZE, COUNT, LENGTH>;
    Luma luma;
    Colour chroma[PLANES][2];
    int v_first = SIZE * PLANES == 1 && job.channels[1].base > job.channels[2].base;

    using Layout::Layout;
    INLINE static float real(float value) { return Luma::real(value); }

    INLINE u64 chroma_start(int plane, int k) const {
        return row_of(job.channels[1 + plane].base - v_first, 1 + plane, chroma_row(k));
    }

    INLINE bool is_aligned() const {
        u64 starts = 0;
        for (int k = 0; k < 2 * PLANES; k++) starts |= chroma_start(k / 2, k % 2);
        return Luma::is_aligned(row_of(0, j)) && Colour::is_aligned(starts);
    }

    template <bool WHOLE> INLINE void load(int i) {
        luma.template load<WHOLE>(row_of(0, j), i, picture_columns());
        for (int k = 0; k < 2 * PLANES; k++) chroma[k / 2][k % 2].template load<WHOLE>(chroma_start(k / 2, k % 2), i, chroma_columns());
    }

    INLINE void take(Samples& samples, int) {
        luma.take(samples.luma);
        auto at = [&](int plane, int n) { return between(chroma[plane][0].code(n, v_first), chroma[plane][1].code(n, v_first)); };
        for (int n = 0; n < STEP / 2; n++) samples.u[n] = at(0, 2 * n / PLANES), samples.v[n] = at(PLANES - 1, (2 * n + 1) / PLANES);
        for (int k = 0; k < 2 * PLANES; k++) chroma[k / 2][k % 2].move_on();
    }
};

// Two lumas and their chroma in a word, in any order.
struct Packed : Layout {
    using Row = Line<1, 2 * STEP, STEP>;
    Row row;

    using Layout::Layout;
    INLINE static float real(float value) { return Row::real(value); }
    INLINE static u64 lowest() { return min(job.channels[0].base, min(job.channels[1].base, job.channels[2].base)); }
    INLINE bool is_aligned() const { return Row::is_aligned(row_of(lowest(), 0, j)); }
    template <bool WHOLE> INLINE void load(int i) { row.load<WHOLE>(row_of(lowest(), 0, j), i, chroma_columns()); }

    INLINE void take(Samples& samples, int) {
        auto byte = [](int c) { return (int)(job.channels[c].base - lowest()); };
        for (int n = 0; n < STEP / 2; n++) {
            const u32 word = row.words[n];
            samples.luma[2 * n] = tiny(word, byte(0)), samples.luma[2 * n + 1] = tiny(word, byte(0) + 2);
            samples.u[n] = tiny(word, byte(1)), samples.v[n] = tiny(word, byte(2));
        }
    }
};

// An array of luma, and one of chroma pairs.
struct Arrays : Layout {
    using Layout::Layout;

    INLINE void take(Samples& samples, int i) {
        const bool v_first = job.channels[1].step[1] & 0xff;
        for (int n = 0; n < STEP; n++) samples.luma[n] = fetch(job.channels[0].base, i + n, j).x;
        for (int n = 0; n < STEP / 2; n++) {
            const float4 low = fetch(job.channels[1].base, i / 2 + n, rows.low), high = fetch(job.channels[1].base, i / 2 + n, rows.high);
            const float first = between(low.x, high.x), second = between(low.y, high.y);
            samples.u[n] = v_first ? second : first, samples.v[n] = v_first ? first : second;
        }
    }
};

// An odd pixel and the next lie between the same two chroma samples, so a step begins with the odd pixel before it.
template <class Source> struct Yuv : Source {
    static constexpr int LAG = 1, PAIRS = STEP / 2;
    static constexpr bool DECODES = true;
    float last_luma = 0.0f, last_u = 0.0f, last_v = 0.0f;
    // The later sample's share in each of those two pixels.
    float shares[2] = {share(1), share(2)};
    YuvMatrix matrix{job, [](float factor) { return Source::real(factor); }};

    INLINE Yuv(int j) : Source(j) {}
    INLINE static float share(int i) { return 0.25f * small((2 * i + job.axes[0].chroma_offset) & job.axes[0].chroma_mask); }

    INLINE void take(Pixels& pixels, int i) {
        Samples samples;
        Source::take(samples, i);
        float u[PAIRS + 1] = {last_u}, v[PAIRS + 1] = {last_v};
        for (int n = 0; n < PAIRS; n++) u[n + 1] = samples.u[n], v[n + 1] = samples.v[n];
        repeat_edges(u, v, i / 2 - 1);
#pragma unroll
        for (int n = 0; n < STEP; n++) {
            auto along = [&](const float* two) { return two[0] + shares[n % 2] * (two[1] - two[0]); };
            pixels[n] = {n ? samples.luma[(n + STEP - 1) % STEP] : last_luma, along(u + n / 2), along(v + n / 2), 0.0f};
        }
        last_luma = samples.luma[STEP - 1], last_u = u[PAIRS], last_v = v[PAIRS];
    }

    INLINE void decode(Pixels& pixels) const {
        for (float4& p : pixels) p = matrix.rgb(p.x, p.y, p.z);
    }

  private:
    // `first` is the index of the first of these samples.
    INLINE static void repeat_edges(float (&u)[PAIRS + 1], float (&v)[PAIRS + 1], int first) {
        const Axis& x = job.axes[0];
        if (first >= x.chroma_low && first + PAIRS <= x.chroma_high) return;
        for (int n = 1; n <= PAIRS; n++)
            if (first + n > x.chroma_high) u[n] = u[n - 1], v[n] = v[n - 1];
        for (int n = PAIRS - 1; n >= 0; n--)
            if (first + n < x.chroma_low) u[n] = u[n + 1], v[n] = v[n + 1];
    }
};

using Nv12 = Yuv<Planar<1, 1>>;
using I420 = Yuv<Planar<1, 2>>;
using P010 = Yuv<Planar<2, 1>>;
using I010 = Yuv<Planar<2, 2>>;
using Yuyv = Yuv<Packed>;
using Video = Yuv<Arrays>;

}  // namespace runs
