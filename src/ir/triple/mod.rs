//! The data layout that goes with a target triple.
//!
//! These are the facts of LLVM 22 and 23, which a test holds against the real `opt`. Name mangling,
//! the alignment of the stack and of functions, and preferred alignments are left out, since nothing
//! here asks for them. So is each alignment that a type would have anyway.

/// The address spaces of Microsoft's `__ptr32` and `__ptr64`.
const SIZED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";

/// The architectures whose layout is the same on every system.
#[rustfmt::skip]
const FIXED_LAYOUTS: &[(&[&str], &str)] = &[
    (&["riscv32", "loongarch32", "xtensa"], "p:32:32-i64:64-n32"),
    (&["riscv32be"], "E-p:32:32-i64:64-n32"),
    (&["riscv64", "loongarch64", "bpfel", "bpf_le"], "i64:64-i128:128-n32:64"),
    (&["riscv64be", "sparcv9", "sparc64", "bpfeb", "bpf_be"], "E-i64:64-i128:128-n32:64"),
    (&["sparc"], "E-p:32:32-i64:64-i128:128-f128:64-n32"),
    (&["sparcel"], "p:32:32-i64:64-i128:128-f128:64-n32"),
    (&["nvptx"], "p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-n16:32:64"),
    (&["nvptx64"], "p6:32:32-i64:64-i128:128-i256:256-n16:32:64"),
    (&["avr"], "P1-p:16:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16"),
    (&["msp430"], "p:16:16-i32:16-i64:16-f32:16-f64:16-n8:16"),
    (&["hexagon"], "p:32:32-i64:64-n16:32"),
    (&["lanai"], "E-p:32:32-i64:64-n32"),
    (&["m68k"], "E-p:32:16-i32:16-n8:16:32"),
    (&["xcore", "arc"], "p:32:32-f64:32-n32"),
    (&["csky"], "p:32:32-f64:32-v64:32-v128:32-n32"),
    (&["ve"], "i64:64-n32:64-v128:64-v256:64-v512:64-v1024:64-v2048:64-v4096:64-v8192:64-v16384:64"),
    // With no architecture, LLVM keeps its defaults.
    (&["", "unknown"], ""),
    // Stock LLVM has neither Graphcore's target nor Intel's.
    (&["colossus"], "p:32:32-n32"),
    (&["genx64"], ""),
    (&["genx32"], "p:32:32"),
];

const DARWIN_SYSTEMS: &[&str] =
    &["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos"];

/// The layout as a `target datalayout` line would have it, or `None` if we do not know it.
pub fn inferred_layout(triple: &str) -> Option<String> {
    let triple = Triple::new(triple);
    let arch = triple.arch;
    if let Some((_, layout)) = FIXED_LAYOUTS.iter().find(|(names, _)| names.contains(&arch)) {
        return Some((*layout).to_owned());
    }
    let specs = match arch {
        // Plain `bpf` has the byte order of the machine that LLVM runs on.
        "bpf" => vec![only_if(cfg!(target_endian = "big"), "E"), "i64:64-i128:128-n32:64"],
        "x86_64" | "x86_64h" | "amd64" => triple.x86_64(),
        "i386" | "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => triple.x86_32(),
        "aarch64" | "aarch64_be" | "aarch64_32" | "aarch64_lfi" => triple.aarch64(),
        "arm64" | "arm64e" | "arm64ec" | "arm64_32" => triple.aarch64(),
        "powerpc" | "powerpcspe" | "ppc" | "ppc32" | "powerpcle" | "ppcle" | "ppc32le" => {
            triple.powerpc(false)
        }
        "powerpc64" | "ppc64" | "ppu" | "powerpc64le" | "ppc64le" => triple.powerpc(true),
        "s390x" | "systemz" => {
            vec!["E-i64:64-f128:64-v128:64-n32:64", only_if(triple.runs(&["zos"]), "p1:32:32")]
        }
        "wasm32" | "wasm64" => vec![
            only_if(arch == "wasm32", "p:32:32"),
            "p10:8:8-p20:8:8-i64:64-i128:128-n32:64-ni:1:10:20",
            only_if(triple.runs(&["emscripten"]), "f128:64"),
        ],
        "r600" => vec!["p:32:32-i64:64-n32:64-A5-G1"],
        _ if arch == "amdgcn" || arch.starts_with("amdgpu") => vec![
            "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48",
            "p9:192:256:256:32-i64:64-n32:64-A5-G1-ni:7:8:9",
        ],
        _ if arch == "spir64" || arch.starts_with("spirv64") => triple.spir_64(),
        _ if arch.starts_with("spirv32") => vec!["p:32:32-i64:64-n8:16:32:64-G1"],
        _ if arch.starts_with("mips") => triple.mips()?,
        _ => triple.arm()?,
    };
    Some(specs.join("-"))
}

type Specs = Vec<&'static str>;

fn only_if(condition: bool, spec: &'static str) -> &'static str {
    if condition { spec } else { "" }
}

/// The parts of a triple, by position. `opt` does not reorder them as clang does, so to it the
/// system of `x86_64-linux-gnux32` is `gnux32`.
struct Triple<'a> {
    arch: &'a str,
    vendor: &'a str,
    system: &'a str,
    /// It may end in an object format.
    environment: &'a str,
}

