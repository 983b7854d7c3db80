//! Picks a resource's route.
//!
//! The resource is lent itself where it can be. If not, it is first blitted into a *twin* of its
//! own format, unless a shader can sample it as it is; and then drawn into a *converted* texture,
//! unless the twin can be lent. The way back is always one draw, which sets every sample.

use std::ffi::c_uint;

use super::Resource;
use super::copy::Private;
use super::formats::{Lent, Storage};
use super::link::GlLink;
use super::resource::{Object, Surface};
use crate::device::cuda::{Registration, sys};
use crate::error::{bail, ensure};
use crate::link::loan::try_out;
use crate::link::texel::{Kind, Pass};
use crate::link::{Carrier, is_refusal};
use crate::{FrameDesc, Orientation, Result, Route};

/// The carrier comes first, so that it is unregistered before its texture is deleted.
pub(super) struct Plan {
    pub carrier: Carrier,
    pub lent: Lent,
    pub twin: Option<Private>,
    pub converted: Option<Private>,
    /// The depths that an edit began with, where drawing them back would change some.
    pub original: Option<Private>,
    /// Whether the resource can be attached to a framebuffer.
    pub attachable: bool,
    /// The pass that draws the carrier back, where it is private and that can be done.
    pub back: Option<Pass>,
}

impl Plan {
    pub fn private(&self) -> Option<&Private> {
        self.converted.as_ref().or(self.twin.as_ref())
    }
}

impl GlLink {
    /// Why the resource itself is not even offered to CUDA or read back.
    fn obstacle(&self, to_cuda: bool) -> Option<String> {
        if let Some(barred) = self.options.barred() {
            return Some(barred);
        }
        let Surface { object, shape } = self.surface;
        let what = match (self.resource, object) {
            _ if shape.multisampled => "multisampled targets",
            _ if shape.storage.is_depth() => "depth buffers",
            // CUDA maps these without an error, but as zeros.
            _ if shape.rebased && to_cuda => "textures with a base level",
            (Resource::Framebuffer, _) => "framebuffers",
            _ if !shape.storage.is_as_lent(shape.storage.lent(false), to_cuda) => {
                return Some(format!(
                    "textures of GL format {:#x} are lent as a copy",
                    shape.storage.sized
                ));
            }
            (_, Object::Texture { target: glow::TEXTURE_2D, .. }) => return None,
            (
                _,
                Object::Texture { target: glow::TEXTURE_3D | glow::TEXTURE_CUBE_MAP_ARRAY, .. },
            ) => "slices of volumes and cube arrays",
            _ if to_cuda => return None,
            _ => "layers, rectangles and renderbuffers",
        };
        Some(format!("{what} are lent as a copy"))
    }

    /// Makes `surface` the carrier: registers it, or checks that it can be read back.
    fn offer(
        &self,
        surface: &Surface,
        lent: Lent,
        to_cuda: bool,
    ) -> Result<(FrameDesc, Vec<Registration>)> {
        let (width, height) = surface.shape.size;
        let own = FrameDesc::new(lent.format, width as u32, height as u32)
            .orientation(Orientation::BottomUp);
        let desc = self.options.describe(own)?;
        let Some(queue) = self.pairing.device.stream().queue().filter(|_| to_cuda) else {
            ensure!(
                self.gl.can_read_back(surface, lent),
                Unsupported,
                "this context cannot read back {}",
                lent.format
            );
            return Ok((desc, Vec::new()));
        };
        let (name, target, place) = match surface.object {
            Object::Texture { name, target, level, layer } => {
                (name.0.get(), target, (layer, level))
            }
            Object::Renderbuffer(name) => (name.0.get(), glow::RENDERBUFFER, (0, 0)),
            Object::Window => unreachable!("the window is never a carrier"),
        };
        type Register =
            unsafe extern "system" fn(*mut sys::Handle, c_uint, c_uint, c_uint) -> sys::Status;
        // SAFETY: the entry point has this type, both contexts are current, and it stores a resource.
        let mut registrations = vec![unsafe {
            let register = queue.gpu.driver.extra::<Register>("cuGraphicsGLRegisterImage")?;
            Registration::new(queue.gpu, place, |resource| {
                register(resource, name, target, sys::REGISTER_SURFACE_LDST)
                    .check("cuGraphicsGLRegisterImage")
            })?
        }];
        try_out(&mut registrations, &own, queue)?;
        Ok((desc, registrations))
    }

