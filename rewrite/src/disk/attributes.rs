//! What a file has besides its bytes: owner, mode, extended attributes and further names.

use std::fs::{self, File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, fchown, lchown, symlink};
use std::path::Path;

/// A device and a number on it.
pub(super) type Inode = (u64, u64);

/// Only root can give a file away. A copy then belongs to the user, and a replacement, being `strict`, fails.
#[cfg(unix)]
pub(super) fn copy(original: &Path, new: &File, strict: bool) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    use xattr::FileExt;

    const RUNS_AS_OWNER: u32 = 0o6000;
    let (old, mine) = (fs::metadata(original)?, new.metadata()?);
    let has_owner =
        (old.uid(), old.gid()) == (mine.uid(), mine.gid()) || fchown(new, Some(old.uid()), Some(old.gid())).is_ok();
    if strict && !has_owner {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "only its owner or root can replace it"));
    }
    // A file system may have none, or take none from this user.
    for name in xattr::list_deref(original).into_iter().flatten() {
        _ = xattr::get_deref(original, &name).and_then(|value| new.set_xattr(&name, &value.unwrap_or_default()));
    }
    new.set_permissions(fs::Permissions::from_mode(old.mode() & if has_owner { !0 } else { !RUNS_AS_OWNER }))
}

#[cfg(windows)]
pub(super) fn copy(original: &Path, new: &File, _: bool) -> io::Result<()> {
    new.set_permissions(fs::metadata(original)?.permissions())
}

/// Of a folder that has all its files, since a mode may forbid adding any. Windows has nothing to copy.
pub(super) fn copy_to_folder(original: &Path, new: &Path) -> io::Result<()> {
    if cfg!(unix) { copy(original, &File::open(new)?, false) } else { Ok(()) }
}

#[cfg(unix)]
pub(super) fn copy_link(original: &Path, new: &Path) -> io::Result<()> {
    let old = fs::symlink_metadata(original)?;
    symlink(fs::read_link(original)?, new)?;
    _ = lchown(new, Some(old.uid()), Some(old.gid()));
    Ok(())
}

#[cfg(windows)]
pub(super) fn copy_link(original: &Path, new: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};

    let target = fs::read_link(original)?;
    if original.is_dir() { symlink_dir(target, new) } else { symlink_file(target, new) }
}

/// `None` for a file with one name.
#[cfg(unix)]
pub(super) fn shared_inode(file: &Metadata) -> Option<Inode> {
    (file.is_file() && file.nlink() > 1).then(|| (file.dev(), file.ino()))
}

/// Each name counts as a file of its own, as it does when a folder is read.
#[cfg(windows)]
pub(super) fn shared_inode(_: &Metadata) -> Option<Inode> {
    None
}
