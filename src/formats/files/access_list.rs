//! Who may open a file on Windows. The standard library's permissions say only whether it is read-only.
#![allow(unsafe_code)]

use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION, GetFileSecurityW, SetFileSecurityW};

/// An access list has at most 64 KB, after the descriptor's header.
const DESCRIPTOR_BYTES: u32 = 128 << 10;

fn terminated(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}

/// It does nothing on a file system without access lists.
pub fn copy(from: &Path, to: &Path) {
    let mut words = vec![0u64; DESCRIPTOR_BYTES as usize / 8];
    let descriptor = words.as_mut_ptr().cast();
    let from = terminated(from);
    let to = terminated(to);
    let mut needed = 0;
    // SAFETY: the names end in zero, and the descriptor has the size that is stated. It is read only once it is filled.
    unsafe {
        if GetFileSecurityW(from.as_ptr(), DACL_SECURITY_INFORMATION, descriptor, DESCRIPTOR_BYTES, &mut needed) != 0 {
            SetFileSecurityW(to.as_ptr(), DACL_SECURITY_INFORMATION, descriptor);
        }
    }
}
