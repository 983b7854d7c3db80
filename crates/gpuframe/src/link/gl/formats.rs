//! GL's internal formats, and the format that each is lent in.

use glow::*;

use crate::Format;
use crate::link::texel::{BYTES, Bits, Kind, Pass, SHORTS, Texel, WORDS};

/// How a resource is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Storage {
    /// A sized internal format that holds the same values.
    pub sized: u32,
    pub kind: Kind,
    pub bits: Bits,
    /// Whether the bytes are laid out as `sized`'s are.
    pub plain: bool,
}

/// Sized formats by kind, each with its bits.
const TABLE: &[(Kind, &[u32], &[Bits])] = &[
    (Kind::Unorm, &[R8, RG8, RGB8, RGBA8], &BYTES),
    (Kind::Unorm, &[R16, RG16, RGB16, RGBA16], &SHORTS),
    (Kind::Unorm, &[RGB565, RGB5_A1, RGBA4], &[[5, 6, 5, 0], [5, 5, 5, 1], [4; 4]]),
    (Kind::Unorm, &[RGB10_A2, RGB10], &[[10, 10, 10, 2], [10, 10, 10, 0]]),
    (Kind::Srgb, &[SRGB8, SRGB8_ALPHA8], &[BYTES[2], BYTES[3]]),
    (Kind::Snorm, &[R8_SNORM, RG8_SNORM, RGB8_SNORM, RGBA8_SNORM], &BYTES),
    (Kind::Snorm, &[R16_SNORM, RG16_SNORM, RGB16_SNORM, RGBA16_SNORM], &SHORTS),
    (Kind::Float, &[R16F, RG16F, RGB16F, RGBA16F], &SHORTS),
    (Kind::Float, &[R32F, RG32F, RGB32F, RGBA32F], &WORDS),
    (Kind::Float, &[R11F_G11F_B10F, RGB9_E5], &[[11, 11, 10, 0], [9, 9, 9, 0]]),
    (Kind::Uint, &[R8UI, RG8UI, RGB8UI, RGBA8UI], &BYTES),
    (Kind::Uint, &[R16UI, RG16UI, RGB16UI, RGBA16UI], &SHORTS),
    (Kind::Uint, &[R32UI, RG32UI, RGB32UI, RGBA32UI], &WORDS),
    (Kind::Uint, &[RGB10_A2UI], &[[10, 10, 10, 2]]),
    (Kind::Int, &[R8I, RG8I, RGB8I, RGBA8I], &BYTES),
    (Kind::Int, &[R16I, RG16I, RGB16I, RGBA16I], &SHORTS),
    (Kind::Int, &[R32I, RG32I, RGB32I, RGBA32I], &WORDS),
    (Kind::Depth, &[DEPTH_COMPONENT16, DEPTH_COMPONENT24], &[SHORTS[0], [24, 0, 0, 0]]),
    (Kind::Depth, &[DEPTH_COMPONENT32, DEPTH24_STENCIL8], &[WORDS[0], [24, 8, 0, 0]]),
    (Kind::FloatDepth, &[DEPTH_COMPONENT32F, DEPTH32F_STENCIL8], &[WORDS[0], [32, 8, 0, 0]]),
    (Kind::Stencil, &[STENCIL_INDEX8], &[[0, 8, 0, 0]]),
];

fn rows() -> impl Iterator<Item = Storage> {
    TABLE.iter().flat_map(|&(kind, formats, bits)| {
        formats.iter().zip(bits).map(move |(&sized, &bits)| Storage {
            sized,
            kind,
            bits,
            plain: true,
        })
    })
}

/// A texture format that CUDA registers and GL reads back, and what it is to us.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Lent {
    pub format: Format,
    pub internal: u32,
    /// The format and type of its pixels in host memory.
    pub transfer: (u32, u32),
}

impl Lent {
    const fn of(format: Format) -> Self {
        let (internal, transfer) = match format {
            Format::Gray8 => (R8, (RED, UNSIGNED_BYTE)),
            Format::Gray16 => (R16, (RED, UNSIGNED_SHORT)),
            Format::R32f => (R32F, (RED, FLOAT)),
            Format::Rgba16 => (RGBA16, (RGBA, UNSIGNED_SHORT)),
            Format::Rgba16f => (RGBA16F, (RGBA, HALF_FLOAT)),
            Format::Rgba32f => (RGBA32F, (RGBA, FLOAT)),
            Format::R32u => (R32UI, (RED_INTEGER, UNSIGNED_INT)),
            Format::R32i => (R32I, (RED_INTEGER, INT)),
            Format::Rgba32u => (RGBA32UI, (RGBA_INTEGER, UNSIGNED_INT)),
            Format::Rgba32i => (RGBA32I, (RGBA_INTEGER, INT)),
            _ => (RGBA8, (RGBA, UNSIGNED_BYTE)),
        };
        Self { format, internal, transfer }
    }
}

