//! Picks a texture's route.
//!
//! Every texture is copied to a private buffer: plainly where its bytes are those lent, and else by a
//! shader. An *intermediate* of the texture's own format stands between where a depth buffer cannot
//! be sampled, or a colour texture cannot be drawn to.

use std::sync::Arc;

use windows::Win32::Graphics::Direct3D12::*;
use windows::Win32::Graphics::Dxgi::Common::*;

use super::barriers::Barriers;
use super::context::D3d12;
use super::copy::{Rows, copy_picture};
use super::native::{Ability, Native};
use super::private::{Needs, Private};
use super::resource::{Picture, Shape, Surface};
use super::shaders::{Constants, Drawing, Pipeline, Reading, Source};
use super::states::States;
use super::views::Views;
use crate::error::{ensure, lock};
use crate::link::dxgi::formats::Storage;
use crate::link::texel::Kind;
use crate::link::{Carrier, Mode, Reach, external};
use crate::{DType, Device, Format, FrameDesc, LinkOptions, Result};

/// How pixels cross in one direction.
enum Way {
    Copy,
    Shader(Pipeline),
    /// The shader uses the intermediate, which is copied from the texture or to it.
    ShaderAndCopy(Pipeline, Surface),
}

impl Way {
    fn copies(&self) -> u32 {
        1 + u32::from(matches!(self, Self::ShaderAndCopy(..)))
    }

    fn is_shaded(&self) -> bool {
        !matches!(self, Self::Copy)
    }
}

/// The private buffer comes first, since dropping it waits for the batches that use the rest.
pub(super) struct Plan {
    pub private: Private,
    pub carrier: Carrier,
    pub shape: Shape,
    pub rows: Rows,
    storage: Storage,
    out: Way,
    back: Option<Way>,
    /// Where either way has a shader.
    views: Option<Views>,
}

/// What a plan is made for.
pub(super) struct Request<'a> {
    pub d3d: &'a Arc<D3d12>,
    pub shape: Shape,
    pub options: &'a LinkOptions,
    pub device: &'a Device,
}

/// How shaders see the private buffer. A buffer's view need not support blue first, or alpha alone.
struct Element {
    format: DXGI_FORMAT,
    bytes: usize,
    /// The order of the channels on the way out, and on the way back.
    orders: [&'static str; 2],
}

impl Element {
    fn of(storage: &Storage) -> Self {
        let (format, orders) = match storage.planes[0].0 {
            DXGI_FORMAT_B8G8R8A8_UNORM | DXGI_FORMAT_B8G8R8X8_UNORM => {
                (DXGI_FORMAT_R8G8B8A8_UNORM, ["bgra"; 2])
            }
            DXGI_FORMAT_A8_UNORM => (DXGI_FORMAT_R8_UNORM, ["aaaa", "rrrr"]),
            format => (format, ["rgba"; 2]),
        };
        Self { format, bytes: storage.lent.plane_size(0, 1, 1).0, orders }
    }
}

/// Whether the texture's bytes are already those that are lent.
fn is_plain(shape: &Shape, storage: &Storage) -> bool {
    let is_same = storage.as_lent
        || storage.lent.is_yuv()
        || storage.lent == Format::Rgb10a2
        || storage.texel.kind == Kind::FloatDepth;
    is_same && !shape.is_multisampled()
}

/// Whether a GPU may round a lent float back to the next value. An edit then writes only what has
/// changed, and so keeps a second copy.
fn drifts(storage: &Storage) -> bool {
    storage.texel.is_depth() && storage.texel.widest() == 24
}

impl Request<'_> {
    fn native(&self) -> &Native {
        self.d3d.native()
    }

    fn intermediate(&self, storage: &Storage, flags: D3D12_RESOURCE_FLAGS) -> Result<Surface> {
        Surface::private(self.native(), Shape { format: storage.intermediate, flags, ..self.shape })
    }

