// gpuframe's C API. Generated from the Rust sources: do not edit.
//
// - Functions return a gf_status. After a failure, gf_last_error() says what went wrong and how to fix it.
// - A handle from a parameter called `out` is yours to gf_release(), and is NULL after a failure. For a
//   result of any other name, the function's comment says whose it is. Devices need no release.
// - A NULL, released or wrongly typed handle is an error. Any other pointer must be valid for the call.
// - Set a struct's `struct_size` to its sizeof, in structs to be filled too. Other fields that are zero
//   take their defaults:
//
//       gf_tensor_spec spec = {.struct_size = sizeof spec, .width = 640, .height = 640};
//
// - Later releases may add functions, values to any list of constants, and fields to the end of a struct
//   that has a `struct_size`. Leave `reserved` words zero.
// - Text is UTF-8. Handles may be used from any thread, unless their comment says otherwise.
// - A string that is valid "until this thread next asks for text" is overwritten by the thread's next call
//   that gives a string. Copy it if you need it for longer.

#ifndef GPUFRAME_H
#define GPUFRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Converts milliseconds to nanoseconds, the unit of timeouts and tolerances.
#define GF_MILLISECONDS(count) (UINT64_C(1000000) * (count))
// A timeout that never passes.
#define GF_FOREVER UINT64_MAX

#if defined(_WIN32) && defined(__cplusplus)
// Makes a Windows laptop with two GPUs start this program on the NVIDIA one. Write `GF_PREFER_NVIDIA_GPU;` once,
// outside any function, in the program itself: the driver does not look in libraries.
#define GF_PREFER_NVIDIA_GPU extern "C" __declspec(dllexport) const uint32_t NvOptimusEnablement = 1
#elif !defined(_WIN32)
// Other systems have no such switch.
#define GF_PREFER_NVIDIA_GPU struct gf_prefer_nvidia_gpu
#else
// The same, in C.
#define GF_PREFER_NVIDIA_GPU __declspec(dllexport) const uint32_t NvOptimusEnablement = 1
#endif

// ---- Names. Later releases may add values ----

// How pixels are stored. Letters give the order of samples in memory; words are little-endian.
typedef uint32_t gf_format;
enum {
    // Leaves the choice to gpuframe.
    GF_FORMAT_DEFAULT = 0,
    // One byte of grey.
    GF_FORMAT_GRAY8 = 1,
    // One 16-bit word of grey.
    GF_FORMAT_GRAY16 = 2,
    // One float, such as a depth. Converts as grey.
    GF_FORMAT_R32F = 3,
    // Bytes R, G, B.
    GF_FORMAT_RGB8 = 4,
    // Bytes B, G, R: OpenCV's order.
    GF_FORMAT_BGR8 = 5,
    // Bytes R, G, B, A.
    GF_FORMAT_RGBA8 = 6,
    // Bytes B, G, R, A.
    GF_FORMAT_BGRA8 = 7,
    // Bytes R, G, B and one that is ignored, and written as 255.
    GF_FORMAT_RGBX8 = 8,
    // Bytes B, G, R and one that is ignored, and written as 255.
    GF_FORMAT_BGRX8 = 9,
    // A 32-bit word: from its low end, ten bits each of R, G and B, then two of A.
    GF_FORMAT_RGB10A2 = 10,
    // 16-bit words R, G, B, A.
    GF_FORMAT_RGBA16 = 11,
    // Half floats R, G, B, A.
    GF_FORMAT_RGBA16F = 12,
    // Floats R, G, B, A.
    GF_FORMAT_RGBA32F = 13,
    // 4:2:0: a Y plane, then a plane of U, V pairs.
    GF_FORMAT_NV12 = 14,
    // 4:2:0: a Y plane, then a plane of V, U pairs.
    GF_FORMAT_NV21 = 15,
    // 4:2:2: a Y plane, then a plane of U, V pairs.
    GF_FORMAT_NV16 = 16,
    // 4:2:0: planes Y, U, V.
    GF_FORMAT_I420 = 17,
    // 4:2:0: planes Y, V, U.
    GF_FORMAT_YV12 = 18,
    // 4:4:4: planes Y, U, V.
    GF_FORMAT_I444 = 19,
    // As NV12, with ten bits in the high end of each 16-bit word.
    GF_FORMAT_P010 = 20,
    // 4:2:2: bytes Y, U, Y, V for each pair of pixels.
    GF_FORMAT_YUYV = 21,
    // 4:2:2: bytes U, Y, V, Y for each pair of pixels.
    GF_FORMAT_UYVY = 22,
    // Bayer bytes: R, G above G, B. Like all Bayer, it is only read.
    GF_FORMAT_RGGB8 = 23,
    // Bayer bytes: G, R above B, G.
    GF_FORMAT_GRBG8 = 24,
    // Bayer bytes: G, B above R, G.
    GF_FORMAT_GBRG8 = 25,
    // Bayer bytes: B, G above G, R.
    GF_FORMAT_BGGR8 = 26,
    // Bayer 16-bit words: R, G above G, B.
    GF_FORMAT_RGGB16 = 27,
    // Bayer 16-bit words: G, R above B, G.
    GF_FORMAT_GRBG16 = 28,
    // Bayer 16-bit words: G, B above R, G.
    GF_FORMAT_GBRG16 = 29,
    // Bayer 16-bit words: B, G above G, R.
    GF_FORMAT_BGGR16 = 30,
    // One unsigned 32-bit ID, which is never scaled or blended.
    GF_FORMAT_R32U = 31,
    // One signed 32-bit ID.
    GF_FORMAT_R32I = 32,
    // Four unsigned 32-bit IDs.
    GF_FORMAT_RGBA32U = 33,
    // Four signed 32-bit IDs.
    GF_FORMAT_RGBA32I = 34,
    // 4:2:2: planes Y, U, V.
    GF_FORMAT_I422 = 35,
    // 4:4:4: a Y plane, then a plane of U, V pairs.
    GF_FORMAT_NV24 = 36,
    // 4:2:2: bytes Y, V, Y, U for each pair of pixels.
    GF_FORMAT_YVYU = 37,
    // As I420, with ten bits in the low end of each 16-bit word.
    GF_FORMAT_I010 = 38,
    // As I422, with ten bits in the low end of each 16-bit word.
    GF_FORMAT_I210 = 39,
    // As I444, with ten bits in the low end of each 16-bit word.
    GF_FORMAT_I410 = 40,
    // As I420, with twelve bits in the low end of each 16-bit word.
    GF_FORMAT_I012 = 41,
    // As I422, with twelve bits in the low end of each 16-bit word.
    GF_FORMAT_I212 = 42,
    // As I444, with twelve bits in the low end of each 16-bit word.
    GF_FORMAT_I412 = 43,
    // As I444, in 16-bit words.
    GF_FORMAT_I416 = 44,
    // As NV12, in 16-bit words.
    GF_FORMAT_P016 = 45,
    // As NV16, with ten bits in the high end of each 16-bit word.
    GF_FORMAT_P210 = 46,
    // As NV16, in 16-bit words.
    GF_FORMAT_P216 = 47,
    // Ten bits of grey in the low end of a 16-bit word.
    GF_FORMAT_GRAY10 = 48,
    // Bayer RGGB, stored as `gray10` is.
    GF_FORMAT_RGGB10 = 49,
    // Bayer GRBG, stored as `gray10` is.
    GF_FORMAT_GRBG10 = 50,
    // Bayer GBRG, stored as `gray10` is.
    GF_FORMAT_GBRG10 = 51,
    // Bayer BGGR, stored as `gray10` is.
    GF_FORMAT_BGGR10 = 52,
    // Twelve bits of grey in the low end of a 16-bit word.
    GF_FORMAT_GRAY12 = 53,
    // Bayer RGGB, stored as `gray12` is.
    GF_FORMAT_RGGB12 = 54,
    // Bayer GRBG, stored as `gray12` is.
    GF_FORMAT_GRBG12 = 55,
    // Bayer GBRG, stored as `gray12` is.
    GF_FORMAT_GBRG12 = 56,
    // Bayer BGGR, stored as `gray12` is.
    GF_FORMAT_BGGR12 = 57,
    // GenICam's `Mono10p`: four samples in five bytes, from the lowest bit up. Like all packed samples, it
    // is only read.
    GF_FORMAT_GRAY10P = 58,
    // Bayer RGGB, stored as `gray10p` is.
    GF_FORMAT_RGGB10P = 59,
    // Bayer GRBG, stored as `gray10p` is.
    GF_FORMAT_GRBG10P = 60,
    // Bayer GBRG, stored as `gray10p` is.
    GF_FORMAT_GBRG10P = 61,
    // Bayer BGGR, stored as `gray10p` is.
    GF_FORMAT_BGGR10P = 62,
    // GenICam's `Mono12p`: two samples in three bytes, from the lowest bit up.
    GF_FORMAT_GRAY12P = 63,
    // Bayer RGGB, stored as `gray12p` is.
    GF_FORMAT_RGGB12P = 64,
    // Bayer GRBG, stored as `gray12p` is.
    GF_FORMAT_GRBG12P = 65,
    // Bayer GBRG, stored as `gray12p` is.
    GF_FORMAT_GBRG12P = 66,
    // Bayer BGGR, stored as `gray12p` is.
    GF_FORMAT_BGGR12P = 67,
    // GigE Vision's `Mono12Packed`: two samples' high bytes, with a byte of their low bits between them.
    GF_FORMAT_GRAY12_PACKED = 68,
    // Bayer RGGB, stored as `gray12-packed` is.
    GF_FORMAT_RGGB12_PACKED = 69,
    // Bayer GRBG, stored as `gray12-packed` is.
    GF_FORMAT_GRBG12_PACKED = 70,
    // Bayer GBRG, stored as `gray12-packed` is.
    GF_FORMAT_GBRG12_PACKED = 71,
    // Bayer BGGR, stored as `gray12-packed` is.
    GF_FORMAT_BGGR12_PACKED = 72,
    // MIPI's RAW10: four samples' high bytes, then a byte of their low bits.
    GF_FORMAT_GRAY10_MIPI = 73,
    // Bayer RGGB, stored as `gray10-mipi` is.
    GF_FORMAT_RGGB10_MIPI = 74,
    // Bayer GRBG, stored as `gray10-mipi` is.
    GF_FORMAT_GRBG10_MIPI = 75,
    // Bayer GBRG, stored as `gray10-mipi` is.
    GF_FORMAT_GBRG10_MIPI = 76,
    // Bayer BGGR, stored as `gray10-mipi` is.
    GF_FORMAT_BGGR10_MIPI = 77,
    // MIPI's RAW12: two samples' high bytes, then a byte of their low bits.
    GF_FORMAT_GRAY12_MIPI = 78,
    // Bayer RGGB, stored as `gray12-mipi` is.
    GF_FORMAT_RGGB12_MIPI = 79,
    // Bayer GRBG, stored as `gray12-mipi` is.
    GF_FORMAT_GRBG12_MIPI = 80,
    // Bayer GBRG, stored as `gray12-mipi` is.
    GF_FORMAT_GBRG12_MIPI = 81,
    // Bayer BGGR, stored as `gray12-mipi` is.
    GF_FORMAT_BGGR12_MIPI = 82,
    // Bytes R, G. Like all formats of two channels, it converts as if blue were 0.
    GF_FORMAT_RG8 = 83,
    // 16-bit words R, G.
    GF_FORMAT_RG16 = 84,
    // Half floats R, G.
    GF_FORMAT_RG16F = 85,
    // Floats R, G, such as optical flow along x and y.
    GF_FORMAT_RG32F = 86,
};

// The matrix between YUV and RGB.
typedef uint32_t gf_matrix;
enum {
    // Leaves the choice to gpuframe.
    GF_MATRIX_DEFAULT = 0,
    // Standard-definition video, JPEG and most webcams.
    GF_MATRIX_BT601 = 1,
    // High-definition video.
    GF_MATRIX_BT709 = 2,
    // Ultra-high-definition video (non-constant luminance).
    GF_MATRIX_BT2020 = 3,
};

// The span of YUV values.
typedef uint32_t gf_range;
enum {
    // Leaves the choice to gpuframe.
    GF_RANGE_DEFAULT = 0,
    // Luma from 16 to 235, as in most video.
    GF_RANGE_LIMITED = 1,
    // Luma from 0 to 255, as in JPEG.
    GF_RANGE_FULL = 2,
};

// Where a subsampled chroma sample lies among its luma samples.
typedef uint32_t gf_siting;
enum {
    // Leaves the choice to gpuframe.
    GF_SITING_DEFAULT = 0,
    // On the left column, between the rows: MPEG-2, H.264 and HEVC.
    GF_SITING_LEFT = 1,
    // In the middle: JPEG.
    GF_SITING_CENTER = 2,
    // On the top left sample: BT.2020.
    GF_SITING_TOP_LEFT = 3,
};

// What makes stored pixels upright. The values are in the order of EXIF's 1 to 8.
typedef uint32_t gf_orientation;
enum {
    // Leaves the choice to gpuframe.
    GF_ORIENTATION_DEFAULT = 0,
    // Nothing: the first stored row is the top.
    GF_ORIENTATION_TOP_DOWN = 1,
    // Exchanging left and right.
    GF_ORIENTATION_MIRRORED = 2,
    // A half turn.
    GF_ORIENTATION_ROTATE180 = 3,
    // Exchanging top and bottom, as OpenGL's textures need.
    GF_ORIENTATION_BOTTOM_UP = 4,
    // Exchanging rows and columns.
    GF_ORIENTATION_TRANSPOSED = 5,
    // A quarter turn clockwise.
    GF_ORIENTATION_ROTATE90 = 6,
    // Exchanging rows and columns, then a half turn.
    GF_ORIENTATION_TRANSVERSE = 7,
    // A quarter turn anticlockwise.
    GF_ORIENTATION_ROTATE270 = 8,
};

// A clockwise turn.
typedef uint32_t gf_rotation;
enum {
    // Leaves the choice to gpuframe.
    GF_ROTATION_DEFAULT = 0,
    // No turn.
    GF_ROTATION_NONE = 1,
    // A quarter turn clockwise.
    GF_ROTATION_CW90 = 2,
    // A half turn.
    GF_ROTATION_CW180 = 3,
    // A quarter turn anticlockwise.
    GF_ROTATION_CW270 = 4,
};

// The direction in which a picture is mirrored.
typedef uint32_t gf_flip;
enum {
    // Leaves the choice to gpuframe.
    GF_FLIP_DEFAULT = 0,
    // No mirroring.
    GF_FLIP_NONE = 1,
    // Left and right change places.
    GF_FLIP_HORIZONTAL = 2,
    // Top and bottom change places.
    GF_FLIP_VERTICAL = 3,
};

// What a conversion does to the tone of the values.
typedef uint32_t gf_transfer;
enum {
    // Leaves the choice to gpuframe.
    GF_TRANSFER_DEFAULT = 0,
    // Stored values pass untouched, except that HDR and wide gamuts become sRGB (and the reverse
    // when the target has them). scRGB is clamped, and PQ's and HLG's highlights are rolled off.
    GF_TRANSFER_AUTO = 1,
    // Stored values pass untouched, HDR's too.
    GF_TRANSFER_RAW = 2,
    // Decodes sRGB, PQ or HLG to linear light with white at 1. scRGB, being linear, is only scaled.
    GF_TRANSFER_SRGB_TO_LINEAR = 3,
    // Clamps linear light to the range from 0 to 1, and encodes it as sRGB.
    GF_TRANSFER_LINEAR_TO_SRGB = 4,
};

