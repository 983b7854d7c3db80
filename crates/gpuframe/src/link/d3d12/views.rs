//! A link's descriptors, and the dispatch and the draw that use them.
//!
//! The private buffer's views are made once. The texture may be another each time, so its views are
//! made as a batch is recorded, which allocates nothing.

use windows::Win32::Foundation::RECT;
use windows::Win32::Graphics::Direct3D::D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST;
use windows::Win32::Graphics::Direct3D12::*;
use windows::Win32::Graphics::Dxgi::Common::DXGI_FORMAT;

use super::barriers::Barriers;
use super::native::Native;
use super::private::Private;
use super::resource::{Picture, Surface};
use super::shaders::{CONSTANTS, Constants, Pipeline, SOURCE, TARGET, TILE};
use super::submit::IN_FLIGHT;
use crate::Result;
use crate::link::Mode;
use crate::sys::com::Called;

/// The GPU reads a view when it runs the batch, so the texture has one for each turn. The buffer's follow.
const BUFFER_AS_TARGET: usize = IN_FLIGHT;
const BUFFER_AS_SOURCE: usize = IN_FLIGHT + 1;

pub(super) struct Views {
    heap: ID3D12DescriptorHeap,
    /// The bytes from one descriptor to the next.
    step: usize,
    /// Holds the view that is drawn to, which is read as the draw is recorded.
    drawn: ID3D12DescriptorHeap,
    is_depth: bool,
}

fn heap(native: &Native, kind: D3D12_DESCRIPTOR_HEAP_TYPE) -> Result<ID3D12DescriptorHeap> {
    let (count, flags) = match kind {
        D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV => {
            (BUFFER_AS_SOURCE as u32 + 1, D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE)
        }
        _ => (1, D3D12_DESCRIPTOR_HEAP_FLAG_NONE),
    };
    let desc = D3D12_DESCRIPTOR_HEAP_DESC {
        Type: kind,
        NumDescriptors: count,
        Flags: flags,
        NodeMask: native.node,
    };
    // SAFETY: see `native.rs`.
    unsafe { native.device.CreateDescriptorHeap(&desc) }.of("CreateDescriptorHeap")
}

impl Views {
    /// Shaders see the private buffer as this many `texels` of `format`.
    pub fn new(
        private: &Private,
        format: DXGI_FORMAT,
        texels: u32,
        is_depth: bool,
    ) -> Result<Self> {
        let (native, seen) = (private.d3d.native(), D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV);
        let drawn =
            if is_depth { D3D12_DESCRIPTOR_HEAP_TYPE_DSV } else { D3D12_DESCRIPTOR_HEAP_TYPE_RTV };
        let as_target = D3D12_UNORDERED_ACCESS_VIEW_DESC {
            Format: format,
            ViewDimension: D3D12_UAV_DIMENSION_BUFFER,
            Anonymous: D3D12_UNORDERED_ACCESS_VIEW_DESC_0 {
                Buffer: D3D12_BUFFER_UAV { NumElements: texels, ..Default::default() },
            },
        };
        let mut as_source = source_desc(format, D3D12_SRV_DIMENSION_BUFFER);
        as_source.Anonymous.Buffer = D3D12_BUFFER_SRV { NumElements: texels, ..Default::default() };
        let (device, buffer) = (&native.device, &private.buffer);
        // SAFETY: see `native.rs`; the buffer holds those texels.
        unsafe {
            let step = device.GetDescriptorHandleIncrementSize(seen) as usize;
            let views =
                Self { heap: heap(native, seen)?, step, drawn: heap(native, drawn)?, is_depth };
            device.CreateUnorderedAccessView(
                buffer,
                None,
                Some(&as_target),
                views.to_fill(BUFFER_AS_TARGET),
            );
            device.CreateShaderResourceView(
                buffer,
                Some(&as_source),
                views.to_fill(BUFFER_AS_SOURCE),
            );
            Ok(views)
        }
    }

    fn to_fill(&self, index: usize) -> D3D12_CPU_DESCRIPTOR_HANDLE {
        // SAFETY: see `native.rs`.
        let start = unsafe { self.heap.GetCPUDescriptorHandleForHeapStart() };
        D3D12_CPU_DESCRIPTOR_HANDLE { ptr: start.ptr + index * self.step }
    }

    fn to_bind(&self, index: usize) -> D3D12_GPU_DESCRIPTOR_HANDLE {
        // SAFETY: see `native.rs`.
        let start = unsafe { self.heap.GetGPUDescriptorHandleForHeapStart() };
        D3D12_GPU_DESCRIPTOR_HANDLE { ptr: start.ptr + (index * self.step) as u64 }
    }

