//! A cache entry that has been changed is a miss, and any message from the helper is read or refused.

#![no_main]

use std::fs;

use ferrocl_llvm::{Blob, Error, Need, Toolchain};

#[expect(dead_code)]
#[path = "../../crates/llvm/src/cache.rs"]
mod cache;
#[expect(dead_code)]
#[path = "../../crates/llvm/src/protocol.rs"]
mod protocol;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let directory = tempfile::tempdir().unwrap();
    let cache = cache::Cache { directory: directory.path().join("kernels"), capacity: 1 << 20 };
    let (key, payload) = ([7; 32], b"machine code");
    cache.check().unwrap();
    cache.reserve(&key).unwrap();
    cache.write(&key, payload).unwrap();
    let file = fs::read_dir(&cache.directory).unwrap().next().unwrap().unwrap().path();
    let entry = fs::read(&file).unwrap();
    let changed: Vec<u8> = bytes.iter().zip(entry.iter().cycle()).map(|(flips, byte)| flips ^ byte).collect();
    fs::write(&file, &changed).unwrap();
    assert_eq!(cache.read(&key), (changed == entry).then(|| payload.to_vec()));

    let message = protocol::receive(bytes).unwrap_or_else(|_| bytes.to_vec());
    if let Ok(reply) = protocol::decode::<Result<Blob, Error>>(&message) {
        assert!(protocol::encode(&reply).len() <= message.len());
    }
});
