//! Video files. `index` lists a file's packets and `survey` its frames. `hardware` has NVDEC decode them, and `reader`
//! has FFmpeg do what that cannot, and judge any damage.

#[cfg(feature = "capture")]
mod address;
mod ahead;
mod batch;
mod bitstream;
#[cfg(feature = "capture")]
mod connection;
mod delivery;
mod hardware;
mod index;
mod lane;
#[cfg(feature = "capture")]
mod live;
mod margins;
mod packets;
mod reader;
mod recorder;
mod survey;

use std::fmt;
use std::path::Path;
use std::time::Duration;

#[cfg(feature = "capture")]
pub(crate) use address::Address;
#[cfg(feature = "capture")]
pub(crate) use connection::{Arrival, Connection};
use delivery::Delivery;
use hardware::Hardware;
pub(crate) use hardware::gpu_codecs;
use packets::Packets;
#[cfg(feature = "capture")]
pub(crate) use packets::quoted;
use reader::Reader;
pub use recorder::Recorder;
#[cfg(feature = "capture")]
pub(crate) use recorder::picture_in;

use crate::device::nvdec::Outcome;
use crate::error::{bail, during, ensure};
use crate::ffmpeg::Ffmpeg;
use crate::{Color, Device, Format, FrameDesc, Image, Result, Route};

/// Times are rounded on their way here, and a frame's own time must still find that frame.
const ROUNDING: Duration = Duration::from_micros(1);

/// A video file, any of whose frames can be taken by its index or its time.
///
/// Frames are upright, and carry the file's colour tags. On a GPU they are decoded by NVDEC where it can; else by
/// FFmpeg's libraries, which are loaded at run time. The [route](Self::route) says which. A damaged frame is an
/// [`InvalidResource`](crate::ErrorCode::InvalidResource) error, and the file's other frames can still be taken.
///
/// ```no_run
/// use gpuframe::{Device, TensorSpec, Video};
///
/// let mut video = Video::open("clip.mp4", &Device::cuda(0)?)?;
/// let spread: Vec<_> = (0..8).map(|n| n * video.frame_count() / 8).collect();
/// let batch = video.to_tensor(&spread, &TensorSpec::cover(224, 224))?;
/// # Ok::<(), gpuframe::Error>(())
/// ```
pub struct Video {
    reader: Reader,
    delivery: Delivery,
    /// `None` on the CPU device, and once NVDEC has failed.
    hardware: Option<Hardware>,
    /// The first frame as FFmpeg decodes it, with only its own tags.
    look: FrameDesc,
}

impl Video {
    /// Opens a file, with its frames on `device`. It lists the frames, for which it reads all of any file but
    /// an ordinary MP4.
    ///
    /// The path is never taken for a URL or a pattern, and the file can make us open nothing else.
    pub fn open(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        during("Video::open", || {
            let path = path.as_ref();
            // Not shown, since it may hold a password.
            ensure!(
                !path.to_string_lossy().contains("://") || path.exists(),
                InvalidArgument,
                "a Video is a file, and this is a URL; open it as a Source, or download it first"
            );
            let (mut packets, mut index) = Packets::scan(path)?;
            let mut delivery = Delivery::new(&packets.input, device)?;
            let look = survey::survey(&mut packets, &mut index, &mut delivery)?;
            let reader = Reader::new(packets, index, look.color);
            let mut video = Self { reader, delivery, hardware: None, look };
            if device.is_cuda() {
                let opened = Hardware::new(&video.reader, look, device);
                video.hardware = video.unless_declined(opened)?;
            }
            if video.hardware.is_some() {
                video.delivery.take_from_nvdec();
            }
            Ok(video)
        })
    }

    /// The version of FFmpeg that is used, and where it was found. The error says how to get one.
    pub fn ffmpeg() -> Result<String> {
        during("Video::ffmpeg", || Ok(Ffmpeg::get()?.to_string()))
    }

    /// The number of frames that are shown, which is at least 1.
    pub fn frame_count(&self) -> usize {
        self.reader.index.frames.len()
    }

    /// The mean number of frames a second.
    pub fn rate(&self) -> f64 {
        self.reader.index.rate()
    }

