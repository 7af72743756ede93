//! Plain data about target machines.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arch {
    PowerPc64,
    PowerPc32,
}

impl Arch {
    pub fn of_triple(triple: &str) -> Option<Arch> {
        Some(match triple.split('-').next()? {
            "powerpc64" | "powerpc64le" | "ppc64" | "ppc64le" | "ppu" => Arch::PowerPc64,
            "powerpc" | "powerpcle" | "powerpcspe" | "ppc" | "ppcle" | "ppc32" => Arch::PowerPc32,
            _ => return None,
        })
    }

    /// The width of an integer register.
    pub fn word_width(self) -> u32 {
        match self {
            Arch::PowerPc64 => 64,
            Arch::PowerPc32 => 32,
        }
    }
}
