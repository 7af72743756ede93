//! The last words of one of LLVM's tools.

/// What a tool said as it crashed, or as LLVM's verifier stopped it.
#[derive(Clone, Debug)]
pub struct Crash(pub String);

impl Crash {
    const MAX_LINES: usize = 8;
    pub(super) const MAX_BYTES: usize = 1 << 16;

    /// From the lines that a tool wrote after its last dump.
    pub fn new(output_status: impl std::fmt::Display, said: &str) -> Crash {
        let is_noise = |line: &&str| {
            let starts = ["BISECT: ", "PLEASE submit", "DebugCounter ", " Running pass "];
            line.trim().is_empty() || starts.iter().any(|it| line.starts_with(it))
        };
        let lines = said.lines().take_while(|line| !line.starts_with("Stack dump"));
        let lines: Vec<_> = lines.filter(|it| !is_noise(it)).take(Self::MAX_LINES).collect();
        match lines.is_empty() {
            true => Crash(format!("it crashed ({output_status})")),
            false => Crash(lines.join("\n")),
        }
    }
}