    fn way_out(&self, storage: &Storage) -> Result<Way> {
        let (native, shape, texel) = (self.native(), &self.shape, storage.texel);
        let is_plain = is_plain(shape, storage);
        ensure!(
            native.ability > Ability::Copy || (is_plain && !texel.is_depth()),
            InvalidArgument,
            "a copy queue cannot read a texture of DXGI format {} with {} samples; give a direct or compute queue",
            shape.format.0,
            shape.samples.Count
        );
        if is_plain {
            return Ok(Way::Copy);
        }
        ensure!(
            texel.is_depth() || native.supports(storage.typed, D3D12_FORMAT_SUPPORT1_SHADER_LOAD),
            Unsupported,
            "no shader on {} can read DXGI format {}; draw it into a texture of another format",
            native.adapter.name,
            shape.format.0
        );
        let is_averaged =
            matches!(texel.kind, Kind::Unorm | Kind::Srgb | Kind::Snorm | Kind::Float);
        let source = match shape.dimension {
            D3D12_RESOURCE_DIMENSION_TEXTURE1D => Source::Row,
            D3D12_RESOURCE_DIMENSION_TEXTURE3D => Source::Volume,
            _ if !shape.is_multisampled() => Source::Flat,
            _ => Source::Samples(if is_averaged { shape.samples.Count } else { 1 }),
        };
        let is_unorm = !texel.holds_ids() && !storage.lent.dtype().is_some_and(DType::is_float);
        let order = Element::of(storage).orders[0];
        let shader = Reading { pass: texel.passes().0, source, order, is_unorm };
        let pipeline = lock(&self.d3d.pipelines).reading(native, shader)?;
        // Not every driver lets a depth format be seen as another, unless it is typeless.
        let is_hidden = shape.flags.contains(D3D12_RESOURCE_FLAG_DENY_SHADER_RESOURCE)
            || shape.format != storage.intermediate;
        if texel.is_depth() && is_hidden {
            let copy = self.intermediate(storage, D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL)?;
            return Ok(Way::ShaderAndCopy(pipeline, copy));
        }
        Ok(Way::Shader(pipeline))
    }

    /// Or else why the texture cannot be written.
    fn way_back(&self, storage: &Storage) -> Result<Result<Way, &'static str>> {
        let (native, shape, texel) = (self.native(), &self.shape, storage.texel);
        let is_target = shape.flags.contains(match texel.is_depth() {
            true => D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL,
            false => D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET,
        });
        let can_draw = native.ability == Ability::Draw;
        // Drawing keeps depths within 0 to 1, which a copy does not.
        if is_plain(shape, storage) && !(texel.is_depth() && is_target) {
            return Ok(Ok(Way::Copy));
        }
        let is_drawable = is_target
            || (!texel.is_depth()
                && native.supports(storage.typed, D3D12_FORMAT_SUPPORT1_RENDER_TARGET));
        let Some(pass) = texel.passes().1.filter(|_| is_drawable) else {
            return Ok(Err("nothing can draw to it, so it cannot be written"));
        };
        if !can_draw {
            return Ok(Err("writing it takes a draw, and so a direct queue"));
        }
        let shader = Drawing { pass, order: Element::of(storage).orders[1] };
        let pipeline =
            lock(&self.d3d.pipelines).drawing(native, shader, storage.typed, shape.samples)?;
        if is_target {
            return Ok(Ok(Way::Shader(pipeline)));
        }
        let copy = self.intermediate(storage, D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET)?;
        Ok(Ok(Way::ShaderAndCopy(pipeline, copy)))
    }

    pub fn build(&self, to_cuda: bool, reasons: &mut Vec<String>) -> Result<Plan> {
        let shape = self.shape;
        let is_depth = shape.flags.contains(D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL);
        let storage = Storage::new(shape.format, is_depth, self.options.format)?;
        let desc =
            self.options.describe(FrameDesc::new(storage.lent, shape.size.0, shape.size.1))?;
        let rows = Rows::new(&shape, &storage)?;
        reasons.push("Direct3D 12's textures are lent as a copy".into());
        let out = self.way_out(&storage)?;
        let back = self.way_back(&storage)?.map_err(|why| reasons.push(why.into())).ok();

        let is_shaded = out.is_shaded() || back.as_ref().is_some_and(Way::is_shaded);
        let spare = if drifts(&storage) { rows.len } else { 0 };
        let element = Element::of(&storage);
        let texels = (rows.len + spare) / element.bytes;
        let most = 1 << D3D12_REQ_BUFFER_RESOURCE_TEXEL_COUNT_2_TO_EXP;
        ensure!(
            !is_shaded || texels <= most,
            LimitExceeded,
            "a shader copies such a texture, and {}x{} needs more than the {most} texels that it can reach; link a smaller one",
            shape.size.0,
            shape.size.1
        );
        let needs = Needs { lent: rows.len, spare, is_shaded, is_writable: back.is_some() };
        let private = Private::new(self.d3d, self.device.gpu().filter(|_| to_cuda), &needs)?;
        let views =
            || Views::new(&private, element.format, texels as u32, storage.texel.is_depth());
        let views = is_shaded.then(views).transpose()?;

        let planes = private.imported.as_ref().map(|it| external::planes(it, &rows.pixels, 0));
        let reach = planes.transpose()?.map_or(Reach::Host, Reach::Imported);
        let route =
            private.route(self.device, (out.copies(), back.as_ref().map(Way::copies)), reasons);
        let carrier = Carrier::new(desc, route, reach);
        Ok(Plan { private, carrier, shape, rows, storage, out, back, views })
    }
}