    /// The time from the start of the first frame to the end of the last.
    pub fn duration(&self) -> Duration {
        self.reader.index.duration()
    }

    /// The first frame's upright width and height.
    pub fn size(&self) -> (u32, u32) {
        self.look.window().size()
    }

    /// How the first frame's pixels are stored, which depends on what decodes them.
    pub fn format(&self) -> Format {
        self.hardware.as_ref().map_or(self.look.format, Hardware::format)
    }

    /// The first frame's colour tags.
    pub fn color(&self) -> Color {
        self.look.settled().color
    }

    /// FFmpeg's name for the codec, such as `h264`.
    pub fn codec(&self) -> &str {
        self.reader.index.track.codec
    }

    /// Whether the file is cut short or broken after the frames that are counted.
    pub fn is_truncated(&self) -> bool {
        self.reader.index.cut.is_some()
    }

    /// When each frame is shown. The first is at zero.
    pub fn times(&self) -> &[Duration] {
        &self.reader.index.times[..self.frame_count()]
    }

    /// The index of the frame that is being shown at `time`.
    pub fn index_at(&self, time: Duration) -> Result<usize> {
        during("Video::index_at", || {
            ensure!(
                time < self.duration(),
                InvalidArgument,
                "{} has no frame at {time:?}; give a time before its end, at {:?}",
                self.reader.name,
                self.duration()
            );
            Ok(self.times().partition_point(|start| start.saturating_sub(ROUNDING) <= time) - 1)
        })
    }

    /// Decodes one frame, which is yours to keep. Taking frames in order is quickest.
    pub fn frame(&mut self, index: usize) -> Result<Image> {
        during("Video::frame", || {
            self.check(index)?;
            if let Some(outcome) = self.hardware.as_mut().map(|it| it.frame(index))
                && let Some(image) = self.unless_declined(outcome)?
            {
                return Ok(image);
            }
            self.delivery.image(self.reader.picture(index)?)
        })
    }

    /// Each frame in turn. A failure is the last item, and a [truncated](Self::is_truncated) file ends in one.
    pub fn frames(&mut self) -> impl Iterator<Item = Result<Image>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let index = next?;
            let frame = self.frame_or_end(index).transpose()?;
            next = frame.is_ok().then_some(index + 1);
            Some(frame)
        })
    }

    /// One step of reading in order: `None` at the end of a whole file.
    pub(crate) fn frame_or_end(&mut self, index: usize) -> Result<Option<Image>> {
        if index >= self.frame_count() && !self.is_truncated() {
            return Ok(None);
        }
        self.frame(index).map(Some)
    }

    /// What each frame costs on its way to the device, and why. It changes if FFmpeg has to take over from NVDEC.
    pub fn route(&self) -> &Route {
        &self.delivery.route
    }

    /// The device that frames arrive on.
    pub fn device(&self) -> &Device {
        &self.route().device
    }

    /// `None` if NVDEC could not do it, and FFmpeg has taken over.
    fn unless_declined<T>(&mut self, outcome: Outcome<T>) -> Result<Option<T>> {
        let reason = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(failure) => failure.into_reason()?,
        };
        log::info!("{} is decoded on the CPU, since {reason}", self.reader.name);
        self.hardware = None;
        self.delivery.fall_back(reason);
        Ok(None)
    }

    fn check(&self, index: usize) -> Result<()> {
        let count = self.frame_count();
        let name = &self.reader.name;
        match &self.reader.index.cut {
            _ if index < count => Ok(()),
            None => {
                bail!(InvalidArgument, "{name} has no frame {index}; give an index below {count}")
            }
            Some(reason) => bail!(
                InvalidResource,
                "{name} breaks off after {count} frames, at {:.3} s ({reason}); take only those, or \
                 have `ffmpeg -i IN -c copy OUT` save what it can",
                self.duration().as_secs_f64()
            ),
        }
    }
}

impl fmt::Debug for Video {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height) = self.size();
        let name = &self.reader.name;
        write!(
            f,
            "Video({name}, {} frames of {width}x{height} on {})",
            self.frame_count(),
            self.device()
        )
    }
}