// How a picture meets a size of another shape.
typedef uint32_t gf_fit;
enum {
    // Leaves the choice to gpuframe.
    GF_FIT_DEFAULT = 0,
    // Fills the size, changing the aspect.
    GF_FIT_STRETCH = 1,
    // Keeps the aspect by resizing to cover the size and taking the middle, as torchvision's `Resize`
    // and `CenterCrop` do.
    GF_FIT_COVER = 2,
    // Keeps the aspect by padding two sides, with Ultralytics' geometry.
    GF_FIT_LETTERBOX = 3,
};

// How pixels are resampled. Each is within one 8-bit step of the library that it names.
typedef uint32_t gf_filter;
enum {
    // Leaves the choice to gpuframe.
    GF_FILTER_DEFAULT = 0,
    // The pixel under each centre: Pillow's `NEAREST`.
    GF_FILTER_NEAREST = 1,
    // The four nearest pixels: OpenCV's `INTER_LINEAR`.
    GF_FILTER_BILINEAR = 2,
    // The mean of the pixels covered: OpenCV's `INTER_AREA`.
    GF_FILTER_AREA = 3,
    // A triangle that widens when shrinking: Pillow's `BILINEAR`.
    GF_FILTER_ANTIALIAS = 4,
    // A cubic that widens when shrinking: Pillow's `BICUBIC`. It takes the axes in Pillow
    // 13's order; Pillow 12 starts with x, which can differ where overshoot is clipped.
    GF_FILTER_BICUBIC = 5,
};

// The type of a sample.
typedef uint32_t gf_dtype;
enum {
    // Leaves the choice to gpuframe.
    GF_DTYPE_DEFAULT = 0,
    // 0 to 255.
    GF_DTYPE_U8 = 1,
    // 0 to 65,535.
    GF_DTYPE_U16 = 2,
    // IEEE half floats.
    GF_DTYPE_F16 = 3,
    // bfloat16, which is the upper 16 bits of a 32-bit float.
    GF_DTYPE_BF16 = 4,
    // IEEE single floats.
    GF_DTYPE_F32 = 5,
    // Unsigned 32-bit IDs, which are never scaled or blended.
    GF_DTYPE_U32 = 6,
    // Signed 32-bit IDs, which are never scaled or blended.
    GF_DTYPE_I32 = 7,
    // Bytes of 0 and 1, which are black and white.
    GF_DTYPE_BOOL = 8,
    // Signed 8-bit IDs, which conversions only read.
    GF_DTYPE_I8 = 9,
    // Signed 16-bit IDs, which conversions only read.
    GF_DTYPE_I16 = 10,
    // Signed 64-bit IDs, such as `argmax` gives. Conversions only read them, and take their low 32 bits.
    GF_DTYPE_I64 = 11,
};

// The order of a tensor's axes, after the batch axis.
typedef uint32_t gf_layout;
enum {
    // Leaves the choice to gpuframe.
    GF_LAYOUT_DEFAULT = 0,
    // Channel, row, column, which is what PyTorch and ONNX models take.
    GF_LAYOUT_CHW = 1,
    // Row, column, channel, as NumPy and OpenCV store images.
    GF_LAYOUT_HWC = 2,
};

// A tensor's channels, in order.
typedef uint32_t gf_channels;
enum {
    // Leaves the choice to gpuframe.
    GF_CHANNELS_DEFAULT = 0,
    // Red, green, blue.
    GF_CHANNELS_RGB = 1,
    // Blue, green, red.
    GF_CHANNELS_BGR = 2,
    // Red, green, blue, alpha.
    GF_CHANNELS_RGBA = 3,
    // Blue, green, red, alpha.
    GF_CHANNELS_BGRA = 4,
    // 0.299 R + 0.587 G + 0.114 B.
    GF_CHANNELS_GRAY = 5,
    // Red and green, such as optical flow along x and y.
    GF_CHANNELS_RG = 6,
};

// What a fourth channel means.
typedef uint32_t gf_alpha;
enum {
    // Leaves the choice to gpuframe.
    GF_ALPHA_DEFAULT = 0,
    // Anything, so it is filtered as the colours are. Renderers often leave it 0.
    GF_ALPHA_DATA = 1,
    // Transparency, by which the colours have not been multiplied, as in a PNG. A filter
    // weighs each colour by it, so that those of hidden pixels do not show.
    GF_ALPHA_STRAIGHT = 2,
};

// Where a picture lies in a result that pads or crops it.
typedef uint32_t gf_anchor;
enum {
    // Leaves the choice to gpuframe.
    GF_ANCHOR_DEFAULT = 0,
    // In the middle.
    GF_ANCHOR_CENTER = 1,
    // In the top left corner, so that only the right and the bottom are padded or cropped.
    GF_ANCHOR_TOP_LEFT = 2,
};

// How the sides of a picture that keeps its aspect become whole pixels. Libraries differ in this, and
// one pixel more on a side changes every value.
typedef uint32_t gf_rounding;
enum {
    // Leaves the choice to gpuframe.
    GF_ROUNDING_DEFAULT = 0,
    // As Ultralytics does for a letterbox, and otherwise as torchvision does.
    GF_ROUNDING_AUTO = 1,
    // Down, as YOLOX does. The start of a centred crop is rounded down too, as Transformers does.
    GF_ROUNDING_DOWN = 2,
    // To the nearest pixel, and a half upwards, as Segment Anything does.
    GF_ROUNDING_HALF_UP = 3,
    // As the original DETR does, which can pass the longest side by a few pixels.
    GF_ROUNDING_DETR = 4,
    // As the DETR of Transformers does.
    GF_ROUNDING_TRANSFORMERS_DETR = 5,
};

// The curve between a frame's stored values and light.
typedef uint32_t gf_transfer_function;
enum {
    // Leaves the choice to gpuframe.
    GF_TRANSFER_FUNCTION_DEFAULT = 0,
    // Standard dynamic range, as in sRGB and in ordinary video.
    GF_TRANSFER_FUNCTION_SDR = 1,
    // BT.2100's perceptual quantiser, as in HDR10.
    GF_TRANSFER_FUNCTION_PQ = 2,
    // BT.2100's hybrid log-gamma, as broadcasters and phones record.
    GF_TRANSFER_FUNCTION_HLG = 3,
};

// The colours of red, green and blue.
typedef uint32_t gf_primaries;
enum {
    // Leaves the choice to gpuframe.
    GF_PRIMARIES_DEFAULT = 0,
    // Those of sRGB and of high-definition video.
    GF_PRIMARIES_BT709 = 1,
    // The wide gamut of ultra-high-definition and HDR video.
    GF_PRIMARIES_BT2020 = 2,
};

// The colours that stand for values, from the lowest to the highest.
typedef uint32_t gf_color_map;
enum {
    // Leaves the choice to gpuframe.
    GF_COLOR_MAP_DEFAULT = 0,
    // Blue, green, yellow and red, which shows small steps in depth.
    GF_COLOR_MAP_TURBO = 1,
    // Black, purple, orange and pale yellow, as in thermal pictures.
    GF_COLOR_MAP_INFERNO = 2,
    // Purple, green and yellow, growing evenly lighter.
    GF_COLOR_MAP_VIRIDIS = 3,
    // Black to white.
    GF_COLOR_MAP_GRAY = 4,
};

// ---- Errors and handles ----

// The result of a call: `GF_OK`, or the kind of failure. Later releases may add codes.
typedef int32_t gf_status;

// Nothing went wrong.
#define GF_OK 0

// A size, rectangle, name or option makes no sense, or is NULL.
#define GF_INVALID_ARGUMENT 1

// A buffer or pitch is shorter than its pixels.
#define GF_BUFFER_TOO_SMALL 2

// A limit was passed: 32,768 pixels a side, 4 GiB, or 1,024 frames in a batch.
#define GF_LIMIT_EXCEEDED 3

// A handle, a sample or a piece of memory is of another kind than is needed.
#define GF_WRONG_TYPE 4

// A driver or graphics library is missing, or has no such device.
#define GF_UNAVAILABLE 5

// Two things that must be on one device are not.
#define GF_WRONG_DEVICE 6

// The context or thread is not the one that owns the resource.
#define GF_WRONG_CONTEXT 7

// A native handle is not, or is no longer, a usable resource.
#define GF_INVALID_RESOURCE 8

// The graphics API has no way to do this.
#define GF_UNSUPPORTED 9

// The texture, frame or tensor can be read but not written.
#define GF_READ_ONLY 10

// The object is on loan or in use, or another program has the camera or screen.
#define GF_BUSY 11

// The handle was released, its loan has ended, or its context was closed.
#define GF_CLOSED 12

// The GPU's or the host's memory ran out.
#define GF_OUT_OF_MEMORY 13

// The device was lost or reset, or a kernel faulted.
#define GF_DEVICE_LOST 14

// A driver refused a call for another reason, which the message gives.
#define GF_DRIVER 15

// No frame came in time. A later call may get one.
#define GF_TIMEOUT 16

// There is no such screen, window or camera.
#define GF_NOT_FOUND 17

// The system or the user does not allow the capture.
#define GF_DENIED 18

// The source has ended: its camera was unplugged, its window closed or its producer gone.
#define GF_DISCONNECTED 19

// The source has given all its frames, and has ended as it should.
#define GF_END_OF_STREAM 20

// There is a fault in gpuframe itself.
#define GF_INTERNAL -1

// Returns the message of this thread's last failure, which names the function, the value at fault and the
// fix. It is never NULL, and stays valid until the thread's next failure.
const char *gf_last_error(void);

// Returns the library's version, such as "0.1.0".
const char *gf_version(void);

// Releases a handle of any kind, on any thread. It ignores NULL and devices. Objects keep alive whatever
// they were made from, so you may release them in any order. While the process exits, it does nothing.
gf_status gf_release(const void *handle);

// ---- Devices and streams ----

// A CUDA GPU, used through its primary context, or the CPU. One device always has one handle, which
// needs no release.
typedef struct gf_device gf_device;

// A CUDA stream, or its equivalent on the CPU: a queue of work that runs in order. gpuframe remembers which
// streams used each buffer and makes the others wait, so you can mix streams freely.
typedef struct gf_stream gf_stream;

// Facts about a device, from `gf_device_get_info`.
typedef struct gf_device_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The product name, such as "NVIDIA H200", or "CPU". It is valid until this thread next asks for text.
    const char *name;
    // The stream that work runs on unless you give another. It needs no release.
    gf_stream *stream;
    // The GPU's number in CUDA's order, or -1 for the CPU.
    int32_t ordinal;
    // The GPU's UUID, which Vulkan calls `deviceUUID`.
    uint8_t uuid[16];
} gf_device_info;

// Running totals for one device. In a steady frame loop only `launches` grows.
typedef struct gf_stats {
    // Set this to the size of the struct.
    size_t struct_size;
    // The number of buffers that were allocated because no pool had one.
    uint64_t allocations;
    // The number of graphics resources that were registered with CUDA.
    uint64_t registrations;
    // The number of CUDA texture objects that were made.
    uint64_t texture_objects;
    // The number of kernels that were launched.
    uint64_t launches;
    // The number of kernels that were compiled.
    uint64_t compilations;
} gf_stats;

// Gets the CPU device, which every machine has. Its results match a GPU's to within one 8-bit step.
gf_status gf_device_cpu(gf_device **out);

// Gets the GPU with this number, in CUDA's order. It fails as `GF_UNAVAILABLE` if there is no such GPU.
gf_status gf_device_cuda(uint32_t ordinal, gf_device **out);

// Gets the device called "cpu", "cuda" or "cuda:N".
gf_status gf_device_open(const char *name, gf_device **out);

// Gets the number of CUDA GPUs. If there are none it fails, and `gf_last_error` says why.
gf_status gf_device_cuda_count(size_t *out);

// Describes a device.
gf_status gf_device_get_info(gf_device *device, gf_device_info *info);

// Gets the running totals of what the device has done.
gf_status gf_device_get_stats(gf_device *device, gf_stats *stats);

// Frees the memory that released images and tensors left in the device's pools.
gf_status gf_device_trim(gf_device *device);

// Creates a stream, which does not synchronise with CUDA's legacy default stream.
gf_status gf_stream_new(gf_device *device, gf_stream **out);

// Wraps a `cudaStream_t` of yours, where NULL is the legacy default stream. Keep your stream alive until you
// have released this handle, and the textures, views and exports that were given it. Images and tensors may
// outlive it.
gf_status gf_stream_from_raw(gf_device *device, void *stream, gf_stream **out);

// Gets the `cudaStream_t`, which is NULL on the CPU, and the device. Pass NULL for a result that you do not
// need.
gf_status gf_stream_get_raw(gf_stream *stream, void **raw, gf_device **device);

// Blocks until the work queued so far is done.
gf_status gf_stream_synchronize(gf_stream *stream);

// ---- Descriptions of pixels ----

// Facts about a pixel format, from `gf_format_get_info`.
typedef struct gf_format_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The format's name, such as "bgra8". It is valid for as long as the library is loaded.
    const char *name;
    // The type of one sample, or 0 where several samples share bytes.
    gf_dtype dtype;
    // The number of planes, such as 1 for BGRA and 2 for NV12.
    uint32_t plane_count;
    // The bytes in one pixel of the first plane. It is 2 for YUYV and its kin, and 0 where pixels are packed
    // into bytes that they share.
    uint32_t pixel_bytes;
    // Whether the format has an alpha channel.
    bool has_alpha;
    // Whether the format is grey.
    bool is_gray;
    // Whether the format stores YUV.
    bool is_yuv;
    // Whether the format is a camera's raw Bayer mosaic.
    bool is_bayer;
} gf_format_info;

// A rectangle of whole pixels. Where one is optional, all zeros mean none.
typedef struct gf_rect {
    // The first column, counted from the left.
    uint32_t x;
    // The first row, counted from the top.
    uint32_t y;
    // The number of columns.
    uint32_t width;
    // The number of rows.
    uint32_t height;
} gf_rect;

// Says what colours the stored values stand for. All zeros suit ordinary RGB and video.
typedef struct gf_color {
    // The YUV matrix. The default is BT.2020 with those primaries. Without them it is BT.709 from 1280
    // columns or above 576 rows, and otherwise BT.601.
    gf_matrix matrix;
    // The range of YUV values. The default is limited.
    gf_range range;
    // Where subsampled chroma samples lie. The default is left.
    gf_siting siting;
    // For 16-bit words: how many low bits hold a sample, such as a camera's 10 or 12.
    uint32_t bits;
    // Tags RGB as scRGB, with ordinary white at this many nits. With PQ or HLG it only sets their white.
    float white_nits;
    // What the fourth channel means. The default is plain data.
    gf_alpha alpha;
    // For floats: the value of white and of opaque, if that is not 1, such as 255.
    float maximum;
    // For HDR video: PQ or HLG. The default is SDR.
    gf_transfer_function transfer;
    // The primaries. The default is BT.2020 for PQ and HLG, and otherwise BT.709.
    gf_primaries primaries;
    // Reserved. Leave it zero.
    uint32_t reserved[3];
} gf_color;

// Describes stored pixels. The format and the size must be set.
typedef struct gf_frame_desc {
    // Set this to the size of the struct.
    size_t struct_size;
    // How each pixel is stored.
    gf_format format;
    // The stored width in pixels.
    uint32_t width;
    // The stored height in pixels.
    uint32_t height;
    // Rows from the start of the first plane to that of the second, such as 1088 for 1080.
    uint32_t stored_rows;
    // Bytes from one row of the first plane to the next. Later planes of the same buffer have the
    // same, scaled as their rows are: half of it in I420, and twice it in NV24.
    size_t pitch;
    // The stored pixels that belong to the picture.
    gf_rect visible;
    // What colours the stored values stand for.
    gf_color color;
    // The turn or flip that makes the visible pixels upright.
    gf_orientation orientation;
    // For a screen capture, the desktop's x coordinate of the top left corner.
    int32_t desktop_x;
    // For a screen capture, the desktop's y coordinate of the top left corner.
    int32_t desktop_y;
} gf_frame_desc;