    /// Takes the cheapest route that works, noting in `reasons` why each cheaper one did not.
    pub fn build(&self, to_cuda: bool, reasons: &mut Vec<String>) -> Result<Plan> {
        let (gl, shape) = (&self.gl, self.surface.shape);
        let (storage, attachable) = (shape.storage, gl.can_draw_to(&self.surface));
        let (narrow, (forth, back)) = (storage.lent(false), storage.passes());
        let finish = |(desc, registrations),
                      lent,
                      twin: Option<Private>,
                      converted: Option<Private>,
                      reasons: &mut Vec<String>| {
            let copies = u32::from(twin.is_some()) + u32::from(converted.is_some());
            // A twin is sampled and drawn in one format, so its values come back as they are.
            let back = back.filter(|_| attachable && copies > 0).map(|back| {
                match (&converted, storage.kind) {
                    (None, Kind::Srgb) => Pass::Copy,
                    _ => back,
                }
            });
            let drifts = storage.drifts(to_cuda && gl.is_nvidias());
            let original = converted.as_ref().filter(|_| back.is_some() && drifts);
            let original = original
                .map(|like| Private::new(gl, like.surface.shape.storage, shape.size))
                .transpose()?;
            // Compiling now keeps it out of the frame loop.
            converted
                .iter()
                .map(|_| forth)
                .chain(back)
                .chain(original.iter().map(|_| Pass::ToChangedDepth))
                .try_for_each(|pass| gl.program(pass).map(drop))?;
            let writes =
                if copies == 0 { Some(0) } else { back.map(|_| 1 + u32::from(original.is_some())) };
            if writes.is_none() {
                reasons.push(format!(
                    "GL format {:#x} cannot be drawn back to without loss",
                    storage.sized
                ));
            }
            let route =
                Route::new("gl", &self.pairing.device, !to_cuda, (copies, writes), reasons.clone());
            Ok(Plan {
                carrier: Carrier::new(desc, route, registrations),
                lent,
                twin,
                converted,
                original,
                attachable,
                back,
            })
        };
        let attempt = |offered: Result<_>, what: &str, reasons: &mut Vec<String>| match offered {
            Err(error) if is_refusal(error.code()) => {
                reasons.push(format!("{what} was refused: {}", error.message()));
                Ok(None)
            }
            offered => offered.map(Some),
        };

        if let Some(obstacle) = self.obstacle(to_cuda) {
            reasons.push(obstacle);
        } else if let Some(offered) =
            attempt(self.offer(&self.surface, narrow, to_cuda), "the resource itself", reasons)?
        {
            return finish(offered, narrow, None, None, reasons);
        }
        let mut twin = None;
        if self.sampled().is_none() {
            ensure!(
                attachable || gl.has((4, 3), (3, 2), "GL_ARB_copy_image"),
                Unsupported,
                "this context cannot copy a level or layer of GL format {:#x}; use OpenGL 4.3 or ES 3.2",
                storage.sized
            );
            let private = twin.insert(Private::new(gl, storage, shape.size)?);
            // An integer twin could be lent, but not sampled by the pass that draws it back.
            let plain = Storage { plain: storage.kind != Kind::Uint, ..storage };
            if plain.is_as_lent(narrow, to_cuda)
                && let Some(offered) = attempt(
                    self.offer(&private.surface, narrow, to_cuda),
                    "a copy in its own format",
                    reasons,
                )?
            {
                return finish(offered, narrow, twin, None, reasons);
            }
        }
        for lent in [narrow, storage.lent(true)] {
            let offered = Private::new(
                gl,
                Storage::sized(lent.internal).expect("lent formats are in the table"),
                shape.size,
            )
            .and_then(|private| {
                ensure!(
                    gl.can_draw_to(&private.surface),
                    Unsupported,
                    "this context cannot draw to {}",
                    lent.format
                );
                Ok((self.offer(&private.surface, lent, to_cuda)?, private))
            });
            match offered {
                Ok((offered, private)) => {
                    return finish(offered, lent, twin, Some(private), reasons);
                }
                Err(error) => attempt(Err(error), &format!("a copy in {}", lent.format), reasons)?,
            };
        }
        bail!(
            Unsupported,
            "no route works ({}); use a format that this context can draw to",
            reasons.join("; ")
        )
    }
}
