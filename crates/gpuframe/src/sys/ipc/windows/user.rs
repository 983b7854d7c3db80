//! Whose a process is, and permissions for that user alone.

use std::io;
use std::sync::OnceLock;

use windows::Win32::Foundation::{HANDLE, HLOCAL, LocalFree};
use windows::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows::Win32::Security::{
    GetTokenInformation, PSECURITY_DESCRIPTOR, SECURITY_ATTRIBUTES, TOKEN_INFORMATION_CLASS,
    TOKEN_QUERY, TOKEN_USER, TokenElevation, TokenUser,
};
use windows::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows::core::{HSTRING, PWSTR};

use super::Handle;

pub(crate) struct User {
    /// The SID, as text.
    pub(super) id: String,
    /// The address of a security descriptor that admits only this user. It is never freed.
    pub descriptor: usize,
}

impl User {
    pub fn current() -> io::Result<&'static Self> {
        static CURRENT: OnceLock<User> = OnceLock::new();
        if let Some(known) = CURRENT.get() {
            return Ok(known);
        }
        // SAFETY: it takes nothing.
        let id = user_of(unsafe { GetCurrentProcess() })?;
        let text = HSTRING::from(format!("D:P(A;;GA;;;{id})"));
        let mut descriptor = PSECURITY_DESCRIPTOR::default();
        // SAFETY: the pointers are valid.
        unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                &text,
                SDDL_REVISION_1,
                &mut descriptor,
                None,
            )?
        };
        Ok(CURRENT.get_or_init(|| Self { id, descriptor: descriptor.0 as usize }))
    }

    /// For an object that only this user may open, and that no child inherits.
    pub(super) fn only(&self) -> SECURITY_ATTRIBUTES {
        SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: self.descriptor as _,
            bInheritHandle: false.into(),
        }
    }

    /// Fails as `PermissionDenied` unless the process is known to be this user's.
    pub(super) fn check_owns(&self, process: &Handle) -> io::Result<()> {
        let is_own = user_of(process.get()).is_ok_and(|id| id == self.id);
        if is_own { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
    }
}

/// Whether the process runs as an administrator.
pub(super) fn is_elevated(process: HANDLE) -> io::Result<bool> {
    Ok(token_of(process, TokenElevation, 4)?[0] != 0)
}

/// Some classes take only their exact `len`, and some point into the result.
fn token_of(process: HANDLE, class: TOKEN_INFORMATION_CLASS, len: usize) -> io::Result<Vec<usize>> {
    let mut token = HANDLE::default();
    let mut room = vec![0; len.div_ceil(size_of::<usize>())];
    // SAFETY: the pointers are valid, `room` is aligned for any class, and the token is ours to close.
    unsafe {
        OpenProcessToken(process, TOKEN_QUERY, &mut token)?;
        let token = Handle::adopt(token);
        GetTokenInformation(
            token.get(),
            class,
            Some(room.as_mut_ptr().cast()),
            len as u32,
            &mut 0,
        )?;
    }
    Ok(room)
}

fn user_of(process: HANDLE) -> io::Result<String> {
    // A `TOKEN_USER`, and then a SID of at most 68 bytes.
    let room = token_of(process, TokenUser, 128)?;
    let mut text = PWSTR::null();
    // SAFETY: `room` holds a `TOKEN_USER`, and the text is ours to free.
    unsafe {
        ConvertSidToStringSidW((*room.as_ptr().cast::<TOKEN_USER>()).User.Sid, &mut text)?;
        let id = String::from_utf16_lossy(text.as_wide());
        LocalFree(Some(HLOCAL(text.0.cast())));
        Ok(id)
    }
}