// Finds the format called `name`, in upper or lower case.
gf_status gf_format_from_name(const char *name, gf_format *out);

// Describes a format.
gf_status gf_format_get_info(gf_format format, gf_format_info *info);

// Gets the size in bytes of one buffer that holds every plane, with all its padding.
gf_status gf_frame_desc_buffer_len(const gf_frame_desc *desc, size_t *out);

// ---- Your own memory ----

// A callback that tells you that gpuframe has finished with something of yours. It may run on any thread.
typedef void (*gf_release_fn)(void *user);

// Describes memory of yours, which gpuframe will use without copying it. Keep the memory until the view and
// all its crops and exports are released, which is when `release` is called. On a GPU, gpuframe's work may
// still be queued then, and `stream` waits for it. So free the memory with cudaFree, or in order on that
// stream.
typedef struct gf_memory {
    // Set this to the size of the struct.
    size_t struct_size;
    // The first byte. For a GPU, the call refuses a host pointer, another GPU's pointer, and one with too
    // few bytes after it.
    void *data;
    // The bytes at `data`. Only host memory needs it.
    size_t len;
    // The device that holds the memory. NULL means the device of `stream`, or the host if that is NULL too.
    gf_device *device;
    // The stream that you use the memory on. gpuframe's work waits for what is queued on it, and what you
    // queue later waits for gpuframe's work. NULL is CUDA's legacy default stream.
    gf_stream *stream;
    // Called once with `user`, even if the view cannot be made, unless `struct_size` is at fault.
    gf_release_fn release;
    // The argument for `release`.
    void *user;
    // Set it to forbid gpuframe to write to the memory.
    bool read_only;
} gf_memory;

// ---- Logging ----

// How much a message matters. Later releases may add levels.
typedef uint32_t gf_log_level;

// A callback that receives one message, which is valid until the callback returns. It may run on several
// threads at once, and must not call gpuframe.
typedef void (*gf_log_fn)(void *user, gf_log_level level, const char *message);

// Something failed that no call can report, such as a clean-up.
#define GF_LOG_WARNING 1

// A route was chosen, or a source has recovered.
#define GF_LOG_INFO 2

// Sends the whole process's messages to `callback`, or nowhere if that is NULL, as at first. On return the
// previous callback is no longer running, and its `release`, which may be NULL, has been called.
gf_status gf_set_log_callback(gf_log_fn callback, void *user, gf_release_fn release);

// ---- Transforms between a result's coordinates and its frame's ----

// Maps a result's coordinates back to the upright, uncropped frame that it was made from. Coordinates
// are pixel edges, and nothing is clipped.
typedef struct gf_transform {
    // The affine matrix. Multiply the column (x, y, 1) by it.
    double matrix[2][3];
    // The part of the result that holds the picture; the rest is padding.
    gf_rect content;
    // For a screen capture, what to add to a mapped x to get the desktop's coordinate.
    int32_t desktop_x;
    // For a screen capture, what to add to a mapped y to get the desktop's coordinate.
    int32_t desktop_y;
    // Zeros, except after a perspective warp. A mapped point is divided by `perspective[0] * x +
    // perspective[1] * y + 1`.
    double perspective[2];
    // Reserved. Leave it zero, or as gpuframe gave it.
    uint32_t reserved[2];
} gf_transform;

// Maps `count` boxes from a result's coordinates to the frame's, or with `to_desktop` to the desktop's. Each
// box is four numbers: left, top, right and bottom. `mapped` may be the same array as `boxes`.
gf_status gf_transform_map_boxes(const gf_transform *transform,
                                 bool to_desktop,
                                 const double *boxes,
                                 size_t count,
                                 double *mapped);

// Gives the transform that maps on to the desktop's coordinates, for a screen capture.
gf_status gf_transform_to_desktop(const gf_transform *transform, gf_transform *out);

// Gives the transform that maps the other way, from the frame's coordinates to the result's.
gf_status gf_transform_inverse(const gf_transform *transform, gf_transform *out);

// ---- Frames and images ----

// A copy from a GPU to host memory that may still be running. You may release it at any time.
typedef struct gf_download gf_download;

// A picture on a device, with its format and size. It is an image that owns its pixels, a source's frame, a
// texture on loan, or a view of your own memory. A call that would write an image while another thread's
// call reads or writes it fails as `GF_BUSY`. So does a kernel that is given one image both to read and to
// write.
typedef struct gf_frame gf_frame;

// What a frame's picture is, and what may be done with it.
typedef struct gf_frame_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The device that holds the pixels.
    gf_device *device;
    // The picture's width in pixels, upright and after any crop.
    uint32_t width;
    // The picture's height in pixels, upright and after any crop.
    uint32_t height;
    // How each pixel is stored.
    gf_format format;
    // The stored pixels that the picture covers.
    gf_rect stored_rect;
    // Whether the pixels can be changed.
    bool is_writable;
    // Whether the memory is a texture's own. Such memory is valid only until its loan ends, even if exports
    // remain.
    bool is_lent;
} gf_frame_info;

// Creates an image whose bytes are all zero, in pitched memory from the device's pool. If `desc` has no
// pitch, gpuframe chooses one.
gf_status gf_image_new(gf_device *device, const gf_frame_desc *desc, gf_frame **out);

// Wraps one buffer of yours that holds every plane, without copying it.
gf_status gf_frame_from_memory(const gf_memory *memory, const gf_frame_desc *desc, gf_frame **out);

// Wraps `count` separate planes of yours, each with its pitch in bytes, without copying them. The `data` and
// `len` of `memory` are not used.
gf_status gf_frame_from_planes(const gf_memory *memory,
                               void *const *planes,
                               const size_t *pitches,
                               size_t count,
                               const gf_frame_desc *desc,
                               gf_frame **out);

// Wraps `count` 2D CUDA arrays of yours, one for each plane. While the frame lives, use the arrays only on
// `stream`. Make the frame once and keep it, because it holds their texture and surface objects.
gf_status gf_frame_from_arrays(gf_stream *stream,
                               void *const *arrays,
                               size_t count,
                               const gf_frame_desc *desc,
                               gf_frame **out);

// Describes the picture; `gf_frame_get_desc` describes how it is stored.
gf_status gf_frame_get_info(gf_frame *frame, gf_frame_info *info);

// Describes how the pixels are stored. It leaves out the pitches, which `gf_frame_export` gives.
gf_status gf_frame_get_desc(gf_frame *frame, gf_frame_desc *desc);

// Gets a new handle to the stream that work on the frame would run on now. For a texture on loan, that is
// the stream of the hand-over.
gf_status gf_frame_get_stream(gf_frame *frame, gf_stream **out);

// Gets the transform from an image's coordinates back to those of the frame that it was converted from.
gf_status gf_image_get_transform(gf_frame *image, gf_transform *out);

// Makes a second handle to the same frame, without copying pixels. Each handle is released separately.
gf_status gf_frame_clone(gf_frame *frame, gf_frame **out);

// Makes a view of a part of the picture, given in upright coordinates. The transforms of results still map
// back to the whole picture.
gf_status gf_frame_crop(gf_frame *frame, const gf_rect *rect, gf_frame **out);

// Makes a view of the same pixels with another colour description. No pixel is changed.
gf_status gf_frame_with_color(gf_frame *frame, const gf_color *color, gf_frame **out);

// Makes a view of the same pixels with another orientation. Any crop is undone.
gf_status gf_frame_with_orientation(gf_frame *frame,
                                    gf_orientation orientation,
                                    gf_frame **out);

// Makes a view of the same pixels whose work runs on `stream`.
gf_status gf_frame_on(gf_frame *frame, gf_stream *stream, gf_frame **out);

// Copies a frame in host memory, as it is stored, to a new image on the device of `stream`. You may reuse
// the frame's memory as soon as this returns. It does not wait for the transfer to end.
gf_status gf_frame_upload(gf_frame *frame, gf_stream *stream, gf_frame **out);

// Copies the picture to host memory, and blocks until it is there. The copy is upright and in the frame's
// own format, plane after plane, with no padding.
gf_status gf_frame_copy_to_host(gf_frame *frame, void *data, size_t len);

// Writes the upright picture to a .png or a .jpg file, whose path is UTF-8, and blocks until it is written. A file
// that is there is replaced only if all goes well. A PNG keeps alpha, and has 16 bits if the frame has more
// than 8.
gf_status gf_frame_save(gf_frame *frame,
                        const char *path);

// Starts copying the pixels, as they are stored, to host memory, and returns without waiting.
gf_status gf_frame_download(gf_frame *frame, gf_download **out);

// Says whether the copy is done, so that `gf_download_wait` would return at once.
gf_status gf_download_is_done(gf_download *download, bool *out);

// Blocks until the copy is done, and gives it as an image on the CPU device, with the GPU's row padding. The
// image can be taken only once.
gf_status gf_download_wait(gf_download *download, gf_frame **out);

// ---- Memory for your own CUDA code ----

// Lets your own CUDA code use a frame's or a tensor's memory on one stream, called the consumer. While the
// export lives, the memory stays allocated, and that stream is kept in order with all gpuframe's work on it.
// Queue your work before you release the export: the memory is not reused until that work is done. A
// texture's own memory is valid only until its loan ends.
typedef struct gf_export gf_export;

// Where one plane of stored pixels is.
typedef struct gf_plane {
    // The first stored row, on the frame's device. NULL if the plane is in an array.
    void *data;
    // Bytes from one row to the next.
    size_t pitch;
    // The `cudaArray_t`, if the plane is in one.
    void *array;
    // The array's `cudaTextureObject_t`. It uses point sampling at whole coordinates, and reads integers as
    // 0 to 1.
    uint64_t texture;
    // An array's `cudaSurfaceObject_t`, where it can be written.
    uint64_t surface;
    // The bytes in one of an array's elements.
    size_t texel_bytes;
    // For later releases.
    uint32_t reserved[4];
} gf_plane;

// The addresses of all a frame's planes, uncropped and as they are stored. The frame's `stored_rect` and
// `orientation` say where the picture is in them.
typedef struct gf_planes {
    // Set this to the size of the struct.
    size_t struct_size;
    // The number of planes, from 1 to 3.
    size_t count;
    // The planes, of which the first `count` are filled in.
    gf_plane planes[3];
    // The picture's top left pixel in the first plane, after any crop. NULL if the plane is in an array, the
    // pixels are not stored upright, or the crop splits a pair of YUYV or UYVY.
    void *top_left;
} gf_planes;

// The CUDA texture and surface objects of one frame. It has the layout of `gf::TextureObjects` in
// gpuframe.cuh.
typedef struct gf_texture_objects {
    // The `cudaTextureObject_t` of each plane, or 0.
    uint64_t textures[3];
    // The `cudaSurfaceObject_t` of each plane, or 0.
    uint64_t surfaces[3];
    // The stored width in pixels, or 0 where there is no frame.
    uint32_t width;
    // The stored height in pixels, or 0 where there is no frame.
    uint32_t height;
} gf_texture_objects;

// A frame as a kernel's argument. It has the layout of `gf::Image` and `gf::Colors` in gpuframe.cuh.
typedef struct gf_view {
    // Opaque data, to be passed to the kernel by value.
    uint64_t words[7];
} gf_view;

// Lets your CUDA code use a frame's memory on the stream `consumer`, and puts its addresses in `planes`.
// NULL is CUDA's legacy default stream. Set `writes` if your code changes the pixels.
gf_status gf_frame_export(gf_frame *frame,
                          gf_stream *consumer,
                          bool writes,
                          gf_planes *planes,
                          gf_export **out);

// Checks that an export's addresses may still be used. It fails as `GF_CLOSED` once the memory's loan has
// ended.
gf_status gf_export_check(gf_export *memory);

// Says that you may also use the memory on other streams, as a tensor library may. After its last holder
// releases it, gpuframe then waits for the work queued on every stream before it reuses the memory.
gf_status gf_export_allow_any_stream(gf_export *memory);

// Gets the texture and surface objects of a frame that is in CUDA arrays or in gpuframe's own memory. They
// are made once for each buffer. Hold an export while your kernel uses them.
gf_status gf_frame_get_texture_objects(gf_frame *frame, gf_texture_objects *out);

// Describes a frame on a GPU as an argument for your own kernel. The result is a `gf::Image` whose pixels
// are `channels` samples of `dtype`, or with the default `dtype`, a `gf::Colors`. YUV can be a `gf::Colors`
// if `channels` is 3, but never a `gf::ColorsMut`. Hold an export while your kernel uses it.
gf_status gf_frame_get_view(gf_frame *frame, gf_dtype dtype, uint32_t channels, gf_view *out);

// ---- Tensors ----

// A tensor on a device. It either owns dense elements, or is a view with any strides.
typedef struct gf_tensor gf_tensor;

// Describes a tensor. The shape has four axes with the batch first, three with no batch, or two for one grey
// picture. The layout of the spec that it is used with says which axis is which.
typedef struct gf_tensor_desc {
    // Set this to the size of the struct.
    size_t struct_size;
    // The type of an element. The default is 32-bit floats.
    gf_dtype dtype;
    // The number of axes, from 1 to 4.
    uint32_t ndim;
    // The length of each axis.
    size_t shape[4];
    // The step along each axis, in elements as in PyTorch. Steps may be negative. All zeros mean dense and
    // row-major, unless `has_strides` is set.
    ptrdiff_t strides[4];
    // The elements in the buffer before element (0, 0, ...).
    size_t offset;
    // Set it if `strides` of all zeros are really meant.
    bool has_strides;
} gf_tensor_desc;

// A tensor's shape and type, and what may be done with it.
typedef struct gf_tensor_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The device that holds the elements.
    gf_device *device;
    // The type of an element.
    gf_dtype dtype;
    // The number of axes.
    uint32_t ndim;
    // The length of each axis.
    size_t shape[4];
    // The step along each axis, in elements.
    ptrdiff_t strides[4];
    // The number of transforms: one for each frame of the conversion that made the tensor.
    size_t transform_count;
    // Whether the elements can be changed.
    bool is_writable;
} gf_tensor_info;

// Creates a dense tensor of zeros, from the device's pool.
gf_status gf_tensor_zeros(gf_device *device, const gf_tensor_desc *desc, gf_tensor **out);

// Copies `len` bytes of dense host data to a new tensor on `device`. You may reuse the data as soon as this
// returns.
gf_status gf_tensor_upload(gf_device *device,
                           const gf_tensor_desc *desc,
                           const void *data,
                           size_t len,
                           gf_tensor **out);

// Wraps memory of yours as a tensor without copying it, such as a libtorch tensor or a TensorRT binding.
gf_status gf_tensor_from_memory(const gf_memory *memory,
                                const gf_tensor_desc *desc,
                                gf_tensor **out);

// Makes a view of a tensor that gpuframe allocated, with another shape, strides or offset, to slice or
// permute it.
gf_status gf_tensor_view_as(gf_tensor *tensor,
                            const gf_tensor_desc *desc,
                            gf_tensor **out);

// Describes a tensor.
gf_status gf_tensor_get_info(gf_tensor *tensor, gf_tensor_info *info);

// Gets the transform from the tensor's coordinates back to those of frame `index` of the conversion that
// made it.
gf_status gf_tensor_get_transform(gf_tensor *tensor, size_t index, gf_transform *out);

// Lets your CUDA code use a tensor's memory on the stream `consumer`, where NULL is CUDA's legacy default
// stream. `data` gets the address of element (0, 0, ...). Set `writes` if your code changes the elements.
gf_status gf_tensor_export(gf_tensor *tensor,
                           gf_stream *consumer,
                           bool writes,
                           void **data,
                           gf_export **out);

