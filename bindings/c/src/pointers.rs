//! The caller's pointers. Only C makes these, so each stands for its promise to keep the header's rules:
//! it is null, or good for the call.

use std::any::type_name;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::time::Duration;

use crate::prelude::*;

/// A `const T *`.
#[repr(transparent)]
pub struct In<T>(*const T);

/// A `T *` to fill.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// A `const char *` of UTF-8.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

/// A struct that begins with its own size.
///
/// # Safety
/// It does, as a `usize`, and all zeros are a value of it.
pub unsafe trait Sized: Copy {
    /// Its size in the first release. Later fields start at that, and fill every byte from there on,
    /// with reserved ones if need be: C leaves padding undefined, and an older library checks for zeros.
    const FIRST: usize;

    fn zeroed() -> Self {
        // SAFETY: the trait's promise.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! sized {
    ($($name:ident: $first:literal),+) => {$(
        // SAFETY: it is plain data, and the assertion checks the rest.
        unsafe impl $crate::pointers::Sized for $name {
            const FIRST: usize = $first;
        }
        const _: () = assert!(std::mem::offset_of!($name, struct_size) == 0 && size_of::<$name>() >= $first);
    )+};
}
pub(crate) use sized;

fn c_name<T>() -> &'static str {
    type_name::<T>().rsplit("::").next().unwrap_or_default()
}

fn check<T>(pointer: *const T, name: &str) -> Result<()> {
    if pointer.is_null() {
        fail!(InvalidArgument, "`{name}` is NULL; give an address");
    } else if !pointer.is_aligned() {
        fail!(InvalidArgument, "`{name}`, {pointer:p}, is not aligned for its type");
    }
    Ok(())
}

/// Refuses reserved words that are set, so that a later release can give them a meaning.
pub fn check_reserved<T>(words: &[u32]) -> Result<()> {
    if words.iter().any(|&word| word != 0) {
        fail!(Unsupported, "the {}'s reserved words are set; make them zero", c_name::<T>());
    }
    Ok(())
}

/// A field's value, as the narrower type that the library takes.
pub fn narrow<T: Copy + std::fmt::Display, U: TryFrom<T>>(name: &str, value: T) -> Result<U> {
    U::try_from(value)
        .or_else(|_| fail!(InvalidArgument, "`{name}` is {value}, which is too large"))
}

/// The size that the caller's struct says it has.
fn given_size<T: Sized>(pointer: *const T) -> Result<usize> {
    let name = c_name::<T>();
    check(pointer, name)?;
    // SAFETY: the caller's promise, and every version begins with its size.
    let size = unsafe { *pointer.cast::<usize>() };
    if !(T::FIRST..=4096).contains(&size) {
        fail!(InvalidArgument, "the {name} has a struct_size of {size}; set it to sizeof({name})");
    }
    Ok(size)
}

impl<T: Sized> In<T> {
    /// The caller's struct, with zeros for the fields that its header did not have.
    pub fn get(self) -> Result<T> {
        let size = given_size(self.0)?;
        let mut value = T::zeroed();
        let known = size.min(size_of::<T>());
        // SAFETY: the caller's struct has `size` bytes.
        let newer = unsafe {
            (&raw mut value).cast::<u8>().copy_from_nonoverlapping(self.0.cast(), known);
            std::slice::from_raw_parts(self.0.cast::<u8>().add(known), size - known)
        };
        if newer.iter().any(|&byte| byte != 0) {
            fail!(
                Unsupported,
                "the {} sets fields of a newer header; update the library",
                c_name::<T>()
            );
        }
        Ok(value)
    }

    /// All zeros for NULL.
    pub fn or_default(self) -> Result<T> {
        if self.0.is_null() { Ok(T::zeroed()) } else { self.get() }
    }
}

