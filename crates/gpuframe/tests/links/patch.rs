//! Replaces methods of one COM object, to watch its calls or to answer for it.
//!
//! It is sound because a patch keeps its object alive, and each method has its slot's signature.
//! Another thread may be in a patched call as the patch goes, so nothing that the call reads is freed.
#![allow(clippy::undocumented_unsafe_blocks, reason = "stated once, above")]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Mutex;

use windows::Win32::Foundation::E_NOINTERFACE;
use windows::Win32::Graphics::Dxgi::{CreateDXGIFactory1, IDXGIFactory1};
use windows::core::{GUID, HRESULT, IUnknown, IUnknown_Vtbl, Interface};

use crate::d3d11::raw::references;

/// A C++ object keeps more than its interface in its table, on both sides of it.
const BEFORE: usize = 2;
const AFTER: usize = 192;

/// The place of a method in an interface's table.
macro_rules! slot {
    ($table:ty, $method:ident) => {
        std::mem::offset_of!($table, $method) / size_of::<usize>()
    };
}
pub(crate) use slot;

/// The address of each object that has been patched, and of its own table.
static OWN_TABLES: Mutex<BTreeMap<Word, Word>> = Mutex::new(BTreeMap::new());

/// Dropping it gives the object its own table back.
pub struct Patch(IUnknown);

impl Patch {
    pub fn new(
        object: &impl Interface,
        methods: impl IntoIterator<Item = (usize, *const ())>,
    ) -> Self {
        let raw = object.as_raw();
        unsafe {
            let own = *raw.cast::<*const usize>();
            let table = std::slice::from_raw_parts(own.sub(BEFORE), BEFORE + AFTER).to_vec().leak();
            for (slot, method) in methods {
                table[BEFORE + slot] = method as usize;
            }
            OWN_TABLES.lock().unwrap().insert(raw as Word, own as Word);
            *raw.cast() = table.as_ptr().add(BEFORE);
            Self(IUnknown::from_raw_borrowed(&raw).unwrap().clone())
        }
    }

    /// Notes calls of these methods for [`take_calls`]. Float arguments do not survive it.
    pub fn watch(object: &impl Interface, slots: Range<usize>) -> Self {
        macro_rules! square {
            ($($n:literal)+) => { square!(@rows ($($n)+) $($n)+) };
            (@rows $all:tt $($row:literal)+) => { [$(square!(@row $row $all)),+] };
            (@row $row:literal ($($n:literal)+)) => { [$(noted::<{ 12 * $row + $n }> as *const ()),+] };
        }
        let methods = square!(0 1 2 3 4 5 6 7 8 9 10 11);
        Self::new(object, slots.map(|slot| (slot, methods.as_flattened()[slot])))
    }

    /// Makes the object deny that it is a `T`.
    pub fn hide<T: Interface>(object: &impl Interface) -> Self {
        Self::new(object, [(slot!(IUnknown_Vtbl, QueryInterface), deny::<T> as *const ())])
    }
}

impl Drop for Patch {
    fn drop(&mut self) {
        let raw = self.0.as_raw();
        unsafe { *raw.cast() = own_table::<Word>(raw as Word) };
    }
}

thread_local!(static CALLS: RefCell<Vec<(usize, usize)>> = RefCell::default());

/// The object's address and the slot of each watched call that this thread has made since.
pub fn take_calls() -> Vec<(usize, usize)> {
    CALLS.take()
}

type Word = usize;
type Method =
    unsafe extern "system" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) -> Word;

/// On 64-bit Windows the caller clears its arguments away, so passing on too many is harmless.
#[rustfmt::skip]
unsafe extern "system" fn noted<const SLOT: usize>(
    this: Word, a: Word, b: Word, c: Word, d: Word, e: Word, f: Word, g: Word, h: Word, i: Word,
) -> Word {
    CALLS.with_borrow_mut(|calls| calls.push((this, SLOT)));
    unsafe { (*own_table::<Method>(this).add(SLOT))(this, a, b, c, d, e, f, g, h, i) }
}

unsafe extern "system" fn deny<T: Interface>(
    this: *mut c_void,
    id: &GUID,
    out: &mut *mut c_void,
) -> HRESULT {
    if *id == T::IID {
        *out = std::ptr::null_mut();
        return E_NOINTERFACE;
    }
    unsafe { ((*own_table::<IUnknown_Vtbl>(this as Word)).QueryInterface)(this, id, out) }
}

fn own_table<T>(patched: Word) -> *const T {
    OWN_TABLES.lock().unwrap()[&patched] as *const T
}

#[test]
fn a_call_that_outlasts_its_patch_reaches_the_object() {
    const ADD: usize = slot!(IUnknown_Vtbl, AddRef);
    let object: IDXGIFactory1 = unsafe { CreateDXGIFactory1() }.unwrap();
    let (unknown, before): (&IUnknown, _) = ((&object).into(), references(&object));
    let patch = Patch::watch(unknown, ADD..ADD + 1);
    let add = unknown.vtable().AddRef;
    drop(patch);
    unsafe { add(object.as_raw()) };
    let _added = unsafe { IUnknown::from_raw(object.as_raw()) };
    assert_eq!(references(&object), before + 1);
}