// Copies a tensor that gpuframe allocated to host memory, and blocks until it is there. It refuses a view of
// a part of a tensor, and a view of your own memory.
gf_status gf_tensor_copy_to_host(gf_tensor *tensor, void *data, size_t len);

// ---- Options ----

// Says what image to make from a frame. The steps run in this order: crop, rotate, flip, colour, resize,
// pad. The default is an upright copy. All zeros, or NULL, give that default.
typedef struct gf_image_spec {
    // Set this to the size of the struct.
    size_t struct_size;
    // The result's format. The default is the frame's own.
    gf_format format;
    // The size of the result in pixels. Without one, a new result has the picture's size, and an existing
    // target is filled.
    uint32_t width;
    // The height that goes with `width`.
    uint32_t height;
    // How the picture is fitted to a size with another aspect ratio. The default is to stretch it.
    gf_fit fit;
    // How pixels are resampled. The default is bilinear, as OpenCV's.
    gf_filter filter;
    // The rectangle of the picture to convert, in upright coordinates.
    gf_rect crop;
    // Rotates the picture clockwise, after the crop.
    gf_rotation rotation;
    // Mirrors the picture, after the rotation.
    gf_flip flip;
    // Converts between sRGB and linear light. By default values are left as they are, except that HDR is
    // converted to sRGB.
    gf_transfer transfer;
    // The colour description of a new image. Without one, YUV that is made from YUV keeps its matrix and
    // range.
    gf_color color;
    // The red, green and blue of a letterbox's bars. The default is 114 each.
    uint8_t pad[3];
    // Set it if a `pad` of zeros means black, and not the default.
    bool has_pad;
    // Set it if a `color` of all zeros is really meant.
    bool has_color;
    // Repeats subsampled chroma instead of interpolating it, as OpenCV does.
    bool nearest_chroma;
    // The stream that the work runs on. The default is the target's or the frame's stream. Failing that, it
    // is the stream on which the last frame of the same texture or source was used, and then the device's
    // own.
    gf_stream *stream;
    // Resizes the picture until its shorter side has this length, as torchvision's Resize does. The cover
    // fit then crops it to the size. Without a size, the result has the resized picture's.
    uint32_t shortest_side;
    // Resizes the picture until its longer side has this length; with a shortest side, at most this length.
    // It takes the place of a size.
    uint32_t longest_side;
    // How the resized picture's sides become whole pixels. The default is Ultralytics' way for a letterbox,
    // and otherwise torchvision's.
    gf_rounding rounding;
    // Pads each side only as far as the next multiple of this, such as a model's stride. A letterbox's size
    // is then the largest that the result can have.
    uint32_t multiple;
    // Where the picture lies in a result that pads or crops it. The default is the middle.
    gf_anchor anchor;
    // The stored value of black, such as 64 of 1023. It becomes 0, and white stays at 1.
    float black_level;
    // Multiplies red, green and blue, after the black level. A frame of integers is then clamped.
    float gains[3];
    // Mixes the colours, after the gains and before the transfer. It has a row of three numbers for each of
    // the result's red, green and blue.
    float color_matrix[9];
    // The stored values, or the distances, that become 0 and 1. Those outside are clamped.
    float value_range[2];
    // Takes a perspective depth buffer to distances along the camera's axis, given its near and far planes.
    // For reversed depth, give the far one first. It may be infinite.
    float distance[2];
    // Keeps a small picture at its own size, so that a letterbox pads it on all sides.
    bool no_enlarge;
    // Set it if a `black_level` of zero is really meant.
    bool has_black_level;
    // Set it if a `gains` of zeros is really meant.
    bool has_gains;
    // Set it if a `color_matrix` of zeros is really meant.
    bool has_color_matrix;
    // Set it if a `value_range` of zeros is really meant.
    bool has_value_range;
    // Set it if a `distance` of zeros is really meant.
    bool has_distance;
    // Reserved. Leave it zero.
    uint8_t reserved[2];
} gf_image_spec;

// Says what tensor to make from frames. The steps are those of an image, followed by (x - mean) / std, with
// x from 0 to 1. The default is NCHW, RGB and 32-bit floats at the picture's size. All zeros, or NULL, give
// that default.
typedef struct gf_tensor_spec {
    // Set this to the size of the struct.
    size_t struct_size;
    // The size of the result in pixels. Without one, a new result has the picture's size, and an existing
    // target is filled.
    uint32_t width;
    // The height that goes with `width`.
    uint32_t height;
    // How the picture is fitted to a size with another aspect ratio. The default is to stretch it.
    gf_fit fit;
    // The type of an element. The default is 32-bit floats.
    gf_dtype dtype;
    // The order of the axes, after the batch axis. The default is CHW.
    gf_layout layout;
    // The channels and their order. The default is RGB.
    gf_channels channels;
    // How pixels are resampled. The default is bilinear, as OpenCV's.
    gf_filter filter;
    // The rectangle of the picture to convert, in upright coordinates.
    gf_rect crop;
    // Rotates the picture clockwise, after the crop.
    gf_rotation rotation;
    // Mirrors the picture, after the rotation.
    gf_flip flip;
    // Converts between sRGB and linear light. By default values are left as they are, except that HDR is
    // converted to sRGB.
    gf_transfer transfer;
    // The mean in (x - mean) / std: one value for all colour channels, or one for each in the tensor's
    // order. Alpha is normalised only if it is given a value of its own.
    float mean[4];
    // The standard deviation in (x - mean) / std, given in the same way as the mean.
    float std[4];
    // The red, green and blue of a letterbox's bars. The default is 114 each.
    uint8_t pad[3];
    // Set it if a `pad` of zeros means black, and not the default.
    bool has_pad;
    // Repeats subsampled chroma instead of interpolating it, as OpenCV does.
    bool nearest_chroma;
    // The stream that the work runs on. The default is the target's or the frame's stream. Failing that, it
    // is the stream on which the last frame of the same texture or source was used, and then the device's
    // own.
    gf_stream *stream;
    // Cuts each frame into equal tiles before any other step, and makes an item of each, row by row from the
    // top left. 0 stands for 1.
    uint32_t tile_columns;
    // The rows of tiles that go with `tile_columns`. 0 stands for 1.
    uint32_t tile_rows;
    // How many of `mean` are given: 1 for all colour channels, or one for each. With 0, there is one for
    // each, and a zero among them stands for 0.0.
    uint32_t mean_count;
    // How many of `std` are given: 1 for all colour channels, or one for each. With 0, there is one for
    // each, and a zero among them stands for 1.0.
    uint32_t std_count;
    // Resizes the picture until its shorter side has this length, as torchvision's Resize does. The cover
    // fit then crops it to the size. Without a size, the result has the resized picture's.
    uint32_t shortest_side;
    // Resizes the picture until its longer side has this length; with a shortest side, at most this length.
    // It takes the place of a size.
    uint32_t longest_side;
    // How the resized picture's sides become whole pixels. The default is Ultralytics' way for a letterbox,
    // and otherwise torchvision's.
    gf_rounding rounding;
    // Pads each side only as far as the next multiple of this, such as a model's stride. A letterbox's size
    // is then the largest that the result can have.
    uint32_t multiple;
    // Where the picture lies in a result that pads or crops it. The default is the middle.
    gf_anchor anchor;
    // Pads with this value of the tensor itself, in place of a colour that is then normalised. 0 comes out
    // exactly. Alpha stays opaque.
    float normalized_pad;
    // The stored value of black, such as 64 of 1023. It becomes 0, and white stays at 1.
    float black_level;
    // Multiplies red, green and blue, after the black level. A frame of integers is then clamped.
    float gains[3];
    // Mixes the colours, after the gains and before the transfer. It has a row of three numbers for each of
    // the result's red, green and blue.
    float color_matrix[9];
    // The stored values, or the distances, that become 0 and 1. Those outside are clamped.
    float value_range[2];
    // Takes a perspective depth buffer to distances along the camera's axis, given its near and far planes.
    // For reversed depth, give the far one first. It may be infinite.
    float distance[2];
    // Set it if a `normalized_pad` of zero is really meant.
    bool has_normalized_pad;
    // Keeps a small picture at its own size, so that a letterbox pads it on all sides.
    bool no_enlarge;
    // Set it if a `black_level` of zero is really meant.
    bool has_black_level;
    // Set it if a `gains` of zeros is really meant.
    bool has_gains;
    // Set it if a `color_matrix` of zeros is really meant.
    bool has_color_matrix;
    // Set it if a `value_range` of zeros is really meant.
    bool has_value_range;
    // Set it if a `distance` of zeros is really meant.
    bool has_distance;
    // Reserved. Leave it zero.
    uint8_t reserved[5];
} gf_tensor_spec;

// Options for linking a texture. By default its first mip level and layer are linked to CUDA on the
// texture's own GPU, in the format that its graphics API reports. All zeros, or NULL, give that default.
typedef struct gf_link_options {
    // Set this to the size of the struct.
    size_t struct_size;
    // The device on which you get the pixels. With the CPU device any resource works, because its pixels are
    // read back.
    gf_device *device;
    // The format of the stored pixels, where the graphics API does not say, as for a typeless texture.
    gf_format format;
    // The turn or flip that makes the stored pixels upright. By default OpenGL's are taken as bottom-up.
    gf_orientation orientation;
    // The rectangle of stored pixels that holds the picture, where the rest is padding.
    gf_rect visible;
    // The mip level to link, where 0 is the largest.
    uint32_t level;
    // The array layer, cube face or volume slice to link.
    uint32_t layer;
    // What colours the stored values stand for, such as scRGB.
    gf_color color;
    // The bytes between chroma rows of a pitched EGL frame.
    size_t chroma_pitch;
    // Set it if a `color` of all zeros is really meant.
    bool has_color;
    // Lets pixels reach CUDA through pinned host memory where they cannot stay on the GPU.
    bool allow_host_copy;
    // Copies the pixels through a private texture, so that yours is never registered with CUDA.
    bool always_copy;
    // Padding, which is not read.
    uint8_t padding[5];
    // Saves the copy that an OpenGL buffer or renderbuffer, or a texture from `glTexImage2D`, otherwise
    // costs. You promise that while it is linked it is not deleted, and gets no new storage, first mipmaps
    // or range of levels.
    bool fixed_storage;
    // Links every layer, face or slice, to read as one batch: a tensor gets an item for each.
    bool all_layers;
    // Reserved. Leave it zero.
    uint8_t reserved[6];
} gf_link_options;

// Options for opening a source. By default frames arrive on a CUDA GPU, and show all of a screen with its
// cursor, or use a camera's best mode up to 1080p. An option that does not suit the kind of source is an
// error. All zeros, or NULL, give that default.
typedef struct gf_source_options {
    // Set this to the size of the struct.
    size_t struct_size;
    // The device that frames arrive on.
    gf_device *device;
    // The part of a screen or window to capture, in its own upright pixels.
    gf_rect region;
    // Chooses a camera's mode by its size.
    uint32_t width;
    // The height that goes with `width`.
    uint32_t height;
    // Chooses a camera's mode by its format.
    gf_format format;
    // How many frames may wait to be taken. The default is 3.
    uint32_t depth;
    // Chooses a camera's mode by its frames a second.
    double rate;
    // Chooses a camera's mode by the bits used of each 16-bit word, with 16 for a mode that lists none.
    uint32_t bits;
    // Takes a camera's MJPEG, which is decoded on the CPU to rgb8.
    bool mjpeg;
    // Leaves the mouse pointer out of a screen or window.
    bool no_cursor;
    // Padding, which is not read.
    uint8_t padding[2];
    // Has a Wayland desktop ask the user for a screen, and does not remember the answer.
    bool no_remember;
    // Reserved. Leave it zero.
    uint8_t reserved[7];
} gf_source_options;

// How a feed queues its frames. By default three may wait, and a further one pushes out the oldest. All
// zeros, or NULL, give that default.
typedef struct gf_feed_options {
    // Set this to the size of the struct.
    size_t struct_size;
    // How many frames may wait to be taken. The default is 3.
    uint32_t depth;
    // Makes a push to a full feed wait until a frame is taken, so that none is lost.
    bool blocking;
} gf_feed_options;

// How to open a window. The default is 1280x720 times the screen's scale, with vsync. All zeros, or NULL,
// give that default.
typedef struct gf_window_options {
    // Set this to the size of the struct.
    size_t struct_size;
    // The size that the window opens with, in physical pixels.
    uint32_t width;
    // The height that goes with `width`.
    uint32_t height;
    // Shows pictures without waiting for the screen's refresh.
    bool no_vsync;
    // Lets a CUDA picture go through host memory where another GPU, or none, draws the window.
    bool allow_host_copy;
} gf_window_options;

// How to make an OpenGL context with no window. The default is OpenGL 3.3 or newer, on an NVIDIA GPU if
// there is one. All zeros, or NULL, give that default.
typedef struct gf_gl_headless_options {
    // Set this to the size of the struct.
    size_t struct_size;
    // The GPU to prefer.
    gf_device *device;
    // The size of the default framebuffer, which is otherwise 1x1.
    uint32_t width;
    // The height that goes with `width`.
    uint32_t height;
    // Asks for OpenGL ES 3.1 or newer.
    bool es;
} gf_gl_headless_options;

// ---- Checking a spec ----

// Checks that an image spec is valid, without converting anything.
gf_status gf_image_spec_check(const gf_image_spec *spec);

// Checks that a tensor spec is valid, without converting anything.
gf_status gf_tensor_spec_check(const gf_tensor_spec *spec);

// ---- Conversion: these queue their work on a stream, and do not wait for the GPU ----

// Converts to a new, upright image on the frame's device.
gf_status gf_frame_to_image(gf_frame *frame, const gf_image_spec *spec, gf_frame **out);

// Converts `count` frames of any formats and sizes to one new tensor on their device.
gf_status gf_frames_to_tensor(gf_frame *const *frames,
                              size_t count,
                              const gf_tensor_spec *spec,
                              gf_tensor **out);

// Converts `source` into `target`, which keeps its format, size, colour and orientation. `transform` may be
// NULL. In this and the other conversions, a source that shares memory with its target is copied first.
gf_status gf_frame_copy_from(gf_frame *target,
                             gf_frame *source,
                             const gf_image_spec *spec,
                             gf_transform *transform);

// Converts into `target`, which has the spec's dtype and channels, and an item for each frame or tile.
// `transforms` is NULL, or has room for one for each item.
gf_status gf_tensor_copy_from(gf_tensor *target,
                              gf_frame *const *frames,
                              size_t count,
                              const gf_tensor_spec *spec,
                              gf_transform *transforms);

// Converts a batch of pictures, held in a tensor of any strides, to a new tensor on the same device. The
// CPU's cost does not grow with their number. `layout` and `channels` describe the input, and default to CHW
// and RGB.
gf_status gf_batch_to_tensor(gf_tensor *pictures,
                             gf_layout layout,
                             gf_channels channels,
                             const gf_tensor_spec *spec,
                             gf_tensor **out);

// Converts a batch of pictures into `target`. The input is as for `gf_batch_to_tensor`, and the target as
// for `gf_tensor_copy_from`.
gf_status gf_tensor_copy_from_batch(gf_tensor *target,
                                    gf_tensor *pictures,
                                    gf_layout layout,
                                    gf_channels channels,
                                    const gf_tensor_spec *spec,
                                    gf_transform *transforms);

// Writes a tensor back into the part of `target` that `spec` would read, undoing the normalisation, the
// resize, the rotation and the crop. The tensor has one item, or one for each tile.
gf_status gf_frame_copy_from_tensor(gf_frame *target, gf_tensor *tensor, const gf_tensor_spec *spec);

