//! The work for `cpu`: hashing and compressing a file, one chunk at a time.

use std::io::{self, Sink, Write};
use std::ops::AddAssign;
use std::path::Path;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use offload_tokio::offload;
use sha2::{Digest as _, Sha256};

/// The figures of one file, or the total of several.
#[derive(Default)]
pub(crate) struct Digest {
    pub(crate) files: u64,
    pub(crate) bytes: u64,
    pub(crate) compressed_bytes: u64,
    /// The SHA-256 of a file's path, a zero byte and its content. A total holds the XOR of these,
    /// which does not depend on the order in which the files finish.
    pub(crate) fingerprint: [u8; 32],
}

impl AddAssign for Digest {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.bytes += other.bytes;
        self.compressed_bytes += other.compressed_bytes;
        for (sum, byte) in self.fingerprint.iter_mut().zip(other.fingerprint) {
            *sum ^= byte;
        }
    }
}

/// A file part-way through. It moves to a worker with each chunk, and comes back.
pub(crate) struct Digester {
    hasher: Sha256,
    compressor: ZlibEncoder<Sink>,
}

#[offload(executor = "cpu")]
impl Digester {
    /// The attribute on the block covers only the functions that take `self`.
    #[offload(executor = "cpu")]
    pub(crate) fn new(path: &Path) -> Self {
        Self {
            hasher: Sha256::new_with_prefix(path.as_os_str().as_encoded_bytes()).chain_update([0]),
            compressor: ZlibEncoder::new(io::sink(), Compression::default()),
        }
    }

    pub(crate) fn absorb(mut self, chunk: Vec<u8>) -> io::Result<Self> {
        self.hasher.update(&chunk);
        self.compressor.write_all(&chunk)?;
        Ok(self)
    }

    pub(crate) fn finish(mut self) -> io::Result<Digest> {
        self.compressor.try_finish()?;
        Ok(Digest {
            files: 1,
            bytes: self.compressor.total_in(),
            compressed_bytes: self.compressor.total_out(),
            fingerprint: self.hasher.finalize().into(),
        })
    }
}
