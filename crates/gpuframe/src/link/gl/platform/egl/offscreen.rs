//! An EGL context on a pbuffer, which needs no display server.

use super::super::Platform;
use super::{DRAW, Egl, HEIGHT, WIDTH, get};
use crate::Result;
use crate::error::{ensure, error};
use crate::link::gl::HeadlessOptions;
use crate::sys::egl::{NONE, displays};
use crate::sys::lasting::on_lasting_thread;

const READ: i32 = 0x305A;

pub(in crate::link::gl) struct Offscreen {
    egl: &'static Egl,
    display: usize,
    context: usize,
    surface: usize,
}

impl Offscreen {
    pub fn new(options: &HeadlessOptions) -> Result<Self> {
        const FIX: &str =
            "install NVIDIA's driver with its graphics part, or Mesa (libegl1 and libgl1-mesa-dri)";
        let egl = on_lasting_thread(get)
            .ok_or_else(|| error!(Unavailable, "no OpenGL: libEGL.so.1 did not load; {FIX}"))?;
        let mut failure = error!(Unavailable, "no OpenGL: EGL has no device; {FIX}");
        for display in on_lasting_thread(|| displays(options.gpu)) {
            match Self::current_on(egl, display, options) {
                Ok(offscreen) => return Ok(offscreen),
                Err(error) => {
                    failure = error!(Unavailable, "no OpenGL: {}; {FIX}", error.message())
                }
            }
        }
        Err(failure)
    }

    /// As [`new`](Self::new), but it tries no other display if the best one fails.
    #[cfg(feature = "window")]
    pub fn on_first_display() -> Option<Self> {
        let egl = on_lasting_thread(get)?;
        let display = *on_lasting_thread(|| displays(None)).first()?;
        Self::current_on(egl, display, &HeadlessOptions::new()).ok()
    }

    fn current_on(egl: &'static Egl, display: usize, options: &HeadlessOptions) -> Result<Self> {
        let start = || Self::on(egl, display, options).and_then(|it| it.visit(|| ()).map(|()| it));
        let offscreen = on_lasting_thread(start)?;
        offscreen.make_current()?;
        Ok(offscreen)
    }

    fn on(egl: &'static Egl, display: usize, options: &HeadlessOptions) -> Result<Self> {
        // (the API, its bit in a config, and the context's version and profile)
        let (api, renderable, version) = match options.es {
            true => (0x30A0, 0x40, [0x3098, 3, 0x30FB, 1, NONE, NONE, NONE]),
            false => (0x30A2, 0x08, [0x3098, 3, 0x30FB, 3, 0x30FD, 1, NONE]),
        };
        // A pbuffer; eight bits of alpha, blue, green and red; 24 of depth.
        let wanted = [
            0x3033, 1, 0x3040, renderable, 0x3021, 8, 0x3022, 8, 0x3023, 8, 0x3024, 8, 0x3025, 24,
            NONE,
        ];
        let size = [WIDTH, options.size.0 as i32, HEIGHT, options.size.1 as i32, NONE];
        let mut offscreen = Self { egl, display, context: 0, surface: 0 };
        let mut config = 0;
        let mut count = 0;
        let null = std::ptr::null_mut();
        // SAFETY: EGL checks its handles, and each list ends in NONE. The display is never
        // terminated, since the whole process shares it.
        unsafe {
            offscreen.check("eglInitialize", (egl.eglInitialize)(display, null, null) != 0)?;
            (egl.eglChooseConfig)(display, wanted.as_ptr(), &mut config, 1, &mut count);
            offscreen.check("eglChooseConfig", count > 0)?;
            let before = (egl.eglQueryAPI)();
            (egl.eglBindAPI)(api);
            offscreen.context = (egl.eglCreateContext)(display, config, 0, version.as_ptr());
            let made = offscreen.check("eglCreateContext", offscreen.context != 0);
            (egl.eglBindAPI)(before);
            made?;
            offscreen.surface = (egl.eglCreatePbufferSurface)(display, config, size.as_ptr());
            offscreen.check("eglCreatePbufferSurface", offscreen.surface != 0)?;
        }
        Ok(offscreen)
    }

    /// A context on the caller's display, which is not made current.
    pub fn beside(display: usize) -> Result<Self> {
        let egl =
            get().ok_or_else(|| error!(Unavailable, "libEGL.so.1 did not load; install it"))?;
        let options = HeadlessOptions::new();
        Self::on(egl, display, &options).or_else(|_| Self::on(egl, display, &options.es()))
    }

    fn check(&self, call: &str, succeeded: bool) -> Result<()> {
        // SAFETY: it only reads this thread's state.
        ensure!(succeeded, Driver, "{call} failed with EGL error {:#x}", unsafe {
            (self.egl.eglGetError)()
        });
        Ok(())
    }

    pub fn platform(&self) -> &'static dyn Platform {
        self.egl
    }

    pub fn make_current(&self) -> Result<()> {
        // SAFETY: the handles are ours.
        let made = unsafe {
            (self.egl.eglMakeCurrent)(self.display, self.surface, self.surface, self.context)
        };
        self.check("eglMakeCurrent, which a current GLX context can prevent,", made != 0)
    }

    /// Runs `work` with this context current, and then makes the one before current again.
    pub fn visit<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let egl = self.egl;
        // SAFETY: the handles that are made current again were current a moment ago.
        unsafe {
            let display = (egl.eglGetCurrentDisplay)();
            let context = egl.current();
            let draw = (egl.eglGetCurrentSurface)(DRAW);
            let read = (egl.eglGetCurrentSurface)(READ);
            self.make_current()?;
            let value = work();
            (egl.eglMakeCurrent)(
                if context == 0 { self.display } else { display },
                draw,
                read,
                context,
            );
            Ok(value)
        }
    }
}

impl Drop for Offscreen {
    fn drop(&mut self) {
        // SAFETY: the handles are ours, and EGL refuses null ones.
        unsafe {
            if self.context != 0 && self.egl.current() == self.context {
                (self.egl.eglMakeCurrent)(self.display, 0, 0, 0);
            }
            (self.egl.eglDestroySurface)(self.display, self.surface);
            (self.egl.eglDestroyContext)(self.display, self.context);
        }
    }
}
