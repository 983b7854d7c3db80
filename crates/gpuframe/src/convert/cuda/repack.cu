// One 8-bit picture to another format at the same size, where rows are whole, aligned runs.
//
// There is little to compute, so all that counts is wide loads and stores. A thread takes RUN
// pixels of two rows, and holds each as a word with red in its low byte. Each module is this file
// with one STORE_* and a READER, and paths.rs says which conversions they can do.
#include "nv12_run.cuh"

// tuned.rs launches with these numbers.
enum { LANES = 32, WARPS = 4 };

// `Parameters`, with a job that stays where it is.
struct Single {
    Target target;
    Job job;
    u8 unused[sizeof(Parameters) - sizeof(Target) - sizeof(Job)];
};

INLINE uint4 load_four(u64 address) {
    uint4 v;
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(address));
    return v;
}

INLINE void store(u64 address, uint2 v) { asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(address), "r"(v.x), "r"(v.y)); }

INLINE u64 lowest(const Channel (&c)[4]) { return min(c[0].base, min(c[1].base, c[2].base)); }

// Rounds a value from 0 to 1 to a code, in the low byte. Scaling to a denormal would give a clean
// integer, but ptxas 13 drops terms from sums of such bits.
INLINE u32 code(float value) { return __float_as_uint(value * 255.0f + 8388608.0f); }

// The low byte of each.
INLINE u32 pack(u32 a, u32 b) { return __byte_perm(a, b, 0x40); }

template <class R> struct Run;

template <> struct Run<Words> {
    uint4 words[2];

    INLINE Run(const Job& job, int i, int j) {
        u64 address = address_of(job.channels[0].base, job.channels[0], i, j);
        words[0] = load_four(address), words[1] = load_four(address + 16);
    }

    INLINE static u32 ordered(const Job& job, u32 word) {
        u32 selector = 0;
        for (int c = 0; c < 4; c++) selector |= job.shifts[c] >> 3 << 4 * c;
        return __byte_perm(word, 0, selector);
    }

    INLINE u32 pixel(const Job& job, int n) const {
        uint4 four = words[n / 4];
        return ordered(job, n & 2 ? (n & 1 ? four.w : four.z) : (n & 1 ? four.y : four.x));
    }

    // The pixel to the left of a run.
    INLINE static u32 before(const Job& job, int i, int j) { return ordered(job, load_u32(address_of(job.channels[0].base, job.channels[0], i - 1, j))); }
};

template <> struct Run<Bytes> {
    u32 words[7] = {};

    INLINE Run(const Job& job, int i, int j) {
        u64 address = address_of(lowest(job.channels), job.channels[0], i, j);
        for (int k = 0; k < 3; k++) {
            uint2 pair = load_pair(address + 8 * k);
            words[2 * k] = pair.x, words[2 * k + 1] = pair.y;
        }
    }

    // The pixel that begins at this byte of two words.
    INLINE static u32 ordered(const Job& job, u32 low, u32 high, int byte) {
        u32 selector = byte * 0x111;
        for (int c = 0; c < 3; c++) selector += (u32)(job.channels[c].base - lowest(job.channels)) << 4 * c;
        return __byte_perm(low, high, selector);
    }

    INLINE u32 pixel(const Job& job, int n) const { return ordered(job, words[3 * n / 4], words[3 * n / 4 + 1], 3 * n % 4); }

    INLINE static u32 before(const Job& job, int i, int j) { return ordered(job, load_u32(address_of(lowest(job.channels), job.channels[0], i, j) - 4), 0, 1); }
};

template <> struct Run<Nv12> : Nv12Run {
    INLINE Run(const Job& job, int i, int j) : Nv12Run(job, i, j) {}

    INLINE u32 pixel(const Job& job, int n) const {
        float4 p = rgb(job, YuvMatrix(job), n);
        return __byte_perm(pack(code(p.x), code(p.y)), code(p.z), 0x410);
    }
};

