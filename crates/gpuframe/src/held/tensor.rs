//! A view of a tensor that keeps its own memory alive.

use std::sync::Arc;

use super::HeldFrame;
use super::hold::{HeldExport, Hold, Owner, Turn};
use crate::error::{ensure, error};
use crate::memory::{Access, Contents};
use crate::{
    Channels, DType, Device, Format, Frame, FrameDesc, Layout, Plane, Result, Stream, Tensor,
    TensorDesc, TensorView, TensorViewMut, Transform,
};

/// A [`TensorView`] or a [`TensorViewMut`] with no lifetime. Clones share its memory.
#[derive(Clone)]
pub struct HeldTensor {
    /// Its access is a placeholder: the hold has the real one.
    pub(super) view: TensorView<'static>,
    pub(super) hold: Arc<Hold>,
    is_writable: bool,
    stream: Option<Stream>,
}

impl HeldTensor {
    /// # Safety
    /// `view` is good for as long as `owner` and `home` live.
    unsafe fn new(
        view: TensorView,
        is_writable: bool,
        home: Option<Box<Stream>>,
        owner: Owner,
    ) -> Self {
        // SAFETY: the caller's promise.
        let hold = unsafe { Hold::new(view.access, home, owner) };
        Self { view: view.with_access(Access::host()), hold, is_writable, stream: None }
    }

    /// The caller's memory, with element (0, 0, ...) at `address` plus the offset in `desc`. It is host
    /// memory if `home` is the CPU's stream.
    ///
    /// # Safety
    /// The elements live as long as `owner` does, and can be written if `is_writable`. On a GPU, they
    /// are in order on `home` as for [`TensorView::from_device`].
    pub unsafe fn borrowed(
        home: &Stream,
        owner: Owner,
        is_writable: bool,
        address: u64,
        desc: TensorDesc,
    ) -> Result<Self> {
        let home = Box::new(home.clone());
        // SAFETY: the hold keeps the box, and the caller answers for the rest.
        unsafe {
            let view = match home.device().is_cuda() {
                true => TensorView::from_device(&*std::ptr::from_ref(&*home), address, desc)?,
                false => TensorView::from_host_address(address, desc)?,
            };
            Ok(Self::new(view, is_writable, Some(home), owner))
        }
    }

