// The point and linear filters, into a tile.
//
// A thread makes DEPTH pixels of a column, where a column is one of the source's. So for a source that is
// turned, it makes part of a row of the tile.
#pragma once
#include "blocks.cuh"
#include "sample.cuh"

enum { DEPTH = TILE_WIDTH * TILE_HEIGHT / THREADS };

// A thread's pixels, along the job's axes.
struct Column {
    // The block's first output row, and this thread's output column and its first row within the block.
    int top, u, row;
    // Where in the tile its first pixel goes, and each next one.
    int at, step;

    INLINE Column(const Span& x, const Span& y, bool is_turned) {
        const int column = threadIdx.x % (is_turned ? TILE_HEIGHT : TILE_WIDTH);
        top = is_turned ? x.origin : y.origin;
        u = (is_turned ? y.origin : x.origin) + column;
        row = (is_turned ? threadIdx.x / TILE_HEIGHT : threadIdx.x / TILE_WIDTH) * DEPTH;
        step = is_turned ? 1 : PITCH;
        at = row * step + column * (is_turned ? PITCH : 1);
    }

    // Has `pixel` give each of its rows, N at a time, and puts their codes in the tile. `then` sees each N.
    template <int N, class F, class G> INLINE void make(const Target& target, F pixel, G then) const {
        const Axis& y = job.axes[1];
        const bool is_content = in_content(job.axes[0], u);
#pragma unroll 1
        for (int done = 0; done < DEPTH; done += N) {
            const int v = top + row + done;
            float4 pixels[N] = {};
            if (is_content && v + N > y.start && v < y.start + y.count) {
#pragma unroll
                for (int n = 0; n < N; n++) pixels[n] = pixel(row + done + n);
                then(pixels);
            }
            pad(target, pixels, 1, u, v);
            put_codes(target, pixels, at + done * step, step);
        }
    }
};

INLINE void make_points(const Parameters& parameters, const Column& own) {
    __shared__ READER::Row rows[TILE_WIDTH];
    if (threadIdx.x < TILE_WIDTH) rows[threadIdx.x] = READER::row(nearest(parameters, job.axes[1], own.top + threadIdx.x));
    const READER reader{};
    const auto column = reader.column(nearest(parameters, job.axes[0], own.u));
    __syncthreads();
    own.make<ROWS>(parameters.target, [&](int row) { return reader.finish(reader.at(column, rows[row])); }, [](float4(&pixels)[ROWS]) {
        if (!needs_curve()) return;
        for (float4& p : pixels) p = curved(p);
    });
}

// The reader, with the job's curve.
struct Curved : READER {
    static constexpr bool FLOATS = true;

    INLINE void at(const Pair& pair, const Row& row, float4& a, float4& b) const {
        READER::at(pair, row, a, b);
        if (FINISHES_LAST<READER>) return;
        a = READER::finish(a), b = READER::finish(b);
        if (needs_curve()) a = curved(a), b = curved(b);
    }

    INLINE float4 finish(float4 p) const { return from_filters(p); }
};

template <class R> INLINE const typename Sampler<R>::Line* find_lines(const Parameters& parameters, int top, bool are_kept) {
    __shared__ typename Sampler<R>::Line lines[TILE_WIDTH];
    if (threadIdx.x < TILE_WIDTH) lines[threadIdx.x] = Sampler<R>::line(parameters, top + threadIdx.x, are_kept);
    __syncthreads();
    return lines;
}

// Where loading is the work, the loads of two pixels are in flight together.
INLINE void blend_pairs(const Parameters& parameters, const Column& own) {
    const Sampler<READER> sampler(parameters, own.u);
    const auto* lines = find_lines<READER>(parameters, own.top, false);
    own.make<2>(parameters.target, [&](int row) { return sampler.at(lines[row]); }, [](float4(&)[2]) {});
}

// Where decoding is the work, or y grows, a source row serves every output row that it can.
INLINE void blend_held_rows(const Parameters& parameters, const Column& own) {
    const Sampler<Curved> sampler(parameters, own.u);
    const auto* lines = find_lines<Curved>(parameters, own.top, true);
    int held = -2;
    float4 upper = {}, lower = {};
    auto pixel = [&](int row) {
        const auto& line = lines[row];
#pragma unroll 1
        for (int next = max(held + 2 - line.index, 0); next < 2; next++) upper = lower, lower = sampler.along(next ? line.b : line.a);
        held = line.index;
        return sampler.reader.finish(sampler.blend(upper, lower, line.share));
    };
    own.make<1>(parameters.target, pixel, [](float4(&)[1]) {});
}

INLINE void run(const Parameters& parameters, bool is_turned) {
    const Target& target = parameters.target;
    const Span x(target.axes[0], blockIdx.x, parameters.part_width), y(target.axes[1], blockIdx.y, parameters.part_height);
    const Column own(x, y, is_turned);
    if (parameters.family != Family::Linear) {
        make_points(parameters, own);
    } else if (FINISHES_LAST<READER> || needs_curve() || job.axes[1].count > job.axes[1].length) {
        blend_held_rows(parameters, own);
    } else {
        blend_pairs(parameters, own);
    }
    __syncthreads();
    put_tile<TILE_WIDTH>(target, x, y, target.flags & YUV ? 1 : target.count);
    if (target.flags & YUV) put_blocks(target, x, y);
}