#if defined(STORE_NV12)

INLINE u32 pack(u32 a, u32 b, u32 c, u32 d) { return __byte_perm(pack(a, b), pack(c, d), 0x5410); }

// `before` has the pixel to the left of each row's run.
INLINE void put(const Target& target, int u, int v, const u32 (&pixels)[2][RUN], const u32 (&before)[2]) {
    if (u >= target.axes[0].length) return;
    auto spread = [](u32 word) { return float4{tiny(word, 0), tiny(word, 1), tiny(word, 2), 0.0f}; };
    // A cosited sample shares each odd pixel with the next sample.
    const float passed_on = target.axes[0].is_cosited ? 0.5f : 0.0f;
    auto encode = [&](int channel, float weight, float4 p) {
        const float(&m)[4] = target.matrix[channel];
        auto factor = [&](int c) { return m[c] * (weight / (255 * 255) * TINY_LOW) * TINY_HIGH; };
        return code(__saturatef(dot({factor(0), factor(1), factor(2), m[3] * (1.0f / 255)}, p)));
    };
    const int i = target.axes[0].origin + u;
    float4 sums[RUN / 2] = {};
#pragma unroll
    for (int r = 0; r < 2; r++) {
        u32 y[RUN];
        sums[0] = add_weighted(sums[0], passed_on, spread(before[r]));
#pragma unroll
        for (int n = 0; n < RUN; n++) {
            const float4 p = spread(pixels[r][n]);
            sums[n / 2] = add_weighted(sums[n / 2], n % 2 ? 1.0f - passed_on : 1.0f, p);
            if (n % 2 && n + 1 < RUN) sums[n / 2 + 1] = add_weighted(sums[n / 2 + 1], passed_on, p);
            y[n] = encode(0, 1.0f, p);
        }
        u64 address = address_of(target.channels[0].base, target.channels[0], i, stored(target.axes[1], v + r));
        store(address, {pack(y[0], y[1], y[2], y[3]), pack(y[4], y[5], y[6], y[7])});
    }
    auto two = [&](int n) {
        u32 word = pack(encode(1, 0.25f, sums[n]), encode(2, 0.25f, sums[n]), encode(1, 0.25f, sums[n + 1]), encode(2, 0.25f, sums[n + 1]));
        return __byte_perm(word, 0, target.channels[1].base & 1 ? 0x2301 : 0x3210);
    };
    store(address_of(target.channels[1].base & ~1ull, target.channels[1], i / 2, stored(target.axes[1], v) >> 1), {two(0), two(2)});
}

// NV12 that stays as it is, but for the order of its chroma. Both rows have the same chroma.
INLINE void put(const Job& job, const Target& target, int u, int v, const Run<Nv12> (&runs)[2]) {
    if (u >= target.axes[0].length) return;
    const int i = target.axes[0].origin + u;
    for (int r = 0; r < 2; r++) store(address_of(target.channels[0].base, target.channels[0], i, stored(target.axes[1], v + r)), runs[r].luma);
    auto ordered = [&](u32 word) { return __byte_perm(word, 0, (job.channels[1].base ^ target.channels[1].base) & 1 ? 0x2301 : 0x3210); };
    const uint2 chroma = runs[0].chroma[0];
    store(address_of(target.channels[1].base & ~1ull, target.channels[1], i / 2, stored(target.axes[1], v) >> 1), {ordered(chroma.x), ordered(chroma.y)});
}

#else

#if defined(STORE_WORDS) || defined(STORE_SURFACE)
enum { PAIRS = RUN / 2 };

INLINE u32 stored_word(const Job& job, const Target& target, const u32 (&pixels)[RUN], int n) {
    u32 selector = 0;
    for (int c = 0; c < 4; c++) selector |= (c == 3 && job.alpha[0] == 0.0f ? 4 : c) << (target.shifts[c] >> 1);
    return __byte_perm(pixels[n], 255, selector);
}
#else
enum { PAIRS = RUN * 3 / 8 };