impl Plan {
    fn constants(&self, surface: &Surface, mode: Mode) -> Constants {
        let bytes = Element::of(&self.storage).bytes;
        let keeps_original = mode == Mode::Edit && drifts(&self.storage);
        Constants {
            size: self.shape.size.into(),
            pitch: (self.rows.pitch / bytes) as u32,
            slice: surface.slice(),
            original: if keeps_original { (self.rows.len / bytes) as u32 } else { 0 },
        }
    }

    fn views(&self) -> &Views {
        self.views.as_ref().expect("a way with a shader has views")
    }

    pub fn pull(&self, barriers: &mut Barriers, from: Picture, mode: Mode) {
        let dispatch = |barriers: &mut Barriers, pipeline, from: Picture| {
            let shader = (pipeline, self.constants(from.0, mode));
            self.views().dispatch(
                barriers,
                &self.private,
                (from, self.storage.view(0, true)),
                shader,
            );
        };
        match &self.out {
            Way::Copy => self.rows.fill_from(barriers, &self.private, from),
            Way::Shader(pipeline) => dispatch(barriers, pipeline, from),
            Way::ShaderAndCopy(pipeline, intermediate) => {
                let intermediate = Picture(intermediate, States::COMMON);
                copy_picture(barriers, from, intermediate);
                dispatch(barriers, pipeline, intermediate);
            }
        }
        self.private.send_to_host(barriers, 0..self.rows.len);
    }

    pub fn push(&self, barriers: &mut Barriers, to: Picture, mode: Mode) {
        let draw = |barriers: &mut Barriers, pipeline, to: Picture| {
            let shader = (pipeline, self.constants(to.0, mode));
            self.views().draw(barriers, &self.private, (to, self.storage.typed), shader, mode);
        };
        self.private.fetch_from_host(barriers, 0..self.rows.len);
        match self.back.as_ref().expect("only a writable link is written") {
            Way::Copy => self.rows.copy_to(barriers, &self.private, to),
            Way::Shader(pipeline) => draw(barriers, pipeline, to),
            Way::ShaderAndCopy(pipeline, intermediate) => {
                let intermediate = Picture(intermediate, States::COMMON);
                draw(barriers, pipeline, intermediate);
                copy_picture(barriers, intermediate, to);
            }
        }
    }
}