impl<'a> Triple<'a> {
    fn new(triple: &'a str) -> Self {
        let mut parts = triple.splitn(4, '-');
        let [arch, vendor, system, environment] = [(); 4].map(|()| parts.next().unwrap_or(""));
        Triple { arch, vendor, system, environment }
    }

    /// A version may follow the name of a system.
    fn runs(&self, systems: &[&str]) -> bool {
        systems.iter().any(|name| self.system.starts_with(name))
    }

    fn has_environment(&self, environments: &[&str]) -> bool {
        environments.iter().any(|name| self.environment.starts_with(name))
    }

    fn is_windows(&self) -> bool {
        self.runs(&["windows", "win32"])
    }

    fn is_mach_o(&self) -> bool {
        let is_other = self.environment.ends_with("elf") || self.environment.ends_with("coff");
        self.environment.ends_with("macho") || (self.runs(DARWIN_SYSTEMS) && !is_other)
    }

    fn x86_64(&self) -> Specs {
        vec![
            only_if(self.has_environment(&["gnux32", "muslx32"]), "p:32:32"),
            SIZED_POINTERS,
            "i64:64-i128:128-f80:128-n8:16:32:64",
        ]
    }

    fn x86_32(&self) -> Specs {
        let is_msvc = !self.has_environment(&["gnu", "cygnus", "itanium", "coreclr"]);
        let numbers = match (self.is_windows(), is_msvc) {
            (true, true) => "i64:64-i128:128-f80:128",
            (true, false) => "i64:64-i128:128-f80:32",
            _ if self.runs(DARWIN_SYSTEMS) => "i128:128-f64:32-f80:128",
            _ if self.runs(&["elfiamcu"]) => "f64:32-f128:32",
            _ => "i128:128-f64:32-f80:32",
        };
        vec!["p:32:32-n8:16:32", SIZED_POINTERS, numbers]
    }

    fn aarch64(&self) -> Specs {
        let has_short_pointers = if self.is_mach_o() {
            self.arch.ends_with("_32")
        } else {
            self.has_environment(&["gnu_ilp32"]) && !self.is_windows()
        };
        vec![
            only_if(self.arch == "aarch64_be", "E"),
            only_if(has_short_pointers, "p:32:32"),
            SIZED_POINTERS,
            "i64:64-i128:128-n32:64",
        ]
    }

    /// `None` for an architecture of another family.
    fn arm(&self) -> Option<Specs> {
        let rest = ["arm", "thumb", "xscale"].iter().find_map(|it| self.arch.strip_prefix(it))?;
        let version = rest.trim_start_matches("eb").trim_end_matches("eb");
        if !version.is_empty() && !version.starts_with('v') {
            return None;
        }
        let is_microcontroller = version.contains('m');
        let (old_abi, standard_abi) = ("f64:32-v64:32-v128:32", "i64:64-v128:64");
        let numbers = if self.is_mach_o() {
            let is_bare = matches!(self.system, "" | "unknown" | "none");
            match version {
                _ if is_bare || is_microcontroller => standard_abi,
                _ if self.has_environment(&["eabi"]) && !self.has_environment(&["eabihf"]) => {
                    standard_abi
                }
                "v7k" => "i64:64",
                _ => old_abi,
            }
        } else if self.runs(&["netbsd"])
            && !self.environment.contains("eabi")
            && !self.has_environment(&["android"])
        {
            old_abi
        } else {
            standard_abi
        };
        Some(vec![only_if(version != rest, "E"), "p:32:32-n32", numbers])
    }

    fn powerpc(&self, is_64_bit: bool) -> Specs {
        vec![
            only_if(!self.arch.ends_with("le"), "E"),
            only_if(!is_64_bit || self.runs(&["lv2"]), "p:32:32"),
            if is_64_bit { "i64:64-i128:128-n32:64" } else { "i64:64-n32" },
            only_if(self.runs(&["aix"]), "f64:32"),
        ]
    }

    fn mips(&self) -> Option<Specs> {
        let model = self.arch.strip_prefix("mips")?.trim_end_matches("el").trim_end_matches("eb");
        let is_64_bit = match model {
            "" | "allegrex" | "isa32r6" | "r6" => false,
            "64" | "isa64r6" | "64r6" | "n32" | "n32r6" => true,
            _ => return None,
        };
        // Only where the triple is nothing else does the architecture imply an environment.
        let is_n32 = self.has_environment(&["gnuabin32", "muslabin32"])
            || (model.starts_with("n32") && self.vendor.is_empty());
        Some(vec![
            only_if(!self.arch.ends_with("el"), "E"),
            only_if(!is_64_bit || is_n32, "p:32:32"),
            if is_64_bit { "i64:64-i128:128-n32:64" } else { "i64:64-n32" },
        ])
    }

    fn spir_64(&self) -> Specs {
        match self.vendor {
            "amd" if self.runs(&["amdhsa"]) => vec!["i64:64-n32:64-G1-P4"],
            "intel" => vec!["i64:64-n8:16:32:64-G1-P9"],
            _ => vec!["i64:64-n8:16:32:64-G1"],
        }
    }
}

#[cfg(test)]
mod tests;
