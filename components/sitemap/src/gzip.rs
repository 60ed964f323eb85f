//! Takes off gzip layers, told by their bytes, and holds every layer to the size limit.

use std::io::Write;

use flate2::write::GzDecoder;

use crate::Fault;

const MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A `.gz` file behind a server and a proxy that each compress it again.
const MAX_LAYERS: u8 = 3;

type Sink<'a> = dyn FnMut(&[u8]) -> Result<(), Fault> + 'a;

/// One layer of a stream, which is either the document or gzip around a further layer.
pub struct Unpacker {
    layer: Layer,
    depth: u8,
    max_bytes: u64,
    seen: u64,
}

enum Layer {
    Unknown(Vec<u8>),
    Plain,
    Gzip(Box<Gzip>),
}

struct Gzip {
    /// `None` after the last member. Padding and comments that follow it are ignored, as by `gzip`.
    member: Option<GzDecoder<Vec<u8>>>,
    inner: Unpacker,
}

impl Unpacker {
    pub fn new(max_bytes: u64) -> Self {
        Self { layer: Layer::Unknown(Vec::new()), depth: 0, max_bytes, seen: 0 }
    }

    pub fn push(&mut self, bytes: &[u8], last: bool, sink: &mut Sink) -> Result<(), Fault> {
        match &mut self.layer {
            Layer::Unknown(head) => {
                head.extend_from_slice(bytes);
                if head.len() < MAGIC.len() && !last {
                    return Ok(());
                }
                let head = std::mem::take(head);
                self.layer = if head.starts_with(&MAGIC) { self.gzip()? } else { Layer::Plain };
                self.push(&head, last, sink)
            }
            Layer::Plain => {
                let room = usize::try_from(self.max_bytes - self.seen).unwrap_or(usize::MAX);
                sink(&bytes[..bytes.len().min(room)])?;
                self.seen += bytes.len() as u64;
                if bytes.len() > room { Err(Fault::TooLarge) } else { Ok(()) }
            }
            Layer::Gzip(gzip) => {
                // An inner layer can be huge and still inflate to nothing, so it is counted too.
                self.seen += bytes.len() as u64;
                if self.depth > 0 && self.seen > self.max_bytes.saturating_add(1024) {
                    return Err(Fault::TooLarge);
                }
                gzip.push(bytes, sink)?;
                if last {
                    gzip.end_member(sink)?;
                    gzip.inner.push(&[], true, sink)?;
                }
                Ok(())
            }
        }
    }

    fn gzip(&self) -> Result<Layer, Fault> {
        if self.depth == MAX_LAYERS {
            return Err(Fault::Broken(format!("gzipped more than {MAX_LAYERS} times")));
        }
        let inner = Self { depth: self.depth + 1, ..Self::new(self.max_bytes) };
        Ok(Layer::Gzip(Box::new(Gzip { member: Some(GzDecoder::new(Vec::new())), inner })))
    }
}

impl Gzip {
    fn push(&mut self, mut bytes: &[u8], sink: &mut Sink) -> Result<(), Fault> {
        while let (Some(member), [first, ..]) = (&mut self.member, bytes) {
            // One write inflates one small buffer at most, so a bomb never sits in memory.
            let written = member.write(bytes);
            self.drain(sink)?;
            match written.map_err(|_| Fault::Broken("the gzip data is damaged".into()))? {
                0 => {
                    self.end_member(sink)?;
                    self.member = (*first == MAGIC[0]).then(|| GzDecoder::new(Vec::new()));
                }
                count => bytes = &bytes[count..],
            }
        }
        Ok(())
    }

    fn end_member(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let checked = self.member.as_mut().map_or(Ok(()), GzDecoder::try_finish);
        self.drain(sink)?;
        checked.map_err(|_| Fault::Broken("the gzip data is cut off or damaged".into()))
    }

    fn drain(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let Some(member) = &mut self.member else { return Ok(()) };
        let outcome = self.inner.push(member.get_ref(), false, sink);
        member.get_mut().clear();
        outcome
    }
}
