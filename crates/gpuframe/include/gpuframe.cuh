// Image views for kernels that gpuframe launches. It needs C++14, and no other header.
//
// Source given to `Kernel::new` has this included already. With nvcc, include it yourself, and
// follow each kernel or per-pixel function with GF_EXPORT(name).
#ifndef GPUFRAME_CUH
#define GPUFRAME_CUH

#define GF_INLINE __device__ __forceinline__

struct __half;
struct __nv_bfloat16;

namespace gf {

// A half float, for code that does without cuda_fp16.h.
struct Half {
    unsigned short bits;

    Half() = default;
    GF_INLINE Half(float value) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
    GF_INLINE operator float() const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
};

struct alignas(8) Half4 {
    Half x, y, z, w;
};

// Several views or objects in one parameter.
template <class T, int N> struct Array {
    T items[N];

    GF_INLINE const T& operator[](int index) const { return items[index]; }
    GF_INLINE constexpr int size() const { return N; }
};

// One frame's stored planes, as cudaTextureObject_t and cudaSurfaceObject_t. A rig's set is an Array of
// these. Textures sample points at whole coordinates, clamp, and give integers of 8 and 16 bits as 0 to 1.
struct TextureObjects {
    // 0 for a plane that the format lacks; a surface is also 0 where the memory has none.
    unsigned long long textures[3], surfaces[3];
    // Of the first plane, in pixels; 0 for a camera that gave no frame.
    int width, height;
};

namespace detail {

typedef unsigned long long u64;

template <class To, class From> GF_INLINE To bit_cast(const From& from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// Surface access by the size of a pixel. No array has pixels of three bytes.
template <int SIZE> struct Surface {
    template <class T> GF_INLINE static T get(u64, int, int) { return T(); }
    template <class T> GF_INLINE static void set(u64, int, int, const T&) {}
};

#define GF_SURFACE(SIZE, BITS, PREPARE, TYPE, LOAD, STORE, OUT, IN) \
    template <> struct Surface<SIZE> { \
        template <class T> GF_INLINE static T get(u64 surface, int x, int y) { \
            BITS v; \
            asm volatile("suld.b.2d." TYPE ".zero " LOAD ";" : OUT : "l"(surface), "r"(x * SIZE), "r"(y)); \
            return bit_cast<T>(v); \
        } \
        template <class T> GF_INLINE static void set(u64 surface, int x, int y, const T& value) { \
            BITS v = bit_cast<PREPARE>(value); \
            asm volatile("sust.b.2d." TYPE ".zero [%0, {%1, %2}], " STORE ";" ::"l"(surface), "r"(x * SIZE), "r"(y), IN); \
        } \
    };
#define GF_TWO(c) c(v.x), c(v.y)
#define GF_FOUR(c) c(v.x), c(v.y), c(v.z), c(v.w)
GF_SURFACE(1, unsigned short, unsigned char, "b8", "{%0}, [%1, {%2, %3}]", "{%3}", "=h"(v), "h"(v))
GF_SURFACE(2, unsigned short, unsigned short, "b16", "{%0}, [%1, {%2, %3}]", "{%3}", "=h"(v), "h"(v))
GF_SURFACE(4, unsigned, unsigned, "b32", "{%0}, [%1, {%2, %3}]", "{%3}", "=r"(v), "r"(v))
GF_SURFACE(8, uint2, uint2, "v2.b32", "{%0, %1}, [%2, {%3, %4}]", "{%3, %4}", GF_TWO("=r"), GF_TWO("r"))
GF_SURFACE(16, uint4, uint4, "v4.b32", "{%0, %1, %2, %3}, [%4, {%5, %6}]", "{%3, %4, %5, %6}", GF_FOUR("=r"), GF_FOUR("r"))
#undef GF_SURFACE
#undef GF_TWO
#undef GF_FOUR

// A code from 0 to MAX as a fraction, and back, without the conversion unit, which is slow.
template <int MAX> GF_INLINE float unbias(unsigned bits) { return fmaf(__uint_as_float(bits), 1.0f / MAX, -8388608.0f * (1.0f / MAX)); }
template <int MAX> GF_INLINE float unit(unsigned code) { return unbias<MAX>(code | 0x4B000000); }
GF_INLINE float unit_byte(unsigned word, int index) { return unbias<255>(__byte_perm(word, 0x4B000000, 0x7650 + index)); }
template <int MAX> GF_INLINE unsigned code(float value) { return __float_as_uint(fmaf(__saturatef(value), MAX, 8388608.0f)) & MAX; }

}  // namespace detail

// What all views share. Coordinates are upright: (0, 0) is the top left, however it is stored.
struct View {
    // The first stored row; or, where the pitch is 0, a surface object.
    char* data;
    int pitch;
    int width, height;
    // Pixel (x, y) is stored in column `x0 + x * xx + y * xy` of row `y0 + x * yx + y * yy`.
    int x0, y0, xx, xy, yx, yy;
    enum Kind { GRAY8, GRAY16, GRAY32F, RGB8, RGBA8, RGB10A2, RGBA16, RGBA16F, RGBA32F } kind;
    int blue_first, opaque;

