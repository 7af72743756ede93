//! What a `.walk` file holds. `docs/saved-walks.md` describes it.
//!
//! Users keep these files, so a change here needs a new [`VERSION`] and a way up from the old one.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::arch::genx::BaleInfo;
use crate::body::{MemoryBudget, OverBudget};
use crate::walk::{BranchCause, Judgement, RemarkKind};

const MAGIC: &str = "passwalk walk ";
const VERSION: u32 = 1;
/// About what one field or element takes in memory besides its text, however short that is.
pub const BYTES_PER_ITEM: u64 = 64;

/// A whole saved walk.
#[derive(Serialize, Deserialize)]
pub struct File {
    /// What the input was called.
    pub name: String,
    pub input: String,
    /// Whose passes made the steps, unless they are built in. It is only ever shown.
    pub tool: Option<String>,
    pub target: String,
    pub passes: String,
    /// The text of the user's own rules.
    pub rules: Option<String>,
    pub skip: Vec<String>,
    /// The one function that the walk was kept to.
    pub only: Option<String>,
    /// The function that was on screen.
    pub shown: Option<String>,
    pub functions: Vec<Function>,
}

/// The stored history of one function.
#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// Where a tool's dump stands in for the function in the input.
    pub input: Option<Code>,
    pub locations: Option<Vec<Located>>,
    pub trunk: Vec<Run>,
    pub branches: Vec<Branch>,
    pub bookmarks: Vec<Bookmark>,
    /// The branch and step at which the user stood. The trunk is branch 0.
    pub place: (usize, usize),
}

/// The text of a function in either IR.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Code {
    Ir(String),
    Mir(String),
}

/// A stored branch, which has only the runs that it does not share with its parent.
#[derive(Serialize, Deserialize)]
pub struct Branch {
    pub parent: usize,
    pub shared: usize,
    #[serde(rename = "twist")]
    pub cause: BranchCause,
    pub runs: Vec<Run>,
}

/// A stored note of the user's on one step.
#[derive(Serialize, Deserialize)]
pub struct Bookmark {
    pub branch: usize,
    pub step: usize,
    pub note: String,
}

/// A stored pass run.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub pass: String,
    pub order: usize,
    pub notice: Option<String>,
    pub steps: Vec<Step>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<Remark>,
}

/// A stored remark of LLVM's.
#[derive(Serialize, Deserialize)]
pub struct Remark {
    pub kind: RemarkKind,
    pub message: String,
    pub location: Option<Location>,
}

/// A stored step.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub rule: String,
    pub family: String,
    pub why: String,
    pub subject: Option<Number>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<Number>,
    pub change: Change,
    /// Those that differ from the last that were given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub locations: Option<Vec<Located>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judgement: Option<Judgement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost: Vec<String>,
}

/// The number of an instruction or a block in a file. The two are each numbered from 0: in the order of the
/// listing, and then as they are inserted.
pub type Number = u32;

/// What a stored step does to its function.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Edits(Vec<Edit>),
    /// The numbers start again.
    Whole(Code),
    Creation,
}

/// A stored edit. A line is as the whole step leaves it. It is missing where the step goes on to
/// erase it.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edit {
    Insert(Number, Place, Option<Line>),
    Erase(Number),
    Move(Number, Place),
    Replace(Number, Option<Line>),
    /// Before that other block, or last.
    InsertBlock(Number, Option<Number>, Line),
    EraseBlock(Number),
    Relabel(Number, Line),
    Header(String),
}

/// Where a stored edit puts an instruction.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Before(Number),
    End(Number),
}

/// The stored text of an instruction or a label.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    /// Whether the text is somebody else's spelling, rather than ours.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verbatim: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bale: Option<BaleInfo>,
    /// Of a machine block.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub successors: Vec<Number>,
}

/// An instruction and its place in the source, if it has one.
pub type Located = (Number, Option<Location>);

/// A stored place in the source.
#[derive(Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub call: Option<(String, u32)>,
}

pub fn is_walk(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.trim_end().as_bytes())
}

/// The bytes of the [`File`] that `json` spells.
pub fn pack(json: &str) -> io::Result<Vec<u8>> {
    let mut packer =
        GzEncoder::new(format!("{MAGIC}{VERSION}\n").into_bytes(), Compression::new(4));
    packer.write_all(json.as_bytes())?;
    packer.finish()
}

/// Charges JSON for the memory that it will take once it is parsed, and keeps none of it.
#[derive(Default)]
struct JsonMeter {
    budget: MemoryBudget,
    is_in_string: bool,
    is_escaped: bool,
}

impl Write for JsonMeter {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut items = 0;
        for byte in json {
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.is_in_string = !self.is_in_string,
                b',' | b'[' | b'{' if !self.is_in_string => items += 1,
                _ => {}
            }
        }
        let bytes = json.len() as u64 + items * BYTES_PER_ITEM;
        self.budget.charge(bytes).map_err(|_| io::ErrorKind::OutOfMemory)?;
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl File {
    pub fn unpack(name: &str, bytes: &[u8]) -> Result<File> {
        let damaged = || format!("{name} is a saved walk, but it is cut short or damaged");
        let (first, packed) = bytes.split_at(memchr::memchr(b'\n', bytes).with_context(damaged)?);
        let version = str::from_utf8(first).ok().and_then(|it| it.strip_prefix(MAGIC));
        match version.and_then(|it| it.parse::<u32>().ok()).with_context(damaged)? {
            VERSION => {}
            0 => bail!(damaged()),
            version => bail!(
                "{name} is a walk of format {version}, from a newer passwalk: this one reads up to \
                 format {VERSION}"
            ),
        }
        // Measuring first costs a second pass, but a file that is too large then costs no memory.
        let unpacker = || GzDecoder::new(&packed[1..]);
        let mut meter =
            JsonMeter { budget: MemoryBudget::for_packed(bytes.len()), ..JsonMeter::default() };
        let size = match io::copy(&mut unpacker(), &mut meter) {
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                bail!("{name} unpacks to {OverBudget}")
            }
            size => size.with_context(damaged)?,
        };
        let mut json = Vec::new();
        json.try_reserve_exact(size as usize).with_context(|| format!("cannot unpack {name}"))?;
        unpacker().read_to_end(&mut json).with_context(damaged)?;
        serde_json::from_slice(&json).with_context(damaged)
    }
}
