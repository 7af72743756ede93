//! The one table that closes the checker's world: what each attribute, metadata kind, flag, operand
//! bundle, linkage and module property of LLVM 14 to 23 means to it.
//!
//! A name that has no row is [`Meaning::Unmodelled`], so a new LLVM costs verdicts and not trust.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Where a name is written. The same name may mean different things in two of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Namespace {
    /// A keyword on a function, parameter, call or global, linkage included.
    Attribute,
    /// An attribute in quotes.
    StringAttribute,
    /// A kind of attachment, or a property of a loop.
    Metadata,
    Flag,
    Bundle,
    ModuleFlag,
    NamedMetadata,
}

/// How the checker treats a name.
///
/// | Meaning | May be dropped | May be added | A run through it may be a witness |
/// |---|---|---|---|
/// | `Inert` | yes | yes | yes |
/// | `Value` | yes | if the solver or the search agrees | yes |
/// | `Promise` | yes | tested at best, unless it is inferred | yes |
/// | `Unobservable` | yes | only if it is inferred | yes |
/// | `Unenforced` | yes | no | no |
/// | `Setting` | no | no | yes |
/// | `Unmodelled` | no | no | no |
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Meaning {
    /// It has no bearing on what the code does: a hint, debug information or instrumentation.
    Inert,
    /// It makes poison or undefined behaviour of some values, in the solver as in the interpreter.
    Value,
    /// A promise that the interpreter holds the code to.
    Promise,
    /// A promise that the interpreter allows for, although its runs cannot show that it is kept.
    Unobservable,
    /// A promise that a run may break without the interpreter noticing.
    Unenforced,
    /// It decides how code is linked, called or computed. The interpreter follows it where it matters.
    Setting,
    /// Nothing is known of it.
    Unmodelled,
}

use {Meaning::*, Namespace::*};