// ---- Crops, warps and maps: these queue their work on a stream, and do not wait for the GPU ----

// Says where in its frame each item of a conversion comes from. Set one of the three tensors. It may have
// any type and strides, and is on the CPU device or on the frames' GPU. One frame may have any number of
// items, many frames may have one each, and one may serve many frames.
typedef struct gf_warp {
    // Set this to the size of the struct.
    size_t struct_size;
    // N x 4, or F x N x 4 for F frames: the left, top, right and bottom of each crop. A box is clamped to the
    // frame, and an empty one gives padding.
    gf_tensor *boxes;
    // N x 2 x 3 or N x 3 x 3, from the frame to the result, as OpenCV's `warpAffine` and `warpPerspective`
    // take them.
    gf_tensor *matrices;
    // N x H x W x 2: the x and y in the frame of each pixel of the result, as OpenCV's `remap` takes them.
    gf_tensor *maps;
} gf_warp;

// Makes a new tensor on the frames' device, with an item for each box, matrix or map. The spec gives the size,
// the filter and the padding, and for boxes the fit.
gf_status gf_frames_warp_to_tensor(gf_frame *const *frames,
                                   size_t count,
                                   const gf_warp *warp,
                                   const gf_tensor_spec *spec,
                                   gf_tensor **out);

// As `gf_frames_warp_to_tensor`, into `target`, which has the spec's dtype and channels, and one item for each.
gf_status gf_tensor_warp_from(gf_tensor *target,
                              gf_frame *const *frames,
                              size_t count,
                              const gf_warp *warp,
                              const gf_tensor_spec *spec);

// As `gf_frames_warp_to_tensor`, for pictures that are described as for `gf_batch_to_tensor`.
gf_status gf_batch_warp_to_tensor(gf_tensor *pictures,
                                  gf_layout layout,
                                  gf_channels channels,
                                  const gf_warp *warp,
                                  const gf_tensor_spec *spec,
                                  gf_tensor **out);

// As `gf_tensor_warp_from`, for pictures that are described as for `gf_batch_to_tensor`.
gf_status gf_tensor_warp_from_batch(gf_tensor *target,
                                    gf_tensor *pictures,
                                    gf_layout layout,
                                    gf_channels channels,
                                    const gf_warp *warp,
                                    const gf_tensor_spec *spec);

// Makes a new image on the frame's device, by one box, matrix or map.
gf_status gf_frame_warp_to_image(gf_frame *frame,
                                 const gf_warp *warp,
                                 const gf_image_spec *spec,
                                 gf_frame **out);

// As `gf_frame_warp_to_image`, into `target`, which keeps its format, size, colour and orientation.
gf_status gf_frame_warp_from(gf_frame *target,
                             gf_frame *source,
                             const gf_warp *warp,
                             const gf_image_spec *spec);

// ---- Operations, in place and on any format ----

// Inverts the colours, as in a photographic negative.
gf_status gf_ops_invert(gf_frame *frame);

// Exchanges red and blue.
gf_status gf_ops_swap_rb(gf_frame *frame);

// Sets each channel to 0.299 R + 0.587 G + 0.114 B.
gf_status gf_ops_gray(gf_frame *frame);

// Makes each channel white where it is above `level`, from 0 to 255, and black elsewhere.
gf_status gf_ops_threshold(gf_frame *frame, float level);

// Makes the picture black and white, at the grey level that Otsu's method finds.
gf_status gf_ops_otsu(gf_frame *frame);

// Blurs as OpenCV's GaussianBlur does. `sigma` is the standard deviation in pixels, and is 250 at most.
gf_status gf_ops_blur(gf_frame *frame, float sigma);

// Sets each channel to the magnitude of its two 3x3 Sobel gradients.
gf_status gf_ops_sobel(gf_frame *frame);

// Counts the pixels at each of 256 grey levels, and finds Otsu's threshold. It blocks until they are known.
// Pass NULL for a result that you do not need.
gf_status gf_ops_histogram(gf_frame *frame, uint32_t *counts, uint8_t *otsu_level);

// ---- Drawing, in place and on any format ----

// A TrueType or OpenType font at one size.
typedef struct gf_font gf_font;

// A list of texts, ready to draw. Make it once, with all of a model's class names, and keep it.
typedef struct gf_labels gf_labels;

// Coordinates, class numbers, colours or a mask. Set one of `tensor`, `frame` and `data`; with none, there are
// no numbers. Those on a GPU are read there, and the host does not wait. Those on the host can be drawn on any
// device, and you may reuse them as soon as the call returns.
typedef struct gf_numbers {
    // Set this to the size of the struct.
    size_t struct_size;
    // A tensor with any strides.
    gf_tensor *tensor;
    // A grey frame, as a mask or as the values for a colour map.
    gf_frame *frame;
    // Numbers in host memory, one row after another.
    const void *data;
    // How many numbers `data` has, such as 8 for two boxes.
    size_t count;
    // The type of those numbers. The default is 32-bit floats.
    gf_dtype dtype;
} gf_numbers;

// How shapes and masks look. Each function takes what applies to it. All zeros, or NULL, mean opaque green
// shapes; masks, and shapes that have classes, then take ten colours in turn.
typedef struct gf_draw_style {
    // Set this to the size of the struct.
    size_t struct_size;
    // A list of colours, which begins again when it runs out. Each is red, green and blue from 0 to 255.
    const gf_numbers *colors;
    // A class number for each shape, which picks its label and its colour in place of the shape's own number. A
    // shape whose class is negative is left out, and one whose class is past the last label has no label.
    const gf_numbers *classes;
    // Labels for boxes: one for each box, unless there are classes.
    gf_labels *labels;
    // The thickness of lines and of boxes' edges in pixels, if `has_thickness` is set. The default is 2.
    float thickness;
    // The radius of points in pixels, if `has_radius` is set. The default is 3.
    float radius;
    // How solid the insides of boxes are, from 0 to 1.
    float fill;
    // From 0 to 1, if `has_opacity` is set. The default is 1 for shapes, and 0.5 for masks.
    float opacity;
    // One colour for everything, as red, green and blue whatever the frame's format, if `has_color` is set.
    uint8_t color[3];
    // Set it to use `color`.
    bool has_color;
    // Set it to use `thickness`.
    bool has_thickness;
    // Set it to use `radius`.
    bool has_radius;
    // Set it to use `opacity`.
    bool has_opacity;
} gf_draw_style;

// Reads a .ttf or .otf file, whose path is UTF-8, at `size` pixels, from 1 to 512. A NULL path means the default
// font, Hack, which has the Latin, Greek and Cyrillic alphabets.
gf_status gf_font_open(const char *path,
                       float size,
                       gf_font **out);

// As `gf_font_open`, from the `len` bytes of a file, which it copies.
gf_status gf_font_from_bytes(const void *data, size_t len, float size, gf_font **out);

// Lays out `count` UTF-8 texts. A NULL font means the default one at 16 pixels.
gf_status gf_labels_new(const char *const *texts, size_t count, gf_font *font, gf_labels **out);

// Draws boxes from N x 4 numbers: left, top, right and bottom, in pixels. The edges lie inside the box. Here and
// below, later shapes cover earlier ones, and a shape with a NaN is left out.
gf_status gf_draw_boxes(gf_frame *frame,
                        const gf_numbers *xyxy,
                        const gf_draw_style *style);

// Draws smooth discs from N x 2 numbers, which are x and y.
gf_status gf_draw_points(gf_frame *frame, const gf_numbers *xy, const gf_draw_style *style);

// Draws smooth lines from N x 4 numbers: x and y of one end, and then of the other.
gf_status gf_draw_lines(gf_frame *frame, const gf_numbers *xyxy, const gf_draw_style *style);

// Draws labels with their top left corners at N x 2 numbers. A label is a rectangle of the style's colour, with
// black or white text.
gf_status gf_draw_labels(gf_frame *frame,
                         const gf_numbers *xy,
                         gf_labels *labels,
                         const gf_draw_style *style);

// Blends a segmentation over the frame, stretched to its size. A grey frame, or a tensor of H x W, holds each
// pixel's class, and class 0 is left alone. A tensor of N x H x W holds a mask for each of N objects.
gf_status gf_draw_mask(gf_frame *frame, const gf_numbers *mask, const gf_draw_style *style);

// Blends `picture` over the frame by its alpha, as in a PNG, and by `opacity`, from 0 to 1. Its top left corner
// goes at (`x`, `y`), which may be outside.
gf_status gf_draw_overlay(gf_frame *frame,
                          gf_frame *picture,
                          int32_t x,
                          int32_t y,
                          float opacity);

// Paints the frame with a colour for each value of a grey frame or of a tensor of H x W, stretched to its size.
// `range` is two numbers: the stored values that get the first and the last colour. `opacity` is from 0 to 1.
gf_status gf_draw_color_map(gf_frame *frame,
                            const gf_numbers *values,
                            const gf_numbers *range,
                            gf_color_map map,
                            float opacity);

// ---- Routes ----

// What one direction of a hand-over costs, beyond the work that you ask for.
typedef struct gf_cost {
    // The number of copies of the frame that stay on the GPU.
    uint32_t gpu_copies;
    // The number of copies of the frame to or from host memory.
    uint32_t host_copies;
    // The number of times that the CPU waits for a GPU.
    uint32_t host_waits;
    // Reserved for later releases.
    uint32_t reserved;
} gf_cost;

// The copies and waits that each frame costs, and the reasons for them. Its strings are valid until this
// thread next asks for text.
typedef struct gf_route {
    // Set this to the size of the struct.
    size_t struct_size;
    // The whole route in one line, such as "gl to cuda:0: read: no copy; write: no copy".
    const char *text;
    // The graphics or capture API, such as "gl".
    const char *api;
    // Why there are copies, or why the resource cannot be written, with one reason on each line.
    const char *reasons;
    // The device that the pixels are on.
    gf_device *device;
    // The cost of getting the pixels.
    gf_cost read;
    // The cost of giving pixels back, if `is_writable` is set.
    gf_cost write;
    // Whether the resource can be written.
    bool is_writable;
} gf_route;

// ---- Linked graphics resources ----

// The state that all the linked textures of one graphics device share.
typedef struct gf_context gf_context;

// A texture or other graphics resource that has been linked to CUDA by a function such as `gf_d3d11_link`.
// Link it once, and keep the handle. Each call that uses its pixels is one hand-over: the texture passes to
// CUDA and back, in order with the graphics work before and after. For OpenGL, the texture's context must be
// current.
typedef struct gf_texture gf_texture;

// Facts about a linked texture, from `gf_texture_get_info`.
typedef struct gf_texture_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The device on which you get the pixels.
    gf_device *device;
    // The upright width in pixels, as of the last hand-over.
    uint32_t width;
    // The upright height in pixels, as of the last hand-over.
    uint32_t height;
    // The format in which you get the texture's own pixels.
    gf_format format;
    // Whether the texture can be written. If not, its route says why.
    bool is_writable;
} gf_texture_info;

// Describes a link, with no hand-over.
gf_status gf_texture_get_info(gf_texture *texture, gf_texture_info *info);

// Gets the copies and waits that each hand-over costs, and the reasons for them.
gf_status gf_texture_get_route(gf_texture *texture, gf_route *route);

// Makes all later hand-overs run on `stream`, whichever stream the pixels are used on.
gf_status gf_texture_set_stream(gf_texture *texture, gf_stream *stream);

// Converts the texture's current contents to a new, upright image.
gf_status gf_texture_to_image(gf_texture *texture, const gf_image_spec *spec, gf_frame **out);

// Converts the texture's current contents to a new tensor, with one item, or one for each layer or tile.
gf_status gf_texture_to_tensor(gf_texture *texture, const gf_tensor_spec *spec, gf_tensor **out);

// Converts `source` into the texture, as `gf_frame_copy_from` does. A source without alpha leaves the
// texture's alpha alone.
gf_status gf_texture_copy_from(gf_texture *texture,
                               gf_frame *source,
                               const gf_image_spec *spec,
                               gf_transform *transform);

// Writes a tensor back into the texture, as `gf_frame_copy_from_tensor` does.
gf_status gf_texture_copy_from_tensor(gf_texture *texture,
                                      gf_tensor *tensor,
                                      const gf_tensor_spec *spec);

// Gets a new handle to the context that the texture shares with the others on its graphics device.
gf_status gf_texture_get_context(gf_texture *texture, gf_context **out);

// Waits for the work on the context's textures, and frees all that gpuframe made on the graphics device.
// Call it before destroying that device, if linked textures may outlive it. They then fail as `GF_CLOSED`.
gf_status gf_context_close(gf_context *context);

// ---- Loans: these keep a texture mapped for CUDA between a begin and an end ----

// The time for which one or more textures, or a buffer, are mapped for CUDA. They refuse other calls as
// `GF_BUSY` until `gf_loan_end`. Releasing the loan also unmaps them, but does not write back a copy that
// was made in another format.
typedef struct gf_loan gf_loan;

// A set of textures that you render into in turn, so that several frames are read in one hand-over.
typedef struct gf_ring gf_ring;

// What you will do with a texture during a loan.
typedef uint32_t gf_mode;

// One texture of a loan.
typedef struct gf_lending {
    // The texture to map.
    gf_texture *texture;
    // Whether you will read, fill or change its pixels.
    gf_mode mode;
    // With the default, you get the texture's own pixels, which may be in a CUDA array. With a format, you
    // get an upright, pitched copy in that format. If the mode writes, the copy is converted back at the
    // end.
    gf_format format;
    // Reserved. Leave it zero.
    uint32_t reserved[4];
} gf_lending;

// The pixels will only be read.
#define GF_MODE_READ 0

// The pixels will all be written. They start undefined.
#define GF_MODE_WRITE 1

// The pixels will be read and changed. Those that you do not change stay as they were.
#define GF_MODE_EDIT 2

// Maps one texture for CUDA until `gf_loan_end`. `mode` and `format` are as in `gf_lending`. The handle in
// `frame` belongs to the loan, and is released when the loan ends.
gf_status gf_texture_begin(gf_texture *texture,
                           gf_mode mode,
                           gf_format format,
                           gf_frame **frame,
                           gf_loan **out);

// Maps `count` textures of one context in a single hand-over, so that they share one context switch on the
// GPU. A link to all layers gives a frame for each layer.
gf_status gf_loan_begin(const gf_lending *lendings, size_t count, gf_loan **out);

// Does the same as `gf_loan_begin` on `stream`, which should be the one that you will use the frames on. If
// the first texture was given a stream of its own, that is used instead.
gf_status gf_loan_begin_on(const gf_lending *lendings,
                           size_t count,
                           gf_stream *stream,
                           gf_loan **out);

// Gets the number of frames in the loan.
gf_status gf_loan_get_count(gf_loan *loan, size_t *out);

// Gets frame `index` of the loan. Its handle belongs to the loan, and is released when the loan ends.
gf_status gf_loan_get_frame(gf_loan *loan, size_t index, gf_frame **frame);

// Ends the loan: the textures go back to their graphics API with your changes, after the work on every
// stream that used the frames. The loan is released even if this fails. Views of its frames then fail as
// `GF_CLOSED`.
gf_status gf_loan_end(gf_loan *loan);

// Creates a ring from `count` linked textures of one graphics device. Their handles then fail as
// `GF_CLOSED`, but you must still release them. On Vulkan, give twice as many textures as you read at a
// time.
gf_status gf_ring_new(gf_texture *const *textures, size_t count, gf_ring **out);

// Gives the index of the texture to render next. It fails as `GF_BUSY` when all hold unread frames.
gf_status gf_ring_acquire(gf_ring *ring, size_t *out);

