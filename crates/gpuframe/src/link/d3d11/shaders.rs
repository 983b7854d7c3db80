//! The shaders that copy between a resource's format and the one that it is lent in. Windows ships
//! their compiler, `d3dcompiler_47.dll`.

use std::collections::HashMap;

use windows::Win32::Graphics::Direct3D::Fxc::D3DCompile;
use windows::Win32::Graphics::Direct3D::ID3DBlob;
use windows::Win32::Graphics::Direct3D11::*;
use windows::core::{PCSTR, s};

use super::context::D3d11;
use crate::Result;
use crate::error::{bail, lock};
use crate::link::texel::Pass;
use crate::sys::com::created;

/// Each is made the first time that it is asked for.
#[derive(Default)]
pub(super) struct Shaders {
    shared: Option<(ID3D11VertexShader, ID3D11DepthStencilState)>,
    pixel: HashMap<(Pass, usize), ID3D11PixelShader>,
    store: Option<ID3D11ComputeShader>,
}

/// One clockwise triangle that covers the viewport, from no buffers.
const VERTEX_SHADER: &str = "float4 main(uint id : SV_VertexID) : SV_Position {
    return float4(id == 1 ? 3.0 : -1.0, id == 2 ? -3.0 : 1.0, 0.5, 1.0);
}";

/// For YUY2, which nothing can draw to. Stores outside the texture are dropped.
const STORE_SHADER: &str = "Texture2D<float4> source;
    RWTexture2D<unorm float4> target;
    [numthreads(8, 8, 1)] void main(uint3 at : SV_DispatchThreadID) { target[at.xy] = source.Load(int3(at.xy, 0)); }";
pub(super) const STORE_TILE: u32 = 8;

