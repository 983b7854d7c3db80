//! `Feed`.

use std::sync::Arc;

use gpuframe::held::Owner;
use gpuframe::{Error, ErrorCode};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::{Captured, Source};
use crate::array::Foreign;
use crate::error::{Result, bail, error};
use crate::frame::{Frame, copy_of, in_rows};
use crate::options::{Keywords, frame_desc};
use crate::values::{Object, seconds};
use crate::wait::Shared;

/// The giving end of a source, for the frames of any camera's SDK: by default on the first GPU.
///
/// Up to `depth` frames wait in `source`; a further one pushes out the oldest.
#[pyclass(frozen, module = "gpuframe")]
pub struct Feed {
    shared: Shared<Giver>,
    /// The taking end.
    #[pyo3(get)]
    source: Py<Source>,
}

struct Giver {
    feed: gpuframe::Feed,
    /// After the feed, which unpins them as it goes.
    pinned: Vec<Owner>,
}

#[pymethods]
impl Feed {
    #[new]
    #[pyo3(signature = (device = None, *, depth = 3))]
    fn new(py: Python, device: Option<&Object>, depth: usize) -> Result<Self> {
        let device = crate::device::or_cuda(py, device)?;
        let (feed, source) = py.detach(|| gpuframe::Feed::new(&device, depth))?;
        let shared = Shared::new("feed", Giver { feed, pinned: Vec::new() });
        Ok(Self { shared, source: Py::new(py, Source::from(source))? })
    }

    /// Copies a frame or an array in, and is done with its memory on return. Another source's frame on
    /// this device is passed on with no copy.
    ///
    /// `timestamp` is in seconds by `Source.now`: by default now, or that frame's own.
    #[pyo3(signature = (frame, *, timestamp = None))]
    fn push(&self, frame: &Object, timestamp: Option<f64>) -> Result<()> {
        let (held, device) = (
            in_rows(frame.py(), Arc::unwrap_or_clone(Frame::of(frame)?))?,
            &self.source.get().device,
        );
        let captured = frame.cast::<Captured>().ok().map(|it| &it.get().0);
        let time = timestamp.map(|it| seconds("timestamp", it)).transpose()?;
        let time = time
            .or(captured.map(gpuframe::Captured::timestamp))
            .unwrap_or_else(gpuframe::Source::now);
        self.shared.with(frame.py(), |Giver { feed, .. }| match captured {
            Some(captured) if held.device() == device => feed.forward(captured.clone().at(time)),
            _ if held.device().is_cuda() => {
                feed.forward(gpuframe::Captured::from(copy_of(&held)?).at(time))
            }
            _ => feed.push(&held.read()?.frame(), time),
        })
    }

    /// Calls `fill(address, nbytes)` to write a frame straight into pinned memory, and uploads that: for
    /// SDKs that write where they are told. The address is good only during the call.
    #[pyo3(signature = (fill, size, format, *, timestamp = None, **options))]
    fn push_with(
        &self,
        fill: Py<PyAny>,
        size: &Object,
        format: &Object,
        timestamp: Option<f64>,
        options: Option<&Keywords>,
    ) -> Result<()> {
        let (desc, mut raised) = (frame_desc(size, format, options)?, None);
        let time = timestamp.map(|it| seconds("timestamp", it)).transpose()?;
        let fill = |bytes: &mut [u8]| {
            let place = (bytes.as_mut_ptr() as usize, bytes.len());
            raised = Python::try_attach(|py| fill.call1(py, place).err())
                .ok_or_else(|| error!(Closed, "Python is shutting down; stop pushing"))?;
            raised.as_ref().map_or(Ok(()), |_| Err(error!(InvalidArgument, "fill raised")))
        };
        // Lent, so that a `fill` which uses the feed is refused, and does not wait for itself.
        let pushed = size.py().detach(|| self.shared.0.lend()?.feed.push_with(desc, time, fill));
        raised.map_or_else(|| Ok(pushed?), |error| Err(error.into()))
    }

    /// Pins a host buffer that is pushed again and again, which then needs no copy on the host. It is
    /// kept until the feed is closed.
    fn pin(&self, buffer: &Object) -> Result<()> {
        let array = Foreign::new(buffer, None)?;
        let Some(len) = array.dense_len().filter(|_| !array.device().is_cuda()) else {
            bail!(
                InvalidArgument,
                "only a contiguous buffer in host memory can be pinned; give one"
            );
        };
        self.shared.with(buffer.py(), |giver| {
            // SAFETY: the array's owner is kept until after the feed.
            unsafe { giver.feed.pin(array.address as *const u8, len)? };
            giver.pinned.push(array.owner.clone());
            Ok(())
        })
    }

    /// Ends the source, once the waiting frames are taken. `reason` goes into its DisconnectedError.
    #[pyo3(signature = (reason = None))]
    fn close(&self, py: Python, reason: Option<&str>) {
        py.detach(|| {
            if let Some((reason, giver)) =
                reason.and_then(|it| Some((it, self.shared.0.lock().ok()?)))
            {
                let Giver { feed, pinned: _pinned } = giver.into_inner();
                feed.end(Error::new(ErrorCode::Disconnected, reason));
            }
            self.shared.0.close();
        });
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<PyTuple>) {
        self.close(_exception.py(), None);
    }
}