    GF_INLINE bool contains(int x, int y) const { return (unsigned)x < (unsigned)width && (unsigned)y < (unsigned)height; }

  protected:
    // An image is at most 4 GiB, so 32 bits reach all of it.
    template <class T> GF_INLINE T* address(unsigned column, unsigned row) const {
        return reinterpret_cast<T*>(data + (row * (unsigned)pitch + column * (unsigned)sizeof(T)));
    }

    template <class T> GF_INLINE T load(int x, int y) const {
        int column = x0 + x * xx + y * xy, row = y0 + x * yx + y * yy;
        if (pitch == 0) return detail::Surface<sizeof(T)>::template get<T>((detail::u64)data, column, row);
        return *address<T>(column, row);
    }

    template <class T> GF_INLINE void store(int x, int y, const T& value) const {
        int column = x0 + x * xx + y * xy, row = y0 + x * yx + y * yy;
        if (pitch == 0) return detail::Surface<sizeof(T)>::set((detail::u64)data, column, row, value);
        *address<T>(column, row) = value;
    }

    GF_INLINE static int clamp(int index, int length) { return min(max(index, 0), length - 1); }
};

// One plane's stored values, in memory or in a CUDA array: Image<const uchar4> to read, and
// Image<uchar4> to write too. `get` and `set` take coordinates that the view contains.
template <class T> struct Image;

template <class T> struct Image<const T> : View {
    GF_INLINE T get(int x, int y) const { return load<T>(x, y); }
    GF_INLINE T clamped(int x, int y) const { return get(clamp(x, width), clamp(y, height)); }
};

template <class T> struct Image : Image<const T> {
    GF_INLINE void set(int x, int y, const T& value) const { this->store(x, y, value); }
};

// A grey or RGB picture of any format, as red, green, blue and alpha. Integers run from 0 to 1.
struct Colors : View {
    GF_INLINE float4 get(int x, int y) const {
        using namespace detail;
        float4 c;
        switch (kind) {
            case GRAY8: return gray(unit<255>(load<unsigned char>(x, y)));
            case GRAY16: return gray(unit<65535>(load<unsigned short>(x, y)));
            case GRAY32F: return gray(load<float>(x, y));
            case RGB8: {
                uchar3 v = load<uchar3>(x, y);
                c = {unit<255>(v.x), unit<255>(v.y), unit<255>(v.z), 1.0f};
                break;
            }
            case RGBA8: {
                unsigned v = load<unsigned>(x, y);
                c = {unit_byte(v, 0), unit_byte(v, 1), unit_byte(v, 2), unit_byte(v, 3)};
                break;
            }
            case RGB10A2: {
                unsigned v = load<unsigned>(x, y);
                return {unit<1023>(v & 1023), unit<1023>(v >> 10 & 1023), unit<1023>(v >> 20 & 1023), unit<3>(v >> 30)};
            }
            case RGBA16: {
                ushort4 v = load<ushort4>(x, y);
                return {unit<65535>(v.x), unit<65535>(v.y), unit<65535>(v.z), unit<65535>(v.w)};
            }
            case RGBA16F: {
                Half4 v = load<Half4>(x, y);
                return {v.x, v.y, v.z, v.w};
            }
            default: return load<float4>(x, y);
        }
        return {blue_first ? c.z : c.x, c.y, blue_first ? c.x : c.z, opaque ? 1.0f : c.w};
    }