    /// Fills the private buffer from a picture, which is seen in `format`.
    pub fn dispatch(
        &self,
        barriers: &mut Barriers,
        private: &Private,
        (from, format): (Picture, DXGI_FORMAT),
        (pipeline, constants): (&Pipeline, Constants),
    ) {
        from.require(barriers, D3D12_RESOURCE_STATE_NON_PIXEL_SHADER_RESOURCE);
        private.require(barriers, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
        barriers.flush();
        let (list, turn, [width, height]) = (barriers.list, barriers.turn, constants.size);
        let (device, view) = (&private.d3d.native().device, sampled(from.0, format));
        // SAFETY: see `native.rs`; the last batch of this turn is done.
        unsafe {
            device.CreateShaderResourceView(&from.0.resource, Some(&view), self.to_fill(turn));
            list.SetDescriptorHeaps(&[Some(self.heap.clone())]);
            list.SetComputeRootSignature(&pipeline.signature);
            list.SetPipelineState(&pipeline.state);
            list.SetComputeRoot32BitConstants(
                CONSTANTS,
                Constants::WORDS,
                (&raw const constants).cast(),
                0,
            );
            list.SetComputeRootDescriptorTable(SOURCE, self.to_bind(turn));
            list.SetComputeRootDescriptorTable(TARGET, self.to_bind(BUFFER_AS_TARGET));
            list.Dispatch(width.div_ceil(TILE), height.div_ceil(TILE), 1);
        }
    }

    /// Covers a picture, which is seen in `format`, with the private buffer's texels. An edit may keep some of its own.
    pub fn draw(
        &self,
        barriers: &mut Barriers,
        private: &Private,
        (to, format): (Picture, DXGI_FORMAT),
        (pipeline, constants): (&Pipeline, Constants),
        mode: Mode,
    ) {
        let state = match self.is_depth {
            true => D3D12_RESOURCE_STATE_DEPTH_WRITE,
            false => D3D12_RESOURCE_STATE_RENDER_TARGET,
        };
        private.require(barriers, D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE);
        to.require(barriers, state);
        barriers.flush();
        let (list, [width, height]) = (barriers.list, constants.size);
        let (device, resource) = (&private.d3d.native().device, &to.0.resource);
        let viewport = D3D12_VIEWPORT {
            Width: width as f32,
            Height: height as f32,
            MaxDepth: 1.0,
            ..Default::default()
        };
        // SAFETY: see `native.rs`; the shaders read no vertex data.
        unsafe {
            // A placed target's first use must be a clear, a copy or a discard. In a volume, it would discard the other slices too.
            if mode == Mode::Write && !to.0.shape.is_volume() {
                let region = D3D12_DISCARD_REGION {
                    FirstSubresource: to.0.subresource().index,
                    NumSubresources: 1,
                    ..Default::default()
                };
                list.DiscardResource(resource, Some(&region));
            }
            let target = self.drawn.GetCPUDescriptorHandleForHeapStart();
            if self.is_depth {
                device.CreateDepthStencilView(resource, Some(&depth(to.0, format)), target);
                list.OMSetRenderTargets(0, None, false, Some(&target));
            } else {
                device.CreateRenderTargetView(resource, Some(&drawn(to.0, format)), target);
                list.OMSetRenderTargets(1, Some(&target), false, None);
            }
            list.SetDescriptorHeaps(&[Some(self.heap.clone())]);
            list.SetGraphicsRootSignature(&pipeline.signature);
            list.SetPipelineState(&pipeline.state);
            list.SetGraphicsRoot32BitConstants(
                CONSTANTS,
                Constants::WORDS,
                (&raw const constants).cast(),
                0,
            );
            list.SetGraphicsRootDescriptorTable(SOURCE, self.to_bind(BUFFER_AS_SOURCE));
            list.RSSetViewports(&[viewport]);
            list.RSSetScissorRects(&[RECT {
                left: 0,
                top: 0,
                right: width as i32,
                bottom: height as i32,
            }]);
            list.IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
            list.DrawInstanced(3, 1, 0, 0);
        }
    }
}

fn source_desc(
    format: DXGI_FORMAT,
    dimension: D3D12_SRV_DIMENSION,
) -> D3D12_SHADER_RESOURCE_VIEW_DESC {
    D3D12_SHADER_RESOURCE_VIEW_DESC {
        Format: format,
        ViewDimension: dimension,
        Shader4ComponentMapping: D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING,
        ..Default::default()
    }
}

/// Any texture but a volume can be seen as an array, here of one layer.
fn sampled(surface: &Surface, format: DXGI_FORMAT) -> D3D12_SHADER_RESOURCE_VIEW_DESC {
    let (level, layer) = (surface.level, surface.layer);
    let mut view = D3D12_SHADER_RESOURCE_VIEW_DESC_0::default();
    let dimension = match surface.shape.dimension {
        D3D12_RESOURCE_DIMENSION_TEXTURE1D => {
            view.Texture1DArray = D3D12_TEX1D_ARRAY_SRV {
                MostDetailedMip: level,
                MipLevels: 1,
                FirstArraySlice: layer,
                ArraySize: 1,
                ..Default::default()
            };
            D3D12_SRV_DIMENSION_TEXTURE1DARRAY
        }
        D3D12_RESOURCE_DIMENSION_TEXTURE3D => {
            view.Texture3D =
                D3D12_TEX3D_SRV { MostDetailedMip: level, MipLevels: 1, ..Default::default() };
            D3D12_SRV_DIMENSION_TEXTURE3D
        }
        _ if surface.shape.is_multisampled() => {
            view.Texture2DMSArray =
                D3D12_TEX2DMS_ARRAY_SRV { FirstArraySlice: layer, ArraySize: 1 };
            D3D12_SRV_DIMENSION_TEXTURE2DMSARRAY
        }
        _ => {
            view.Texture2DArray = D3D12_TEX2D_ARRAY_SRV {
                MostDetailedMip: level,
                MipLevels: 1,
                FirstArraySlice: layer,
                ArraySize: 1,
                ..Default::default()
            };
            D3D12_SRV_DIMENSION_TEXTURE2DARRAY
        }
    };
    D3D12_SHADER_RESOURCE_VIEW_DESC { Anonymous: view, ..source_desc(format, dimension) }
}

fn drawn(surface: &Surface, format: DXGI_FORMAT) -> D3D12_RENDER_TARGET_VIEW_DESC {
    let (level, layer) = (surface.level, surface.layer);
    let mut view = D3D12_RENDER_TARGET_VIEW_DESC_0::default();
    let dimension = match surface.shape.dimension {
        D3D12_RESOURCE_DIMENSION_TEXTURE1D => {
            view.Texture1DArray =
                D3D12_TEX1D_ARRAY_RTV { MipSlice: level, FirstArraySlice: layer, ArraySize: 1 };
            D3D12_RTV_DIMENSION_TEXTURE1DARRAY
        }
        D3D12_RESOURCE_DIMENSION_TEXTURE3D => {
            view.Texture3D = D3D12_TEX3D_RTV { MipSlice: level, FirstWSlice: layer, WSize: 1 };
            D3D12_RTV_DIMENSION_TEXTURE3D
        }
        _ if surface.shape.is_multisampled() => {
            view.Texture2DMSArray =
                D3D12_TEX2DMS_ARRAY_RTV { FirstArraySlice: layer, ArraySize: 1 };
            D3D12_RTV_DIMENSION_TEXTURE2DMSARRAY
        }
        _ => {
            view.Texture2DArray = D3D12_TEX2D_ARRAY_RTV {
                MipSlice: level,
                FirstArraySlice: layer,
                ArraySize: 1,
                PlaneSlice: 0,
            };
            D3D12_RTV_DIMENSION_TEXTURE2DARRAY
        }
    };
    D3D12_RENDER_TARGET_VIEW_DESC { Format: format, ViewDimension: dimension, Anonymous: view }
}

fn depth(surface: &Surface, format: DXGI_FORMAT) -> D3D12_DEPTH_STENCIL_VIEW_DESC {
    let (level, layer) = (surface.level, surface.layer);
    let mut view = D3D12_DEPTH_STENCIL_VIEW_DESC_0::default();
    let dimension = match surface.shape.dimension {
        D3D12_RESOURCE_DIMENSION_TEXTURE1D => {
            view.Texture1DArray =
                D3D12_TEX1D_ARRAY_DSV { MipSlice: level, FirstArraySlice: layer, ArraySize: 1 };
            D3D12_DSV_DIMENSION_TEXTURE1DARRAY
        }
        _ if surface.shape.is_multisampled() => {
            view.Texture2DMSArray =
                D3D12_TEX2DMS_ARRAY_DSV { FirstArraySlice: layer, ArraySize: 1 };
            D3D12_DSV_DIMENSION_TEXTURE2DMSARRAY
        }
        _ => {
            view.Texture2DArray =
                D3D12_TEX2D_ARRAY_DSV { MipSlice: level, FirstArraySlice: layer, ArraySize: 1 };
            D3D12_DSV_DIMENSION_TEXTURE2DARRAY
        }
    };
    D3D12_DEPTH_STENCIL_VIEW_DESC {
        Format: format,
        ViewDimension: dimension,
        Anonymous: view,
        ..Default::default()
    }
}