INLINE u32 stored_word(const Job&, const Target& target, const u32 (&pixels)[RUN], int n) {
    u32 order = 0;
    for (int c = 0; c < 3; c++) order |= c << 4 * (u32)(target.channels[c].base - lowest(target.channels));
    return __byte_perm(pixels[4 * n / 3], pixels[4 * n / 3 + 1], (order | (order + 0x444) << 12) >> 4 * (n % 3));
}
#endif

// A thread's own words would half fill many sectors, so a warp passes them round first.
INLINE void put(const Job& job, const Target& target, int u, int v, const u32 (&pixels)[2][RUN]) {
    __shared__ __align__(16) uint2 staged[WARPS][2][LANES * PAIRS];
    const int lane = threadIdx.x, left = u - lane * RUN, pairs = (target.axes[0].length - left) / RUN * PAIRS;
#pragma unroll
    for (int r = 0; r < 2; r++) {
#pragma unroll
        for (int k = 0; k < PAIRS; k++)
            staged[threadIdx.y][r][lane * PAIRS + k] = {stored_word(job, target, pixels[r], 2 * k), stored_word(job, target, pixels[r], 2 * k + 1)};
    }
    __syncwarp();
#ifdef STORE_SURFACE
    // A sector of an array is four pixels of two rows.
#pragma unroll
    for (int k = 0; k < PAIRS; k++) {
        const int r = lane % 2, pair = k * LANES + lane - r;
        const uint4 four = *reinterpret_cast<const uint4*>(staged[threadIdx.y][r] + pair);
        if (pair >= pairs || v + r >= target.axes[1].length) continue;
        asm volatile("sust.b.2d.v4.b32.trap [%0, {%1, %2}], {%3, %4, %5, %6};" ::"l"(target.channels[0].base), "r"(4 * (target.axes[0].origin + left + 2 * pair)),
                     "r"(stored(target.axes[1], v + r)), "r"(four.x), "r"(four.y), "r"(four.z), "r"(four.w));
    }
#else
#pragma unroll
    for (int r = 0; r < 2; r++) {
        u64 address = address_of(lowest(target.channels) + 8 * lane, target.channels[0], target.axes[0].origin + left, stored(target.axes[1], v + r));
#pragma unroll
        for (int k = 0; k < PAIRS; k++)
            if (k * LANES + lane < pairs && v + r < target.axes[1].length) store(address + 8 * LANES * k, staged[threadIdx.y][r][k * LANES + lane]);
    }
#endif
}

#endif

extern "C" __global__ void convert(const Single single) {
    const Job& job = single.job;
    const Axis &x = job.axes[0], &y = job.axes[1];
    const int u = (blockIdx.x * LANES + threadIdx.x) * RUN, v = (blockIdx.y * WARPS + threadIdx.y) * 2;
    if (v >= y.count) return;
    // Past an edge a thread repeats its warp's last pixels, and does not store them.
    const int i = x.origin + min(u, x.count - RUN);
    const Run<READER> runs[2] = {{job, i, stored(y, v)}, {job, i, stored(y, min(v + 1, y.count - 1))}};
#if defined(FAMILY_COPY)
    put(job, single.target, u, v, runs);
#else
    u32 pixels[2][RUN];
#pragma unroll
    for (int n = 0; n < 2 * RUN; n++) pixels[n / RUN][n % RUN] = runs[n / RUN].pixel(job, n % RUN);
#if defined(STORE_NV12)
    // The load needs no branch, so it is in flight with the others.
    u32 before[2];
    for (int r = 0; r < 2; r++) {
        const u32 loaded = Run<READER>::before(job, i > x.origin ? i : i + RUN / 2, stored(y, v + r));
        before[r] = i > x.origin ? loaded : pixels[r][0];
    }
    put(single.target, u, v, pixels, before);
#else
    put(job, single.target, u, v, pixels);
#endif
#endif
}
