//! The disk cache: one file for each entry, in a directory that only its user can write.
//!
//! An entry starts with a checksum that also covers its key, so one that is unfinished, damaged or
//! misplaced is a miss, and processes need no locks. The host makes the file and a helper only fills it:
//! a program that removes its cache fails if a name appears there meanwhile.

use std::ffi::CString;
use std::fs::{DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use rustix::fs::{AtFlags, Dir, DirEntry, Mode, OFlags, fstat, openat, statat, unlinkat};
use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 16] = b"ferrocl cache 1\n";
const ENTRY: &str = ".code";

/// An empty entry this old has lost its writer.
const ABANDONED_SECONDS: i64 = 600;

pub(crate) type Key = [u8; 32];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cache {
    #[serde(with = "crate::protocol::path")]
    pub directory: PathBuf,
    /// In bytes.
    pub capacity: u64,
}

impl Cache {
    /// Makes the directory if need be, and says what is wrong if it cannot be used.
    pub fn check(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.directory)?;
        Ok(rustix::fs::accessat(self.open()?, ".", rustix::fs::Access::WRITE_OK, AtFlags::empty())?)
    }

    /// All else goes through this descriptor, so nobody can swap the directory after the check.
    fn open(&self) -> io::Result<File> {
        private(rustix::fs::open(&self.directory, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?)
    }

    pub(crate) fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let entry = open_entry(&self.open().ok()?, key, OFlags::RDONLY).ok()?;
        let mut bytes = Vec::new();
        entry.take(self.capacity).read_to_end(&mut bytes).ok()?;
        let (checksum, payload) = bytes.strip_prefix(MAGIC)?.split_first_chunk::<32>()?;
        (blake3::keyed_hash(key, payload) == *checksum).then(|| payload.to_vec())
    }

    /// Makes an empty entry, unless there is one that can be filled.
    pub(crate) fn reserve(&self, key: &Key) -> io::Result<()> {
        let directory = self.open()?;
        let create = || open_entry(&directory, key, OFlags::WRONLY | OFlags::CREATE).map(drop);
        create().or_else(|_| {
            unlinkat(&directory, name(key), AtFlags::empty())?;
            create()
        })
    }

    /// Fills a reserved entry. Several writers have the same bytes, so they spoil nothing for a reader.
    pub(crate) fn write(&self, key: &Key, payload: &[u8]) -> io::Result<()> {
        let bytes = [MAGIC, &blake3::keyed_hash(key, payload).as_bytes()[..], payload].concat();
        if bytes.len() as u64 > self.capacity {
            return Ok(());
        }
        let directory = self.open()?;
        let mut entry = open_entry(&directory, key, OFlags::WRONLY)?;
        let written = entry.write_all(&bytes).and_then(|()| entry.set_len(bytes.len() as u64));
        if written.is_err() {
            unlinkat(&directory, name(key), AtFlags::empty())?;
        }
        written
    }

    /// Listing the directory is slow, so it is done about 128 times while a capacity's worth is
    /// written, with the key as the dice. That is often enough for the eighth that is left free.
    pub(crate) fn trim_sometimes(&self, key: &Key, written: usize) -> io::Result<()> {
        let dice = u64::from_le_bytes(*key.first_chunk().expect("a key is longer"));
        if dice % (self.capacity / 128).max(1) > written as u64 { Ok(()) } else { self.trim() }
    }

    /// Removes the entries that were used longest ago, and abandoned ones.
    fn trim(&self) -> io::Result<()> {
        let directory = self.open()?;
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Realtime).tv_sec;
        let mut entries: Vec<((i64, u64), u64, CString)> = Vec::new();
        let is_entry = |file: &DirEntry| file.file_name().to_bytes().ends_with(ENTRY.as_bytes());
        for entry in Dir::read_from(&directory)?.flatten().filter(is_entry) {
            let name = entry.file_name();
            let Ok(stat) = statat(&directory, name, AtFlags::SYMLINK_NOFOLLOW) else { continue };
            if stat.st_size > 0 {
                let used = (stat.st_atime, stat.st_atime_nsec).max((stat.st_mtime, stat.st_mtime_nsec));
                entries.push((used, stat.st_size as u64, name.into()));
            } else if now - stat.st_mtime > ABANDONED_SECONDS {
                let _ = unlinkat(&directory, name, AtFlags::empty());
            }
        }
        entries.sort_unstable();
        let mut kept = 0;
        for (_, size, name) in entries.into_iter().rev() {
            kept += size;
            if kept > self.capacity - self.capacity / 8 {
                // Another process may have got there first.
                let _ = unlinkat(&directory, &name, AtFlags::empty());
            }
        }
        Ok(())
    }
}

fn open_entry(directory: &File, key: &Key, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    private(openat(directory, name(key), flags, Mode::RUSR | Mode::WUSR)?)
}

fn private(file: OwnedFd) -> io::Result<File> {
    let stat = fstat(&file)?;
    if stat.st_uid != rustix::process::geteuid().as_raw() || stat.st_mode & 0o022 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    Ok(file.into())
}

fn name(key: &Key) -> String {
    format!("{}{ENTRY}", &blake3::Hash::from_bytes(*key).to_hex()[..40])
}
