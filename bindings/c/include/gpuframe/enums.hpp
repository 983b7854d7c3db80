// The names of formats and choices. Generated from the Rust sources: do not edit.
#pragma once

#include <gpuframe.h>

namespace gpuframe {

enum class Format : gf_format {
    Default = 0,
    Gray8 = GF_FORMAT_GRAY8,
    Gray16 = GF_FORMAT_GRAY16,
    R32f = GF_FORMAT_R32F,
    Rgb8 = GF_FORMAT_RGB8,
    Bgr8 = GF_FORMAT_BGR8,
    Rgba8 = GF_FORMAT_RGBA8,
    Bgra8 = GF_FORMAT_BGRA8,
    Rgbx8 = GF_FORMAT_RGBX8,
    Bgrx8 = GF_FORMAT_BGRX8,
    Rgb10a2 = GF_FORMAT_RGB10A2,
    Rgba16 = GF_FORMAT_RGBA16,
    Rgba16f = GF_FORMAT_RGBA16F,
    Rgba32f = GF_FORMAT_RGBA32F,
    Nv12 = GF_FORMAT_NV12,
    Nv21 = GF_FORMAT_NV21,
    Nv16 = GF_FORMAT_NV16,
    I420 = GF_FORMAT_I420,
    Yv12 = GF_FORMAT_YV12,
    I444 = GF_FORMAT_I444,
    P010 = GF_FORMAT_P010,
    Yuyv = GF_FORMAT_YUYV,
    Uyvy = GF_FORMAT_UYVY,
    Rggb8 = GF_FORMAT_RGGB8,
    Grbg8 = GF_FORMAT_GRBG8,
    Gbrg8 = GF_FORMAT_GBRG8,
    Bggr8 = GF_FORMAT_BGGR8,
    Rggb16 = GF_FORMAT_RGGB16,
    Grbg16 = GF_FORMAT_GRBG16,
    Gbrg16 = GF_FORMAT_GBRG16,
    Bggr16 = GF_FORMAT_BGGR16,
};

enum class Matrix : gf_matrix {
    Default = 0,
    Bt601 = GF_MATRIX_BT601,
    Bt709 = GF_MATRIX_BT709,
    Bt2020 = GF_MATRIX_BT2020,
};

enum class Range : gf_range {
    Default = 0,
    Limited = GF_RANGE_LIMITED,
    Full = GF_RANGE_FULL,
};

enum class Siting : gf_siting {
    Default = 0,
    Left = GF_SITING_LEFT,
    Center = GF_SITING_CENTER,
    TopLeft = GF_SITING_TOP_LEFT,
};

enum class Orientation : gf_orientation {
    Default = 0,
    TopDown = GF_ORIENTATION_TOP_DOWN,
    Mirrored = GF_ORIENTATION_MIRRORED,
    Rotate180 = GF_ORIENTATION_ROTATE180,
    BottomUp = GF_ORIENTATION_BOTTOM_UP,
    Transposed = GF_ORIENTATION_TRANSPOSED,
    Rotate90 = GF_ORIENTATION_ROTATE90,
    Transverse = GF_ORIENTATION_TRANSVERSE,
    Rotate270 = GF_ORIENTATION_ROTATE270,
};

enum class Rotation : gf_rotation {
    Default = 0,
    Cw90 = GF_ROTATION_CW90,
    Cw180 = GF_ROTATION_CW180,
    Cw270 = GF_ROTATION_CW270,
};

enum class Flip : gf_flip {
    Default = 0,
    Horizontal = GF_FLIP_HORIZONTAL,
    Vertical = GF_FLIP_VERTICAL,
};

enum class Transfer : gf_transfer {
    Default = 0,
    Auto = GF_TRANSFER_AUTO,
    Raw = GF_TRANSFER_RAW,
    SrgbToLinear = GF_TRANSFER_SRGB_TO_LINEAR,
    LinearToSrgb = GF_TRANSFER_LINEAR_TO_SRGB,
};

enum class Fit : gf_fit {
    Default = 0,
    Stretch = GF_FIT_STRETCH,
    Cover = GF_FIT_COVER,
    Letterbox = GF_FIT_LETTERBOX,
};

enum class Filter : gf_filter {
    Default = 0,
    Nearest = GF_FILTER_NEAREST,
    Bilinear = GF_FILTER_BILINEAR,
    Area = GF_FILTER_AREA,
    Antialias = GF_FILTER_ANTIALIAS,
    Bicubic = GF_FILTER_BICUBIC,
};

enum class DType : gf_dtype {
    Default = 0,
    U8 = GF_DTYPE_U8,
    U16 = GF_DTYPE_U16,
    F16 = GF_DTYPE_F16,
    Bf16 = GF_DTYPE_BF16,
    F32 = GF_DTYPE_F32,
};

enum class Layout : gf_layout {
    Default = 0,
    Chw = GF_LAYOUT_CHW,
    Hwc = GF_LAYOUT_HWC,
};

enum class Channels : gf_channels {
    Default = 0,
    Rgb = GF_CHANNELS_RGB,
    Bgr = GF_CHANNELS_BGR,
    Rgba = GF_CHANNELS_RGBA,
    Bgra = GF_CHANNELS_BGRA,
    Gray = GF_CHANNELS_GRAY,
};

}  // namespace gpuframe
