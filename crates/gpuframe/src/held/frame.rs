//! A frame that keeps its own memory alive.

use std::mem::MaybeUninit;
use std::sync::Arc;

use super::hold::{HeldExport, Hold, Owner, Turn};
use crate::error::{ensure, error};
use crate::memory::Contents;
use crate::{
    ArrayImage, Captured, Device, Format, Frame, FrameDesc, FrameMut, Image, Plane, Rect, Result,
    Stream, TextureObjects,
};

/// A [`Frame`] or a [`FrameMut`] with no lifetime. Clones and crops share its memory.
#[derive(Clone)]
pub struct HeldFrame {
    pub(super) hold: Arc<Hold>,
    /// Good until the hold has ended.
    frame: MaybeUninit<Frame<'static>>,
    /// `None` if it cannot be written.
    contents: Option<Contents>,
    stream: Option<Stream>,
}

impl HeldFrame {
    /// # Safety
    /// `frame` is good for as long as `owner` and `home` live, or until the hold is ended. With
    /// `contents` it can be written, and is reached only through the result.
    pub(super) unsafe fn new(
        frame: Frame,
        contents: Option<Contents>,
        home: Option<Box<Stream>>,
        owner: Owner,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::on_hold(Hold::new(frame.access, home, owner), frame, contents) }
    }

    /// # Safety
    /// As for [`new`](Self::new), where `hold` keeps the frame's memory.
    pub(super) unsafe fn on_hold(
        hold: Arc<Hold>,
        frame: Frame,
        contents: Option<Contents>,
    ) -> Self {
        // SAFETY: the caller's promise.
        let frame =
            MaybeUninit::new(unsafe { std::mem::transmute::<Frame, Frame<'static>>(frame) });
        Self { hold, frame, contents, stream: None }
    }

    /// The caller's memory: `make` is one of [`Frame`]'s `from_` functions, given a copy of `home`.
    ///
    /// # Safety
    /// What `make` borrows, besides that stream, lives as long as `owner` does, and can be written if
    /// `is_writable`.
    pub unsafe fn borrowed(
        home: &Stream,
        owner: Owner,
        is_writable: bool,
        make: impl FnOnce(&Stream) -> Result<Frame<'_>>,
    ) -> Result<Self> {
        let home = Box::new(home.clone());
        // SAFETY: the hold keeps the box, and the caller answers for the rest.
        unsafe {
            let frame = make(&*std::ptr::from_ref(&*home))?;
            Ok(Self::new(frame, is_writable.then_some(Contents::Buffer), Some(home), owner))
        }
    }

    /// What it was made from, if that is a `T`: an [`Image`], a [`Captured`], or a borrower's owner.
    pub fn owner<T: 'static>(&self) -> Option<&T> {
        self.hold.owner.downcast_ref()
    }

    /// As [`owner`](Self::owner), if nothing keeps it but this many clones and crops of the frame.
    pub fn owner_kept_by<T: 'static>(&self, frames: usize) -> Option<&T> {
        let is_sole =
            Arc::strong_count(&self.hold) == frames && Arc::strong_count(&self.hold.owner) == 1;
        self.owner().filter(|_| is_sole)
    }

    /// The device that holds the pixels.
    pub fn device(&self) -> &Device {
        &self.hold.device
    }

    /// Whether [`write`](Self::write) can succeed.
    pub fn is_writable(&self) -> bool {
        self.contents.is_some()
    }

    /// Whether the memory is a texture's, which goes with its loan whatever exports remain.
    pub fn is_lent(&self) -> bool {
        self.owner::<super::loan::Lent>().is_some()
    }

    /// Whether it is a tensor's picture, which only conversions take.
    pub fn is_strided(&self) -> bool {
        self.facts(|frame| matches!(frame.planes[0], Plane::Strided(_))).unwrap_or(false)
    }

    /// A read-only copy of the frame's present pixels, in the rows of its format.
    pub fn packed(&self) -> Result<Self> {
        let reading = self.read()?;
        let packed = Self::from(Captured::from(pack(&reading.frame())?));
        Ok(Self { stream: reading.frame().stream().chosen().cloned(), ..packed })
    }

    /// Gives `work` the pixels to change in the rows of their format: a strided frame's through a copy.
    pub fn edit_packed<T>(&self, work: impl FnOnce(&mut FrameMut) -> Result<T>) -> Result<T> {
        let mut writing = self.write()?;
        let mut own = writing.frame();
        let Plane::Strided(_) = own.frame.planes[0] else { return work(&mut own) };
        let mut image = pack(&own.frame)?;
        let value = work(&mut image.frame_mut().on(own.stream())?)?;
        own.frame = as_stored(own.frame);
        own.copy_from(&as_stored(image.frame())).map(|()| value)
    }

    /// Asks the frame for its size, description or the like; `ask` must touch no pixel.
    pub fn facts<T>(&self, ask: impl FnOnce(&Frame) -> T) -> Result<T> {
        // SAFETY: it is read only while the hold is live.
        self.hold.while_live(|| ask(unsafe { self.frame.assume_init_ref() }))
    }

    /// The stored pixels' description.
    pub fn desc(&self) -> Result<FrameDesc> {
        self.facts(|frame| frame.desc)
    }

    /// Every plane, whole and as stored. To touch them, hold an [`export`](Self::export).
    pub fn planes(&self) -> Result<impl ExactSizeIterator<Item = Plane> + use<>> {
        self.facts(|frame| frame.planes.into_iter().take(frame.format().plane_count()))
    }

    /// The same memory through [`Frame::crop`], [`Frame::with_color`] or [`Frame::with_orientation`].
    pub fn map(&self, change: impl FnOnce(Frame<'_>) -> Result<Frame<'_>>) -> Result<Self> {
        let frame = self.facts(|frame| {
            let changed = change(*frame)?;
            assert!(changed.planes == frame.planes, "a view keeps its planes");
            // SAFETY: these are the frame's own planes and access.
            Ok(MaybeUninit::new(unsafe {
                std::mem::transmute::<Frame, Frame<'static>>(Frame {
                    access: frame.access,
                    ..changed
                })
            }))
        })??;
        Ok(Self { frame, ..self.clone() })
    }

    /// The same pixels, with work on them to run on `stream`.
    pub fn on(&self, stream: &Stream) -> Result<Self> {
        stream.check_device("the frame", self.device())?;
        Ok(Self { stream: Some(stream.clone()), ..self.clone() })
    }

    /// The same borrowed pixels, in order on another stream of their owner's.
    ///
    /// # Safety
    /// The frame is from [`borrowed`](Self::borrowed), whose promises hold for `home` too.
    pub unsafe fn with_home(&self, home: &Stream) -> Result<Self> {
        Ok(Self { hold: self.hold.with_home(home)?, ..self.clone() })
    }

    /// The stream that work on the frame would run on now.
    pub fn stream(&self) -> Result<Stream> {
        self.hold.stream().map(|own| self.stream.clone().unwrap_or(own))
    }

    /// Starts one call that reads the pixels.
    pub fn read(&self) -> Result<Reading<'_>> {
        Ok(Reading { turn: self.hold.enter(false)?, held: self })
    }

    /// Starts one call that writes them. It is refused while any other call uses this memory.
    pub fn write(&self) -> Result<Writing<'_>> {
        let contents = self.contents.ok_or_else(read_only)?;
        Ok(Writing(Reading { turn: self.hold.enter(true)?, held: self }, contents))
    }

    /// Hands the memory to `consumer`; `None` means CUDA's legacy default stream.
    pub fn export(&self, consumer: Option<&Stream>, writes: bool) -> Result<HeldExport> {
        if writes && !self.is_writable() {
            return Err(read_only());
        }
        self.hold.export(consumer, writes)
    }

    /// The address of the picture's top left in its first plane, and the pitch. It fails as `WrongType` for
    /// an array, and as `Unsupported` where rows read from there would not be the picture.
    pub fn top_left(&self) -> Result<(u64, usize)> {
        self.facts(|frame| {
            let (desc, rect) = (frame.desc(), frame.stored_rect());
            let Plane::Pitched { address, pitch, .. } = frame.planes[0] else {
                return Err(error!(
                    WrongType,
                    "the pixels are in a CUDA array, which has no address; use planes, or give the loan a format"
                ));
            };
            let fix = "use planes, or export to_image()";
            ensure!(
                desc.orientation == crate::Orientation::TopDown,
                Unsupported,
                "the pixels are not stored upright; {fix}"
            );
            let is_paired = desc.format.is_yuv() && desc.format.plane_count() == 1;
            ensure!(!is_paired || rect.x % 2 == 0, Unsupported, "the crop splits chroma samples; {fix}");
            let (left, top) = desc.format.plane_size(0, rect.x, rect.y);
            Ok((address + (top * pitch + left) as u64, pitch))
        })?
    }

    /// The bytes of a `gf::Image` of such pixels, or else of a `gf::Colors`. To use them, hold an export.
    pub fn view_bytes(&self, pixel: Option<(crate::DType, u32)>) -> Result<[u64; 7]> {
        self.facts(|frame| {
            ensure!(
                frame.device().is_cuda() && !matches!(frame.planes[0], Plane::Strided(_)),
                WrongType,
                "a kernel views only rows or arrays on a GPU; upload the frame, or copy it with to_image"
            );
            crate::kernel::view_bytes(frame, pixel)
        })?
    }

    /// The objects of a frame in arrays, or in a buffer of ours. To use them, hold an export.
    pub fn texture_objects(&self) -> Result<TextureObjects> {
        self.facts(|frame| match frame.planes[0] {
            Plane::Array { .. } => frame.objects(|_| unreachable!("planes are of one kind")),
            _ => {
                ensure!(
                    !frame.device().is_cuda() || frame.access.usage().is_some(),
                    WrongType,
                    "borrowed pitched memory keeps no texture objects; copy it with to_image"
                );
                frame.pooled_objects()
            }
        })?
    }
}

