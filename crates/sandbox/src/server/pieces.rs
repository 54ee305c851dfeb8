//! Hands each frame of a binary message to the websocket library as a message of its own.
//!
//! The library would gather them in a buffer that doubles as it grows, and abort the program if that failed. A payload's
//! length is known from its request, so it can have one buffer, or none.

use std::io::{self, Cursor};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;

/// Of a frame's first byte.
const FINAL: u8 = 0x80;
const CONTINUATION: u8 = 0;
const BINARY: u8 = 2;

pub(super) struct Pieces<R> {
    stream: R,
    /// What has come of a frame's header.
    header: Vec<u8>,
    /// What is still to come of a frame's data.
    data_bytes: u64,
    is_within_binary: bool,
    are_last: mpsc::UnboundedSender<bool>,
}

impl<R> Pieces<R> {
    /// The receiver tells for each binary piece whether it ends its message.
    pub fn new(stream: R) -> (Self, mpsc::UnboundedReceiver<bool>) {
        let (are_last, receiver) = mpsc::unbounded_channel();
        (Self { stream, header: Vec::new(), data_bytes: 0, is_within_binary: false, are_last }, receiver)
    }

    fn relabel(&mut self, mut bytes: &mut [u8]) -> io::Result<()> {
        loop {
            let skipped = self.data_bytes.min(bytes.len() as u64);
            self.data_bytes -= skipped;
            let Some((byte, rest)) = bytes[skipped as usize..].split_first_mut() else { return Ok(()) };
            if self.header.is_empty() {
                self.start_frame(byte)?;
            }
            self.header.push(*byte);
            if let Some((_, length)) = FrameHeader::parse(&mut Cursor::new(&self.header)).map_err(io::Error::other)? {
                self.data_bytes = length;
                self.header.clear();
            }
            bytes = rest;
        }
    }

    fn start_frame(&mut self, first_byte: &mut u8) -> io::Result<()> {
        match (*first_byte & !FINAL, self.is_within_binary) {
            (BINARY, false) | (CONTINUATION, true) => {
                self.is_within_binary = *first_byte & FINAL == 0;
                self.are_last.send(!self.is_within_binary).ok();
                *first_byte = FINAL | BINARY;
                Ok(())
            }
            (BINARY, true) => Err(io::Error::other("a message began within another")),
            _ => Ok(()),
        }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Pieces<R> {
    fn poll_read(mut self: Pin<&mut Self>, task: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(task, buffer))?;
        Poll::Ready(self.relabel(&mut buffer.filled_mut()[start..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The frames are from the examples of RFC 6455.
    #[test]
    fn only_binary_frames_are_relabelled_wherever_reads_end() {
        let frames = |first: u8, second: u8| {
            let text = b"\x01\x03Hel\x80\x02lo";
            [&text[..], &[first, 0x7E, 1, 0], &[2; 256], b"\x89\x05Hello", &[second, 0x81, 2, 2, 2, 2, 0], text]
                .concat()
        };
        for step in [1, 3, 1000] {
            let ((mut pieces, mut are_last), mut bytes) = (Pieces::new(()), frames(0x02, 0x80));
            bytes.chunks_mut(step).for_each(|read| pieces.relabel(read).unwrap());
            assert_eq!(bytes, frames(0x82, 0x82));
            assert_eq!(Vec::from_iter(std::iter::from_fn(|| are_last.try_recv().ok())), [false, true]);
        }
        assert!(Pieces::new(()).0.relabel(&mut frames(0x02, 0x82)).is_err());
    }
}
