//! The compiled kernels. Each name is `store-family-reader`; `scripts/ptx` reads them from here.

use super::paths::{Packing, Reader};
use super::runs::Run;
use crate::device::cuda::{Module, embedded};

/// Kernels that differ only in their readers.
pub(super) type ByReader = [(Reader, Module)];

macro_rules! modules {
    ($($key:path: $name:literal),+ $(,)?) => {
        [$(($key, embedded!($name, c"convert"))),+]
    };
}

/// These two do every conversion but that into IDs. The others are for jobs that they do more quickly.
pub(super) static NARROW: [(Reader, Module); 11] = modules!(
    Reader::Any: "tile-narrow-any",
    Reader::Bytes: "tile-narrow-bytes",
    Reader::Words: "tile-narrow-words",
    Reader::Nv12: "tile-narrow-nv12",
    Reader::Yuv: "tile-narrow-yuv",
    Reader::Texture: "tile-narrow-texture",
    Reader::Video: "tile-narrow-video",
    Reader::Samples: "tile-narrow-samples",
    Reader::Yuv16: "tile-narrow-yuv16",
    Reader::Bayer: "tile-narrow-bayer",
    Reader::Gray: "tile-narrow-gray",
);
pub(super) static WIDE: [(Reader, Module); 11] = modules!(
    Reader::Any: "tile-wide-any",
    Reader::Bytes: "tile-wide-bytes",
    Reader::Words: "tile-wide-words",
    Reader::Nv12: "tile-wide-nv12",
    Reader::Yuv: "tile-wide-yuv",
    Reader::Texture: "tile-wide-texture",
    Reader::Video: "tile-wide-video",
    Reader::Samples: "tile-wide-samples",
    Reader::Yuv16: "tile-wide-yuv16",
    Reader::Bayer: "tile-wide-bayer",
    Reader::Gray: "tile-wide-gray",
);
/// For wide filters that do not grow along stored rows.
static SCAN: [(Run, Module); 23] = modules!(
    Run::Planes8: "scan-rows-planes8",
    Run::Planes16: "scan-rows-planes16",
    Run::Planes32: "scan-rows-planes32",
    Run::Rgb8: "scan-rows-rgb8",
    Run::Rgb16: "scan-rows-rgb16",
    Run::Rgb32: "scan-rows-rgb32",
    Run::Rgba8: "scan-rows-rgba8",
    Run::Rgba16: "scan-rows-rgba16",
    Run::Rgba32: "scan-rows-rgba32",
    Run::Gray12: "scan-rows-gray12",
    Run::Bayer12: "scan-rows-bayer12",
    Run::Bayer8: "scan-rows-bayer8",
    Run::Bayer16: "scan-rows-bayer16",
    Run::Nv12: "scan-rows-nv12",
    Run::I420: "scan-rows-i420",
    Run::P010: "scan-rows-p010",
    Run::I010: "scan-rows-i010",
    Run::Yuyv: "scan-rows-yuyv",
    Run::Video: "scan-rows-video",
    Run::Rgbx8: "scan-rows-rgbx8",
    Run::Rgbx16: "scan-rows-rgbx16",
    Run::Opaque: "scan-rows-opaque",
    Run::Texture: "scan-rows-texture",
);
/// For the sources that a tile turns slowly.
static TURN: [(Run, Module); 10] = modules!(
    Run::Planes8: "memory-turn-planes8",
    Run::Gray12: "memory-turn-gray12",
    Run::Bayer8: "memory-turn-bayer8",
    Run::Bayer16: "memory-turn-bayer16",
    Run::Nv12: "memory-turn-nv12",
    Run::I420: "memory-turn-i420",
    Run::P010: "memory-turn-p010",
    Run::I010: "memory-turn-i010",
    Run::Yuyv: "memory-turn-yuyv",
    Run::Video: "memory-turn-video",
);
pub(super) static GATHER: Module = embedded!("gather-lines-floats", c"convert");
pub(super) static IDS: Module = embedded!("ids-table-any", c"convert");

