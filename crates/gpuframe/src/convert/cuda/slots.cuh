// A scan's finished columns of sums, and how they are filtered along y and stored.
#pragma once
#include "runs_yuv.cuh"
#include "tone.cuh"
#include "walk.cuh"

using Run = runs::READER;

// With this pitch, ACROSS slots share no bank.
enum { CHANNELS = Run::ALPHA ? 4 : 3, SLOTS = 54 / CHANNELS, ACROSS = 16, PITCH = THREADS + 2 };

__shared__ __align__(8) float slots[CHANNELS][SLOTS * PITCH];

// `place` is the thread's own, in the first channel of a slot.
INLINE void to_slot(float* place, float4 p) {
    const float values[4] = {p.x, p.y, p.z, p.w};
    for (int c = 0; c < CHANNELS; c++) place[c * SLOTS * PITCH] = values[c];
}

// Of the outputs from `done` to `lowest`, the end of those to store now. Memory is much quicker to take whole sectors,
// so a few may wait for the next.
INLINE int ready_until(int done, int lowest) {
    const int aligned = lowest - (lowest - walk.columns.x) % ACROSS;
    return SLOTS > ACROSS && aligned - done >= ACROSS / 2 ? aligned : lowest;
}

// Moves the thread's sums in these slots to the first ones.
INLINE void move_down(int begin, int end) {
#pragma unroll 1
    for (int slot = begin; slot < end; slot++)
        for (int c = 0; c < CHANNELS; c++) slots[c][(slot - begin) * PITCH + threadIdx.x] = slots[c][slot * PITCH + threadIdx.x];
}

INLINE float4 add_unless_idle(float4 sum, float weight, float4 p) { return Run::FLOATS && weight == 0.0f ? sum : add_weighted(sum, weight, p); }

// From sums to RGBA. Those that `are_plain` are still as a run gave them.
INLINE void finish(float4 (&pixels)[2], bool are_plain, bool is_clamped) {
    for (float4& p : pixels) {
        const float4 ordered = Run::order(p);
        p = {are_plain ? ordered.x : p.x, are_plain ? ordered.y : p.y, are_plain ? ordered.z : p.z, p.w};
    }
    if (is_clamped) {
        for (float4& p : pixels) p = saturate(p);
    }
    if (Run::ALPHA && job.curve & WEIGHED) {
        for (float4& p : pixels) p = from_filters(p);
    }
    for (float4& p : pixels) p.w = Run::ALPHA && job.alpha[0] != 0.0f ? p.w : 1.0f;
}

// Two output rows of a slot. They share most of their source rows.
INLINE void filter_two(float4 (&pixels)[2], const float* slot, int two, int pairs) {
    const float2* const sums = reinterpret_cast<const float2*>(slot + walk.first_threads[two]);
    const float4* const weights = walk.row_weights + two * pairs;
#pragma unroll 2
    for (int pair = 0; pair < pairs; pair++) {
        auto load = [&](int c) { return c < CHANNELS ? sums[c * SLOTS * PITCH / 2 + pair] : float2{}; };
        const float2 r = load(0), g = load(1), b = load(2), a = load(3);
        const float4 weight = weights[pair], even = {r.x, g.x, b.x, a.x}, odd = {r.y, g.y, b.y, a.y};
        pixels[0] = add_unless_idle(add_unless_idle(pixels[0], weight.x, even), weight.y, odd);
        pixels[1] = add_unless_idle(add_unless_idle(pixels[1], weight.z, even), weight.w, odd);
    }
}

// A thread's column of outputs, which runs along the job's y.
struct Column {
    // The stored indices of its row 0 in the target, and what each row adds to those.
    int2 first, next;

    INLINE Column(const Target& target, int column) {
        const Axis &x = job.axes[0], &y = job.axes[1];
        const int own = x.start + mirrored(column, x.count);
        first = {stored(target.axes[0], walk.is_swapped ? y.start : own), stored(target.axes[1], walk.is_swapped ? own : y.start) + walk.slice * target.axes[1].length};
        next = {walk.is_swapped ? target.axes[0].direction : 0, walk.is_swapped ? 0 : target.axes[1].direction};
    }

    // Stores the first `count` of two pixels.
    INLINE void put(const Target& target, int row, int count, float4 (&pixels)[2]) const {
        const Channel& channel = target.channels[0];
        if (!(target.flags & ARRAY)) {
            Stepping place{{target, channel, first.x, first.y}, next.x * channel.step[0] + next.y * channel.step[1]};
            place.offset = advance(place.offset, row, place.step);
            return put_column(target, place, count, pixels);
        }
        // One at a time, which keeps the code short.
#pragma unroll 1
        for (const int end = row + min(count, 2); row < end; row++, pixels[0] = pixels[1]) {
            float4 pixel[1] = {pixels[0]};
            Place<true> place(target, channel, first.x + row * next.x, first.y + row * next.y);
            put_column(target, place, 1, pixel);
        }
    }
};

// Stores the walk's `columns`. The slots hold those that are `content`, and the rest are padding.
INLINE void put_slots(const Target& target, int2 columns, int2 content, bool are_plain, bool is_clamped) {
    // ACROSS threads take neighbouring columns. Where the target's x is the job's y, a warp has only eight of them, and
    // so more rows.
    const u32 own = threadIdx.x, first_column = walk.is_swapped ? own % 8 + own / LANES % 2 * 8 : own % ACROSS;
    const u32 first_two = walk.is_swapped ? own % LANES / 8 + own / (2 * LANES) * 4 : own / ACROSS;
    const int2 rows = walk.rows;
    const int top = max(rows.x, -(rows.x & 1)), bottom = min(rows.y, job.axes[1].count), pairs = walk.pairs;
#pragma unroll 1
    for (int column = columns.x + first_column; column < columns.y; column += ACROSS) {
        const Column place(target, column);
        const float* const slot = slots[0] + (column - content.x) * PITCH;
        const u32 with_content = column >= content.x && column < content.y ? max(bottom, 0) : 0;
#pragma unroll 1
        for (int row = rows.x + 2 * first_two; row < rows.y; row += 2 * THREADS / ACROSS) {
            const bool is_content[2] = {(u32)row < with_content, (u32)(row + 1) < with_content};
            float4 pixels[2] = {};
            if (is_content[0] || is_content[1]) filter_two(pixels, slot, (row - top) >> 1, pairs);
            finish(pixels, are_plain, is_clamped);
            for (int n = 0; n < 2; n++) {
                const float4 p = pixels[n], other = padding(target);
                pixels[n] = {is_content[n] ? p.x : other.x, is_content[n] ? p.y : other.y, is_content[n] ? p.z : other.z, is_content[n] ? p.w : other.w};
            }
            place.put(target, row, rows.y - row, pixels);
        }
    }
}
