//! A frame that keeps its own memory alive.

use std::mem::MaybeUninit;
use std::sync::Arc;

use super::hold::{HeldExport, Hold, Owner, Turn};
use crate::error::{ensure, error};
use crate::memory::Contents;
use crate::{
    ArrayImage, Captured, Device, Frame, FrameDesc, FrameMut, Image, Plane, Result, Stream,
    TextureObjects,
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
        unsafe {
            let hold = Hold::new(frame.access, home, owner);
            let frame = MaybeUninit::new(std::mem::transmute::<Frame, Frame<'static>>(frame));
            Self { hold, frame, contents, stream: None }
        }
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

    /// The objects of a frame in arrays, or in a buffer of ours. To use them, hold an export.
    pub fn texture_objects(&self) -> Result<TextureObjects> {
        self.facts(|frame| match frame.planes[0] {
            Plane::Array { .. } => frame.objects(|_| unreachable!("planes are of one kind")),
            Plane::Pitched { .. } => {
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