    GF_INLINE float4 clamped(int x, int y) const { return get(clamp(x, width), clamp(y, height)); }

  private:
    GF_INLINE static float4 gray(float value) { return {value, value, value, 1.0f}; }
};

// The same, to write too. Integers are clamped and rounded, and grey formats take the luma.
struct ColorsMut : Colors {
    GF_INLINE void set(int x, int y, float4 c) const {
        using namespace detail;
        float luma = c.x == c.y && c.y == c.z ? c.x : 0.299f * c.x + 0.587f * c.y + 0.114f * c.z;
        float first = blue_first ? c.z : c.x, third = blue_first ? c.x : c.z;
        switch (kind) {
            case GRAY8: return store(x, y, (unsigned char)code<255>(luma));
            case GRAY16: return store(x, y, (unsigned short)code<65535>(luma));
            case GRAY32F: return store(x, y, luma);
            case RGB8: return store(x, y, make_uchar3(code<255>(first), code<255>(c.y), code<255>(third)));
            case RGBA8: return store(x, y, code<255>(first) | code<255>(c.y) << 8 | code<255>(third) << 16 | (opaque ? 255u : code<255>(c.w)) << 24);
            case RGB10A2: return store(x, y, code<1023>(c.x) | code<1023>(c.y) << 10 | code<1023>(c.z) << 20 | code<3>(c.w) << 30);
            case RGBA16: return store(x, y, make_ushort4(code<65535>(c.x), code<65535>(c.y), code<65535>(c.z), code<65535>(c.w)));
            case RGBA16F: return store(x, y, Half4{c.x, c.y, c.z, c.w});
            default: return store(x, y, c);
        }
    }
};

// This thread's pixel, in a grid that gpuframe worked out. Check it with `contains`.
GF_INLINE int2 position() { return make_int2(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y); }

// Where a per-pixel function is.
struct Pixel {
    int x, y, width, height;
};

// The same, with the picture as it was before the launch. Taking this costs a copy of the picture.
struct Neighbors : Pixel {
    Colors picture;