// Gets the number of textures that were acquired since the last loan.
gf_status gf_ring_get_unread(gf_ring *ring, size_t *out);

// Begins a loan of the unread frames for reading, oldest first.
gf_status gf_ring_begin(gf_ring *ring, gf_loan **out);

// ---- Linked buffers, such as vertex buffers ----

// A vertex buffer or any other buffer that has been linked to CUDA by a function such as
// `gf_gl_link_buffer`. Link it once, and keep the handle. It holds bytes, which are never converted. Each
// call that uses them is one hand-over, as for a `gf_texture`, and leaves alone the bytes that it does not
// name.
typedef struct gf_buffer gf_buffer;

// Facts about a linked buffer, from `gf_buffer_get_info`.
typedef struct gf_buffer_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The device on which you get the elements.
    gf_device *device;
    // The size in bytes, as of the last hand-over.
    size_t size;
    // Whether the buffer can be written. If not, its route says why.
    bool is_writable;
} gf_buffer_info;

// Says how to take a buffer's bytes as a dense tensor. NULL or all zeros mean every byte, along one axis.
typedef struct gf_elements {
    // Set this to the size of the struct.
    size_t struct_size;
    // The type of an element. The default is bytes.
    gf_dtype dtype;
    // The number of axes, up to 4. With 0, the rest of the buffer is one axis.
    uint32_t ndim;
    // The length of each axis. One may be -1, which takes the rest of the buffer.
    ptrdiff_t shape[4];
    // The bytes before the first element, which must be a multiple of an element's size.
    size_t offset;
} gf_elements;

// Describes a link, with no hand-over.
gf_status gf_buffer_get_info(gf_buffer *buffer, gf_buffer_info *info);

// Gets the copies and waits that each hand-over costs, and the reasons for them.
gf_status gf_buffer_get_route(gf_buffer *buffer, gf_route *route);

// Gets a new handle to the context that the buffer shares with the other links on its graphics device.
gf_status gf_buffer_get_context(gf_buffer *buffer, gf_context **out);

// Makes all later hand-overs run on `stream`, whichever stream the elements are used on.
gf_status gf_buffer_set_stream(gf_buffer *buffer, gf_stream *stream);

// Copies the buffer's current contents to a new tensor.
gf_status gf_buffer_to_tensor(gf_buffer *buffer, const gf_elements *elements, gf_tensor **out);

// Copies the bytes of a dense tensor into the buffer, from `offset` bytes on. The tensor is on the link's
// device, or else in host memory.
gf_status gf_buffer_copy_from(gf_buffer *buffer, gf_tensor *source, size_t offset);

// Copies `len` bytes of host memory into the buffer, from `offset` bytes on. You may reuse the memory as
// soon as this returns.
gf_status gf_buffer_copy_from_host(gf_buffer *buffer, const void *data, size_t len, size_t offset);

// Maps the buffer for CUDA until `gf_loan_end`. `gf_tensor_export` gives the address of `tensor`, whose
// handle belongs to the loan, and is released when the loan ends. `stream` is the stream that you will use
// it on, or NULL. Releasing the loan also unmaps the buffer, but does not write back a copy that its route has.
gf_status gf_buffer_begin(gf_buffer *buffer,
                          gf_mode mode,
                          const gf_elements *elements,
                          gf_stream *stream,
                          gf_tensor **tensor,
                          gf_loan **out);

// ---- Your own CUDA C++. Your code must reach no memory but that of its arguments ----

// A whole kernel or a per-pixel function, loaded on one GPU.
typedef struct gf_kernel gf_kernel;

// What an argument is, and so which of its fields is used.
typedef uint32_t gf_arg_kind;

// One argument of a kernel. Fields that its kind does not use are zero.
typedef struct gf_arg {
    // One of the constants such as `GF_ARG_FRAME`, which says which other fields are used.
    gf_arg_kind kind;
    // Picks a plane of a frame that has several, counting from 1.
    uint32_t plane;
    // The handle, the bytes or the array's items.
    const void *pointer;
    // The size of a number or of the bytes, or an array's length. For a number, 0 stands for 4, and the size
    // matters only where the kernel's parameters are not known.
    size_t size;
    // The value of an integer or a bool, or the alignment of the bytes.
    int64_t integer;
    // The value of a floating-point number.
    double real;
} gf_arg;

// The shape of a launch. Zeros stand for 1.
typedef struct gf_grid {
    // Set this to the size of the struct.
    size_t struct_size;
    // The number of blocks along x, y and z.
    uint32_t blocks[3];
    // The number of threads in a block along x, y and z.
    uint32_t threads[3];
    // The bytes of dynamic shared memory for each block. Here 0 means none.
    uint32_t shared_bytes;
} gf_grid;

// How a launch ran.
typedef struct gf_dispatch {
    // Set this to the size of the struct.
    size_t struct_size;
    // Why it took a hand-over, or else empty. It is good until this thread next asks for text.
    const char *reason;
    // Whether it ran among the Vulkan queue's own commands, with no context switch.
    bool is_in_queue;
} gf_dispatch;

// `pointer` is a `gf_frame`, for `gf::Image<const T>` or `gf::Colors`.
#define GF_ARG_FRAME 1

// `pointer` is a `gf_frame` that the kernel may write, for `gf::Image<T>`, `gf::ColorsMut` or their
// read-only forms.
#define GF_ARG_FRAME_MUT 2

// `pointer` is a `gf_frame`, for a `cudaTextureObject_t`.
#define GF_ARG_TEXTURE_OBJECT 3

// `pointer` is a `gf_frame` in an array, for a `cudaSurfaceObject_t`.
#define GF_ARG_SURFACE_OBJECT 4

// `pointer` is a `gf_frame` or NULL, for a `gf::TextureObjects`.
#define GF_ARG_TEXTURE_OBJECTS 5

// `pointer` is a dense `gf_tensor`, for `const T*`.
#define GF_ARG_TENSOR 6

// `pointer` is a dense `gf_tensor` that the kernel may write, for `T*` or `const T*`.
#define GF_ARG_TENSOR_MUT 7

// `integer` has `size` bytes, 4 or 8, for any integer type that holds it.
#define GF_ARG_INT 8

// The same as `GF_ARG_INT`, with the bits of `integer` taken as unsigned.
#define GF_ARG_UINT 9

// `real` has `size` bytes, 4 or 8, for `float` or `double`.
#define GF_ARG_FLOAT 10

// `integer` is the value, for `bool`.
#define GF_ARG_BOOL 11

// `pointer` is `size` bytes aligned to `integer`, for any other type.
#define GF_ARG_BYTES 12

// `pointer` is `size` more arguments, for a `gf::Array<T, N>`.
#define GF_ARG_ARRAY 13

// `pointer` is a `gf_texture` that a Vulkan function reads.
#define GF_ARG_LINK 14

// `pointer` is a `gf_texture` that a Vulkan function changes.
#define GF_ARG_LINK_MUT 15

// Compiles the function called `entry`, with gpuframe.cuh included. It needs NVRTC. The same source and
// entry are compiled once for each GPU.
gf_status gf_kernel_new(gf_device *device, const char *source, const char *entry, gf_kernel **out);

// Compiles to PTX, which `gf_kernel_from_code` can load on machines that have no NVRTC. It needs no GPU. The
// text is valid until this thread next asks for text.
gf_status gf_kernel_compile_ptx(const char *source, const char *entry, const char **out);

// Loads `len` bytes of PTX, a cubin or a fatbin, whole as a compiler wrote them. Code from nvcc needs
// `GF_EXPORT(entry)` to take frames or to be a per-pixel function.
gf_status gf_kernel_from_code(gf_device *device,
                              const void *code,
                              size_t len,
                              const char *entry,
                              gf_kernel **out);

// Runs a per-pixel function on a frame of any format, in place. `args` are for its parameters after the
// colour and the `gf::Pixel` or `gf::Neighbors`.
gf_status gf_kernel_apply(gf_kernel *kernel, gf_frame *frame, const gf_arg *args, size_t count);

// Launches a `__global__` kernel, and does not wait for it. A NULL `grid` gives a thread for each pixel of
// the first frame that it writes, or of its first frame if it writes none. Some of those threads lie past
// the edges.
gf_status gf_kernel_launch(gf_kernel *kernel,
                           const gf_grid *grid,
                           const gf_arg *args,
                           size_t count);

// Runs a per-pixel function on a texture: on Vulkan inside the queue, where it can. `dispatch` may be NULL.
gf_status gf_texture_apply(gf_texture *texture,
                           gf_kernel *kernel,
                           const gf_arg *args,
                           size_t count,
                           gf_dispatch *dispatch);

// ---- OpenGL ----

// An OpenGL context with no visible window, which only the thread that made it may use. Releasing it
// closes the contexts of its links.
typedef struct gf_gl_headless gf_gl_headless;

// The kind of OpenGL resource that `gf_gl_link` is to link.
typedef uint32_t gf_gl_resource;

// A texture: 2D, rectangle, array, cube, cube array, 3D or multisampled.
#define GF_GL_TEXTURE 0

// A renderbuffer.
#define GF_GL_RENDERBUFFER 1

// The first draw buffer of whichever framebuffer is bound for drawing at each hand-over, the window's
// included. The name must be 0.
#define GF_GL_FRAMEBUFFER 2

// The depth buffer of that framebuffer. The name must be 0.
#define GF_GL_FRAMEBUFFER_DEPTH 3

// Links a resource of the current context to CUDA on the same GPU. Release the link before you resize or
// delete the resource, or link with `always_copy`; and close its `gf_context` before you destroy OpenGL's.
gf_status gf_gl_link(gf_gl_resource kind, uint32_t name, const gf_link_options *options, gf_texture **out);

// Links a buffer of the current context to CUDA on the same GPU. The link follows the buffer when
// `glBufferData` gives it new storage, unless you promise `fixed_storage` to save a copy.
gf_status gf_gl_link_buffer(uint32_t name, const gf_link_options *options, gf_buffer **out);

// Creates an OpenGL context with no window, and makes it current on this thread.
gf_status gf_gl_headless_new(const gf_gl_headless_options *options, gf_gl_headless **out);

// Makes the context current again, on the thread that made it.
gf_status gf_gl_headless_make_current(gf_gl_headless *headless);

// Gets the address of an OpenGL function, or NULL if there is none of that name.
gf_status gf_gl_headless_get_proc_address(gf_gl_headless *headless,
                                          const char *name,
                                          const void **out);

// ---- Direct3D. Elsewhere than on Windows these fail as `GF_UNAVAILABLE` ----

// Links an `ID3D11Texture2D`, or an `IDXGISwapChain` for whichever is its back buffer, to CUDA on the
// same GPU. The link keeps its own reference.
gf_status gf_d3d11_link(void *resource, const gf_link_options *options, gf_texture **out);

// Links an `ID3D11Buffer` of any usage to CUDA on the same GPU. The link keeps its own reference.
gf_status gf_d3d11_link_buffer(void *resource, const gf_link_options *options, gf_buffer **out);

// Points a link at another texture of the same device, such as the next of a decoder's pool, and at its
// array slice `layer`. Nothing is registered again while the size and format stay the same.
gf_status gf_d3d11_retarget(gf_texture *texture, void *resource, uint32_t layer);

// Creates an `ID3D11Device` on the adapter that is `device`'s GPU. On a laptop with two GPUs, the default
// adapter is the other one. Release `d3d_device` with its own `Release`, not with `gf_release`.
gf_status gf_d3d11_create_device(gf_device *device, void **d3d_device);

// Links an `IDirect3DSurface9`, `IDirect3DTexture9` or `IDirect3DCubeTexture9`, or an `IDirect3DDevice9`
// for whichever is its back buffer, to CUDA on the same GPU. The link keeps its own reference.
gf_status gf_d3d9_link(void *resource, const gf_link_options *options, gf_texture **out);

// Links an `IDirect3DVertexBuffer9` or an `IDirect3DIndexBuffer9` to CUDA on the same GPU. The link keeps
// its own reference.
gf_status gf_d3d9_link_buffer(void *resource, const gf_link_options *options, gf_buffer **out);

// Points a link at another resource of the same device, and at its cube face `layer`.
gf_status gf_d3d9_retarget(gf_texture *texture, void *resource, uint32_t layer);

// Releases all that the context's links hold in the default pool, which would make `Reset` fail.
// Afterwards, retarget the links to default-pool resources of your own.
gf_status gf_d3d9_before_reset(gf_context *context);

// ---- Direct3D 12. A state is given as the number of its `D3D12_RESOURCE_STATES` ----

// One of your Direct3D 12 command queues, through which resources are linked. Make one for each
// `ID3D12CommandQueue`. Its links keep it, so you may release it.
typedef struct gf_d3d12_queue gf_d3d12_queue;

// A callback that stores an engine's open `ID3D12GraphicsCommandList` in `list`, with no new reference. The
// list must be outside any render pass, and have no predication and no coarse shading rate.
typedef gf_status (*gf_d3d12_get_list_fn)(void *user, void **list);

// A callback that closes that list, and passes it to the queue's `ExecuteCommandLists` before it returns. If
// it fails, the list must never be executed.
typedef gf_status (*gf_d3d12_execute_fn)(void *user);

// Wraps an `ID3D12CommandQueue`, and keeps a reference to it. A direct queue serves every resource, and a
// compute or a copy queue those that it can.
gf_status gf_d3d12_queue_new(void *queue, gf_d3d12_queue **out);

// Wraps a queue as `gf_d3d12_queue_new` does, but has gpuframe record its commands in an engine's own list.
// Each side of a hand-over calls `get_list`, records, and calls `execute`; its commands may change the list's
// pipeline and bindings. `release`, which may be NULL, is called once: when the queue and all of its links
// are gone, or when this call fails.
gf_status gf_d3d12_queue_with_submit(void *queue,
                                     gf_d3d12_get_list_fn get_list,
                                     gf_d3d12_execute_fn execute,
                                     void *user,
                                     gf_release_fn release,
                                     gf_d3d12_queue **out);

// Links an `ID3D12Resource` that is a texture, or an `IDXGISwapChain` for whichever is its back buffer, to
// CUDA on the same GPU. Each hand-over comes after all that the queue was given before it, finds the texture
// in `state`, and leaves it so. The link keeps its own reference.
gf_status gf_d3d12_link(gf_d3d12_queue *queue,
                        void *resource,
                        uint32_t state,
                        const gf_link_options *options,
                        gf_texture **out);

// Links an `ID3D12Resource` that is a buffer. Its `state` is `D3D12_RESOURCE_STATE_COMMON`, unless an
// engine's open list has already used it.
gf_status gf_d3d12_link_buffer(gf_d3d12_queue *queue,
                               void *resource,
                               uint32_t state,
                               const gf_link_options *options,
                               gf_buffer **out);

// Says which state the texture is in `before` the next hand-over, and which to leave it in `after` that one.
// Later hand-overs find it in `after`, and leave it so.
gf_status gf_d3d12_set_states(gf_texture *texture, uint32_t before, uint32_t after);

// Points a link at another texture of the same device, such as the next of a pool, which is in `state`; and
// at its array slice `layer`. Nothing is made again while the size and format stay the same.
gf_status gf_d3d12_retarget(gf_texture *texture, void *resource, uint32_t state, uint32_t layer);

// Creates an `ID3D12Device` on the adapter that is `device`'s GPU. On a laptop with two GPUs, the default
// adapter is the other one. Release `d3d_device` with its own `Release`, not with `gf_release`.
gf_status gf_d3d12_create_device(gf_device *device, void **d3d_device);

// ---- Vulkan's queues, images and buffers. Its enums and flags are given as their own numbers ----