impl<T> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// `count` items. The caller keeps them for the call; `name` is the parameter's.
    pub fn items<'a>(self, count: usize, name: &str) -> Result<&'a [T]> {
        if count == 0 {
            return Ok(&[]);
        }
        check(self.0, name)?;
        if count > gpuframe::MAX_BYTES / size_of::<T>() {
            fail!(LimitExceeded, "`{name}` is said to have {count} items, which is past 4 GiB");
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// As [`items`](Self::items), for those of a batch.
    pub fn batch<'a>(self, count: usize, name: &str) -> Result<&'a [T]> {
        let most = gpuframe::MAX_BATCH;
        if count > most {
            fail!(LimitExceeded, "`{name}` has {count} items; give at most {most}");
        }
        self.items(count, name)
    }

    /// One item, or none for NULL.
    pub fn optional(self, name: &str) -> Result<Option<T>>
    where
        T: Copy,
    {
        Ok(self.items(usize::from(!self.is_null()), name)?.first().copied())
    }
}

impl In<u64> {
    /// A time in nanoseconds, or none for NULL.
    pub fn duration(self) -> Result<Option<Duration>> {
        Ok(self.optional("time")?.map(Duration::from_nanos))
    }
}

impl In<c_void> {
    pub fn bytes<'a>(self, len: usize, name: &str) -> Result<&'a [u8]> {
        In(self.0.cast::<u8>()).items(len, name)
    }
}

impl<T> From<*const T> for In<T> {
    /// For a pointer that the caller gave inside a struct.
    fn from(pointer: *const T) -> Self {
        Self(pointer)
    }
}

impl<T> Out<T> {
    /// Stores what `make` gives. If it fails, the default is stored: NULL, for a handle.
    pub fn fill(self, make: impl FnOnce() -> Result<T>) -> Result<()>
    where
        T: Default,
    {
        check(self.0, "out")?;
        // SAFETY: the caller's promise.
        unsafe { self.0.write(T::default()) };
        self.offer(make()?)
    }

    /// Stores `value`, unless the caller gave NULL.
    pub fn offer(&self, value: T) -> Result<()> {
        self.offer_all([value])
    }

    /// Stores the values in a row, unless the caller gave NULL.
    pub fn offer_all(&self, values: impl IntoIterator<Item = T>) -> Result<()> {
        if !self.0.is_null() {
            check(self.0, "out")?;
            // SAFETY: the caller's promise of room for as many as the function says.
            (0..).zip(values).for_each(|(index, value)| unsafe { self.0.add(index).write(value) });
        }
        Ok(())
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Fails for NULL.
    pub fn required(self, name: &str) -> Result<Self> {
        check(self.0, name).map(|()| self)
    }
}

impl<T: Sized> Out<T> {
    /// Has `set` fill a zeroed struct, and stores as much of it as the caller's has room for.
    pub fn describe(self, set: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
        let size = given_size(self.0)?;
        let mut value = T::zeroed();
        let head = size_of::<usize>();
        set(&mut value)?;
        let known = size.min(size_of::<T>());
        // SAFETY: the caller's struct has `size` bytes.
        unsafe {
            let to = self.0.cast::<u8>();
            let from = (&raw const value).cast::<u8>();
            to.add(head).copy_from_nonoverlapping(from.add(head), known - head);
            to.add(known).write_bytes(0, size - known);
        }
        Ok(())
    }
}

impl Out<c_void> {
    /// Copies `bytes` into the caller's buffer of `len`.
    pub fn copy(self, len: usize, bytes: &[u8]) -> Result<()> {
        check(self.0, "data")?;
        if len < bytes.len() {
            fail!(BufferTooSmall, "the buffer has {len} bytes, and {} are needed", bytes.len());
        }
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }
}

impl Text {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn c_str<'a>(self, name: &str) -> Result<&'a CStr> {
        // SAFETY: the caller's promise.
        check(self.0, name).map(|()| unsafe { CStr::from_ptr(self.0) })
    }

    pub fn get<'a>(self, name: &str) -> Result<&'a str> {
        let text = self.c_str(name)?;
        text.to_str()
            .or_else(|_| fail!(InvalidArgument, "`{name}`, {text:?}, is not UTF-8; convert it"))
    }

    /// Text that lives as long as `text` does.
    pub fn of(text: &CStr) -> Self {
        Self(text.as_ptr())
    }

    /// Texts that live until this thread next asks for some.
    pub fn keep<const N: usize>(texts: [&str; N]) -> [Self; N] {
        thread_local!(static KEPT: RefCell<Vec<CString>> = const { RefCell::new(Vec::new()) });
        let texts = texts.map(c_string);
        let pointers = texts.each_ref().map(|text| Self::of(text));
        KEPT.try_with(|kept| kept.replace(texts.into())).map_or([Self::default(); N], |_| pointers)
    }
}

impl Default for Text {
    fn default() -> Self {
        Self::of(c"")
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}