    /// What it was made from, if that is a `T`: a [`Tensor`], or a borrower's owner.
    pub fn owner<T: 'static>(&self) -> Option<&T> {
        self.hold.owner.downcast_ref()
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        &self.hold.device
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.view.shape()
    }

    /// The elements from one index of each axis to the next.
    pub fn strides(&self) -> impl ExactSizeIterator<Item = isize> {
        (0..self.shape().len()).map(|axis| self.view.desc.given_stride(axis))
    }

    /// The type of an element.
    pub fn dtype(&self) -> DType {
        self.view.dtype()
    }

    /// Where element (0, 0, ...) is. To touch it, hold an [`export`](Self::export).
    pub fn address(&self) -> u64 {
        self.view.origin
    }

    /// Whether [`write`](Self::write) can succeed.
    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    /// Those of the conversion that made it; none for any other tensor.
    pub fn transforms(&self) -> &[Transform] {
        self.owner::<Tensor>().map_or(&[], Tensor::transforms)
    }

    /// A slice or a permutation of a tensor of ours: see [`Tensor::view_as`].
    pub fn view_as(&self, desc: TensorDesc) -> Result<Self> {
        let tensor = self.owner::<Tensor>().ok_or_else(|| {
            error!(InvalidArgument, "the tensor is borrowed; describe that memory again instead")
        })?;
        Ok(Self { view: tensor.view_as(desc)?.with_access(Access::host()), ..self.clone() })
    }

    /// The same elements, with work on them to run on `stream`.
    pub fn on(&self, stream: &Stream) -> Result<Self> {
        stream.check_device("the tensor", self.device())?;
        Ok(Self { stream: Some(stream.clone()), ..self.clone() })
    }

    /// The stream that work on the elements would run on now.
    pub fn stream(&self) -> Result<Stream> {
        self.stream.clone().map_or_else(|| self.hold.stream(), Ok)
    }

    /// As [`HeldFrame::with_home`](super::HeldFrame::with_home).
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn with_home(&self, home: &Stream) -> Result<Self> {
        Ok(Self { hold: self.hold.with_home(home)?, ..self.clone() })
    }

    /// A copy in host memory, with the same strides. The host waits for it.
    pub fn download(&self) -> Result<Self> {
        let (words, origin) = self.read()?.view().copy_to_host()?;
        let (address, desc) = (words.as_ptr() as u64 + origin, self.view.desc.clone().offset(0));
        // SAFETY: the words hold all that the view reaches, and are ours alone.
        unsafe { Self::borrowed(Device::cpu().stream(), Arc::new(words), true, address, desc) }
    }

    /// A copy on the same device, with the same strides.
    pub fn copy(&self) -> Result<Self> {
        if !self.device().is_cuda() {
            return self.download();
        }
        let (tensor, desc) = self.read()?.view().copy_on_gpu()?;
        Self::from(tensor).view_as(desc)
    }

    /// Views one picture of any strides as the stored pixels of `desc`, which is grey, RGB or Bayer. The
    /// tensor's channels are in the format's order. Only conversions take the result: for all else,
    /// it is first [packed](HeldFrame::packed).
    pub fn as_frame(&self, layout: Layout, desc: FrameDesc) -> Result<HeldFrame> {
        use Format::*;
        desc.check()?;
        let channels = match (self.view.desc.nchw(layout)?[1].0, desc.format) {
            (3, Bgr8) => Channels::Bgr,
            (3, _) => Channels::Rgb,
            (_, Bgra8 | Bgrx8) => Channels::Bgra,
            _ => Channels::Rgba,
        };
        let (samples, [_, _, (height, _), (width, _)]) = self.view.pictures(layout, channels)?;
        assert_eq!((width, height), (desc.width as usize, desc.height as usize));
        let is_writable = self.is_writable && self.view.desc.check_distinct().is_ok();
        let planes = [Plane::Strided(samples), Plane::NONE, Plane::NONE];
        // SAFETY: these are the tensor's own elements, and the frame takes its access from their hold.
        Ok(unsafe {
            let frame = Frame::new(desc, planes, Access::host());
            HeldFrame::on_hold(self.hold.clone(), frame, is_writable.then_some(Contents::Buffer))
        })
    }

    /// Starts one call that reads the elements.
    pub fn read(&self) -> Result<TensorReading<'_>> {
        Ok(TensorReading { turn: self.hold.enter(false)?, held: self })
    }

    /// Starts one call that writes them. It is refused while any other call uses this memory.
    pub fn write(&self) -> Result<TensorWriting<'_>> {
        self.check_writable()?;
        Ok(TensorWriting(TensorReading { turn: self.hold.enter(true)?, held: self }))
    }

    /// Hands the memory to `consumer`; `None` means CUDA's legacy default stream.
    pub fn export(&self, consumer: Option<&Stream>, writes: bool) -> Result<HeldExport> {
        if writes {
            self.check_writable()?;
        }
        self.hold.export(consumer, writes)
    }

    fn check_writable(&self) -> Result<()> {
        ensure!(self.is_writable, ReadOnly, "the tensor can only be read; write to another");
        Ok(())
    }
}

impl From<Tensor> for HeldTensor {
    fn from(tensor: Tensor) -> Self {
        let tensor = Arc::new(tensor);
        // SAFETY: the tensor holds its buffer.
        unsafe { Self::new(tensor.view(), true, None, tensor.clone()) }
    }
}

/// One call's reading of a [`HeldTensor`]. Queue the work before dropping this.
pub struct TensorReading<'a> {
    turn: Turn<'a>,
    held: &'a HeldTensor,
}

impl TensorReading<'_> {
    /// The elements.
    pub fn view(&self) -> TensorView<'_> {
        self.held.view.clone().with_access(self.turn.access(self.held.stream.as_ref()))
    }
}

/// One call's writing of a [`HeldTensor`]. Queue the work before dropping this.
pub struct TensorWriting<'a>(TensorReading<'a>);

impl TensorWriting<'_> {
    /// The elements. It is an error if two of them share memory.
    pub fn view(&mut self) -> Result<TensorViewMut<'_>> {
        // SAFETY: the turn is the only one, and `self` is borrowed uniquely.
        unsafe { TensorViewMut::new(self.0.view()) }
    }
}
