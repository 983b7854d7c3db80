//! One graphics device's links: handing many over at once, and cleaning up after them.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, TryLockError, Weak};

use super::loan::{Mode, Slot, lend};
use super::{Api, Texture};
use crate::error::{during, error, lock};
use crate::{Device, Error, Frame, FrameMut, Result};

/// What the links of one graphics device and one [`Device`] share. Get it from
/// [`Texture::context`]; it lives as long as a link or a clone of it does.
///
/// A hand-over costs the GPU a context switch, however few pixels cross. These methods lend any
/// number of textures for the price of one, on the first texture's stream.
#[derive(Clone)]
pub struct Context(Arc<Shared>);

/// A link, until it is released.
pub(super) type Cell = Mutex<Option<Slot>>;

struct Shared {
    api: Arc<dyn Api>,
    device: Device,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    closed: bool,
    links: Vec<Weak<Cell>>,
    /// Links dropped where the graphics device could not be used.
    orphans: Vec<Slot>,
}

impl State {
    /// Changes every link, or none if one is on loan.
    fn each_slot(&self, mut change: impl FnMut(&mut Option<Slot>)) -> Result<()> {
        let cells: Vec<_> = self.links.iter().filter_map(Weak::upgrade).collect();
        let slots = cells.iter().map(|cell| {
            let slot = match cell.try_lock() {
                Ok(slot) => Some(slot),
                Err(TryLockError::Poisoned(slot)) => Some(slot.into_inner()),
                Err(TryLockError::WouldBlock) => None,
            };
            slot.filter(|slot| !slot.as_ref().is_some_and(|slot| slot.is_lent))
                .ok_or_else(|| error!(Busy, "a texture is on loan; call this after the loan ends"))
        });
        slots.collect::<Result<Vec<_>>>()?.iter_mut().for_each(|slot| change(slot));
        Ok(())
    }
}

static CONTEXTS: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());
/// What was left of contexts dropped where their graphics device could not be used.
static REMAINS: Mutex<Vec<Remains>> = Mutex::new(Vec::new());
type Remains = (Arc<dyn Api>, Vec<Slot>);

pub(super) fn closed() -> Error {
    error!(Closed, "the texture's context was closed; link the texture again")
}

/// Runs `work` inside [`Api::enter`].
fn enter<T>(api: &dyn Api, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (mut work, mut value) = (Some(work), None);
    api.enter(&mut || {
        value = work.take().map(|work| work()).transpose()?;
        Ok(())
    })?;
    Ok(value.expect("a successful `enter` runs its work"))
}

/// Releases the links and then the device's own objects, if that can be done on this thread.
fn try_release(api: &dyn Api, links: &mut Vec<Slot>) -> bool {
    enter(api, || {
        links.clear();
        api.release();
        Ok(())
    })
    .is_ok()
}