// A `VkBuffer` with its size and usage. One that gpuframe created is destroyed once its last handle and link
// are released.
typedef struct gf_vulkan_buffer gf_vulkan_buffer;

// A `VkImage` and its description. One that gpuframe created is destroyed once its last handle and link are
// released.
typedef struct gf_vulkan_image gf_vulkan_image;

// Your Vulkan device and one of its queues, through which images and buffers are created and linked.
typedef struct gf_vulkan_queue gf_vulkan_queue;

// A device of yours and one of its queues, by their Vulkan handles.
typedef struct gf_vulkan_queue_desc {
    // Set this to the size of the struct.
    size_t struct_size;
    // The `VkInstance`, which must be of Vulkan 1.1 or newer.
    void *instance;
    // The `VkPhysicalDevice`.
    void *physical_device;
    // The `VkDevice`.
    void *device;
    // A graphics or compute queue.
    void *queue;
    // `vkGetInstanceProcAddr`; NULL for the system loader's.
    const void *loader;
    // The names of the extensions that the device was created with.
    const char *const *extensions;
    // The number of names in `extensions`.
    uint32_t extension_count;
    // The index of the queue's family.
    uint32_t family;
    // Whether the device was made with the `timelineSemaphore` feature.
    bool timeline_semaphores;
} gf_vulkan_queue_desc;

// The parts of `VkImageCreateInfo` that matter to a link. Counts of 0 stand for 1.
typedef struct gf_vulkan_image_desc {
    // Set this to the size of the struct.
    size_t struct_size;
    // The `VkFormat`.
    int32_t format;
    // The width in pixels.
    uint32_t width;
    // The height in pixels.
    uint32_t height;
    // The `VkImageUsageFlags`.
    uint32_t usage;
    // The number of mip levels.
    uint32_t levels;
    // The number of array layers, or the depth of a 3D image.
    uint32_t layers;
    // The number of samples in each pixel.
    uint32_t samples;
    // The `VkImageCreateFlags`.
    uint32_t flags;
    // The number of dimensions: 1, 2 or 3. The default is 2.
    uint32_t dimensions;
} gf_vulkan_image_desc;

// Returns the name of extension number `index` of those that you should enable on a device, or NULL past the
// last. Without `in_queue` it lists the two that share memory and semaphores. With it, it lists the further
// ones that let kernels run inside the queue.
const char *gf_vulkan_extension(bool in_queue, size_t index);

// Wraps a Vulkan queue of yours. Nothing else may use the queue while a hand-over begins or ends, or a
// kernel is launched.
gf_status gf_vulkan_queue_new(const gf_vulkan_queue_desc *desc, gf_vulkan_queue **out);

// Makes a Vulkan 1.2 device on `device`'s GPU, with every extension and feature that we can use.
// Releasing the queue destroys it; destroy your own objects first.
gf_status gf_vulkan_headless_new(gf_device *device, gf_vulkan_queue **out);

// Gets the Vulkan handles, the queue family and the loader of a device that gpuframe made, for your own
// commands.
gf_status gf_vulkan_headless_get_desc(gf_vulkan_queue *queue, gf_vulkan_queue_desc *desc);

// Waits for our work, and destroys all that was made through the queue, so that the device can be
// destroyed. Links and functions that survive fail as `GF_CLOSED`.
gf_status gf_vulkan_queue_close(gf_vulkan_queue *queue);

// Creates an optimally tiled image whose memory CUDA can share, in the undefined layout and with both
// transfer usages. With one level, layer and sample, its link copies nothing.
gf_status gf_vulkan_create_image(gf_vulkan_queue *queue,
                                 const gf_vulkan_image_desc *desc,
                                 gf_vulkan_image **out);

// Wraps an optimally tiled `VkImage` of yours. It must be bound to memory, and outlive its links.
gf_status gf_vulkan_image_from_raw(uint64_t image,
                                   const gf_vulkan_image_desc *desc,
                                   gf_vulkan_image **out);

// Gets the `VkImage`. Do not destroy one that gpuframe created.
gf_status gf_vulkan_image_get_raw(gf_vulkan_image *image, uint64_t *out);

// Creates a buffer whose memory CUDA can share, with both transfer usages.
gf_status gf_vulkan_create_buffer(gf_vulkan_queue *queue,
                                  uint64_t size,
                                  uint32_t usage,
                                  gf_vulkan_buffer **out);

// Wraps a `VkBuffer` of yours. It must be bound to memory, and outlive its links.
gf_status gf_vulkan_buffer_from_raw(uint64_t buffer,
                                    uint64_t size,
                                    uint32_t usage,
                                    gf_vulkan_buffer **out);

// Gets the `VkBuffer`. Do not destroy one that gpuframe created.
gf_status gf_vulkan_buffer_get_raw(gf_vulkan_buffer *buffer, uint64_t *out);

// ---- Vulkan's links, imports and kernels ----

// A compiled CUDA kernel for the links of one queue. It runs inside that queue, with no context switch,
// given the extensions, images with storage usage and buffers with device addresses.
typedef struct gf_vulkan_function gf_vulkan_function;

// A `VkDeviceMemory` that was exported as an opaque file descriptor or NT handle. The exporter releases
// it to the external queue family, an image in the general layout, before each hand-over.
typedef struct gf_vulkan_import {
    // Set this to the size of the struct.
    size_t struct_size;
    // The file descriptor or NT handle. gpuframe uses a duplicate, so you must still close yours.
    ptrdiff_t handle;
    // The size of the whole allocation, in bytes.
    uint64_t size;
    // Where the image is bound, or the pixels begin.
    uint64_t offset;
    // The `deviceUUID` of the GPU that holds the memory.
    uint8_t device_uuid[16];
    // The handle of an exported timeline semaphore, which you must still close. Without one, you must keep
    // the exporter's work and gpuframe's in order by waiting on the CPU.
    ptrdiff_t timeline;
    // Set it if a `timeline` of 0 is a real handle, and does not mean none.
    bool has_timeline;
    // Whether it was made with `VkMemoryDedicatedAllocateInfo`.
    bool dedicated;
} gf_vulkan_import;

// Links an image to CUDA on the same GPU. Each hand-over comes after all that was submitted to the
// queue before it, finds the image in `layout`, and leaves it so.
gf_status gf_vulkan_link(gf_vulkan_queue *queue,
                         gf_vulkan_image *image,
                         int32_t layout,
                         const gf_link_options *options,
                         gf_texture **out);

// Links the pixels that begin `offset` bytes into a buffer. You get them as a pointer and a pitch.
gf_status gf_vulkan_link_buffer(gf_vulkan_queue *queue,
                                gf_vulkan_buffer *buffer,
                                uint64_t offset,
                                const gf_frame_desc *pixels,
                                const gf_link_options *options,
                                gf_texture **out);

// Says which layout the image is in `before` the next hand-over, and which to leave it in `after` that.
gf_status gf_vulkan_set_layouts(gf_texture *texture, int32_t before, int32_t after);

// Links an exported, optimally tiled 2D image of one level, layer and sample, with no copy.
gf_status gf_vulkan_import_image(const gf_vulkan_import *memory,
                                 const gf_vulkan_image_desc *desc,
                                 const gf_link_options *options,
                                 gf_texture **out);

// Links pixels in an exported buffer, with no copy.
gf_status gf_vulkan_import_buffer(const gf_vulkan_import *memory,
                                  const gf_frame_desc *pixels,
                                  const gf_link_options *options,
                                  gf_texture **out);

// Sets the timeline semaphore's values for an import's next hand-over. The exporter must already have
// submitted its signal of `wait`. gpuframe signals `signal` after the hand-over, unless that is 0.
gf_status gf_vulkan_set_timeline(gf_texture *texture, uint64_t wait, uint64_t signal);

// Loads the kernel called `entry` from `len` bytes of PTX, a cubin or a fatbin.
gf_status gf_vulkan_function_new(gf_vulkan_queue *queue,
                                 const void *code,
                                 size_t len,
                                 const char *entry,
                                 gf_vulkan_function **out);

// Runs the kernel after all that was submitted to the queue, and before all that follows. An image
// arrives as a `cudaSurfaceObject_t`, and a buffer as a pointer. `dispatch` may be NULL.
gf_status gf_vulkan_function_launch(gf_vulkan_function *function,
                                    const gf_grid *grid,
                                    const gf_arg *args,
                                    size_t count,
                                    gf_dispatch *dispatch);

// Records the kernel, between barriers, into a `VkCommandBuffer` of yours that is outside any render
// pass. It fails as `GF_UNSUPPORTED` where a launch would hand over.
gf_status gf_vulkan_function_record(gf_vulkan_function *function,
                                    void *command_buffer,
                                    const gf_grid *grid,
                                    const gf_arg *args,
                                    size_t count);

// ---- Screens, windows and cameras. Times are in nanoseconds ----

// A screen, a window, a camera or a feed that gives frames. A frame that you keep is never overwritten. If
// you fall behind, frames are dropped and counted, so memory does not grow.
typedef struct gf_source gf_source;

// The screens, windows or cameras that could be opened when it was made.
typedef struct gf_source_list gf_source_list;

// What a source says of one of its frames.
typedef struct gf_capture_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // When the frame was captured, on the clock of `gf_source_now`.
    uint64_t timestamp;
    // The number of frames that were lost or skipped since the previous one that you took.
    uint64_t dropped;
    // Whether the frame is new. It is false where an unchanged screen repeats its last frame.
    bool is_new;
    // Whether its size or format differs from that of the frame given before.
    bool has_changed;
} gf_capture_info;

// The kind of source that `gf_source_list_new` is to list.
typedef uint32_t gf_source_kind;

// A screen, a window or a camera. Its texts are good until this thread next asks for text.
typedef struct gf_source_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The name that `gf_source_open` takes for it.
    const char *name;
    // What the system calls it.
    const char *title;
    // The desktop's x coordinate of its top left corner.
    int32_t x;
    // The desktop's y coordinate of its top left corner.
    int32_t y;
    // Its width in physical pixels. For a camera, that of its default mode.
    uint32_t width;
    // Its height in physical pixels. For a camera, that of its default mode.
    uint32_t height;
    // The number of modes that a camera has.
    size_t mode_count;
} gf_source_info;

// One way that a camera can stream.
typedef struct gf_camera_mode {
    // Set this to the size of the struct.
    size_t struct_size;
    // The width in pixels.
    uint32_t width;
    // The height in pixels.
    uint32_t height;
    // The pixel format, or 0 for MJPEG.
    gf_format format;
    // The bits used of each 16-bit word, where that is not all.
    uint32_t bits;
    // Frames a second, if the camera says.
    double rate;
} gf_camera_mode;

// Monitors. On Wayland there is one entry, of no size, for the screen that the user will pick.
#define GF_SOURCE_SCREENS 0

// The desktop's windows.
#define GF_SOURCE_WINDOWS 1

// Cameras, with their modes.
#define GF_SOURCE_CAMERAS 2

// Opens "screen", "screen:N", "window:TITLE", "window-id:N", "camera", "camera:N", "gst:PIPELINE", a video file's
// path, or a URL such as "rtsp://HOST/PATH". On Wayland, opening "screen" may wait for the user to pick one in a dialog.
gf_status gf_source_open(const char *name,
                         const gf_source_options *options,
                         gf_source **out);

// Takes the oldest frame that has not been taken yet, and waits up to `timeout` nanoseconds for one. If none
// comes, a screen that has not changed gives its last frame again, marked as not new. Any other source fails
// as `GF_TIMEOUT`. To end the wait from another thread, release the source, and this call fails as
// `GF_CLOSED`.
gf_status gf_source_next(gf_source *source, uint64_t timeout, gf_frame **out);

// Takes the newest frame, and counts older ones as dropped. It waits and fails as `gf_source_next` does.
gf_status gf_source_latest(gf_source *source, uint64_t timeout, gf_frame **out);

// Gets the number of frames that were lost or skipped before those taken so far.
gf_status gf_source_get_dropped(gf_source *source, uint64_t *out);

// Gets the copies and waits that each frame costs, and the reasons for them.
gf_status gf_source_get_route(gf_source *source, gf_route *route);

// Returns the time in nanoseconds on the clock that timestamps use: `CLOCK_MONOTONIC`, or on Windows the
// performance counter.
uint64_t gf_source_now(void);

// Gets the timestamp and other facts of a frame that came from a source. It fails as `GF_WRONG_TYPE` for any
// other frame.
gf_status gf_frame_get_capture_info(gf_frame *frame, gf_capture_info *info);

// Lists what can be opened. `count` may be NULL.
gf_status gf_source_list_new(gf_source_kind kind, size_t *count, gf_source_list **out);

// Describes item `index`.
gf_status gf_source_list_get_info(gf_source_list *list, size_t index, gf_source_info *info);

// Describes one of the `mode_count` modes of camera `index`.
gf_status gf_source_list_get_mode(gf_source_list *list,
                                  size_t index,
                                  size_t mode_index,
                                  gf_camera_mode *mode);

// ---- Feeds: a source for the buffers of any camera's SDK ----

// Takes frames that you push, such as the buffers of a camera's SDK, and gives them out through a source.
// Uploads overlap the work on earlier frames. If you release the feed, the source fails as `GF_DISCONNECTED`
// once the waiting frames are taken, and another thread's wait to push ends.
typedef struct gf_feed gf_feed;

// A callback that writes a frame of `len` bytes at `data`, and returns `GF_OK`. It must not use the feed.
typedef gf_status (*gf_fill_fn)(void *user, void *data, size_t len);

// Creates a feed and its source, with frames on `device`. Up to `depth` frames wait there, and a further one
// pushes out the oldest. You must release `source` too. It is NULL after a failure.
gf_status gf_feed_new(gf_device *device, size_t depth, gf_source **source, gf_feed **out);

// Creates a feed and its source as `gf_feed_new` does, but takes options, such as that for a blocking feed.
gf_status gf_feed_new_with(gf_device *device,
                           const gf_feed_options *options,
                           gf_source **source,
                           gf_feed **out);

// Waits up to `timeout` nanoseconds until there is room for a frame, and says whether there is. Only a
// blocking feed ever has to wait.
gf_status gf_feed_wait_for_room(gf_feed *feed, uint64_t timeout, bool *out);

// Copies a frame in host memory into the feed. You may reuse its memory as soon as this returns. A NULL
// `timestamp` means now.
gf_status gf_feed_push(gf_feed *feed, gf_frame *frame, const uint64_t *timestamp);

// Calls `fill` to write a frame straight into pinned memory, and uploads that. This takes one copy fewer
// than `gf_feed_push`.
gf_status gf_feed_push_with(gf_feed *feed,
                            const gf_frame_desc *desc,
                            const uint64_t *timestamp,
                            gf_fill_fn fill,
                            void *user);

// Pins a buffer of yours, so that frames in it are pushed with no copy on the host. Keep the buffer
// allocated until the feed is released.
gf_status gf_feed_pin(gf_feed *feed, const void *data, size_t len);

// Pushes a frame that is already on the feed's device. A frame from a source or from `gf_egl_pool_adopt` is
// not copied, and keeps its timestamp if `timestamp` is NULL. A crop, or an image that you could change, is
// copied.
gf_status gf_feed_forward(gf_feed *feed, gf_frame *frame, const uint64_t *timestamp);

// Says that there are no more frames. Once the waiting ones are taken, the source gives `GF_END_OF_STREAM`.
gf_status gf_feed_finish(gf_feed *feed);

// Ends the source with this error, such as your SDK's report of an unplugged camera.
gf_status gf_feed_end(gf_feed *feed, gf_status status, const char *message);

// ---- Rigs: several sources, a set of frames at a time ----

// One frame from each source of a rig, or for a source that gave none, the reason. At least one source gave
// a frame.
typedef struct gf_frameset gf_frameset;