/// A name that ends in `*` stands for all that start with the rest of it.
#[rustfmt::skip]
const TABLE: &[(Namespace, Meaning, &str)] = &[
    (Attribute, Inert, "
        alwaysinline cold flatten hot inlinehint noinline noipa nomerge nooutline
        minsize optdebug optforfuzzing optnone optsize
        dso_local dso_preemptable default external ccc immarg noext
        uwtable nonlazybind noimplicitfloat noprofile skipprofile
        ssp sspreq sspstrong safestack shadowcallstack speculative_load_hardening
        disable_sanitizer_instrumentation nosanitize_bounds nosanitize_coverage
        no_sanitize_address no_sanitize_hwaddress sanitize_address sanitize_address_dyninit
        sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
        sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread
        sanitize_type"),
    (Attribute, Value, "align nofpclass nonnull noreturn noundef range"),
    (Attribute, Promise, "
        dereferenceable dereferenceable_or_null noalias returned initializes dead_on_return
        dead_on_unwind memory readnone readonly writeonly argmemonly inaccessiblememonly
        inaccessiblemem_or_argmemonly nounwind willreturn mustprogress norecurse"),
    (Attribute, Unobservable, "
        captures nocapture writable nofree nosync nocallback speculatable nocreateundeforpoison
        nodivergencesource allocalign allocptr allockind allocsize builtin
        unnamed_addr local_unnamed_addr vscale_range"),
    (Attribute, Setting, "
        zeroext signext inreg byval byref sret inalloca preallocated elementtype nest alignstack
        swiftself swiftasync convention addrspace
        private internal available_externally linkonce linkonce_odr weak weak_odr common appending
        extern_weak hidden protected dllimport dllexport thread_local externally_initialized
        section partition comdat code_model prefalign gc personality prefix prologue
        convergent noduplicate nobuiltin returns_twice null_pointer_is_valid strictfp
        denormal_fpenv noredzone nocf_check fn_ret_thunk_extern jumptable hybrid_patchable"),
    (Attribute, Unmodelled, "
        naked swifterror presplitcoroutine coro_elide_safe coro_only_destroy_when_complete"),

    (StringAttribute, Inert, "
        frame-pointer no-frame-pointer-elim* min-legal-vector-width prefer-vector-width tune-cpu
        stack-protector-buffer-size probe-stack stack-probe-size no-stack-arg-probe warn-stack-size
        no-jump-tables no-inline-line-tables nooutline disable-tail-calls dontcall-error
        dontcall-warn no-trapping-math less-precise-fpmad correctly-rounded-divide-sqrt-fp-math
        patchable-function* instrument-function-* function-instrument xray-* fentry-call
        use-sample-profile profile-sample-accurate sample-profile-suffix-elision-policy
        function-inline-* call-inline-cost call-threshold-bonus inline-remark memprof
        zero-call-used-regs guard_nocf"),
    (StringAttribute, Unobservable, "
        no-nans-fp-math no-infs-fp-math no-signed-zeros-fp-math unsafe-fp-math approx-func-fp-math
        alloc-family alloc-variant-zeroed"),
    (StringAttribute, Unenforced, "vector-function-abi-variant modular-format llvm.assume _ZGV*"),
    (StringAttribute, Setting, "
        target-cpu target-features target-abi use-soft-float denormal-fp-math denormal-fp-math-f32
        no-builtins no-builtin-* indirect-tls-seg-refs stackrealign no-realign-stack split-stack
        backchain packed-stack interrupt no_caller_saved_registers no_callee_saved_registers
        sign-return-address* branch-target-enforcement branch-protection-pauth-lr
        guarded-control-stack ptrauth-* wasm-* bss-section data-section rodata-section relro-section
        implicit-section-name trap-func-name uniform-work-group-size
        genx_* CMGenxMain CMStackCall VC* oclrt"),
    (StringAttribute, Unmodelled, "thunk"),

    (Metadata, Inert, "
        dbg DIAssignID prof unpredictable irr_loop annotation srcloc heapallocsite nosanitize
        nontemporal make.implicit section_prefix memprof callsite pcsections func_sanitize
        alloc_token stack-protector call_target inline_history guid mem.cache_hint
        block.uniformity.profile callgraph callee_type
        llvm.loop.disable_nonforced llvm.loop.vectorize llvm.loop.interleave
        llvm.loop.interleave.count llvm.loop.vectorize.enable llvm.loop.vectorize.disable
        llvm.loop.vectorize.predicate.enable llvm.loop.vectorize.scalable.enable
        llvm.loop.vectorize.width llvm.loop.vectorize.body llvm.loop.vectorize.epilogue
        llvm.loop.isvectorized llvm.loop.unroll llvm.loop.unroll.count llvm.loop.unroll.disable
        llvm.loop.unroll.runtime.disable llvm.loop.unroll.enable llvm.loop.unroll.full
        llvm.loop.unroll_and_jam llvm.loop.unroll_and_jam.count llvm.loop.unroll_and_jam.disable
        llvm.loop.unroll_and_jam.enable llvm.loop.licm_versioning.disable llvm.licm.disable
        llvm.loop.distribute.enable llvm.loop.distribute.disable llvm.loop.isdistributed
        llvm.loop.estimated_trip_count llvm.loop.peeled.count llvm.loop.unswitch.*
        llvm.loop.pipeline.* llvm.loop.align"),
    (Metadata, Value, "range nonnull noundef align"),
    (Metadata, Promise, "
        dereferenceable dereferenceable_or_null nofpclass tbaa tbaa.struct alias.scope noalias
        invariant.load invariant.group llvm.access.group llvm.loop"),
    (Metadata, Unobservable, "llvm.loop.mustprogress"),
    (Metadata, Unenforced, "
        fpmath callees captures nofree noalias.addrspace mmra llvm.mem.parallel_loop_access
        llvm.loop.parallel_accesses llvm.loop.vectorize.followup* llvm.loop.unroll.followup*
        llvm.loop.unroll_and_jam.followup* llvm.loop.distribute.followup*"),
    (Metadata, Setting, "
        type vcall_visibility kcfi_type associated exclude implicit.ref elf_section_properties"),
    (Metadata, Unmodelled, "absolute_symbol callback coro.outside.frame llvm.preserve.access.index"),

    (Flag, Value, "nuw nsw exact disjoint nneg samesign inbounds nusw nnan ninf nsz"),
    (Flag, Unobservable, "fast reassoc arcp contract afn"),
    (Flag, Setting, "volatile weak inalloca elementwise"),
    (Flag, Unenforced, "inrange"),
    (Flag, Unmodelled, "swifterror"),

    // The first row is for `llvm.assume`.
    (Bundle, Promise, "ignore cold align nonnull noundef dereferenceable"),
    (Bundle, Setting, "kcfi cfguardtarget"),
    (Bundle, Unmodelled, "
        separate_storage deopt funclet gc-transition gc-live preallocated clang.arc.attachedcall
        ptrauth convergencectrl deactivation-symbol"),

    // A change to any other module flag or named metadata leaves the module unjudged.
    (ModuleFlag, Inert, "
        Dwarf* DWARF64 Debug* CodeView debug-info-assignment-tracking CG* ProfileSummary
        EnableSplitLTOUnit ThinLTO UnifiedLTO frame-pointer uwtable"),
    (NamedMetadata, Inert, "
        llvm.dbg.cu llvm.ident llvm.commandline llvm.debugify llvm.mir.debugify llvm.gcov
        llvm.pseudo_probe_desc"),
    (NamedMetadata, Setting, "
        llvm.module.flags llvm.linker.options llvm.dependent-libraries llvm.embedded.objects
        llvm.errno.tbaa"),
];

fn rows() -> impl Iterator<Item = (Namespace, &'static str, Meaning)> {
    TABLE.iter().flat_map(|&(namespace, meaning, names)| {
        names.split_ascii_whitespace().map(move |name| (namespace, name, meaning))
    })
}

/// The meaning of a name, or `None` if the table lacks it.
pub fn row(namespace: Namespace, name: &str) -> Option<Meaning> {
    static EXACT: LazyLock<FxHashMap<(Namespace, &str), Meaning>> = LazyLock::new(|| {
        rows().map(|(namespace, name, meaning)| ((namespace, name), meaning)).collect()
    });
    static FAMILIES: LazyLock<Vec<(Namespace, &str, Meaning)>> = LazyLock::new(|| {
        rows().filter_map(|it| Some((it.0, it.1.strip_suffix('*')?, it.2))).collect()
    });
    if let Some(&meaning) = EXACT.get(&(namespace, name)) {
        return Some(meaning);
    }
    FAMILIES.iter().find(|it| it.0 == namespace && name.starts_with(it.1)).map(|it| it.2)
}

impl Meaning {
    pub fn of(namespace: Namespace, name: &str) -> Meaning {
        row(namespace, name).unwrap_or(Unmodelled)
    }

    /// Whether both sides of a step must have it alike. Anything else is safe to drop.
    pub fn must_stay(self) -> bool {
        matches!(self, Setting | Unmodelled)
    }

    /// Whether running the code after says something of a step that adds it.
    pub fn is_testable(self) -> bool {
        matches!(self, Inert | Value | Promise)
    }

    /// Whether it could make a run undefined without the interpreter noticing.
    pub fn spoils_witnesses(self) -> bool {
        matches!(self, Unenforced | Unmodelled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LANG_REF: &str = "/usr/share/doc/llvm-22-doc/html/_sources/LangRef.rst.txt";

    #[test]
    fn no_name_has_two_rows() {
        let mut seen = rustc_hash::FxHashSet::default();
        rows().for_each(|(namespace, name, _)| assert!(seen.insert((namespace, name)), "{name}"));
    }

    #[test]
    fn every_flag_that_the_parser_reads_has_a_row() {
        for flag in <crate::ir::Flags as bitflags::Flags>::FLAGS {
            assert!(row(Flag, &flag.name().to_ascii_lowercase()).is_some(), "{}", flag.name());
        }
    }

    /// The lines from one heading up to another.
    fn section<'a>(text: &'a str, from: &str, to: &str) -> Vec<&'a str> {
        let is_heading =
            |title, pair: &[&str]| pair[0] == title && pair[1].starts_with(['-', '=', '^']);
        let lines: Vec<_> = text.lines().collect();
        let [start, end] =
            [from, to].map(|title| lines.windows(2).position(|it| is_heading(title, it)).unwrap());
        lines[start..end].to_vec()
    }

    fn literals(line: &str) -> impl Iterator<Item = &str> {
        line.split("``").skip(1).step_by(2)
    }

    #[test]
    #[ignore = "needs llvm-22-doc"]
    fn every_name_in_the_langref_has_a_row() {
        let text = std::fs::read_to_string(LANG_REF).unwrap();
        let mut names = Vec::new();
        for (from, to) in [
            ("Linkage Types", "Calling Conventions"),
            ("Parameter Attributes", "Garbage Collector Strategy Names"),
            ("Function Attributes", "Operand Bundles"),
        ] {
            // Each is a term that starts a line, with its indented definition below.
            for pair in section(&text, from, to).windows(2) {
                if pair[0].starts_with("``") && pair[1].starts_with(' ') {
                    for term in literals(pair[0]) {
                        let name = term.trim_start_matches('"').split(['"', '(', '[', ' ']).next();
                        let is_quoted = term.starts_with('"') || name.unwrap().contains('-');
                        let namespace = if is_quoted { StringAttribute } else { Attribute };
                        names.push((namespace, name.unwrap()));
                    }
                }
            }
        }
        for pair in section(&text, "Metadata", "Module Flags Metadata").windows(2) {
            if pair[0].starts_with("'``") && pair[1].starts_with("^^^") {
                names.extend(literals(pair[0]).map(|name| (Metadata, name)));
            }
        }
        assert!(names.len() > 190, "only {} names were found", names.len());
        names.retain(|&(namespace, name)| row(namespace, name).is_none());
        assert_eq!(names, []);
    }
}
