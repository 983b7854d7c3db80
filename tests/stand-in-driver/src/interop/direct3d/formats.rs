//! The formats that cudaD3D11.h and cudaD3D9.h list, each as an array's format and channels.

use windows::Win32::Graphics::Direct3D9::*;
use windows::Win32::Graphics::Dxgi::Common::*;

use crate::abi::format::*;

pub fn of_d3d11(format: DXGI_FORMAT) -> Option<(u32, u32)> {
    Some(match format {
        DXGI_FORMAT_A8_UNORM | DXGI_FORMAT_R8_UNORM | DXGI_FORMAT_R8_UINT => (U8, 1),
        DXGI_FORMAT_R8G8_UNORM | DXGI_FORMAT_R8G8_UINT => (U8, 2),
        DXGI_FORMAT_B8G8R8A8_UNORM
        | DXGI_FORMAT_B8G8R8X8_UNORM
        | DXGI_FORMAT_R8G8B8A8_UNORM
        | DXGI_FORMAT_R8G8B8A8_UNORM_SRGB
        | DXGI_FORMAT_R8G8B8A8_UINT => (U8, 4),
        DXGI_FORMAT_R8_SNORM | DXGI_FORMAT_R8_SINT => (I8, 1),
        DXGI_FORMAT_R8G8_SNORM | DXGI_FORMAT_R8G8_SINT => (I8, 2),
        DXGI_FORMAT_R8G8B8A8_SNORM | DXGI_FORMAT_R8G8B8A8_SINT => (I8, 4),
        DXGI_FORMAT_R16_UNORM | DXGI_FORMAT_R16_UINT => (U16, 1),
        DXGI_FORMAT_R16G16_UNORM | DXGI_FORMAT_R16G16_UINT => (U16, 2),
        DXGI_FORMAT_R16G16B16A16_UNORM | DXGI_FORMAT_R16G16B16A16_UINT => (U16, 4),
        DXGI_FORMAT_R16_SNORM | DXGI_FORMAT_R16_SINT => (I16, 1),
        DXGI_FORMAT_R16G16_SNORM | DXGI_FORMAT_R16G16_SINT => (I16, 2),
        DXGI_FORMAT_R16G16B16A16_SNORM | DXGI_FORMAT_R16G16B16A16_SINT => (I16, 4),
        DXGI_FORMAT_R16_FLOAT => (F16, 1),
        DXGI_FORMAT_R16G16_FLOAT => (F16, 2),
        DXGI_FORMAT_R16G16B16A16_FLOAT => (F16, 4),
        DXGI_FORMAT_R32_UINT => (U32, 1),
        DXGI_FORMAT_R32G32_UINT => (U32, 2),
        DXGI_FORMAT_R32G32B32A32_UINT => (U32, 4),
        DXGI_FORMAT_R32_SINT => (I32, 1),
        DXGI_FORMAT_R32G32_SINT => (I32, 2),
        DXGI_FORMAT_R32G32B32A32_SINT => (I32, 4),
        DXGI_FORMAT_R32_FLOAT => (F32, 1),
        DXGI_FORMAT_R32G32_FLOAT => (F32, 2),
        DXGI_FORMAT_R32G32B32A32_FLOAT => (F32, 4),
        _ => return None,
    })
}

pub fn of_d3d9(format: D3DFORMAT) -> Option<(u32, u32)> {
    Some(match format {
        D3DFMT_L8 | D3DFMT_A8 => (U8, 1),
        D3DFMT_A8L8 => (U8, 2),
        D3DFMT_A8R8G8B8 | D3DFMT_X8R8G8B8 | D3DFMT_A8B8G8R8 => (U8, 4),
        D3DFMT_Q8W8V8U8 => (I8, 4),
        D3DFMT_L16 => (U16, 1),
        D3DFMT_G16R16 => (U16, 2),
        D3DFMT_A16B16G16R16 => (U16, 4),
        D3DFMT_V16U16 => (I16, 2),
        D3DFMT_R16F => (F16, 1),
        D3DFMT_G16R16F => (F16, 2),
        D3DFMT_A16B16G16R16F => (F16, 4),
        D3DFMT_R32F => (F32, 1),
        D3DFMT_G32R32F => (F32, 2),
        D3DFMT_A32B32G32R32F => (F32, 4),
        _ => return None,
    })
}
