//! Conversions on every device, against an independent model and against known values.
//!
//! A failure names its device and seed. `GPUFRAME_SEEDS=20` tries twenty times as many seeds.

mod harness;
mod known;
mod model;
mod random;
mod trial;

mod bad_frames;
mod bad_requests;
mod batches;
mod bayer;
mod colour;
mod fits;
mod fuzz;
mod geometry;
mod hdr;
mod ids;
mod images;
mod kernels;
mod layout;
mod lossless;
mod masks;
mod ops;
mod packed;
mod passes;
mod rows;
mod scans;
mod sensors;
mod tags;
mod tensors;
mod tiles;
mod tuned;
mod two_channels;
mod warps;
mod write_back;