/// `dimension` is the source's. Of many samples it takes the first: those that can be averaged
/// were resolved before.
fn pixel_shader(pass: Pass, dimension: usize) -> String {
    let (input, output, body) = match pass {
        Pass::Copy => ("float4", "float4", "return v;".into()),
        Pass::Encode => ("float4", "float4", "float3 c = v.rgb;
            return float4(c < 0.0031308 ? 12.92 * c : 1.055 * pow(abs(c), 1.0 / 2.4) - 0.055, v.a);".into()),
        Pass::Decode => ("float4", "float4", "float3 c = v.rgb;
            return float4(c < 0.04045 ? c / 12.92 : pow(abs(c + 0.055) / 1.055, 2.4), v.a);".into()),
        Pass::Pack10 => ("float4", "float4", "uint4 f = (uint4)round(v * float4(1023, 1023, 1023, 3)) << uint4(0, 10, 20, 30);
            return (float4)((uint4)(f.r | f.g | f.b | f.a) >> uint4(0, 8, 16, 24) & 255u) / 255.0;".into()),
        Pass::Unpack10 => ("float4", "float4", "uint4 b = (uint4)round(v * 255.0) << uint4(0, 8, 16, 24);
            return (float4)((uint4)(b.r | b.g | b.b | b.a) >> uint4(0, 10, 20, 30) & 1023u) / float4(1023, 1023, 1023, 3);".into()),
        Pass::FromUint(scale, false) => ("uint4", "float4", format!("return v / {scale}.0;")),
        Pass::FromUint(scale, true) => ("uint4", "float4", format!("return float4(v.rgb / {scale}.0, 1);")),
        Pass::ToUint(scale) => ("float4", "uint4", format!("return (uint4)round(saturate(v) * {scale}.0);")),
        Pass::FromInt => ("int4", "float4", "return v;".into()),
        Pass::ToInt => ("float4", "int4", "return (int4)round(v);".into()),
        Pass::CopyIds { signed, opaque } => {
            let kind = if signed { "int4" } else { "uint4" };
            (kind, kind, if opaque { format!("return {kind}(texel.rgb, 1);") } else { "return texel;".into() })
        }
        Pass::ToDepth => ("float4", "float", "return v.r;".into()),
        Pass::ToChangedDepth => ("float4", "float", "if (v.r == original.Load(int3(p, 0)).r) discard;
            return v.r;".into()),
    };
    let (kind, at) = [
        ("", "int3(p, 0)"),
        ("Array", "int4(p, 0, 0)"),
        ("MS", "p, 0"),
        ("MSArray", "int3(p, 0), 0"),
    ][dimension];
    let semantic = if output == "float" { "SV_Depth" } else { "SV_Target" };
    format!(
        "Texture2D{kind}<{input}> source : register(t0);
         Texture2D<float4> original : register(t1);
         {output} main(float4 position : SV_Position) : {semantic} {{
             int2 p = (int2)position.xy;
             {input} texel = source.Load({at});
             float4 v = (float4)texel;
             {body}
         }}"
    )
}

fn compile(source: &str, profile: PCSTR) -> Result<Vec<u8>> {
    let (mut code, mut log) = (None, None);
    // SAFETY: the source's length is given, and a blob's bytes live as long as it does.
    unsafe {
        let bytes = |blob: ID3DBlob| {
            std::slice::from_raw_parts(blob.GetBufferPointer().cast::<u8>(), blob.GetBufferSize())
                .to_vec()
        };
        let compiled = D3DCompile(
            source.as_ptr().cast(),
            source.len(),
            None,
            None,
            None,
            s!("main"),
            profile,
            0,
            0,
            &mut code,
            Some(&mut log),
        );
        match code.filter(|_| compiled.is_ok()) {
            Some(code) => Ok(bytes(code)),
            None => bail!(
                Driver,
                "D3DCompile refused our shader: {}",
                String::from_utf8_lossy(&log.map(bytes).unwrap_or_default())
            ),
        }
    }
}

impl D3d11 {
    /// What every draw uses: the vertex shader, and the state that writes depth with no test.
    pub fn draw_state(&self) -> Result<(ID3D11VertexShader, ID3D11DepthStencilState)> {
        let shared = &mut lock(&self.shaders).shared;
        if let Some(shared) = shared {
            return Ok(shared.clone());
        }
        let keep = D3D11_STENCIL_OP_KEEP;
        let face = D3D11_DEPTH_STENCILOP_DESC {
            StencilFailOp: keep,
            StencilDepthFailOp: keep,
            StencilPassOp: keep,
            StencilFunc: D3D11_COMPARISON_ALWAYS,
        };
        let depth = D3D11_DEPTH_STENCIL_DESC {
            DepthEnable: true.into(),
            DepthWriteMask: D3D11_DEPTH_WRITE_MASK_ALL,
            DepthFunc: D3D11_COMPARISON_ALWAYS,
            FrontFace: face,
            BackFace: face,
            ..Default::default()
        };
        let code = compile(VERTEX_SHADER, s!("vs_4_0"))?;
        // SAFETY: see `context.rs`.
        let made = unsafe {
            let shader = created("CreateVertexShader", |out| {
                self.device.CreateVertexShader(&code, None, Some(out))
            })?;
            (
                shader,
                created("CreateDepthStencilState", |out| {
                    self.device.CreateDepthStencilState(&depth, Some(out))
                })?,
            )
        };
        Ok(shared.insert(made).clone())
    }

    pub fn pixel_shader(&self, pass: Pass, dimension: usize) -> Result<ID3D11PixelShader> {
        let shaders = &mut lock(&self.shaders).pixel;
        if let Some(shader) = shaders.get(&(pass, dimension)) {
            return Ok(shader.clone());
        }
        // Only 4.1 can leave a source's number of samples unsaid.
        let code = compile(
            &pixel_shader(pass, dimension),
            if dimension < 2 { s!("ps_4_0") } else { s!("ps_4_1") },
        )?;
        // SAFETY: see `context.rs`.
        let shader = created("CreatePixelShader", |out| unsafe {
            self.device.CreatePixelShader(&code, None, Some(out))
        })?;
        Ok(shaders.entry((pass, dimension)).or_insert(shader).clone())
    }

    pub fn store_shader(&self) -> Result<ID3D11ComputeShader> {
        let store = &mut lock(&self.shaders).store;
        if let Some(shader) = store {
            return Ok(shader.clone());
        }
        let code = compile(STORE_SHADER, s!("cs_5_0"))?;
        // SAFETY: see `context.rs`.
        let shader = created("CreateComputeShader", |out| unsafe {
            self.device.CreateComputeShader(&code, None, Some(out))
        })?;
        Ok(store.insert(shader).clone())
    }
}