    // Past an edge, the nearest pixel.
    GF_INLINE float4 operator()(int dx, int dy) const { return picture.clamped(x + dx, y + dy); }
};

namespace detail {

// What a launch is checked against. kernel/signature.rs has the same numbers.
enum Class { OTHER, SIGNED, UNSIGNED, FLOAT, BOOL, POINTER, IMAGE, COLORS, OBJECTS };
enum Sample { UNKNOWN, U8, U16, F16, BF16, F32, U32, I32 };
enum Role { WHOLE, PER_PIXEL, WITH_NEIGHBORS };

struct Parameter {
    unsigned kind, sample, channels, writes, size, alignment, count;
};

struct Signature {
    unsigned version, role, count;
    Parameter parameters[32];
};

template <unsigned SAMPLE, unsigned CHANNELS> struct Samples {
    enum : unsigned { sample = SAMPLE, channels = CHANNELS };
};
template <class T> struct Element : Samples<UNKNOWN, 0> {};
#define GF_ELEMENT(TYPE, SAMPLE, CHANNELS) \
    template <> struct Element<TYPE> : Samples<SAMPLE, CHANNELS> {};
GF_ELEMENT(unsigned char, U8, 1) GF_ELEMENT(uchar2, U8, 2) GF_ELEMENT(uchar3, U8, 3) GF_ELEMENT(uchar4, U8, 4)
GF_ELEMENT(unsigned short, U16, 1) GF_ELEMENT(ushort2, U16, 2) GF_ELEMENT(ushort4, U16, 4)
GF_ELEMENT(Half, F16, 1) GF_ELEMENT(Half4, F16, 4) GF_ELEMENT(::__half, F16, 1) GF_ELEMENT(::__nv_bfloat16, BF16, 1)
GF_ELEMENT(float, F32, 1) GF_ELEMENT(float2, F32, 2) GF_ELEMENT(float3, F32, 3) GF_ELEMENT(float4, F32, 4)
GF_ELEMENT(unsigned, U32, 1) GF_ELEMENT(uint4, U32, 4) GF_ELEMENT(int, I32, 1) GF_ELEMENT(int4, I32, 4)
GF_ELEMENT(void, UNKNOWN, 1)
#undef GF_ELEMENT

template <unsigned KIND, class E = void, unsigned WRITES = 0> struct Is : Element<E> {
    enum : unsigned { kind = KIND, writes = WRITES, count = 0 };
};
template <class T> struct Type : Is<OTHER> {};
template <class T> struct Type<T*> : Is<POINTER, T, 1> {};
template <class T> struct Type<const T*> : Is<POINTER, T> {};
template <class T> struct Type<T* __restrict__> : Type<T*> {};
template <class T> struct Type<Image<T>> : Is<IMAGE, T, 1> {};
template <class T> struct Type<Image<const T>> : Is<IMAGE, T> {};
template <> struct Type<Colors> : Is<COLORS> {};
template <> struct Type<ColorsMut> : Is<COLORS, void, 1> {};
template <> struct Type<TextureObjects> : Is<OBJECTS> {};
template <class T, int N> struct Type<Array<T, N>> : Type<T> {
    static_assert(Type<T>::count == 0, "a gf::Array cannot hold another");
    enum : unsigned { count = N };
};
#define GF_NUMBER(TYPE, KIND) \
    template <> struct Type<TYPE> : Is<KIND> {};
#define GF_INTEGER(TYPE) GF_NUMBER(signed TYPE, SIGNED) GF_NUMBER(unsigned TYPE, UNSIGNED)
GF_INTEGER(char) GF_INTEGER(short) GF_INTEGER(int) GF_INTEGER(long) GF_INTEGER(long long)
GF_NUMBER(float, FLOAT) GF_NUMBER(double, FLOAT) GF_NUMBER(bool, BOOL)
#undef GF_INTEGER
#undef GF_NUMBER

template <class T> struct Plain { typedef T type; };
template <class T> struct Plain<const T&> { typedef T type; };

// Reads arguments that are laid out as a kernel's parameters would be.
template <int AT, class... A> struct Unpack {
    enum { END = AT };
    template <class F, class... Got> GF_INLINE static float4 call(F f, const char*, const Got&... got) { return f(got...); }
};

template <int AT, class A, class... Rest> struct Unpack<AT, A, Rest...> {
    enum { OFFSET = (AT + alignof(A) - 1) / alignof(A) * alignof(A) };
    typedef Unpack<OFFSET + sizeof(A), Rest...> Next;
    enum { END = Next::END };
    template <class F, class... Got> GF_INLINE static float4 call(F f, const char* bytes, const Got&... got) {
        return Next::call(f, bytes, got..., *reinterpret_cast<const A*>(bytes + OFFSET));
    }
};

// A function, since nvcc loses the expansion of a braced list on its way to the host compiler.
template <class A> __host__ __device__ constexpr Parameter parameter() {
    return {Type<A>::kind, Type<A>::sample, Type<A>::channels, Type<A>::writes, sizeof(A), alignof(A), Type<A>::count};
}

template <unsigned ROLE, class... A> struct Described {
    static_assert(sizeof...(A) <= 32, "gpuframe passes at most 32 arguments; gather some in a struct");

    __host__ __device__ static constexpr Signature signature() {
        return {1, ROLE, sizeof...(A), {parameter<A>()...}};
    }

    // Never empty, and a whole number of the widest alignment.
    struct alignas(16) Arguments {
        char bytes[ROLE == WHOLE ? 16 : Unpack<0, A...>::END / 16 * 16 + 16];
    };
};

// A thread makes four rows, and loads them all before it stores any. kernel/mod.rs launches so.
template <class F> GF_INLINE void each_pixel(ColorsMut target, const Colors& before, F f) {
    const int x = position().x, top = 4 * position().y;
    if (!target.contains(x, top)) return;
    auto run = [&](float4 color, int y) {
        Neighbors at;
        at.x = x, at.y = y, at.width = target.width, at.height = target.height, at.picture = before;
        target.set(x, y, f(color, at));
    };
    if (target.kind == View::RGBA8 && top + 4 <= target.height) {
        float4 colors[4];
#pragma unroll
        for (int row = 0; row < 4; row++) colors[row] = target.get(x, top + row);
#pragma unroll
        for (int row = 0; row < 4; row++) run(colors[row], top + row);
    } else {
#pragma unroll 1
        for (int y = top; y < min(top + 4, target.height); y++) run(target.get(x, y), y);
    }
}

template <class... A> struct Placeless : Described<PER_PIXEL, A...> {
    template <class F> GF_INLINE static void run(const ColorsMut& target, const Colors& before, const char* bytes, F f) {
        each_pixel(target, before, [&](float4 color, const Neighbors&) { return Unpack<0, A...>::call(f, bytes, color); });
    }
};

template <unsigned ROLE, class... A> struct Placed : Described<ROLE, A...> {
    template <class F> GF_INLINE static void run(const ColorsMut& target, const Colors& before, const char* bytes, F f) {
        each_pixel(target, before, [&](float4 color, const Neighbors& at) { return Unpack<0, A...>::call(f, bytes, color, at); });
    }
};

template <class... A> struct Whole : Described<WHOLE, A...> {
    template <class F> GF_INLINE static void run(const ColorsMut&, const Colors&, const char*, F) {}
};

template <class R, class... A> struct Shape : Whole<> {
    static_assert(sizeof(R*) == 0, "give a __global__ void kernel, or a per-pixel function such as float4 f(float4 color, gf::Pixel at)");
};
template <class... A> struct Shape<void, A...> : Whole<A...> {};
template <class... A> struct Shape<float4, float4, A...> : Placeless<A...> {};
template <class... A> struct Shape<float4, float4, Pixel, A...> : Placed<PER_PIXEL, A...> {};
template <class... A> struct Shape<float4, float4, Neighbors, A...> : Placed<WITH_NEIGHBORS, A...> {};

template <class F> struct Of;
template <class R, class... A> struct Of<R(A...)> : Shape<R, typename Plain<A>::type...> {};

}  // namespace detail

// How gpuframe.hpp learns what a view takes, when an export is given for one in your own launch.
template <class T> detail::Type<T> gf_type_of_view(const T&, const View&);

}  // namespace gf

// Records the parameters of `name`, and gives a per-pixel function the kernel that runs it.
#define GF_RECORD(name) \
    extern "C" { \
    __device__ ::gf::detail::Signature name##_gf_signature = ::gf::detail::Of<decltype(name)>::signature(); \
    __global__ void name##_gf_pixels(::gf::ColorsMut gf_target, ::gf::Colors gf_before, const ::gf::detail::Of<decltype(name)>::Arguments gf_given) { \
        ::gf::detail::Of<decltype(name)>::run(gf_target, gf_before, gf_given.bytes, [](const auto&... gf_all) -> float4 { return name(gf_all...); }); \
    } \
    }

// `Kernel::new` records its entry by itself, so that one source suits both it and nvcc.
#ifdef GF_RECORDS_ENTRY
#define GF_EXPORT(name)
#else
#define GF_EXPORT(name) GF_RECORD(name)
#endif

#endif