/// Gives `work` a frame that was lent to a closure. Its clones fail as closed afterwards.
pub fn lend<T>(frame: &mut FrameMut, work: impl FnOnce(HeldFrame) -> Result<T>) -> Result<T> {
    struct Ending(HeldFrame);
    impl Drop for Ending {
        fn drop(&mut self) {
            // Only a panic gets here with the hold still live.
            let _ = self.0.hold.end();
        }
    }
    let owner = Arc::new(super::loan::Lent);
    // SAFETY: `frame` is borrowed uniquely until the hold has ended.
    let held = Ending(unsafe { HeldFrame::new(frame.frame, Some(frame.contents), None, owner) });
    let value = work(held.0.clone());
    held.0.hold.end().and(value)
}

/// All the stored samples, with no meaning that a conversion would act on.
fn as_stored(frame: Frame) -> Frame {
    let FrameDesc { format, width, height, .. } = frame.desc;
    let format = match (format.is_bayer(), format.sample_bytes()) {
        (true, 1) => Format::Gray8,
        (true, _) => Format::Gray16,
        _ => format,
    };
    let desc = FrameDesc::new(format, width, height);
    Frame { desc, crop: Rect::whole((width, height)), ..frame }
}

fn pack(frame: &Frame) -> Result<Image> {
    let mut image = Image::unfilled(frame.stream(), frame.desc)?;
    let mut target = image.frame_holding(Contents::Undefined);
    target.frame = as_stored(target.frame);
    target.copy_from(&as_stored(*frame))?;
    image.take_crop_of(frame);
    Ok(image)
}

