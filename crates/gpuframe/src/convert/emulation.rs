//! Runs a conversion's parameter block on the CPU version.

use super::job::{Channel, Family, Job, Parameters, flag, sample};
use super::launch::Launch;
use super::{cpu, cuda, taps};
use crate::device::cpu::Memory;
use crate::emulation::{Checked, Resources, Span};

/// One of the built-in conversion kernels.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    takes_groups: bool,
}

impl Kernel {
    pub const PARAMETER_BYTES: usize = size_of::<Parameters>();

    /// The kernel whose module has this text, with its NUL.
    pub fn recognise(ptx: &[u8]) -> Option<Self> {
        let module = cuda::modules::all().find(|it| it.is(ptx))?;
        Some(Self { takes_groups: cuda::modules::takes_groups(module) })
    }

    /// The objects named in the block itself, and whether each is a surface. A batch has its
    /// sources elsewhere.
    pub fn objects(parameters: &[u8]) -> impl Iterator<Item = (u64, bool)> + use<> {
        let Parameters { job, target, .. } = bytemuck::pod_read_unaligned(parameters);
        let sources = job.has(flag::ARRAY).then(|| job.channels.map(|c| (c.base, false)));
        let targets = target.has(flag::ARRAY).then(|| target.channels.map(|c| (c.base, true)));
        sources.into_iter().chain(targets).flatten()
    }

    /// Does what a launch with a grid `items` deep would.
    ///
    /// # Safety
    /// As for [`crate::emulation::Kernel::run`].
    pub unsafe fn run(
        self,
        parameters: &[u8],
        items: usize,
        resources: &mut dyn Resources,
    ) -> Checked<()> {
        let Parameters { mut target, job, source_step, jobs: list, tables, family, moves, .. } =
            bytemuck::pod_read_unaligned(parameters);
        let family = [Family::Point, Family::Linear, Family::Table][family as usize];
        let own =
            |item: usize| job.shifted(item as i64 * source_step).moved(moves[item % moves.len()]);
        let mut jobs: Vec<_> = (0..items).map(own).collect();
        if list != 0 {
            // SAFETY: the caller's promise.
            unsafe { fetch(resources, list, bytemuck::cast_slice_mut(&mut jobs))? };
        }
        // The CPU version builds its own tables, so the uploaded ones are compared with those.
        for axis in jobs.iter().flat_map(|job| &job.axes).filter(|_| family == Family::Table) {
            let mut wanted = Vec::new();
            let build = if self.takes_groups { taps::build_groups } else { taps::build };
            build(axis, &mut wanted);
            let mut found = vec![0; wanted.len()];
            let address = tables + 4 * u64::from(axis.table);
            // SAFETY: as above.
            unsafe { fetch(resources, address, bytemuck::cast_slice_mut(&mut found))? };
            if found != wanted {
                return Err(format!("the taps at {address:#x} are not those of the job"));
            }
        }
        let mut sources = Vec::new();
        for job in &mut jobs {
            let flags = job.flags.into();
            let kind = job.sample.into();
            let spans = locate(resources, &mut job.channels, flags, Some(kind))?;
            rescale(job);
            sources.push(spans);
        }
        let spans = locate(resources, &mut target.channels, target.flags, None)?;
        // SAFETY: as above.
        let output = unsafe { Memory::new(spans, true) };
        // SAFETY: as above.
        let source = |item: usize| unsafe { Memory::new(sources[item], false) };
        cpu::run(Launch::new(family, &mut jobs, target), &source, output);
        Ok(())
    }
}

/// # Safety
/// As for [`Kernel::run`].
unsafe fn fetch(resources: &mut dyn Resources, address: u64, out: &mut [u8]) -> Checked<()> {
    let span = resources.allocation(address, false)?;
    // SAFETY: the caller's promise.
    let memory = unsafe { Memory::new([span; 3], false) };
    memory.lane::<u8>(address, 1, out.len()).read(out, |byte| byte);
    Ok(())
}

/// Points channels in arrays at the host's copies, and gives the memory that the channels are in.
/// `read_as` is a source's kind of sample, and `None` for a target.
fn locate(
    resources: &mut dyn Resources,
    channels: &mut [Channel; 4],
    flags: u32,
    read_as: Option<u32>,
) -> Checked<[Span; 3]> {
    let mut spans = Vec::new();
    for channel in channels {
        let span = if flags & flag::ARRAY == 0 {
            resources.allocation(channel.base, read_as.is_none())?
        } else {
            let array = resources.array(channel.base, read_as.is_none(), read_as.is_none())?;
            let [step, packed] = channel.step;
            let decodes = |kind| kind == array_sample(array.format, kind == sample::WORD10);
            if array.texel_bytes != 1 << (packed >> 8) || !read_as.is_none_or(decodes) {
                return Err(format!("the launch expects elements of another type than {array:?}"));
            }
            let step = [step, array.pitch as i32];
            *channel = Channel {
                base: array.span.0 + (packed & 0xff) as u64,
                step: if flags & flag::TRANSPOSED == 0 { step } else { [step[1], step[0]] },
            };
            array.span
        };
        if !spans.contains(&span) {
            spans.push(span);
        }
    }
    Ok(std::array::from_fn(|index| spans.get(index).copied().unwrap_or_default()))
}

/// The kind of sample that a texture object of this format can give.
fn array_sample(format: u32, packed: bool) -> u32 {
    match format {
        0x01 if packed => sample::WORD10,
        0x01 => sample::U8,
        0x02 => sample::U16,
        0x03 => sample::U32,
        0x0A => sample::I32,
        0x10 => sample::F16,
        0x20 => sample::F32,
        _ => u32::MAX,
    }
}

/// A texture object gives integers as 0 to 1, where the CPU version loads the codes themselves.
fn rescale(job: &mut Job) {
    let max = match u32::from(job.sample) {
        sample::U8 if job.has(flag::ARRAY) => 255.0,
        sample::U16 if job.has(flag::ARRAY) => 65535.0,
        _ => return,
    };
    job.matrix.iter_mut().flat_map(|row| &mut row[..3]).for_each(|factor| *factor /= max);
    job.alpha[0] /= max;
}