pub(super) static POINT: [(Reader, Module); 13] = modules!(
    Reader::Bytes: "memory-point-bytes",
    Reader::Words: "memory-point-words",
    Reader::Nv12: "memory-point-nv12",
    Reader::Yuv: "memory-point-yuv",
    Reader::Texture: "memory-point-texture",
    Reader::Video: "memory-point-video",
    Reader::Floats: "memory-point-floats",
    Reader::Samples: "memory-point-samples",
    Reader::Yuv16: "memory-point-yuv16",
    Reader::Bayer: "memory-point-bayer",
    Reader::Gray: "memory-point-gray",
    Reader::Pq: "memory-point-pq",
    Reader::Hlg: "memory-point-hlg",
);
pub(super) static LINEAR: [(Reader, Module); 13] = modules!(
    Reader::Bytes: "memory-linear-bytes",
    Reader::Words: "memory-linear-words",
    Reader::Nv12: "memory-linear-nv12",
    Reader::Yuv: "memory-linear-yuv",
    Reader::Texture: "memory-linear-texture",
    Reader::Video: "memory-linear-video",
    Reader::Floats: "memory-linear-floats",
    Reader::Samples: "memory-linear-samples",
    Reader::Yuv16: "memory-linear-yuv16",
    Reader::Bayer: "memory-linear-bayer",
    Reader::Gray: "memory-linear-gray",
    Reader::Pq: "memory-linear-pq",
    Reader::Hlg: "memory-linear-hlg",
);
/// For floats that grow into words.
pub(super) static GROW: [(Reader, Module); 1] = modules!(Reader::Floats: "memory-grow-floats");
/// For the linear family where y does not shrink.
pub(super) static STAGE: [(Reader, Module); 10] = modules!(
    Reader::Bytes: "memory-grow-bytes",
    Reader::Words: "memory-grow-words",
    Reader::Nv12: "memory-grow-nv12",
    Reader::Yuv: "memory-grow-yuv",
    Reader::Texture: "memory-grow-texture",
    Reader::Video: "memory-grow-video",
    Reader::Samples: "memory-grow-samples",
    Reader::Yuv16: "memory-grow-yuv16",
    Reader::Bayer: "memory-grow-bayer",
    Reader::Gray: "memory-grow-gray",
);
/// For the point and the linear family.
pub(super) static MIXED: [Module; 2] =
    [embedded!("memory-point-mixed", c"convert"), embedded!("memory-linear-mixed", c"convert")];
pub(super) static SURFACE_POINT: [(Reader, Module); 2] =
    modules!(Reader::Texture: "surface-point-texture", Reader::Floats: "surface-point-floats");
pub(super) static SURFACE_GROW: [(Reader, Module); 1] =
    modules!(Reader::Floats: "surface-grow-floats");
pub(super) static YUV420_POINT: [(Reader, Module); 6] = modules!(
    Reader::Bytes: "yuv420-point-bytes",
    Reader::Words: "yuv420-point-words",
    Reader::Nv12: "yuv420-point-nv12",
    Reader::Yuv: "yuv420-point-yuv",
    Reader::Texture: "yuv420-point-texture",
    Reader::Floats: "yuv420-point-floats",
);
pub(super) static YUV420_LINEAR: [(Reader, Module); 6] = modules!(
    Reader::Bytes: "yuv420-linear-bytes",
    Reader::Words: "yuv420-linear-words",
    Reader::Nv12: "yuv420-linear-nv12",
    Reader::Yuv: "yuv420-linear-yuv",
    Reader::Texture: "yuv420-linear-texture",
    Reader::Floats: "yuv420-linear-floats",
);
pub(super) static DOWN: [(Reader, Module); 2] =
    modules!(Reader::Bytes: "memory-down-bytes", Reader::Words: "memory-down-words");
pub(super) static DOWN_NV12: Module = embedded!("memory-down-nv12", c"convert");
pub(super) static COPY_NV12: Module = embedded!("nv12-copy-nv12", c"convert");
/// By what they store: bytes, words, NV12 and words in an array.
static REPACK: [&ByReader; 4] = [&TO_BYTES, &TO_WORDS, &TO_NV12, &TO_SURFACE];
static TO_SURFACE: [(Reader, Module); 3] = modules!(Reader::Bytes: "surface-repack-bytes", Reader::Words: "surface-repack-words", Reader::Nv12: "surface-repack-nv12");
static TO_BYTES: [(Reader, Module); 3] = modules!(Reader::Bytes: "bytes-repack-bytes", Reader::Words: "bytes-repack-words", Reader::Nv12: "bytes-repack-nv12");
static TO_WORDS: [(Reader, Module); 3] = modules!(Reader::Bytes: "words-repack-bytes", Reader::Words: "words-repack-words", Reader::Nv12: "words-repack-nv12");
static TO_NV12: [(Reader, Module); 2] =
    modules!(Reader::Bytes: "nv12-repack-bytes", Reader::Words: "nv12-repack-words");

pub(super) fn with_reader(all: &'static ByReader, reader: Reader) -> Option<&'static Module> {
    all.iter().find(|(own, _)| *own == reader).map(|(_, module)| module)
}

pub(super) fn scan(run: Run) -> &'static Module {
    &SCAN.iter().find(|(own, _)| *own == run).expect("each has one").1
}

pub(super) fn turn(run: Run) -> Option<&'static Module> {
    TURN.iter().find(|(own, _)| *own == run).map(|(_, module)| module)
}

pub(super) fn is_scan(module: &Module) -> bool {
    module.name.starts_with("scan")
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
    let lists: [&ByReader; 11] = [
        &NARROW,
        &WIDE,
        &STAGE,
        &POINT,
        &LINEAR,
        &GROW,
        &SURFACE_POINT,
        &SURFACE_GROW,
        &YUV420_POINT,
        &YUV420_LINEAR,
        &DOWN,
    ];
    let by_reader = lists.into_iter().chain(REPACK).flatten().map(|(_, module)| module);
    let scans = SCAN.iter().chain(&TURN).map(|(_, module)| module);
    by_reader.chain(scans).chain(&MIXED).chain([&IDS, &GATHER, &DOWN_NV12, &COPY_NV12])
}
