// Wide filters for pixels of up to four neighbouring bytes, along y and then along x.
//
// Along y a row is only bytes, so it is loaded eight at a time whatever its format. The order of
// the passes does not show, since these filters never overshoot.
#pragma once
#include "layout.cuh"
#include "read.cuh"

template <class R> constexpr bool IS_WORDS = false;
template <> constexpr bool IS_WORDS<Words> = true;

// The bytes of a row that a block holds at once, which are enough for shrinking by three; and the
// source rows that a thread has in flight.
enum { ROOM = IS_WORDS<READER> ? 1600 : 1216, TAPS = 6 };
static_assert(STRIP_WIDTH == ROWS * LANES, "each warp filters one row");

// Up to TAPS source rows, and their weights in one output row. Its sums are TINY_HIGH times too small.
struct Rows {
    u64 first;
    int step, count;
    float weights[TAPS];

    template <class T> INLINE const T* at(int tap, int byte) const { return reinterpret_cast<const T*>(advance(first + byte, tap, step)); }

    // Rows that are not ALIGNED alike take these bytes from three words.
    template <bool ALIGNED> INLINE uint2 load(int tap, int byte) const {
        if (ALIGNED) return __ldg(at<uint2>(tap, byte));
        const u64 address = (u64)at<u8>(tap, byte);
        const u32 *words = reinterpret_cast<const u32*>(address & ~3ull), middle = __ldg(words + 1);
        return {__funnelshift_r(__ldg(words), middle, 8 * (u32)address), __funnelshift_r(middle, __ldg(words + 2), 8 * (u32)address)};
    }

    template <bool ALIGNED> INLINE void add_eights(int begin, int end, bool adds, float* sums) const {
#pragma unroll 1
        for (int byte = begin + threadIdx.x % LANES * 8; byte < end; byte += 8 * LANES) {
            uint2 loaded[TAPS];
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++) loaded[tap] = load<ALIGNED>(min(tap, count - 1), byte);
            float4 *out = reinterpret_cast<float4*>(sums + byte), low = {}, high = {};
            if (adds) low = out[0], high = out[1];
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++) {
                auto four = [](u32 word) { return float4{tiny(word, 0), tiny(word, 1), tiny(word, 2), tiny(word, 3)}; };
                low = add_weighted(low, weights[tap], four(loaded[tap].x));
                high = add_weighted(high, weights[tap], four(loaded[tap].y));
            }
            out[0] = low, out[1] = high;
        }
    }

    // Sets the sums of bytes `begin` to `end`, or `adds` to them, and loads no other byte.
    INLINE void add(int begin, int end, bool adds, float* sums) const {
        const int margin = step & 7 ? 4 : 0, head = min((begin + margin + 7) & ~7, end), tail = max((end - margin) & ~7, head);
        margin ? add_eights<false>(head, tail, adds, sums) : add_eights<true>(head, tail, adds, sums);
        int byte = begin + threadIdx.x % LANES;
        if (byte >= head) byte += tail - head;
        if (byte >= end) return;
        float sum = adds ? sums[byte] : 0.0f;
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) sum += weights[tap] * tiny(__ldg(at<u8>(min(tap, count - 1), byte)), 0);
        sums[byte] = sum;
    }
};

// A block makes ROWS rows of a strip. Each warp filters one of them along y into shared memory, and
// then each thread its column along x. A span too wide for that is taken in parts.
INLINE void run(const Parameters& parameters) {
    __shared__ __align__(16) float sums[ROWS][ROOM];
    const Axis &x = job.axes[0], &y = job.axes[1];
    const Table across(parameters.tables, x), down(parameters.tables, y);
    const int left = blockIdx.x * STRIP_WIDTH, u = left + threadIdx.x, v = blockIdx.y * ROWS, warp = threadIdx.x / LANES;
    const int column = content_index(x, u), first_column = across.first(column);
    const int row = content_index(y, v + warp), first_row = down.first(row);
    const bool has_content = left < x.start + x.count && left + STRIP_WIDTH > x.start && v < y.start + y.count && v + ROWS > y.start;
    const int end = has_content ? across.first(content_index(x, left + STRIP_WIDTH - 1)) + across.taps : 0;

    const Channel* channels = job.channels;
    const u64 lowest = min(channels[0].base, min(channels[1].base, channels[2].base));
    const int3 offsets = {(int)(channels[0].base - lowest), (int)(channels[1].base - lowest), (int)(channels[2].base - lowest)};
    const int size = IS_WORDS<READER> ? 4 : channels[0].step[0], part = (ROOM - 8) / size;
    const int used = IS_WORDS<READER> ? 4 : max(offsets.x, max(offsets.y, offsets.z)) + 1;

    float4 pixels[ROWS] = {};
#pragma unroll 1
    for (int base = across.first(content_index(x, left)); base < end; base += part) {
        const int count = min(part, end - base), low = min(stored(x, base), stored(x, base + count - 1));
        const u64 start = advance(lowest, low, size);
        const int skew = start & 7;
#pragma unroll 1
        for (int tap = 0; tap < down.taps; tap += TAPS) {
            Rows rows = {advance(start - skew, stored(y, first_row + tap), channels[0].step[1]), y.direction * channels[0].step[1], down.taps - tap};
#pragma unroll
            for (int t = 0; t < TAPS; t++) rows.weights[t] = t < rows.count ? down.weight(row, tap + t) * TINY_LOW : 0.0f;
            rows.add(skew, skew + (count - 1) * size + used, tap > 0, sums[warp]);
        }
        __syncthreads();
#pragma unroll 2
        for (int k = max(first_column, base); k < min(first_column + across.taps, base + count); k++) {
            const float weight = across.weight(column, k - first_column);
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                const float* p = sums[r] + (stored(x, k) - low) * size + skew;
                pixels[r] = add_weighted(pixels[r], weight, IS_WORDS<READER> ? *reinterpret_cast<const float4*>(p) : float4{p[offsets.x], p[offsets.y], p[offsets.z], 0.0f});
            }
        }
        __syncthreads();
    }

    const Target& target = parameters.target;
    if (u >= target.axes[0].length) return;
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        auto channel = [&](int c) { return TINY_HIGH * component(pixels[r], IS_WORDS<READER> ? job.shifts[c] >> 3 : c); };
        pixels[r] = to_unit({channel(0), channel(1), channel(2), channel(3)});
        if (job.flags & BOUNDED) pixels[r] = saturate(pixels[r]);
        if (!in_content(x, u) || !in_content(y, v + r)) pixels[r] = padding(target);
    }
    auto place = place_of(target, u, v);
    put_column(target, place, target.axes[1].length - v, pixels);
}
