//! Opening an input: undoing its compression, and telling a recording from a text.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pmuscope_import::decompress;
use pmuscope_perf_data::read::{Form, START, form};

use super::data::Recording;
use crate::{Error, Progress, Reader};

/// What a [`Reader`] reads.
pub enum Input {
    /// A file, from its start, or a pipe.
    File(File),
    /// The folder that `perf record` makes with `--threads` or `--kcore`.
    Folder(PathBuf),
    /// Anything else.
    Stream(Box<dyn Read + Send>),
}

pub(super) enum Content {
    Recording(Recording),
    Text(Box<dyn Read + Send>),
}

pub(super) struct Opened {
    pub(super) content: Content,
    /// The reader, with what it needs to know of the file.
    pub(super) reader: Reader,
    /// Whether its compressed stream has proved to be cut short.
    pub(super) is_cut: Arc<AtomicBool>,
    /// The regular file that the content streams from.
    file: Option<File>,
}

impl Input {
    /// The same, copied to a temporary file if it cannot be read twice.
    pub(super) fn rewindable(self) -> Result<Self, Error> {
        match self {
            Self::Stream(input) => copied(input).map(Self::File),
            Self::File(file) if !file.metadata()?.is_file() => copied(file).map(Self::File),
            _ => Ok(self),
        }
    }

    pub(super) fn open(self, reader: &Reader) -> Result<Opened, Error> {
        let (mut file, parts) = match self {
            Self::Stream(input) => return Opened::stream(input, reader.clone()),
            Self::File(file) if !file.metadata()?.is_file() => {
                return Opened::stream(file, reader.clone());
            }
            Self::File(file) => (file, None),
            Self::Folder(folder) => {
                let file = File::open(folder.join("data")).map_err(|error| {
                    Error::new(format_args!(
                        "it is a folder, and its file `data` cannot be read: {error}"
                    ))
                })?;
                let parts = (0..).map(|number| folder.join(format!("data.{number}")));
                (file, Some(parts.take_while(|part| part.exists()).collect()))
            }
        };
        let reader = reader.for_file(&file)?;
        file.rewind()?;
        if form(&start_of(&mut file)?)? == Some(Form::File) {
            let content =
                Content::Recording(Recording::File(file.into(), parts.unwrap_or_default()));
            return Ok(Opened { content, reader, is_cut: Arc::default(), file: None });
        }
        if parts.is_some() {
            return Err(Error::new("it is a folder, and its file `data` is no recording"));
        }
        file.rewind()?;
        Ok(Opened { file: Some(file.try_clone()?), ..Opened::stream(file, reader)? })
    }
}

impl Opened {
    fn stream(input: impl Read + Send + 'static, mut reader: Reader) -> Result<Self, Error> {
        let is_cut = Arc::default();
        let mut input =
            UntilCut { input: decompress(reader.counting(input))?.0, is_cut: Arc::clone(&is_cut) };
        let start = start_of(&mut input)?;
        let form = form(&start)?;
        let input = Box::new(Cursor::new(start).chain(input));
        let content = match form {
            Some(Form::File) => {
                reader = reader.quiet();
                Content::Recording(Recording::File(copied(input)?.into(), Vec::new()))
            }
            Some(Form::Pipe(offset)) => Content::Recording(Recording::Pipe(input, offset)),
            None => Content::Text(input),
        };
        Ok(Self { content, reader, is_cut, file: None })
    }

    pub(super) fn can_be_read_again(&self) -> bool {
        self.file.is_some() || matches!(self.content, Content::Recording(Recording::File(..)))
    }

    /// Its content, and the means to open it again once that has been read.
    pub(super) fn twice(self) -> (Content, impl FnOnce() -> Result<Self, Error>) {
        let Self { content, reader, is_cut, file } = self;
        let same = match &content {
            Content::Recording(Recording::File(file, parts)) => {
                Some(Content::Recording(Recording::File(Rc::clone(file), parts.clone())))
            }
            _ => None,
        };
        let again = move || match (same, file) {
            (Some(content), _) => Ok(Self { content, reader, is_cut, file: None }),
            (None, Some(file)) => Input::File(file).open(&reader),
            (None, None) => Err(Error::new("it cannot be read twice")),
        };
        (content, again)
    }
}

fn start_of(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    input.take(START).read_to_end(&mut start)?;
    Ok(start)
}

fn copied(mut input: impl Read) -> Result<File, Error> {
    let copy = tempfile::tempfile().and_then(|mut it| io::copy(&mut input, &mut it).map(|_| it));
    copy.map_err(|error| Error::new(format_args!("cannot copy it to a temporary file: {error}")))
}

pub(super) struct Counting<R> {
    pub(super) input: R,
    pub(super) progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&bytes| (self.progress)(Progress::Read(bytes as u64)))
    }
}

/// Ends where a compressed stream was cut short, so that what it held is not lost.
struct UntilCut<R> {
    input: R,
    is_cut: Arc<AtomicBool>,
}

impl<R: Read> Read for UntilCut<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_cut.load(Relaxed) {
            return Ok(0);
        }
        self.input.read(buffer).or_else(|error| {
            let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
            self.is_cut.store(is_cut, Relaxed);
            if is_cut { Ok(0) } else { Err(error) }
        })
    }
}
