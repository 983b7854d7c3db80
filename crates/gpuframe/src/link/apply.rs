//! Per-pixel functions on textures.

use super::{Mode, Texture, vulkan};
use crate::convert::check_editable;
use crate::error::during;
use crate::{Arg, Dispatch, Kernel, Result, Stream};

impl Texture {
    /// Runs a per-pixel function on the texture: see [`Kernel::apply`].
    ///
    /// On Vulkan and wgpu it runs inside the queue, with no context switch, where a
    /// [`Function`](vulkan::Function) would and no argument is a frame or a tensor. Elsewhere it is
    /// an [`edit`](Self::edit).
    ///
    /// # Safety
    /// As for `Kernel::apply`.
    pub unsafe fn apply(&mut self, kernel: &Kernel, args: &[Arg]) -> Result<Dispatch> {
        // SAFETY: the caller's promise.
        unsafe { self.apply_on(None, kernel, args) }
    }

    /// # Safety
    /// As for [`apply`](Self::apply).
    pub(crate) unsafe fn apply_on(
        &mut self,
        wanted: Option<&Stream>,
        kernel: &Kernel,
        args: &[Arg],
    ) -> Result<Dispatch> {
        during("Texture::apply", || {
            let (_current, _) = (self.device().enter()?, kernel.reads_neighbors()?);
            self.device().stream().check_device("the kernel", kernel.device())?;
            check_editable(self.format())?;
            // SAFETY: the caller's promise.
            unsafe {
                let dispatch = vulkan::apply_in_queue(self, kernel, args)?;
                if dispatch != Dispatch::InQueue {
                    self.lend_for_call(Mode::Edit, wanted, |_, frames| {
                        kernel.apply(&mut frames[0], args)
                    })?;
                }
                Ok(dispatch)
            }
        })
    }
}
