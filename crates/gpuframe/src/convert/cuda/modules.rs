//! The compiled kernels. Each name is `store-family-reader`; `scripts/ptx` reads them from here.

use super::paths::{Packing, Reader};
use crate::device::cuda::{Module, embedded};

/// Kernels that differ only in their readers.
pub(super) type ByReader = [(Reader, Module)];

macro_rules! modules {
    ($($key:ident: $name:literal),+ $(,)?) => {
        [$((Reader::$key, embedded!($name, c"convert"))),+]
    };
}

/// These two do every conversion but that into IDs. The others are for jobs that they do more quickly.
pub(super) static NARROW: [(Reader, Module); 10] = modules!(
    Any: "tile-narrow-any",
    Bytes: "tile-narrow-bytes",
    Words: "tile-narrow-words",
    Nv12: "tile-narrow-nv12",
    Yuv: "tile-narrow-yuv",
    Texture: "tile-narrow-texture",
    Video: "tile-narrow-video",
    Samples: "tile-narrow-samples",
    Yuv16: "tile-narrow-yuv16",
    Bayer: "tile-narrow-bayer",
);
pub(super) static WIDE: [(Reader, Module); 10] = modules!(
    Any: "tile-wide-any",
    Bytes: "tile-wide-bytes",
    Words: "tile-wide-words",
    Nv12: "tile-wide-nv12",
    Yuv: "tile-wide-yuv",
    Texture: "tile-wide-texture",
    Video: "tile-wide-video",
    Samples: "tile-wide-samples",
    Yuv16: "tile-wide-yuv16",
    Bayer: "tile-wide-bayer",
);
/// For wide filters that shrink and do not overshoot.
pub(super) static SCAN: [(Reader, Module); 10] = modules!(
    Any: "scan-down-any",
    Bytes: "scan-down-bytes",
    Words: "scan-down-words",
    Nv12: "scan-down-nv12",
    Yuv: "scan-down-yuv",
    Texture: "scan-down-texture",
    Video: "scan-down-video",
    Samples: "scan-down-samples",
    Yuv16: "scan-down-yuv16",
    Bayer: "scan-down-bayer",
);
pub(super) static IDS: Module = embedded!("ids-table-any", c"convert");

pub(super) static POINT: [(Reader, Module); 10] = modules!(
    Bytes: "memory-point-bytes",
    Words: "memory-point-words",
    Nv12: "memory-point-nv12",
    Yuv: "memory-point-yuv",
    Texture: "memory-point-texture",
    Video: "memory-point-video",
    Floats: "memory-point-floats",
    Samples: "memory-point-samples",
    Yuv16: "memory-point-yuv16",
    Bayer: "memory-point-bayer",
);
pub(super) static LINEAR: [(Reader, Module); 10] = modules!(
    Bytes: "memory-linear-bytes",
    Words: "memory-linear-words",
    Nv12: "memory-linear-nv12",
    Yuv: "memory-linear-yuv",
    Texture: "memory-linear-texture",
    Video: "memory-linear-video",
    Floats: "memory-linear-floats",
    Samples: "memory-linear-samples",
    Yuv16: "memory-linear-yuv16",
    Bayer: "memory-linear-bayer",
);
/// For the linear family where y does not shrink.
pub(super) static GROW: [(Reader, Module); 7] = modules!(
    Bytes: "memory-grow-bytes",
    Words: "memory-grow-words",
    Nv12: "memory-grow-nv12",
    Yuv: "memory-grow-yuv",
    Texture: "memory-grow-texture",
    Video: "memory-grow-video",
    Floats: "memory-grow-floats",
);
/// For the point and the linear family.
pub(super) static MIXED: [Module; 2] =
    [embedded!("memory-point-mixed", c"convert"), embedded!("memory-linear-mixed", c"convert")];
pub(super) static SURFACE_POINT: [(Reader, Module); 1] = modules!(Floats: "surface-point-floats");
pub(super) static SURFACE_GROW: [(Reader, Module); 1] = modules!(Floats: "surface-grow-floats");
pub(super) static YUV420_POINT: [(Reader, Module); 6] = modules!(
    Bytes: "yuv420-point-bytes",
    Words: "yuv420-point-words",
    Nv12: "yuv420-point-nv12",
    Yuv: "yuv420-point-yuv",
    Texture: "yuv420-point-texture",
    Floats: "yuv420-point-floats",
);
pub(super) static YUV420_LINEAR: [(Reader, Module); 6] = modules!(
    Bytes: "yuv420-linear-bytes",
    Words: "yuv420-linear-words",
    Nv12: "yuv420-linear-nv12",
    Yuv: "yuv420-linear-yuv",
    Texture: "yuv420-linear-texture",
    Floats: "yuv420-linear-floats",
);
pub(super) static DOWN: [(Reader, Module); 2] =
    modules!(Bytes: "memory-down-bytes", Words: "memory-down-words");
pub(super) static DOWN_NV12: Module = embedded!("memory-down-nv12", c"convert");
pub(super) static ACROSS: [(Reader, Module); 2] =
    modules!(Bytes: "memory-across-bytes", Words: "memory-across-words");
/// By what they store: bytes, words and NV12.
static REPACK: [&ByReader; 3] = [&TO_BYTES, &TO_WORDS, &TO_NV12];
static TO_BYTES: [(Reader, Module); 3] =
    modules!(Bytes: "bytes-repack-bytes", Words: "bytes-repack-words", Nv12: "bytes-repack-nv12");
static TO_WORDS: [(Reader, Module); 3] =
    modules!(Bytes: "words-repack-bytes", Words: "words-repack-words", Nv12: "words-repack-nv12");
static TO_NV12: [(Reader, Module); 2] =
    modules!(Bytes: "nv12-repack-bytes", Words: "nv12-repack-words");

pub(super) fn with_reader(all: &'static ByReader, reader: Reader) -> Option<&'static Module> {
    all.iter().find(|(own, _)| *own == reader).map(|(_, module)| module)
}

pub(super) fn repack(reader: Reader, to: Packing) -> Option<&'static Module> {
    with_reader(REPACK[to as usize], reader)
}

/// Whether the kernel's tables are of groups.
pub(in crate::convert) fn takes_groups(module: &Module) -> bool {
    WIDE.iter().any(|(_, wide)| std::ptr::eq(wide, module))
}

#[cfg(any(all(test, feature = "capture"), feature = "unstable-emulation"))]
pub(in crate::convert) fn all() -> impl Iterator<Item = &'static Module> {
    let lists: [&ByReader; 12] = [
        &NARROW,
        &WIDE,
        &SCAN,
        &POINT,
        &LINEAR,
        &GROW,
        &SURFACE_POINT,
        &SURFACE_GROW,
        &YUV420_POINT,
        &YUV420_LINEAR,
        &DOWN,
        &ACROSS,
    ];
    let by_reader = lists.into_iter().chain(REPACK).flatten().map(|(_, module)| module);
    by_reader.chain(&MIXED).chain([&IDS, &DOWN_NV12])
}