impl Context {
    /// Lends textures to read, as [`Texture::read`] does one.
    pub fn read<'t, T>(
        &self,
        textures: impl IntoIterator<Item = &'t mut Texture>,
        work: impl FnOnce(&[Frame]) -> Result<T>,
    ) -> Result<T> {
        during("Context::read", || {
            lend(self, with_mode(textures, Mode::Read), |frames, _| work(frames))
        })
    }

    /// Lends textures to fill, as [`Texture::write`] does one.
    pub fn write<'t, T>(
        &self,
        textures: impl IntoIterator<Item = &'t mut Texture>,
        work: impl FnOnce(&mut [FrameMut]) -> Result<T>,
    ) -> Result<T> {
        during("Context::write", || {
            lend(self, with_mode(textures, Mode::Write), |_, frames| work(frames))
        })
    }

    /// Lends textures to change, as [`Texture::edit`] does one.
    pub fn edit<'t, T>(
        &self,
        textures: impl IntoIterator<Item = &'t mut Texture>,
        work: impl FnOnce(&mut [FrameMut]) -> Result<T>,
    ) -> Result<T> {
        during("Context::edit", || {
            lend(self, with_mode(textures, Mode::Edit), |_, frames| work(frames))
        })
    }

    /// Lends some textures to read and others to change, in one hand-over.
    pub fn read_and_edit<'t, T>(
        &self,
        sources: impl IntoIterator<Item = &'t mut Texture>,
        targets: impl IntoIterator<Item = &'t mut Texture>,
        work: impl FnOnce(&[Frame], &mut [FrameMut]) -> Result<T>,
    ) -> Result<T> {
        let textures = with_mode(sources, Mode::Read).chain(with_mode(targets, Mode::Edit));
        during("Context::read_and_edit", || lend(self, textures, work))
    }

    /// The device that pixels are lent on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Waits for the links' work, unregisters them and frees all that we made on the graphics
    /// device. Call it before destroying that device, if links may outlive it.
    ///
    /// Surviving links then fail as [`Closed`](crate::ErrorCode::Closed); images and tensors stay
    /// good. Closing twice is harmless.
    pub fn close(&self) -> Result<()> {
        during("Context::close", || {
            if lock(&self.0.state).closed {
                return Ok(());
            }
            enter(&*self.0.api, || {
                let state = &mut *lock(&self.0.state);
                state.each_slot(|slot| *slot = None)?;
                state.orphans.clear();
                if !std::mem::replace(&mut state.closed, true) {
                    self.0.api.release();
                }
                Ok(())
            })
        })
    }

    /// The open contexts whose graphics device is an `A` that `matches` accepts. This is also when
    /// the remains of dropped ones are released, where this thread can.
    pub(super) fn all<A: Api>(matches: impl Fn(&A) -> bool) -> Vec<(Self, Arc<A>)> {
        lock(&REMAINS).retain_mut(|(api, links)| !try_release(&**api, links));
        let contexts: Vec<_> = lock(&CONTEXTS).iter().filter_map(Weak::upgrade).collect();
        let open = contexts.into_iter().filter(|shared| !lock(&shared.state).closed);
        open.filter_map(|shared| {
            let api = (shared.api.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()?;
            matches(&api).then_some((Self(shared), api))
        })
        .collect()
    }

    pub(super) fn new(api: Arc<dyn Api>, device: &Device) -> Self {
        let shared = Arc::new(Shared { api, device: device.clone(), state: Mutex::default() });
        let mut contexts = lock(&CONTEXTS);
        contexts.retain(|context| context.strong_count() > 0);
        contexts.push(Arc::downgrade(&shared));
        Self(shared)
    }

    /// Runs `work` with the graphics device usable, after releasing links dropped elsewhere.
    pub(super) fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if lock(&self.0.state).closed {
            return Err(closed());
        }
        enter(&*self.0.api, || {
            let orphans = std::mem::take(&mut lock(&self.0.state).orphans);
            drop(orphans);
            work()
        })
    }

    pub(super) fn api(&self) -> &dyn Api {
        &*self.0.api
    }

    /// Changes every link that is an `L`.
    #[cfg(windows)]
    pub(super) fn each_link<L: super::Link>(&self, change: impl Fn(&mut L)) -> Result<()> {
        self.enter(|| {
            lock(&self.0.state)
                .each_slot(|slot| slot.iter_mut().filter_map(Slot::link_as).for_each(&change))
        })
    }

    pub(super) fn adopt(&self, slot: Slot) -> Arc<Cell> {
        let cell = Arc::new(Mutex::new(Some(slot)));
        let links = &mut lock(&self.0.state).links;
        if links.len() == links.capacity() {
            links.retain(|link| link.strong_count() > 0);
        }
        links.push(Arc::downgrade(&cell));
        cell
    }

    /// Releases a link now if this thread can, and else when the context is next used.
    pub(super) fn discard(&self, cell: &Cell) {
        {
            let mut state = lock(&self.0.state);
            state.orphans.extend(lock(cell).take());
        }
        let _ = self.enter(|| Ok(()));
    }
}

fn with_mode<'t>(
    textures: impl IntoIterator<Item = &'t mut Texture>,
    mode: Mode,
) -> impl Iterator<Item = (&'t mut Texture, Mode)> {
    textures.into_iter().map(move |texture| (texture, mode))
}

impl Drop for Shared {
    fn drop(&mut self) {
        let State { closed, mut orphans, .. } = std::mem::take(&mut *lock(&self.state));
        if !closed && !try_release(&*self.api, &mut orphans) {
            lock(&REMAINS).push((self.api.clone(), orphans));
        }
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Context({:p} on {})", Arc::as_ptr(&self.0), self.device())
    }
}
