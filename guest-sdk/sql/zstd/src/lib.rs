//! The part of zstd's interface that `arrow-ipc` names. The engine reads and writes no Arrow
//! files, so nothing calls it; if something did, it would get an error.

use std::io;
use std::ops::RangeInclusive;

fn unsupported<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "the SQL engine is built without zstd"))
}

pub fn compression_level_range() -> RangeInclusive<i32> {
    0..=0
}

pub mod zstd_safe {
    pub fn compress_bound(length: usize) -> usize {
        length
    }
}

pub mod bulk {
    use std::io;
    use std::marker::PhantomData;

    pub struct Compressor<'a>(PhantomData<&'a ()>);

    impl Compressor<'_> {
        pub fn new(_level: i32) -> io::Result<Self> {
            crate::unsupported()
        }

        pub fn compress_to_buffer<T>(&mut self, _from: &[u8], _to: &mut T) -> io::Result<usize> {
            crate::unsupported()
        }
    }

    pub struct Decompressor<'a>(PhantomData<&'a ()>);

    impl Decompressor<'_> {
        pub fn new() -> io::Result<Self> {
            crate::unsupported()
        }

        pub fn decompress(&mut self, _from: &[u8], _capacity: usize) -> io::Result<Vec<u8>> {
            crate::unsupported()
        }
    }
}

pub mod stream {
    pub mod read {
        use std::io;

        pub struct Decoder(());

        impl Decoder {
            pub fn with_buffer(_from: &[u8]) -> io::Result<Self> {
                crate::unsupported()
            }
        }

        impl io::Read for Decoder {
            fn read(&mut self, _to: &mut [u8]) -> io::Result<usize> {
                crate::unsupported()
            }
        }
    }
}
