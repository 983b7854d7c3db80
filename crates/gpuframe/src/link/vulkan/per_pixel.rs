//! Per-pixel functions inside the queue.

use std::iter::once;
use std::sync::{Arc, Weak};

use ash::vk;
use vk::{ImageLayout as Layout, ImageUsageFlags as Usage};

use super::ImageDesc;
use super::allocate::{Backed, Reach};
use super::barriers::Hands;
use super::copy::{Part, Step};
use super::in_queue::{self, Code, Surface};
use super::link::{VulkanLink, own};
use super::native::Native;
use super::subject::Subject;
use crate::error::lock;
use crate::kernel::Program;
use crate::kernel::view::View;
use crate::link::loan::{Mode, with_links};
use crate::memory::{Access, planes_at};
use crate::{Arg, Dispatch, Frame, Kernel, Plane, Result, Texture};

/// The kernels that a context has loaded into its queue, or has failed to.
pub(super) type Codes = Vec<(Weak<Program>, Result<Code, &'static str>)>;

/// A copy of a link's picture, for a function that reads neighbours.
pub(super) struct Before {
    surface: Surface,
    copy: Step,
    part: Part,
    _image: Backed<vk::Image>,
}

impl Before {
    fn new(native: &Arc<Native>, like: &Part) -> Result<Self> {
        let ((width, height), usage) = (like.size(), Usage::STORAGE | Usage::TRANSFER_DST);
        let desc = ImageDesc::new(like.desc.format, width, height, usage.as_raw());
        let _image = native.new_image(desc.info(), Reach::Nobody)?;
        let part = Part { image: *_image.handle, desc, level: 0, layer: 0, ..*like };
        Ok(Self {
            surface: Surface::new(native, &part)?,
            copy: Step::between(like, &part),
            part,
            _image,
        })
    }
}

fn obstacle(link: &VulkanLink, neighbors: bool) -> Option<&'static str> {
    in_queue::obstacle(&link.api.queue.native, &link.subject).or(match &link.subject {
        Subject::Image { part, .. } if neighbors && !part.desc.has(Usage::TRANSFER_SRC) => {
            Some("reading neighbours needs the usage TRANSFER_SRC")
        }
        Subject::Buffer { pixels, .. } if neighbors || pixels.format.is_yuv() => {
            Some("a buffer's YUV, or its neighbours, need a copy")
        }
        _ => None,
    })
}

/// The link's pixels, at the surface object or address that a kernel in the queue has for them.
fn view(link: &VulkanLink, at: u64) -> Result<View> {
    let desc = link.plan.carrier.desc;
    let planes = match &link.subject {
        Subject::Buffer { pixels, .. } => planes_at(at, &pixels.layout()?.0),
        Subject::Image { .. } => {
            let texel_bytes = desc.format.plane_size(0, 1, 1).0;
            [
                Plane::Array { array: 0, texture: 0, surface: Some(at), texel_bytes },
                Plane::NONE,
                Plane::NONE,
            ]
        }
    };
    // SAFETY: the frame is only described, and never read.
    View::of(
        &unsafe { Frame::new(desc, planes, Access::lent(link.plan.carrier.route.device.stream())) },
        0,
    )
}

/// Runs the function inside the queue; or else does nothing, and says why.
///
/// # Safety
/// As for [`Kernel::apply`].
pub(in crate::link) unsafe fn apply_in_queue(
    texture: &mut Texture,
    kernel: &Kernel,
    args: &[Arg],
) -> Result<Dispatch> {
    let neighbors = kernel.reads_neighbors()?;
    with_links(&texture.context(), once((texture, Mode::Edit)), |links| {
        let mut links = own::<VulkanLink>(links);
        let Some((link, _)) = links.first_mut().filter(|(link, _)| link.reaches_cuda()) else {
            return Ok(Dispatch::HandOver("only a Vulkan queue on the same GPU runs CUDA kernels"));
        };
        if args.iter().any(Arg::is_memory) {
            return Ok(Dispatch::HandOver("an argument is in CUDA's memory"));
        }
        let (api, program) = (link.api.clone(), Arc::downgrade(&kernel.0));
        let (native, mut codes) = (&api.queue.native, lock(&api.codes));
        if !codes.iter().any(|known| known.0.ptr_eq(&program)) {
            if codes.iter().any(|known| known.0.strong_count() == 0) {
                api.queue.drain();
                codes.retain(|known| known.0.strong_count() > 0);
            }
            // SAFETY: CUDA has taken the code, and found the symbol.
            codes.push((program.clone(), unsafe {
                Code::load(native, &kernel.0.code, &kernel.0.symbol, &kernel.0.entry)?
            }));
        }
        let code = codes.iter().find(|known| known.0.ptr_eq(&program)).expect("just loaded");
        let code = match (&code.1, obstacle(link, neighbors)) {
            (&Err(reason), _) | (_, Some(reason)) => return Ok(Dispatch::HandOver(reason)),
            (Ok(code), None) => code,
        };
        if let Some((part, _)) =
            link.subject.picture().filter(|_| neighbors && link.before.is_none())
        {
            link.before = Some(Before::new(native, part)?);
        }
        let at = in_queue::argument(link)?;
        let Ok(target) = view(link, at) else {
            return Ok(Dispatch::HandOver("the buffer's pixels are not aligned"));
        };
        let before = link
            .before
            .as_ref()
            .map_or(target, |before| View { data: before.surface.handle, ..target });
        let (grid, parameters) = kernel.describe([target, before], args)?;
        api.submit(&mut links, (None, true), |barriers, links| {
            let link = &links[0].0;
            if let Some((before, (_, (found, _)))) =
                link.before.as_ref().zip(link.subject.picture()).filter(|_| neighbors)
            {
                for ((part, layout), found) in
                    before.copy.uses.iter().zip([found, Layout::UNDEFINED])
                {
                    barriers.image(part, (found, *layout), Hands::Same);
                }
                barriers.fence();
                before.copy.record(native, barriers.commands, false);
                barriers.image(&before.part, (Layout::UNDEFINED, Layout::GENERAL), Hands::Same);
            }
            code.record(barriers, links, grid, &parameters)
        })?;
        links[0].0.subject.settle();
        Ok(Dispatch::InQueue)
    })
}