// Several sources on one device, whose frames are matched by timestamp and taken as sets. A source that
// stalls or fails is reported in each set, and does not stop the others.
typedef struct gf_rig gf_rig;

// How a rig matches frames. Times are in nanoseconds.
typedef struct gf_rig_options {
    // Set this to the size of the struct.
    size_t struct_size;
    // The most that a set's timestamps may be apart. With 0 they must be equal.
    uint64_t tolerance;
    // How long a source that gives no frame may keep the others waiting. The default is 250 ms.
    uint64_t patience;
    // Set it if a `patience` of 0 means no waiting, and not the default.
    bool has_patience;
} gf_rig_options;

// Creates a rig from `count` sources. Their handles then fail as `GF_CLOSED`, but you must still release
// them. `options` must not be NULL, since no tolerance suits every rig.
gf_status gf_rig_new(gf_source *const *sources,
                     size_t count,
                     const gf_rig_options *options,
                     gf_rig **out);

// Takes the oldest set of frames, and waits up to `timeout` nanoseconds for one. If it fails as
// `GF_TIMEOUT`, no frame is lost. Releasing the rig ends the wait.
gf_status gf_rig_next(gf_rig *rig, uint64_t timeout, gf_frameset **out);

// Does the same as `gf_rig_next`, but starts from each source's newest frame.
gf_status gf_rig_latest(gf_rig *rig, uint64_t timeout, gf_frameset **out);

// Gets the number of frames of source `index` that were lost or skipped so far.
gf_status gf_rig_get_dropped(gf_rig *rig, size_t index, uint64_t *out);

// Gets the copies and waits that each frame of source `index` costs, and the reasons for them.
gf_status gf_rig_get_route(gf_rig *rig, size_t index, gf_route *route);

// Gets the number of sources, and the number that gave a frame. Pass NULL for a result that you do not need.
gf_status gf_frameset_get_count(gf_frameset *set, size_t *sources, size_t *frames);

// Gets a new handle to the frame of source `index`. If that source gave none, it fails with the source's own
// error.
gf_status gf_frameset_get_frame(gf_frameset *set, size_t index, gf_frame **out);

// Converts the frames to one new tensor, in one launch. It has an item for each source, which is black if
// the source gave no frame.
gf_status gf_frameset_to_tensor(gf_frameset *set, const gf_tensor_spec *spec, gf_tensor **out);

// Lets your kernel use the frames on the stream `consumer`, where NULL is CUDA's legacy default stream.
// `objects` gets one item for each of the `count` sources, laid out as a `gf::Array<gf::TextureObjects, N>`
// that you can pass by value. The buffers are not reused until the work that you queue before releasing the
// export is done.
gf_status gf_frameset_export(gf_frameset *set,
                             gf_stream *consumer,
                             gf_texture_objects *objects,
                             size_t count,
                             gf_export **out);

// ---- Video files. Times are in nanoseconds from the first frame ----

// A video file, any of whose frames can be taken. On a GPU they are decoded by NVDEC where it can; else by
// FFmpeg's libraries, which are loaded at run time.
typedef struct gf_video gf_video;

// What a video holds. Its text is good until this thread next asks for text.
typedef struct gf_video_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The number of frames that are shown, which is at least 1.
    size_t frame_count;
    // The mean number of frames a second.
    double rate;
    // The time from the start of the first frame to the end of the last.
    uint64_t duration;
    // FFmpeg's name for the codec, such as "h264".
    const char *codec;
    // The first frame's upright width.
    uint32_t width;
    // The first frame's upright height.
    uint32_t height;
    // How the first frame's pixels are stored.
    gf_format format;
    // The first frame's colour tags.
    gf_color color;
    // Whether the file is cut short or broken after the frames that are counted.
    bool is_truncated;
} gf_video_info;

// Gets the version of FFmpeg that is used, and where it was found, or fails as `GF_UNAVAILABLE`. The text is
// good until this thread next asks for text.
gf_status gf_video_get_ffmpeg(const char **out);

// Opens the file at `path`, which is UTF-8, with its frames on `device`. It reads the file through once, to
// list the frames.
gf_status gf_video_open(const char *path, gf_device *device, gf_video **out);

// Describes the video.
gf_status gf_video_get_info(gf_video *video, gf_video_info *info);

// Gets when each frame is shown. `times` has room for `count`, which must be at least the number of frames.
gf_status gf_video_get_times(gf_video *video, size_t count, uint64_t *times);

// Gets the index of the frame that is being shown at `time`.
gf_status gf_video_get_index_at(gf_video *video, uint64_t time, size_t *out);

// Decodes one frame, as an upright image that is yours to keep. Taking frames in order is quickest. It fails
// as `GF_INVALID_RESOURCE` if the frame is damaged, or lies past the end of a truncated file.
gf_status gf_video_get_frame(gf_video *video, size_t index, gf_frame **out);

// Converts the frames with these `count` indices to one new tensor, in the order given. They may repeat.
gf_status gf_video_to_tensor(gf_video *video,
                             const size_t *indices,
                             size_t count,
                             const gf_tensor_spec *spec,
                             gf_tensor **out);

// Gets the copies that each frame costs, and the reasons for them.
gf_status gf_video_get_route(gf_video *video, gf_route *route);

// ---- Recording to video files ----

// Writes frames to an MP4 or Matroska file, through NVENC or the CPU. The first frame sets the size, and later
// ones of another size are letterboxed to it. The file plays up to its last second even if the process is
// killed or the disk fills.
typedef struct gf_recorder gf_recorder;

// Opens `path`, which is UTF-8 and ends in .mp4 or .mkv, for `rate` frames a second. A file that is there
// already is replaced when the first frame is written.
gf_status gf_recorder_create(const char *path, double rate, gf_recorder **out);

// Adds a frame. If `time` is NULL it follows the last frame at the recorder's rate. Times are in nanoseconds
// on any clock: only their differences count.
gf_status gf_recorder_write(gf_recorder *recorder, gf_frame *frame, const uint64_t *time);

// As `gf_recorder_write`, for the one picture in a tensor, whose layout and normalisation `spec` gives.
gf_status gf_recorder_write_tensor(gf_recorder *recorder,
                                   gf_tensor *tensor,
                                   const gf_tensor_spec *spec,
                                   const uint64_t *time);

// Gets the copies and waits that each frame costs, and which encoder is used. It fails as `GF_NOT_FOUND`
// before the first frame.
gf_status gf_recorder_get_route(gf_recorder *recorder, gf_route *route);

// Completes the file, and fails if it could not all be written. You still release the handle. Releasing it
// alone completes the file too, but reports nothing.
gf_status gf_recorder_finish(gf_recorder *recorder);

// ---- Frames for other processes ----

// Gives frames to other processes of the same user, which each open the source "shared:NAME". Each frame is
// copied once, on its own device, into memory that the readers map. The first frame sets that device. Writing
// waits neither for a reader nor for the GPU.
typedef struct gf_publisher gf_publisher;

// Takes `name`, which is any UTF-8 text of up to 80 bytes. It fails as `GF_BUSY` while another publisher has it.
gf_status gf_publisher_create(const char *name,
                              gf_publisher **out);

// Publishes a frame with its format, colour and orientation. Readers get `time`, in nanoseconds, as its
// timestamp. If that is NULL, a source's frame keeps its own timestamp, and any other is stamped now.
gf_status gf_publisher_write(gf_publisher *publisher, gf_frame *frame, const uint64_t *time);

// As `gf_publisher_write`, for the one picture in a tensor, whose layout and normalisation `spec` gives.
// Readers get it as `GF_FORMAT_RGB8`.
gf_status gf_publisher_write_tensor(gf_publisher *publisher,
                                    gf_tensor *tensor,
                                    const gf_tensor_spec *spec,
                                    const uint64_t *time);

// Gets the number of readers that are connected now.
gf_status gf_publisher_get_readers(gf_publisher *publisher, size_t *out);

// Gets the copies that each frame costs in this process. It fails as `GF_NOT_FOUND` before the first frame.
gf_status gf_publisher_get_route(gf_publisher *publisher, gf_route *route);

// Says that there are no more frames, and frees the name. Each reader gets `GF_END_OF_STREAM` after its last
// frame. You still release the handle. Releasing it alone gives the readers `GF_DISCONNECTED`.
gf_status gf_publisher_finish(gf_publisher *publisher);

// ---- EGL on Linux and Jetson. On Windows these fail as `GF_UNAVAILABLE` ----

// Remembers the buffers of one camera whose `CUeglFrame`s you map yourself, so that their texture and
// surface objects are made once.
typedef struct gf_egl_pool gf_egl_pool;

// The end of an EGL stream that you present frames to. Releasing it ends the stream.
typedef struct gf_egl_producer gf_egl_producer;

// An `EGLStream`. Connect its consumer first, and then its producer.
typedef struct gf_egl_stream gf_egl_stream;

// A callback that fills the frame, and returns `GF_OK`. The frame's handle is valid only until it returns.
typedef gf_status (*gf_write_fn)(void *user, gf_frame *frame);

// Links an `EGLImage`, which outlives the link, to CUDA on its display's GPU. Its first row is taken as
// the top. Each hand-over waits on the host: for this thread's OpenGL before it, and for our work after.
gf_status gf_egl_link(void *display, void *image, const gf_link_options *options, gf_texture **out);

// Creates an EGL stream in which up to `depth` frames wait. With 0, each frame replaces the one that is
// waiting.
gf_status gf_egl_stream_new(gf_device *device, size_t depth, gf_egl_stream **out);

// Wraps an EGL stream of yours, such as one from Argus. Keep it alive until this handle, its source, its
// producer and its frames are released.
gf_status gf_egl_stream_from_raw(void *display, void *stream, gf_egl_stream **out);

// Gets the `EGLDisplay` and the `EGLStreamKHR`. Pass NULL for a result that you do not need.
gf_status gf_egl_stream_get_raw(gf_egl_stream *stream, void **display, void **raw);

// Connects CUDA as the consumer. Frames are the producer's own buffers, with no copy.
gf_status gf_egl_stream_consume(gf_egl_stream *stream,
                                const gf_link_options *options,
                                gf_source **out);

// Connects CUDA as the producer, from `buffers` of its own: arrays, unless `desc` has a pitch.
gf_status gf_egl_stream_produce(gf_egl_stream *stream,
                                const gf_frame_desc *desc,
                                size_t buffers,
                                gf_egl_producer **out);

// Converts `source` as `gf_frame_copy_from` does, and presents it. If the consumer still has every buffer,
// the frame is dropped, and `transform` is left alone. `transform` and `presented` may be NULL.
gf_status gf_egl_producer_copy_from(gf_egl_producer *producer,
                                    gf_frame *source,
                                    const gf_image_spec *spec,
                                    gf_transform *transform,
                                    bool *presented);

// Calls `write` to fill a buffer, whose pixels start undefined, and presents it. If the frame is dropped,
// `write` is not called.
gf_status gf_egl_producer_write(gf_egl_producer *producer,
                                gf_write_fn write,
                                void *user,
                                bool *presented);

// Creates a pool. Of the options, only the format, colour, orientation, visible rectangle and chroma pitch
// apply.
gf_status gf_egl_pool_new(gf_device *device, const gf_link_options *options, gf_egl_pool **out);

// Takes over a `CUeglFrame` that is ready on `stream`, with no copy; `gf_feed_forward` takes it into a
// rig. `release` is called once, even on failure. By then `stream` waits for all our work on the frame,
// so give the frame back on that stream.
gf_status gf_egl_pool_adopt(gf_egl_pool *pool,
                            const void *frame,
                            gf_stream *stream,
                            gf_release_fn release,
                            void *user,
                            gf_frame **out);

// Forgets every buffer. Call it when one is unregistered or freed, since CUDA may reuse its handle.
gf_status gf_egl_pool_forget(gf_egl_pool *pool);

// ---- Windows on screen ----

// A window that shows pictures of any format and size, and keeps their aspect ratio.
typedef struct gf_window gf_window;

// The window system that a window of yours belongs to.
typedef uint32_t gf_window_system;

// A key: either the Unicode character that it types, or one of the named keys.
typedef uint32_t gf_key;

// A window's present state.
typedef struct gf_window_info {
    // Set this to the size of the struct.
    size_t struct_size;
    // The width in physical pixels, or 0 while the window is minimised, hidden or closed.
    uint32_t width;
    // The height in physical pixels, or 0 while the window is minimised, hidden or closed.
    uint32_t height;
    // False once the user has asked to close it. It leaves the screen when it is released.
    bool is_open;
} gf_window_info;

// No key.
#define GF_KEY_NONE 0

// Backspace.
#define GF_KEY_BACKSPACE 8

// Tab.
#define GF_KEY_TAB 9

// Enter.
#define GF_KEY_ENTER 13

// Escape.
#define GF_KEY_ESCAPE 27

// Delete.
#define GF_KEY_DELETE 127

// The left arrow.
#define GF_KEY_LEFT 1114112

// The right arrow.
#define GF_KEY_RIGHT 1114113

// The up arrow.
#define GF_KEY_UP 1114114

// The down arrow.
#define GF_KEY_DOWN 1114115

// Home.
#define GF_KEY_HOME 1114116

// End.
#define GF_KEY_END 1114117

// Page Up.
#define GF_KEY_PAGE_UP 1114118

// Page Down.
#define GF_KEY_PAGE_DOWN 1114119

// F1. F2 to F12 follow it.
#define GF_KEY_F1 1114369

// An `HWND`, with no display.
#define GF_WINDOW_WIN32 1

// A `Window` of a `Display *`.
#define GF_WINDOW_XLIB 2

// An `xcb_window_t` of an `xcb_connection_t *`.
#define GF_WINDOW_XCB 3

// A `wl_surface *` of a `wl_display *`. Give its size in the options, and later to `gf_window_resize`.
#define GF_WINDOW_WAYLAND 4

// Opens a window.
gf_status gf_window_new(const char *title, const gf_window_options *options, gf_window **out);

// Shows pictures in a window of yours, which must outlive the result. You go on handling its events.
gf_status gf_window_from_raw(gf_window_system system,
                             void *display,
                             size_t window,
                             const gf_window_options *options,
                             gf_window **out);

// Shows a `gf_frame` or a `gf_tensor`, scaled to fit the window. `spec` describes a tensor; if it is NULL,
// the layout is taken from the shape. A closed or minimised window skips the picture, and then sets `shown`
// to false. `shown` may be NULL.
gf_status gf_window_show(gf_window *window,
                         const void *picture,
                         const gf_tensor_spec *spec,
                         bool *shown);

// Shows a picture, and blocks until a key is pressed. If the window is closed first, the key is
// `GF_KEY_NONE`.
gf_status gf_window_show_until_key(gf_window *window,
                                   const void *picture,
                                   const gf_tensor_spec *spec,
                                   gf_key *out);

// Takes the oldest key press that has not been taken yet, or gives `GF_KEY_NONE`. It does not wait.
gf_status gf_window_next_key(gf_window *window, gf_key *out);

// Describes a window as it is now.
gf_status gf_window_get_info(gf_window *window, gf_window_info *info);

// Gets the route of the last picture shown, whose `write` is the cost of reaching the screen. It fails as
// `GF_NOT_FOUND` before the first picture.
gf_status gf_window_get_route(gf_window *window, gf_route *route);

// Asks for a new size, which the desktop may refuse.
gf_status gf_window_resize(gf_window *window, uint32_t width, uint32_t height);

// Changes the text of the title bar.
gf_status gf_window_set_title(gf_window *window, const char *title);

// Says whether showing a picture waits for the screen's refresh.
gf_status gf_window_set_vsync(gf_window *window, bool vsync);

#ifdef __cplusplus
}
#endif

#endif