impl Storage {
    pub fn sized(internal: u32) -> Option<Self> {
        rows().find(|row| row.sized == internal)
    }

    /// The storage of an unsized format, or of a window, from what GL says of its channels.
    pub fn measured(kind: Kind, bits: Bits) -> Option<Self> {
        rows().find(|row| (row.kind, row.bits) == (kind, bits))
    }

    /// A format with no row, such as a compressed or a luminance one, which is only ever sampled.
    pub fn opaque(internal: u32) -> Self {
        let (kind, bits) = match internal {
            // S3TC and sRGB luminance, BPTC, ETC2, ASTC, and one- and two-channel sRGB.
            0x8C44..=0x8C4F
            | 0x8E8D
            | 0x9275
            | 0x9277
            | 0x9279
            | 0x93D0..=0x93DD
            | 0x8FBD
            | 0x8FBE => (Kind::Srgb, BYTES[3]),
            // Luminance and compressed red: in up to 8 bits, in more, and signed.
            1 | 0x1909 | 0x803F | 0x8040 | COMPRESSED_RED | COMPRESSED_RED_RGTC1 => {
                (Kind::Unorm, BYTES[0])
            }
            0x8041 | 0x8042 => (Kind::Unorm, SHORTS[0]),
            COMPRESSED_SIGNED_RED_RGTC1 | COMPRESSED_R11_EAC | COMPRESSED_SIGNED_R11_EAC => {
                (Kind::Float, WORDS[0])
            }
            // Float BPTC, signed RGTC, EAC, and float and deep alpha and luminance.
            0x8E8E
            | 0x8E8F
            | 0x8DBE
            | 0x9272..=0x9273
            | 0x8816..=0x881F
            | 0x803D
            | 0x803E
            | 0x8046..=0x8048 => (Kind::Float, WORDS[3]),
            _ => (Kind::Unorm, BYTES[3]),
        };
        Self { sized: internal, kind, bits, plain: false }
    }

    pub fn is_opaque(&self) -> bool {
        Self::sized(self.sized).is_none()
    }

    pub fn is_depth(&self) -> bool {
        self.texel().is_depth()
    }

    fn texel(&self) -> Texel {
        Texel { kind: self.kind, bits: self.bits }
    }

    /// Whether a depth may change on its way to a float and back. A float has just enough bits for
    /// 24, but not every driver `rounds_well`: Mesa does not.
    pub fn drifts(&self, rounds_well: bool) -> bool {
        self.kind == Kind::Depth && self.bits[0] > if rounds_well { 24 } else { 16 }
    }

    /// Where it attaches to a framebuffer, and the bit that blits it.
    pub fn attachment(&self) -> (u32, u32) {
        match self.kind {
            Kind::Depth | Kind::FloatDepth => (DEPTH_ATTACHMENT, DEPTH_BUFFER_BIT),
            Kind::Stencil => (STENCIL_ATTACHMENT, STENCIL_BUFFER_BIT),
            _ => (COLOR_ATTACHMENT0, COLOR_BUFFER_BIT),
        }
    }

    /// See [`Texel::lent`].
    pub fn lent(&self, wide: bool) -> Lent {
        Lent::of(self.texel().lent(wide))
    }

    /// Whether its bytes are already those of `lent`, as CUDA or as GL's transfers see them.
    pub fn is_as_lent(&self, lent: Lent, to_cuda: bool) -> bool {
        // CUDA pads RGB8 to four bytes, and does not tell integers from fractions.
        let alike = match self.sized {
            SRGB8_ALPHA8 => RGBA8,
            RGB8 | RGBA8UI if to_cuda => RGBA8,
            R8UI if to_cuda => R8,
            R16UI if to_cuda => R16,
            RGBA16UI if to_cuda => RGBA16,
            sized => sized,
        };
        self.plain && alike == lent.internal
    }

    pub fn passes(&self) -> (Pass, Option<Pass>) {
        self.texel().passes()
    }
}