fn read_only() -> crate::Error {
    error!(
        ReadOnly,
        "the frame can only be read; write to a copy from to_image, or lend the texture to edit"
    )
}

impl From<Image> for HeldFrame {
    fn from(image: Image) -> Self {
        let image = Arc::new(image);
        // SAFETY: the image holds its buffer, and is ours alone.
        unsafe { Self::new(image.frame(), Some(Contents::Buffer), None, image.clone()) }
    }
}

impl From<Captured> for HeldFrame {
    fn from(captured: Captured) -> Self {
        let captured = Arc::new(captured);
        // SAFETY: it holds its buffer.
        unsafe { Self::new(captured.frame(), None, None, captured.clone()) }
    }
}

impl From<ArrayImage> for HeldFrame {
    fn from(mut arrays: ArrayImage) -> Self {
        let (contents, arrays) = (arrays.frame_mut().ok().map(|it| it.contents), Arc::new(arrays));
        // SAFETY: it holds its objects, and is ours alone.
        unsafe { Self::new(arrays.frame(), contents, None, arrays.clone()) }
    }
}

/// One call's reading of a [`HeldFrame`]. Queue the work before dropping this.
pub struct Reading<'a> {
    turn: Turn<'a>,
    held: &'a HeldFrame,
}

impl Reading<'_> {
    /// The pixels.
    pub fn frame(&self) -> Frame<'_> {
        let access = self.turn.access(self.held.stream.as_ref());
        // SAFETY: the turn holds off the end.
        Frame { access, ..unsafe { self.held.frame.assume_init() } }
    }
}

/// One call's writing of a [`HeldFrame`]. Queue the work before dropping this.
pub struct Writing<'a>(Reading<'a>, Contents);

impl Writing<'_> {
    /// The pixels.
    pub fn frame(&mut self) -> FrameMut<'_> {
        // SAFETY: the turn is the only one, and `self` is borrowed uniquely.
        unsafe { FrameMut::new(self.0.frame(), self.1) }
    }
}
